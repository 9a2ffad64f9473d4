"""Carrying a set-up step into the workers that `multiprocessing` starts afresh."""

from collections.abc import Callable
from functools import wraps
from multiprocessing import spawn
from typing import Any


class _CallOnArrival:
    """An object whose pickle calls a function in the process that loads it."""

    def __init__(self, function: Callable[..., None], *arguments: object) -> None:
        self._function, self._arguments = function, arguments

    def __reduce__(self) -> tuple[Callable[..., None], tuple[object, ...]]:
        return self._function, self._arguments


def run_first_in_workers(set_up: Callable[[], None]) -> None:
    """Have every `spawn` and `forkserver` worker of this process call `set_up`, which must be a module's function.

    A worker first loads a pickle of its parent's settings, then imports the main script, and then loads its task.
    Both of those may import ConvLab, so the call travels with the settings. No other program is affected.
    """
    original = spawn.get_preparation_data

    @wraps(original)
    def get_preparation_data(name: str) -> dict[str, Any]:
        settings = original(name)
        # `set_up` can be imported only once the worker has its parent's path and directory.
        place = {key: settings[key] for key in ("sys_path", "dir")}
        return settings | {"mlbt_convlab": [_CallOnArrival(spawn.prepare, place), _CallOnArrival(set_up)]}

    spawn.get_preparation_data = get_preparation_data
