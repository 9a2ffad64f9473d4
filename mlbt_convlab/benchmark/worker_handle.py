"""A worker process, as the process that runs the simulation sees it."""

import json
import signal
import subprocess
import threading
from contextlib import suppress
from dataclasses import asdict
from queue import SimpleQueue
from typing import Any, NamedTuple

from mlbt_convlab.benchmark.systems import Setting
from mlbt_convlab.benchmark.transcripts import Progress
from mlbt_convlab.benchmark.worker_launcher import Launcher
from mlbt_convlab.benchmark.worker_process import Message


class Event(NamedTuple):
    """A worker's message. The kind is None when the worker has ended."""

    worker: "Worker"
    kind: Message | None
    content: Any = None


class Worker:
    """One process, as its parent sees it.

    Attributes:
        dialogue: The position in the run of the dialogue that it holds. None while it starts.
        progress: What it last reported of that dialogue.
        is_users_turn: Whether it waits for the user, and not for the system.
        silence: The seconds since its last message.
        has_finished_one: Whether it has held a dialogue to its end.
    """

    def __init__(self, launcher: Launcher, setting: Setting, events: SimpleQueue[Event]) -> None:
        """Start the process. Its messages go to `events`."""
        self.dialogue: int | None = None
        self.progress: Progress | None = None
        self.is_users_turn = False
        self.silence = 0.0
        self.has_finished_one = False
        self._process = launcher.start()
        self.send(asdict(setting))
        threading.Thread(target=self._listen, args=(events,), daemon=True).start()

    def _listen(self, events: SimpleQueue[Event]) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                try:
                    kind, content = json.loads(line)
                except (ValueError, TypeError):
                    # The worker died in mid-line, or something printed as its interpreter started.
                    continue
                self.silence = 0.0
                if kind == Message.PROGRESS:
                    self.progress, self.is_users_turn = content, False
                elif kind == Message.USERS_TURN:
                    self.is_users_turn = True
                else:
                    events.put(Event(self, kind, content))
        events.put(Event(self, None))

    def send(self, order: object) -> None:
        """Send one line. If the worker has ended, its listener says so."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(json.dumps(order).encode() + b"\n")
            self._process.stdin.flush()

    def end(self, patience: float) -> int:
        """Kill the worker unless it exits within `patience` seconds, and all that it started. Returns its status."""
        assert self._process.stdin
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        self._process.kill()
        # Closing its input kills the rest of its group.
        with suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()


def ending(status: int) -> str:
    """How a worker with that exit status ended."""
    if status >= 0:
        return f"its process exited with status {status}"
    return f"its process was ended by signal {-status} ({signal.strsignal(-status)})"
