"""Options and output that several commands have in common."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from mlbt_convlab.errors import MLBTError

Model = Annotated[Path | None, typer.Option(help="A bundle's folder, in place of the bundled model.")]
Device = Annotated[str | None, typer.Option(help="A torch device, such as cpu or cuda.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Use the first N dialogues of each split.")]
Data = Annotated[str | None, typer.Option(help="A unified data.zip, or a dataset's name.")]
Report = Annotated[Path | None, typer.Option(help="Write a self-contained HTML report here.")]


def note(message: str) -> None:
    print(message, file=sys.stderr)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Before a long job, make sure that its results can be written and replace nothing that it reads."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.is_dir() or path.resolve() in taken:
            raise MLBTError(f"Cannot write to {path}: it is a folder, or another of this command's files")
        path.parent.mkdir(parents=True, exist_ok=True)
        taken.add(path.resolve())


def print_scores(summary: Mapping[str, Any], names: Iterable[str]) -> None:
    for name in names:
        if summary[name] is not None:
            low, high = summary["intervals"][name]
            print(f"{name.replace('_', ' '):24}{summary[name]:7.2f}   (95%: {low:.1f} to {high:.1f})")
