"""What the benchmarks share: where results go, and how they are shown."""

import json
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mlbt_convlab.files import write_json

HERE = Path(__file__).parent


def save(name: str, results: object, keep: bool) -> None:
    """With `keep`, replace the committed results of that name."""
    if keep:
        write_json(HERE / "results" / f"{name}.json", results, indent=1)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table in Markdown, ready for the docs. None is an empty cell."""
    for row in (header, ["---"] * len(header), *rows):
        cells = ["" if cell is None else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |")
    print()


def with_interval(scores: Mapping[str, Any], name: str) -> str | None:
    """The score of that name with its 95% interval, or None if there is none."""
    if scores[name] is None:
        return None
    low, high = scores["intervals"][name]
    return f"{scores[name]:.1f} ({low:.1f}–{high:.1f})"


def processor() -> str:
    """The name of this machine's CPU."""
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.is_file() else None
    return found[1] if found else platform.processor()


def read_lines(path: Path) -> list[Any]:
    """The records of a JSON Lines file."""
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
