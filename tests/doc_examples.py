"""Finding the examples in a page of the manual, and running them."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from library import write_library

from mlbt_convlab.config import Config, load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"(?:<!-- (.*) -->\n)?```(\w+)\n((?s:.*?))```")
_SAVED = re.compile(r"save as (\S+)")
_INTERPRETERS = {"python": [sys.executable], "sh": ["bash", "-eo", "pipefail"]}


class DocExample(NamedTuple):
    """A code block. `note` is the comment on the line before it."""

    name: str
    note: str
    language: str
    code: str


def examples_in(pages):
    found = []
    for page in pages:
        for number, (note, language, code) in enumerate(_BLOCK.findall(page.read_text())):
            if note == "not run: slow" or language not in ("python", "sh", "yaml"):
                continue
            if saved := _SAVED.search(note):
                language, code = "sh", f"cat > {saved[1]} <<'END'\n{code}END\n"
            if note == "goes on":
                found[-1] = found[-1]._replace(code=found[-1].code + code)
            else:
                found.append(DocExample(f"{page.stem}-{number}", note, language, code))
    return found


def check_example(example, folder, request):
    """Run `example` in the empty `folder`, with the library dataset as `their.zip`."""
    if "needs the corpus" in example.note:
        request.getfixturevalue("multiwoz_zip")
    write_library(folder / "their.zip")
    (folder / "example").write_text(example.code)
    if example.language == "yaml":
        assert load_config(str(folder / "example")) != Config()
        return
    command = [*_INTERPRETERS[example.language], "example"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
