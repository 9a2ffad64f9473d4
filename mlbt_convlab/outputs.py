"""The files that a user asks a command to write."""

from collections.abc import Iterable
from pathlib import Path

from mlbt_convlab.errors import MLBTError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Before a long job, make sure that its results can be written and replace nothing that it reads."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.is_dir() or path.resolve() in taken:
            raise MLBTError(f"Cannot write to {path}: it is a folder, or another of this command's files")
        path.parent.mkdir(parents=True, exist_ok=True)
        taken.add(path.resolve())
