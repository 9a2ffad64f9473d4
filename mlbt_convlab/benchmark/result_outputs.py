"""Handing over a result and then writing its files, so that no fault in one loses another."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mlbt_convlab.errors import MLBTError

Result = TypeVar("Result")


class ResultError(MLBTError):
    """The system or an output failed, but scores were made. They are in `result`."""

    def __init__(self, message: str, result: Any) -> None:
        """Keep `result` with the `message` that names the fault."""
        super().__init__(message)
        self.result = result


class Output(NamedTuple):
    """A file, or None if it was not asked for, and what writes it."""

    path: Path | None
    write: Callable[[Path], None]


def _write_each(outputs: Iterable[Output]) -> list[str]:
    """Returns what went wrong."""
    faults = []
    for output in outputs:
        try:
            if output.path:
                output.write(output.path)
        except MLBTError as error:
            faults.append(str(error))
    return faults


def deliver(
    result: Result, on_result: Callable[[Result], None] | None, outputs: Iterable[Output], fault: str | None = None
) -> None:
    """Call `on_result` with `result`, and write each of `outputs` whatever happens to the others.

    Raises:
        ResultError: An output failed, or there was a `fault` that cut the run short.
    """
    try:
        if on_result:
            on_result(result)
    finally:
        faults = [fault] if fault else []
        faults += _write_each(outputs)
        if faults:
            raise ResultError("; ".join(faults), result)
