"""Options and output that several commands have in common."""

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

Model = Annotated[Path | None, typer.Option(help="A bundle's folder, in place of the bundled model.")]
Device = Annotated[str | None, typer.Option(help="A torch device, such as cpu or cuda.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Use the first N dialogues of each split.")]
Data = Annotated[str | None, typer.Option(help="A unified data.zip, or a dataset's name.")]
Report = Annotated[Path | None, typer.Option(help="Write a self-contained HTML report here.")]


def printable(text: str) -> str:
    """`text` with its control characters written out, so that a terminal shows them and obeys none."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def note(message: str) -> None:
    """Tell the user something, on standard error."""
    print(printable(message), file=sys.stderr)


def print_scores(summary: Mapping[str, Any], names: Iterable[str]) -> None:
    for name in names:
        if summary[name] is not None:
            low, high = summary["intervals"][name]
            print(f"{name.replace('_', ' '):24}{summary[name]:7.2f}   (95%: {low:.1f} to {high:.1f})")
