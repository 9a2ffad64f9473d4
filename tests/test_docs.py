"""The manual's examples run, and it keeps up with the code."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from library import write_library

from mlbt_convlab.config import Config, load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    pytest.param(note, language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (note, language, code) in enumerate(
        re.findall(r"(?:<!-- (.*) -->\n)?```(\w+)\n((?s:.*?))```", page.read_text())
    )
    if note != "not run: slow" and language in ("python", "sh", "yaml")
]
LAYERS = [["dialogue"], ["network", "data"], ["inference", "scoring"], ["plugin", "training"], ["cli"]]


@pytest.mark.parametrize(("note", "language", "code"), BLOCKS)
def test_an_example_runs(note, language, code, tmp_path, request):
    if note == "needs the corpus":
        request.getfixturevalue("multiwoz_zip")
    write_library(tmp_path / "their.zip")
    (tmp_path / "example").write_text(code)
    if language == "yaml":
        assert load_config(str(tmp_path / "example")) != Config()
        return
    command = [sys.executable, "example"] if language == "python" else ["bash", "-eo", "pipefail", "example"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_configuration_key_is_described():
    def keys(section):
        return [
            name for key, value in section.items() for name in [key, *(keys(value) if isinstance(value, dict) else ())]
        ]

    text = (ROOT / "docs/configuration.md").read_text()
    assert [key for key in keys(Config().model_dump()) if f"`{key}`" not in text] == []


def test_imports_run_one_way():
    depth = {package: level for level, packages in enumerate(LAYERS) for package in packages}
    for path in (ROOT / "mlbt_convlab").glob("*/**/*.py"):
        own = path.relative_to(ROOT / "mlbt_convlab").parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                top, inner, *_ = [*(getattr(node, "module", None) or node.names[0].name).split("."), ""]
                assert top != "convlab" or own == "plugin", path
                assert top != "torch" or own not in ("dialogue", "data", "scoring"), path
                if top == "mlbt_convlab" and inner in depth and inner != own:
                    assert depth[inner] < depth[own], (path, inner)
