"""Putting off Ctrl-C until a run has saved its work."""

import signal
import threading
from typing import Any, Self


class DeferredInterrupt:
    """Within its block, the first SIGINT or SIGTERM is only noted, and takes effect when the block ends.

    A second one takes effect at once. Outside the main thread, where no signal arrives, it does nothing.
    """

    def __init__(self) -> None:
        """No handler changes until the block starts."""
        self._handlers: dict[int, Any] = {}
        self._received: int | None = None

    @property
    def is_pending(self) -> bool:
        """Whether a signal is waiting for the block to end."""
        return self._received is not None

    def __enter__(self) -> Self:
        """Take over the signals that the program does not ignore."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._handlers[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Hand a waiting signal to the program's own handler."""
        self._restore_handlers()
        if self._received is not None and error_type is None:
            signal.raise_signal(self._received)

    def _note(self, number: int, _frame: object) -> None:
        self._received = number
        self._restore_handlers()

    def _restore_handlers(self) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
