"""Options and output that several commands have in common."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from mlbt_convlab.errors import printable

Model = Annotated[Path | None, typer.Option(help="A bundle's folder, in place of the bundled model.")]
Device = Annotated[str | None, typer.Option(help="A torch device, such as cpu or cuda.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Use the first N dialogues of each split.")]
Data = Annotated[str | None, typer.Option(help="A unified data.zip, or a dataset's name.")]
Report = Annotated[Path | None, typer.Option(help="Write a self-contained HTML report here.")]


def note(message: str) -> None:
    """Tell the user something, on standard error."""
    print(printable(message), file=sys.stderr)


def note_error(error: object) -> None:
    """Tell the user of `error` in one line, on standard error."""
    note(f"Error: {' '.join(str(error).splitlines())}")


def print_scores(summary: Mapping[str, Any], names: Iterable[str]) -> None:
    """Print those scores of `summary` that are in `names` and are not None, each with its interval."""
    for name in names:
        if summary[name] is not None:
            low, high = summary["intervals"][name]
            print(f"{name.replace('_', ' '):24}{summary[name]:7.2f}   (95%: {low:.1f} to {high:.1f})")
