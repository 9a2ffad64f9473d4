"""Options and output that several commands have in common."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from mlbt_convlab.errors import printable

Model = Annotated[Path | None, typer.Option(help="A bundle's folder, mlbt-paper or pro-dst.")]
Device = Annotated[str | None, typer.Option(help="A torch device, such as cpu or cuda.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Use the first N dialogues of each split.")]
SplitLimit = Annotated[int | None, typer.Option(min=1, help="Score only the split's first N dialogues.")]
Partial = Annotated[bool, typer.Option("--partial", help="Score a file that lacks over 5% of its dialogues' turns.")]
Data = Annotated[str | None, typer.Option(help="A unified data.zip, or a dataset's name.")]
Labels = Annotated[Path | None, typer.Option(help="Take the states from this file in MultiWOZ's original format.")]
Report = Annotated[Path | None, typer.Option(help="Write a self-contained HTML report here.")]


def note(message: str) -> None:
    """Tell the user something, on standard error."""
    print(printable(message), file=sys.stderr)


def note_error(error: object) -> None:
    """Tell the user of `error` in one line, on standard error."""
    note(f"Error: {' '.join(str(error).splitlines())}")


def show_result(scores: Mapping[str, Any], as_json: bool, print_text: Callable[[Mapping[str, Any]], None]) -> None:
    """Print `scores` as JSON or with `print_text`, and then their notes on standard error."""
    if as_json:
        print(json.dumps(scores))
    else:
        print_text(scores)
    sys.stdout.flush()
    for text in scores["notes"]:
        note(text)


def print_scores(summary: Mapping[str, Any], names: Iterable[str]) -> None:
    """Print those scores of `summary` that are in `names` and are not None, each with its interval."""
    for name in names:
        if summary[name] is not None:
            low, high = summary["intervals"][name]
            print(f"{name.replace('_', ' '):24}{summary[name]:7.2f}   (95%: {low:.1f} to {high:.1f})")
