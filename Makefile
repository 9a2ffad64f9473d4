PYTHON ?= python3
BIN := .venv/bin
SHIPPED := mlbt_convlab/bundled
# The version that the tests and the published figures ran on.
TORCH ?= torch==2.13.0

.PHONY: demo test lint setup graphs

demo: setup
	$(BIN)/mlbt simulate --dialogues 100 --show 3

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: .venv/installed
	$(BIN)/mlbt setup

.venv/installed: pyproject.toml setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)'
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	touch $@

# Run this after a change to the code of a network, or to the design of a shipped model.
graphs: .venv/installed
	for model in default mlbt-paper pro-dst; do \
		$(BIN)/python -m mlbt_convlab.model.tracing mlbt_convlab.model.export $(SHIPPED)/$$model $(SHIPPED)/$$model || exit; \
	done
	$(BIN)/python -m mlbt_convlab.model.tracing mlbt_convlab.nlu.export $(SHIPPED)/nlu $(SHIPPED)/nlu
