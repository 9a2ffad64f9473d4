"""What the benchmarks share: where results go, and how they are shown."""

import json
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from mlbt_convlab.files import write_json

HERE = Path(__file__).parent


def save(name: str, results: Any, keep: bool) -> None:
    """With `keep`, replace the committed results."""
    if keep:
        write_json(HERE / "results" / f"{name}.json", results, indent=1)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join("" if cell is None else str(cell) for cell in row) + " |")
    print()


def with_interval(summary: dict[str, Any], name: str) -> str | None:
    if summary[name] is None:
        return None
    low, high = summary["intervals"][name]
    return f"{summary[name]:.1f} ({low:.1f}–{high:.1f})"


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.is_file() else None
    return found[1] if found else platform.processor()


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
