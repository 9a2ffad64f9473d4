"""Getting ConvLab and its data ready for a command."""

from collections.abc import Callable

from mlbt_convlab import activate
from mlbt_convlab.compat import sources
from mlbt_convlab.compat.install import RELEASE, find_convlab, install_release, require_convlab
from mlbt_convlab.compat.resources import DATASET, data_file, goal_model, table_name
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, write_bytes

Report = Callable[[str], None]
"""Shows the user one line."""


def ensure_convlab(report: Report) -> None:
    """Put the pinned release in the cache if there is no ConvLab."""
    if find_convlab() is None:
        report(f"No ConvLab found, so release {RELEASE} is going into {cache_folder()}.")
        install_release()


def ensure_goal_model(report: Report, retry: bool = False) -> None:
    """Download the goal model. After a failure only `retry` tries again, so that later runs need no network."""
    tried = cache_folder() / "goal-model-unavailable"
    if retry or not tried.exists():
        try:
            sources.obtain(sources.GOAL_MODEL)
        except MLBTError as error:
            report(f"Using ConvLab's older goal model. {error}.")
            write_bytes(tried, b"")


def set_up(report: Report) -> None:
    """Get all that can be had, check that ConvLab runs, and say what was found."""
    ensure_convlab(report)
    report(f"ConvLab:    {require_convlab()}")
    tables = [data_file(table_name(domain)) for domain in multiwoz_schema().domains]
    report(f"Databases:  {tables[0].parent}")
    ensure_goal_model(report, retry=True)
    report(f"Goal model: {goal_model().name}")
    try:
        report(f"MultiWOZ:   {sources.dataset_path(DATASET)}")
    except MLBTError as error:
        report(f"MultiWOZ:   not found; only training and `mlbt evaluate` need it. {error}.")
    activate()
    report("ConvLab is ready.")
