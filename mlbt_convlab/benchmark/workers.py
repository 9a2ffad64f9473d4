"""Running dialogues in worker processes, so that a system that hangs or crashes loses only its dialogue.

Each dialogue has its own seed, so the number of workers changes no result. Workers are new interpreters that never
import the caller's script.
"""

import json
import random
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from mlbt_convlab.benchmark import worker_process
from mlbt_convlab.benchmark.systems import Setting
from mlbt_convlab.benchmark.transcripts import Progress, Transcript, lost_transcript
from mlbt_convlab.benchmark.worker_process import Message, quietly
from mlbt_convlab.errors import MLBTError

__all__ = ["SEED_LIMIT", "WorkerPool", "dialogue_seeds", "quietly"]

SEED_LIMIT = 2**31
_START_SECONDS = 600
_EXIT_SECONDS = 5
_TICK_SECONDS = 0.1
_START_WORKER = f"import sys; sys.path[:] = sys.argv[1:]; from {worker_process.__name__} import main; main()"


def dialogue_seeds(seed: int, count: int) -> list[int]:
    """The seed of each dialogue of a run. A longer run begins with the dialogues of a shorter one."""
    source = random.Random(seed)
    return [source.randrange(SEED_LIMIT) for _ in range(count)]


class _Event(NamedTuple):
    """A worker's message. The kind is None when the worker has ended."""

    worker: "_Worker"
    kind: Message | None
    content: Any = None


class _Worker:
    """One process, as its parent sees it.

    Attributes:
        dialogue: The position in the run of the dialogue that it holds. None while it starts.
        progress: What it last reported of that dialogue.
        silence: The seconds since its last message.
        has_finished_one: Whether it has held a dialogue to its end.
    """

    def __init__(self, setting: Setting, events: SimpleQueue[_Event]) -> None:
        self.dialogue: int | None = None
        self.progress: Progress | None = None
        self.silence = 0.0
        self.has_finished_one = False
        # In a session of its own, it gets no Ctrl-C, and can be killed along with all that it started.
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START_WORKER, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self.send(asdict(setting))
        threading.Thread(target=self._listen, args=(events,), daemon=True).start()

    def _listen(self, events: SimpleQueue[_Event]) -> None:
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
                    self.progress = content
                else:
                    events.put(_Event(self, kind, content))
        events.put(_Event(self, None))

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


def _ending(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status}"
    return f"its process was ended by signal {-status} ({signal.strsignal(-status)})"


class WorkerPool:
    """The workers of one run. Close it, and none is left."""

    def __init__(self, setting: Setting, seeds: Sequence[int], workers: int, turn_timeout: float) -> None:
        """Plan a run; no worker starts yet.

        Args:
            setting: What is simulated.
            seeds: The seed of each dialogue.
            workers: The most processes to use.
            turn_timeout: The seconds after which a turn is given up.
        """
        self._setting, self._seeds, self._size, self._turn_timeout = setting, seeds, workers, turn_timeout
        self._waiting = deque(range(len(seeds)))
        self._finished: dict[int, Transcript] = {}
        self._events: SimpleQueue[_Event] = SimpleQueue()
        self._active: list[_Worker] = []
        self._dismissed: list[_Worker] = []

    def transcripts(self, should_stop: Callable[[], bool]) -> Iterator[Transcript]:
        """Yield each dialogue in the order of the seeds. A run that stops early yields all that are finished.

        Raises:
            MLBTError: If a worker cannot start.
        """
        for _ in range(min(self._size, len(self._seeds))):
            self._start_worker()
        position = 0
        try:
            while position < len(self._seeds) and not should_stop():
                self._step(should_stop)
                while position in self._finished:
                    yield self._finished.pop(position)
                    position += 1
        except MLBTError:
            yield from self._stragglers()
            raise
        yield from self._stragglers()

    def close(self) -> None:
        """End every worker. One that has no dialogue gets time to exit, so that a system can close its own files."""
        while self._active:
            self._active.pop().end(patience=0)
        while self._dismissed:
            self._dismissed.pop().end(_EXIT_SECONDS)

    def _stragglers(self) -> list[Transcript]:
        """The dialogues that finished while an earlier one had not."""
        return [self._finished[position] for position in sorted(self._finished)]

    def _start_worker(self) -> None:
        self._active.append(_Worker(self._setting, self._events))

    def _step(self, should_stop: Callable[[], bool]) -> None:
        """Wait a moment for a message, and act on it and on any worker that is late."""
        started = time.monotonic()
        try:
            event = self._events.get(timeout=_TICK_SECONDS)
        except Empty:
            event = None
        # Time in which this process was suspended is no worker's fault.
        waited = min(time.monotonic() - started, 2 * _TICK_SECONDS)
        # Nor is the system at fault when the signal that stops the run also ends its worker.
        if event and event.worker in self._active and (event.kind or not should_stop()):
            self._handle(event)
        for worker in list(self._active):
            worker.silence += waited
            limit = self._turn_timeout if worker.progress else max(self._turn_timeout, _START_SECONDS)
            if worker.silence > limit:
                worker.end(patience=0)
                self._replace(worker, "the system hung", f"no answer within {limit:g} seconds (see --turn-timeout)")

    def _handle(self, event: _Event) -> None:
        worker = event.worker
        if event.kind == Message.ERROR:
            raise MLBTError(event.content)
        if event.kind is None:
            self._replace(worker, "the system crashed", _ending(worker.end(_EXIT_SECONDS)))
            return
        if worker.dialogue is not None:
            self._finished[worker.dialogue] = event.content
            worker.has_finished_one = True
        self._assign(worker)

    def _assign(self, worker: _Worker) -> None:
        worker.progress = None
        if self._waiting:
            worker.dialogue = self._waiting.popleft()
            worker.send(self._seeds[worker.dialogue])
        else:
            worker.send(None)
            self._active.remove(worker)
            self._dismissed.append(worker)

    def _replace(self, worker: _Worker, failure: str, error: str) -> None:
        """Record the dialogue that an ended worker held as lost, and start another worker."""
        self._active.remove(worker)
        if worker.dialogue is not None and worker.progress:
            self._finished[worker.dialogue] = lost_transcript(worker.progress, failure, error)
        elif worker.dialogue is not None and worker.has_finished_one:
            # It ended between two dialogues, so the second can still be held.
            self._waiting.appendleft(worker.dialogue)
        else:
            raise MLBTError(f"Cannot start the system {self._setting.system}: {error}")
        if self._waiting:
            self._start_worker()
