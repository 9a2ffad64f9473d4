"""The system under test as ConvLab's session sees it, with its faults told apart from the harness's."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from mlbt_convlab.benchmark.transcripts import Utterance, plain_data
from mlbt_convlab.benchmark.utterances import are_acts
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.dialogue.conventions import multiwoz_schema


class SystemFailure(Exception):
    """The system under test raised, tried to exit, or gave a reply that is neither text nor acts."""


class GuardedSystem:
    """Stands between ConvLab's session and a system.

    Attributes:
        name: The speaker's name in the session.
        acts: The acts of the last reply. None if the system reports none.
        belief: The filled slots of the system's state after the last call. None if it shows no state.
        dst: What the session reads in place of the system's tracker: its booking slots after the last call.
        showed_details: Whether the system's state has had a booking slot in this dialogue.
        hidden_reason: Why booking details that are not in `dst` cannot be seen.
    """

    name = "sys"

    def __init__(
        self, system: Any, before_call: Callable[[str | None], Utterance], after_call: Callable[[], None]
    ) -> None:
        """Wrap `system`.

        Args:
            system: An agent with `init_session` and `response`.
            before_call: Gets the user's text, or None before a dialogue starts, and returns what the system hears.
            after_call: Is told that the system has answered.
        """
        self._system, self._before_call, self._after_call = system, before_call, after_call
        self.acts: list[Act] | None = []
        self.belief: dict[str, Any] | None = None
        self.dst = SimpleNamespace(state={})
        self.showed_details = False
        self.hidden_reason = ""

    def init_session(self) -> None:
        """Start a dialogue."""
        self.acts, self.showed_details = [], False
        self._before_call(None)
        with self._calling():
            self._system.init_session()
        forget_saves(self._system)

    def response(self, observation: str) -> Utterance:
        """The system's reply to the user's text."""
        heard = self._before_call(observation)
        with self._calling():
            if isinstance(state := self._state(), MutableMapping):
                state["terminated"] = self.dst.state.get("terminated", False)
            reply = self._system.response(heard)
            acts = plain_data(self._system.get_out_da()) if hasattr(self._system, "get_out_da") else None
        if isinstance(reply, str):
            self.acts = acts
            return reply
        if not are_acts(reply):
            raise SystemFailure(f"it replied with {type(reply).__name__}, not text or acts of four parts")
        self.acts = plain_data(reply)
        return plain_data(reply)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        """Blame the system for whatever the block raises, and read its state afterwards."""
        try:
            yield
            self._read_state()
        except BaseException as error:
            raise SystemFailure(f"{type(error).__name__}: {error}") from error
        self._after_call()

    def _state(self) -> object:
        return getattr(getattr(self._system, "dst", None), "state", None)

    def _read_state(self) -> None:
        belief = _part(self._state(), "belief_state")
        self.belief = _filled(belief) if belief else None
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


def forget_saves(agent: object) -> None:
    """ConvLab's agents add to a list at every turn, and never empty it."""
    if isinstance(saves := getattr(agent, "agent_saves", None), list):
        saves.clear()


def _part(whole: object, key: str) -> Mapping[str, Any]:
    """The mapping under `key`; an empty one if a state is not shaped like ConvLab's."""
    part = whole.get(key) if isinstance(whole, Mapping) else None
    return part if isinstance(part, Mapping) else {}


def _filled(values: Mapping[Any, Any]) -> dict[str, Any]:
    """A copy in text of a state of any depth, without its empty parts."""
    copy = {}
    for key, value in values.items():
        part = _filled(value) if isinstance(value, Mapping) else str(value)
        if value is not None and part not in ("", "[]", {}):
            copy[str(key)] = part
    return copy
