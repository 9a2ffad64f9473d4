"""The dialogue state: all that is remembered of one dialogue. It is saved as plain data."""

from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Belief, filled, nested
from mlbt_convlab.dialogue.bookings import Booking, BookingStatus, Proposal
from mlbt_convlab.dialogue.constraints import Constraint
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import NAME, REFERENCE
from mlbt_convlab.dialogue.understanding import Understanding
from mlbt_convlab.errors import MLBTError

FORMAT_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class Support:
    """What speaks for one value of the belief state.

    Attributes:
        value: The value.
        gate: The gate's log-odds in the turn that set it; negative if grounding set it instead.
        decoder: The value decoder's log-odds in that turn.
        kept: The gate's least log-odds of keeping it since then.
        stated: Whether the user has spelt it out.
        doubted: Whether it had to be worked out or guessed.
        age: The turns since it was set.
    """

    value: str
    gate: float
    decoder: float
    kept: float
    stated: bool
    doubted: bool
    age: int = 0


Supports = dict[str, dict[str, Support]]
"""By domain and slot. A value that was given to the tracker from elsewhere has none."""


@dataclass(kw_only=True)
class DomainState:
    """What has been said and done in one domain.

    Attributes:
        constraints: Exclusions, and bounds that differ from their slot's usual meaning. The belief has the rest.
        focus: The row of the entity that the dialogue is about.
        chosen: The row that the user picked. It stands in for the search until that changes.
        named: Whether the agent has named the focus since the search last changed.
        ever_named: Whether it has named any entity of the domain.
        by_name: Whether the user's latest constraint is a name, which then outranks the others.
        rejected: The rows that the user has turned down in this search.
        ranking: Which match the user wants, such as the first, once the search is complete.
        open_requests: The slots that the user has asked for and not been told.
        asked: The slots that the agent has asked for and not been told.
        booking_offered: Whether the agent has offered to book the focus.
        booking_declined: Whether the user has said that they want no booking.
        ordered: Whether the user has ordered a booking that still lacks something.
        enquired: Whether the details came up in a question, and have not been ordered since.
        changing: Whether the agent has asked what to change in a booking.
        doubtful: The slots whose values the user has neither stated plainly nor confirmed.
        changed: The slots that the user's latest turn changed.
        mentioned: The slots that it informed, changed or not.
        stated: The slots whose values it spelt out plainly.
        answered: Those of its slots that the agent had asked for.
        chose: Whether it picked or named an entity.
    """

    constraints: list[Constraint] = field(default_factory=list)
    focus: int | None = None
    chosen: int | None = None
    named: bool = False
    ever_named: bool = False
    by_name: bool = False
    rejected: list[int] = field(default_factory=list)
    ranking: Intent | None = None
    open_requests: list[str] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    booking_offered: bool = False
    booking_declined: bool = False
    ordered: bool = False
    enquired: bool = False
    changing: bool = False
    doubtful: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    mentioned: list[str] = field(default_factory=list)
    stated: list[str] = field(default_factory=list)
    answered: list[str] = field(default_factory=list)
    chose: bool = False

    def name(self, row: int | None) -> None:
        """Note that the agent has named the entity in `row`."""
        self.focus, self.named, self.ever_named = row, True, True
        self.doubtful = [slot for slot in self.doubtful if slot != NAME]


