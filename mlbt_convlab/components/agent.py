"""The end-to-end agent, as a ConvLab `Agent`."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from datetime import date, datetime
from typing import Any

from convlab.dialog_agent import Agent

from mlbt_convlab.components import conversation
from mlbt_convlab.components.loading import ModelPath
from mlbt_convlab.components.tracker import MLBTTracker
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.dialogue.bookings import BookingFunction, BookingService, CancelFunction
from mlbt_convlab.dialogue.tables import TableSource
from mlbt_convlab.errors import MLBTError, TurnError


class _OneAtATime:
    """Other threads wait. The thread that has the turn, such as a booking function's, cannot start another."""

    def __init__(self) -> None:
        self._lock, self._is_busy = threading.RLock(), False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock:
            if self._is_busy:
                raise TurnError("The agent is in the middle of a turn; its booking functions cannot start another")
            self._is_busy = True
            try:
                yield
            finally:
                self._is_busy = False


class MLBTAgent(Agent):
    """Text in, text out. One network tracks the state, chooses the acts and writes the reply."""

    # A pickle names the class through the package, whose import patches ConvLab.
    __module__ = "mlbt_convlab"

    policy = nlu = nlg = None
    """ConvLab's tools look for a pipeline's parts; here one network does all of their work."""

    def __init__(
        self,
        model: ModelPath = None,
        device: object = None,
        tables: Mapping[str, TableSource] | None = None,
        book: BookingFunction | None = None,
        name: str = "sys",
        *,
        cancel: CancelFunction | None = None,
        domains: Collection[str] | None = None,
        today: date | None = None,
    ) -> None:
        """Load a model.

        Args:
            model: A bundle's folder or a paper's model by its name; None for the bundled model.
            device: A torch device; None for the CPU.
            tables: By domain, a file or a list of rows that replaces the model's table.
            book: Makes or changes a booking, given a `BookingRequest`. None simulates bookings.
            name: The speaker's name in ConvLab's sessions.
            cancel: Is given what `book` returned, and returns whether it cancelled that booking.
            domains: The domains to offer; None for all of the model's.
            today: The day that "tomorrow" and "14 March" count from; None for the real one.
        """
        super().__init__(name)
        if not isinstance(today, date | None):
            raise MLBTError(f"today must be a datetime.date, not {type(today).__name__}")
        self.dst = MLBTTracker(model, device, tables, domains=domains)
        self.dst.engine.require_replies()
        self._service, self._turns = BookingService(book, cancel), _OneAtATime()
        self._today = today.date() if isinstance(today, datetime) else today
        self.info_dict: dict[str, Any] = {}

    def init_session(self, **_: object) -> None:
        """Start a new dialogue."""
        with self._turns.turn():
            self.dst.init_session()
            self.info_dict = {}

    def response(self, observation: object, **_: object) -> str:
        """The reply to the user's turn, which is text or a list of acts."""
        with self._turns.turn():
            reply = conversation.respond(self.dst.engine, self.dst.state, observation, self._service, self._today)
            self.info_dict = {"template": reply.template, "overruled": reply.overruled, "scripted": reply.scripted}
        return reply.text

    @property
    def input_action(self) -> list[Act]:
        """The acts of the user's last turn."""
        return self.dst.state["user_action"]

    @property
    def output_action(self) -> list[Act]:
        """The acts that the last reply expressed."""
        return self.dst.state["system_action"]

    @property
    def history(self) -> list[list[Any]]:
        """Every turn so far, as `[speaker, turn]`."""
        return self.dst.state["history"]

    def get_in_da(self) -> list[Act]:
        """The acts of the user's last turn."""
        return self.input_action

    def get_out_da(self) -> list[Act]:
        """The acts that the last reply expressed."""
        return self.output_action

    def is_terminated(self) -> None:
        """As for ConvLab's own systems, it is the user who ends a dialogue."""

    def get_reward(self) -> None:
        """Only a simulated user has a reward."""

    def state_return(self) -> dict[str, Any]:
        """A copy of the whole dialogue, as plain data."""
        return {"history": deepcopy(self.history), "dst_state": self.dst.to_cache()}

    def state_replace(self, agent_state: Mapping[str, Any]) -> None:
        """Go on from what `state_return` returned."""
        with self._turns.turn():
            self.dst.from_cache(agent_state["dst_state"])
