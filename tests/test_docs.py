"""The manual's examples run, and it keeps up with the code."""

import inspect
import re
from dataclasses import fields

import pytest
from doc_examples import PAGES, ROOT, check_example, examples_in

import mlbt_convlab
from mlbt_convlab.config import Config
from mlbt_convlab.dialogue.conventions import TableRepair
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import DomainSpec, Lexicon, SlotSpec


def undescribed(names, page):
    text = (ROOT / page).read_text()
    return [name for name in names if f"`{name}`" not in text]


def keys(section):
    found = list(section)
    for value in section.values():
        if isinstance(value, dict):
            found += keys(value)
    return found


@pytest.mark.parametrize("example", examples_in(PAGES), ids=lambda example: example.name)
def test_an_example_runs(example, tmp_path, request):
    check_example(example, tmp_path, request)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_configuration_key_is_described():
    assert undescribed(keys(Config().model_dump()), "docs/configuration.md") == []


@pytest.mark.parametrize("part", [SlotSpec, DomainSpec, Lexicon, TableRepair])
def test_every_key_of_the_schema_is_described(part):
    assert undescribed([field.name for field in fields(part)], "docs/own-data.md") == []


@pytest.mark.parametrize("name", mlbt_convlab.__all__)
def test_every_public_name_and_argument_is_described(name):
    public = getattr(mlbt_convlab, name)
    arguments = [] if name.endswith("Error") else inspect.signature(public).parameters
    assert undescribed([name, *arguments], "docs/api.md") == []


def test_every_label_of_the_written_turns_is_described():
    roles = [f":{role}" for role in ValueRole if role not in (ValueRole.NONE, ValueRole.WANTED)]
    assert undescribed([*Intent, *roles], "mlbt_convlab/data/written/README.md") == []