@dataclass(kw_only=True)
class DialogueState:
    """One dialogue.

    Attributes:
        belief: The user's values.
        supports: What speaks for each of them.
        utterances: The latest normalised turns of both speakers.
        offered: The entity that the system named last in each domain.
        user_acts: The acts of the user's latest turn.
        domain: The domain of that turn.
        previous_domain: The domain of the turn before it.
        domains: The state of each domain that has come up.
        bookings: Every booking that the service has made, oldest first.
        proposal: What the last reply read back.
        deferred: A turn's second request, which waits until the booking that came before it is settled.
        before_deferred: For each domain whose belief already has that request's values, the belief without them.
        options: The entities that the agent last listed or asked the user to choose among.
        awaits_choice: Whether the user has yet to pick one of them.
        awaits_cancellation: Whether the agent has just asked which booking to cancel.
        discussed: The entities that the user has named, in that order.
        last_reply: The text of the agent's last reply.
        gate: The progressive gate's last output, `[tracked pairs, 3]`.
        turn: What was understood of the user's latest turn.
    """

    belief: Belief = field(default_factory=dict)
    supports: Supports = field(default_factory=dict)
    utterances: list[str] = field(default_factory=list)
    offered: dict[str, str] = field(default_factory=dict)
    user_acts: list[DialogueAct] = field(default_factory=list)
    domain: str = ""
    previous_domain: str = ""
    domains: dict[str, DomainState] = field(default_factory=dict)
    bookings: list[Booking] = field(default_factory=list)
    proposal: Proposal | None = None
    deferred: str = ""
    before_deferred: Belief = field(default_factory=dict)
    options: list[Mention] = field(default_factory=list)
    awaits_choice: bool = False
    awaits_cancellation: bool = False
    discussed: list[Mention] = field(default_factory=list)
    last_reply: str = ""
    gate: list[list[float]] = field(default_factory=list)
    turn: Annotated[Understanding, Field(exclude=True)] = field(default_factory=Understanding)

    def of(self, domain: str) -> DomainState:
        """The state of `domain`, which starts empty."""
        if domain not in self.domains:
            self.domains[domain] = DomainState()
        return self.domains[domain]

    def standing(self, domain: str | None = None) -> list[Booking]:
        """The bookings that are neither cancelled nor replaced, oldest first; those of `domain` if it is given."""
        return [one for one in self.bookings if one.status is BookingStatus.MADE and domain in (None, one.domain)]

    def is_booking(self) -> bool:
        """Whether the agent waits for the details of an order, or for the answer to a read-back."""
        return self.proposal is not None or (self.domain in self.domains and self.domains[self.domain].ordered)

    def take_deferred(self) -> str:
        """The deferred request, which is then no longer in the state, so that it can be tracked as a turn."""
        request, self.belief = self.deferred, nested(filled(self.belief | self.before_deferred))
        self.deferred, self.before_deferred = "", {}
        return request

    def place_of(self, booking: Booking) -> int:
        """Where `booking` is among the dialogue's."""
        return next(at for at, one in enumerate(self.bookings) if one is booking)

    def statuses(self) -> list[BookingStatus]:
        """The status of each booking. It changes whenever the service does anything."""
        return [booking.status for booking in self.bookings]

    def adopt_bookings(self, failed: "DialogueState") -> None:
        """Take over the bookings of a turn from this state that `failed`, so that the next reply tells them."""
        known = self.statuses()
        for place, booking in enumerate(failed.bookings):
            booking.told = place < len(known) and booking.status is known[place] and self.bookings[place].told
        self.bookings, self.proposal = failed.bookings, None

    def dump(self) -> dict[str, Any]:
        """The state in JSON's types. Only what the booking function returned stays as it is."""
        saved = _adapter().dump_python(self, mode="json", exclude={"bookings": {"__all__": {"result"}}})
        for entry, booking in zip(saved["bookings"], self.bookings, strict=True):
            entry["result"] = booking.result
        return {"format_version": FORMAT_VERSION, **saved}

    @classmethod
    def load(cls, saved: dict[str, Any]) -> "DialogueState":
        """The inverse of `dump`, for every format so far. A turn can change the result and leave `saved` whole."""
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
    """It kept each domain's latest booking. The service had returned its reference, or a taxi's whole receipt."""
    bookings = []
    for domain, topic in saved["topics"].items():
        if booked := topic["booked"]:
            result = booked["receipt"].get(REFERENCE, dict(booked["receipt"]))
            bookings.append(booked | {"domain": domain, "result": result, "told": True})
    return saved | {"domains": saved["topics"], "bookings": bookings}
