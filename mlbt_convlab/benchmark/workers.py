"""Running dialogues in worker processes, so that a system that hangs or crashes loses only its dialogue.

Each dialogue has its own seed, so neither the number of workers nor a retry changes any result.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from queue import Empty, SimpleQueue

from mlbt_convlab.benchmark.simulation_plan import SEED_LIMIT, Plan, dialogue_seeds
from mlbt_convlab.benchmark.transcripts import Transcript, lost_transcript
from mlbt_convlab.benchmark.worker_handle import Event, Worker, ending
from mlbt_convlab.benchmark.worker_launcher import Launcher
from mlbt_convlab.benchmark.worker_process import Message, Order, quietly
from mlbt_convlab.errors import MLBTError

__all__ = ["SEED_LIMIT", "WorkerPool", "dialogue_seeds", "quietly"]

_START_SECONDS = 600
_USER_SECONDS = 60
_EXIT_SECONDS = 5
_TICK_SECONDS = 0.1
_PAUSES = (0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 2)
"""The seconds before an attempt, by the number of failed ones. The last holds from then on."""
_MOST_LOST_IN_A_ROW = 5


class WorkerPool:
    """The workers of one run. Close it, and none is left.

    Attributes:
        connection_failures: How many attempts at a dialogue were cut off.
        lost: How many dialogues were given up for that.
        connection_error: What cut off the last such attempt.
    """

    def __init__(self, plan: Plan, positions: Sequence[int]) -> None:
        """Prepare to hold the dialogues at those `positions` of `plan`. No worker starts yet."""
        self._plan, self._positions = plan, positions
        self._launcher = Launcher(plan.workers)
        self._waiting = deque(positions)
        self._failed_attempts = Counter[int]()
        self._finished: dict[int, Transcript | None] = {}
        self._events: SimpleQueue[Event] = SimpleQueue()
        self._active: list[Worker] = []
        self._dismissed: list[Worker] = []
        self.connection_failures = self.lost = self._lost_in_a_row = 0
        self.connection_error = ""

    def transcripts(self, should_stop: Callable[[], bool]) -> Iterator[tuple[int, Transcript]]:
        """Yield each dialogue with its position, in order. A run that stops early yields all that are finished.

        Raises:
            MLBTError: If a worker cannot start, or the connection stays down.
        """
        try:
            for _ in range(min(self._plan.workers, len(self._positions))):
                self._start_worker()
            for position in self._positions:
                while position not in self._finished and not should_stop():
                    self._step(should_stop)
                if transcript := self._finished.pop(position, None):
                    yield position, transcript
        except MLBTError:
            for position in sorted(self._finished):
                if transcript := self._finished[position]:
                    yield position, transcript
            raise

    def close(self) -> None:
        """End every worker. One that has no dialogue gets time to exit, so that a system can close its own files."""
        self._launcher.close()
        while self._active:
            self._active.pop().end(patience=0)
        deadline = time.monotonic() + _EXIT_SECONDS
        while self._dismissed:
            self._dismissed.pop().end(patience=max(0, deadline - time.monotonic()))

    def _start_worker(self) -> None:
        try:
            self._active.append(Worker(self._launcher, self._plan.setting, self._events))
        except OSError as error:
            raise MLBTError(f"Cannot start worker {len(self._active) + 1}: {error.strerror}") from error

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
            self._end_if_late(worker)

    def _end_if_late(self, worker: Worker) -> None:
        is_users_turn = worker.is_users_turn
        least = _START_SECONDS if not worker.progress else _USER_SECONDS if is_users_turn else 0
        limit = max(self._plan.turn_timeout, least)
        if worker.silence <= limit:
            return
        worker.end(patience=0)
        error = f"no answer {'from the user ' if is_users_turn else ''}within {limit:g} seconds (see --turn-timeout)"
        self._replace(worker, None if is_users_turn or self._plan.retry_timeouts else "the system hung", error)

    def _handle(self, event: Event) -> None:
        worker = event.worker
        if event.kind == Message.ERROR:
            raise MLBTError(event.content)
        if event.kind is None:
            self._replace(worker, "the system crashed", ending(worker.end(_EXIT_SECONDS)))
            return
        if worker.dialogue is not None:
            worker.has_finished_one = True
            if event.kind == Message.DISCONNECTED:
                self._retry(worker.dialogue, event.content)
            else:
                self._finish(worker.dialogue, event.content)
        self._assign(worker)

    def _finish(self, position: int, transcript: Transcript) -> None:
        self._finished[position] = transcript
        self._failed_attempts.pop(position, None)
        self._lost_in_a_row = 0

    def _retry(self, position: int, error: str) -> None:
        """Queue a dialogue that was cut off to start again, or give it up."""
        self.connection_failures += 1
        self.connection_error = error
        self._failed_attempts[position] += 1
        if self._failed_attempts[position] <= self._plan.retries:
            self._waiting.appendleft(position)
            return
        self._finished[position] = None
        self.lost += 1
        self._lost_in_a_row += 1
        if self._lost_in_a_row == _MOST_LOST_IN_A_ROW and self._plan.retries:
            raise MLBTError(f"Stopped, since {_MOST_LOST_IN_A_ROW} dialogues in a row lost their connection: {error}")

    def _assign(self, worker: Worker) -> None:
        worker.progress, worker.is_users_turn = None, False
        if self._waiting:
            worker.dialogue = self._waiting.popleft()
            seed = self._plan.seeds[worker.dialogue]
            pause = _PAUSES[min(self._failed_attempts[worker.dialogue], len(_PAUSES) - 1)]
            worker.send(Order(seed=seed, goal=self._plan.goal(seed), pause=pause))
        else:
            worker.send(None)
            self._active.remove(worker)
            self._dismissed.append(worker)

    def _replace(self, worker: Worker, failure: str | None, error: str) -> None:
        """Start a worker in place of an ended one. Its dialogue fails, or with no `failure` counts as cut off."""
        self._active.remove(worker)
        if worker.dialogue is not None and worker.progress:
            if failure:
                self._finish(worker.dialogue, lost_transcript(worker.progress, failure, error))
            else:
                self._retry(worker.dialogue, error)
        elif worker.dialogue is not None and worker.has_finished_one:
            # It ended between two dialogues, so the second can still be held.
            self._waiting.appendleft(worker.dialogue)
        else:
            raise MLBTError(f"Cannot start the system {self._plan.setting.system}: {error}")
        if self._waiting:
            self._start_worker()
