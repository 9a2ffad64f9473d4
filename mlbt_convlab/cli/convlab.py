"""`mlbt setup` and `mlbt run`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mlbt_convlab.cli.shared import note, printable
from mlbt_convlab.errors import MLBTError


def setup() -> None:
    """Get ConvLab and its data ready, and say what was found."""
    from mlbt_convlab.compat.setup import set_up

    set_up(lambda line: print(printable(line)))


def run(
    script: Annotated[Path, typer.Argument(help="A Python file.")],
    arguments: Annotated[list[str] | None, typer.Argument(help="Passed to the script.")] = None,
) -> None:
    """Run a ConvLab script with the patches in place, in its worker processes too."""
    import multiprocessing
    import runpy

    from mlbt_convlab import activate
    from mlbt_convlab.compat.setup import ensure_convlab

    if not script.is_file():
        raise MLBTError(f"There is no script {script}")
    sys.path.insert(0, str(script.resolve().parent))
    ensure_convlab(note)
    activate()
    # A fork server would import the script before any worker has the patches.
    multiprocessing.set_forkserver_preload([])
    sys.argv = [str(script), *(arguments or ())]
    runpy.run_path(str(script), run_name="__main__")
