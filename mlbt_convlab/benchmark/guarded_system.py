"""The system under test as ConvLab's session sees it, with its faults told apart from the harness's."""

import json
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.dialogue.conventions import multiwoz_schema


class SystemFailure(Exception):
    """The system under test raised, tried to exit, or gave a reply that is no text."""


@contextmanager
def _blaming_the_system() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        raise SystemFailure(f"{type(error).__name__}: {error}") from error


class GuardedSystem:
    """Stands between ConvLab's session and a system.

    Attributes:
        name: The speaker's name in the session.
        acts: The acts of the last reply. None if the system reports none.
        dst: What the session reads in place of the system's tracker: its booking slots after the last call.
        showed_details: Whether the system's state has had a booking slot in this dialogue.
        hidden_reason: Why booking details that are not in `dst` cannot be seen.
    """

    name = "sys"

    def __init__(self, system: Any, before_call: Callable[[str | None], None]) -> None:
        """`before_call` gets the user's text before each reply, and None before a dialogue starts."""
        self._system, self._before_call = system, before_call
        self.acts: list[Act] | None = []
        self.dst = SimpleNamespace(state={})
        self.showed_details = False
        self.hidden_reason = ""

    def init_session(self) -> None:
        """Start a dialogue."""
        self.acts, self.showed_details = [], False
        self._before_call(None)
        with _blaming_the_system():
            self._system.init_session()
            self._read_booking_details()

    def response(self, observation: str) -> str:
        """The system's reply to the user's text."""
        self._before_call(observation)
        with _blaming_the_system():
            if isinstance(state := self._state(), MutableMapping):
                state["terminated"] = self.dst.state.get("terminated", False)
            reply = self._system.response(observation)
            self.acts = self._reported_acts()
            self._read_booking_details()
        if not isinstance(reply, str):
            raise SystemFailure(f"it replied with {type(reply).__name__}, not text")
        return reply

    def _reported_acts(self) -> list[Act] | None:
        """A copy as plain data, which the system cannot change later."""
        if not hasattr(self._system, "get_out_da"):
            return None
        return json.loads(json.dumps(self._system.get_out_da(), default=str))

    def _state(self) -> object:
        return getattr(getattr(self._system, "dst", None), "state", None)

    def _read_booking_details(self) -> None:
        belief = _part(self._state(), "belief_state")
        schema = multiwoz_schema()
        details = {}
        for domain in schema.domains:
            values = _part(belief, domain)
            details[domain] = {slot: values[slot] for slot in schema.booking_slots(domain) if slot in values}
        self.dst.state = {"belief_state": details}
        self.showed_details = self.showed_details or any(details.values())
        if getattr(self._system, "dst", None) is None:
            self.hidden_reason = "the system has no `dst`, so its booking details cannot be checked"
        else:
            self.hidden_reason = (
                "the system's `dst.state['belief_state']` lacks booking slots such as 'book people', "
                "so its booking details cannot be checked"
            )


def _part(whole: object, key: str) -> Mapping[str, Any]:
    """The mapping under `key`; an empty one if a state is not shaped like ConvLab's."""
    part = whole.get(key) if isinstance(whole, Mapping) else None
    return part if isinstance(part, Mapping) else {}
