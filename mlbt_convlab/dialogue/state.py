"""The dialogue state: all that is remembered of one dialogue. It is saved as plain data."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Belief
from mlbt_convlab.dialogue.bookings import Booking
from mlbt_convlab.errors import MLBTError

FORMAT_VERSION = 2


@dataclass(kw_only=True)
class DomainState:
    """What has been said and done in one domain.

    Attributes:
        focus: The row of the entity that the dialogue is about.
        named: Whether the agent has named the focus since the search last changed.
        ever_named: Whether it has named any entity of the domain.
        by_name: Whether the user's latest constraint is a name, which then outranks the others.
        rejected: The rows that the user has turned down in this search.
        open_requests: The slots that the user has asked for and not been told.
        asked: The slots that the agent has asked for and not been told.
        booking_offered: Whether the agent has offered to book the focus.
        booking_declined: Whether the user has said that they want no booking.
        booking: The latest booking.
        changed: The slots that the user's latest turn changed.
        mentioned: The slots that the user's latest turn stated, changed or not.
    """

    focus: int | None = None
    named: bool = False
    ever_named: bool = False
    by_name: bool = False
    rejected: list[int] = field(default_factory=list)
    open_requests: list[str] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    booking_offered: bool = False
    booking_declined: bool = False
    booking: Booking | None = None
    changed: list[str] = field(default_factory=list)
    mentioned: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class DialogueState:
    """One dialogue.

    Attributes:
        belief: The user's values.
        utterances: The latest normalised turns of both speakers.
        offered: The entity that the system named last in each domain.
        user_acts: The acts of the user's latest turn.
        domain: The domain of that turn.
        previous_domain: The domain of the turn before it.
        domains: The state of each domain that has come up.
        gate: The progressive gate's last output, `[tracked pairs, 3]`.
    """

    belief: Belief = field(default_factory=dict)
    utterances: list[str] = field(default_factory=list)
    offered: dict[str, str] = field(default_factory=dict)
    user_acts: list[DialogueAct] = field(default_factory=list)
    domain: str = ""
    previous_domain: str = ""
    domains: dict[str, DomainState] = field(default_factory=dict)
    gate: list[list[float]] = field(default_factory=list)

    def of(self, domain: str) -> DomainState:
        """The state of `domain`, which starts empty."""
        if domain not in self.domains:
            self.domains[domain] = DomainState()
        return self.domains[domain]

    def dump(self) -> dict[str, Any]:
        """The state as JSON's types, sharing nothing with it."""
        return {"format_version": FORMAT_VERSION, **_adapter().dump_python(self, mode="json")}

    @classmethod
    def load(cls, saved: dict[str, Any]) -> "DialogueState":
        """The inverse of `dump`, for every format so far. It shares nothing with `saved`."""
        version = saved.get("format_version", 1)
        if version > FORMAT_VERSION:
            raise MLBTError(f"The saved dialogue has format version {version}; upgrade mlbt-convlab to open it")
        try:
            return _adapter().validate_python(_from_format_1(saved) if version == 1 else saved)
        except (ValidationError, KeyError) as error:
            raise MLBTError(f"The saved dialogue is damaged: {' '.join(str(error).split())[:200]}") from error


@cache
def _adapter() -> TypeAdapter[DialogueState]:
    return TypeAdapter(DialogueState)


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    domains = {domain: topic | {"booking": topic["booked"] or None} for domain, topic in saved["topics"].items()}
    return saved | {"domains": domains}
