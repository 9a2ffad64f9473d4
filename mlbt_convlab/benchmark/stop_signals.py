"""Turning Ctrl-C and SIGTERM into a request to stop, so that they cut no write short."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_DEFAULT_HANDLERS = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
_REPEAT_SECONDS = 2


class StopRequest:
    """Whether a signal has asked the run to stop.

    Attributes:
        signal_number: The first signal that came, if any did.
    """

    def __init__(self) -> None:
        """No signal has come yet."""
        self.signal_number: int | None = None
        self._time = 0.0

    def is_made(self) -> bool:
        """Whether a signal has come."""
        return self.signal_number is not None

    def handle(self, signal_number: int, _frame: object) -> None:
        """Note the first signal. A later one stops at once, unless it is a launcher's echo of the first."""
        if self.signal_number is None:
            self.signal_number, self._time = signal_number, time.monotonic()
        elif time.monotonic() - self._time > _REPEAT_SECONDS:
            raise KeyboardInterrupt


@contextmanager
def stop_signals() -> Iterator[StopRequest]:
    """Catch the signals that the program does not handle itself. Only the main thread can."""
    request = StopRequest()
    replaced = {}
    is_main_thread = threading.current_thread() is threading.main_thread()
    for number, default in _DEFAULT_HANDLERS.items():
        if is_main_thread and signal.getsignal(number) == default:
            replaced[number] = signal.signal(number, request.handle)
    try:
        yield request
    finally:
        for number, handler in replaced.items():
            signal.signal(number, handler)
