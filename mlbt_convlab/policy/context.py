"""All that the agent knows of one domain at one turn: the search, the booking, and the values it may give."""

from dataclasses import dataclass
from functools import cached_property

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import SystemAct
from mlbt_convlab.dialogue.bookings import Booking, booking_details, missing_details
from mlbt_convlab.dialogue.constraints import Constraint, default_operator
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import NAME, Schema
from mlbt_convlab.dialogue.state import DialogueState, DomainState
from mlbt_convlab.policy.query import QueryResult, query

_PENDING = "?"
"""Stands for a receipt's values until the booking is made."""


@dataclass(frozen=True, kw_only=True)
class DomainContext:
    """A snapshot. After a booking, make a new one with `dataclasses.replace`.

    Attributes:
        state: The domain's part of the dialogue state.
        belief: The domain's tracked values.
        result: The search with them.
        booking: The domain's latest booking that stands.
    """

    state: DomainState
    belief: dict[str, str]
    result: QueryResult
    booking: Booking | None

    @property
    def domain(self) -> str:
        """The domain's name."""
        return self.result.domain

    @property
    def schema(self) -> Schema:
        """What the slots mean."""
        return self.result.database.schema

    @property
    def askable(self) -> list[str]:
        """The slots that the agent can ask the user for."""
        return self.schema.tracked.get(self.domain, [])

    @cached_property
    def name(self) -> SystemAct:
        """The act that names the entity."""
        return acts.inform(self.schema.identifier(self.domain))

    @cached_property
    def receipt(self) -> list[SystemAct]:
        """The acts that give a booking's receipt. Empty in a domain that takes no bookings."""
        return [acts.inform(slot) for slot in self.schema.receipt_slots(self.domain)]

    @cached_property
    def details(self) -> dict[str, str]:
        """The booking details that the user has given."""
        details = booking_details(self.schema, self.domain, self.belief) if self.receipt else {}
        if self.schema.domain(self.domain).on_demand:
            places = details.keys() & set(self.schema.places(self.domain))
            details |= {slot: self.result.database.listed_name(details[slot]) for slot in places}
        return details

    @cached_property
    def missing(self) -> list[str]:
        """The slots that the user must still give before a booking."""
        return self.result.awaited + missing_details(self.schema, self.domain, self.belief)

    @cached_property
    def is_booked(self) -> bool:
        """Whether the latest booking is of the focus, with these details."""
        booking = self.booking
        return booking is not None and (booking.row, booking.details) == (self.result.row, self.details)

    @cached_property
    def can_book(self) -> bool:
        """Whether a new booking has all that it needs."""
        if not self.receipt or self.missing or self.is_booked:
            return False
        if self.schema.domain(self.domain).on_demand:
            return True
        return self.result.row is not None and not self.state.booking_declined

    @cached_property
    def values(self) -> dict[SystemAct, str]:
        """The text of every placeholder that can be filled."""
        amenities = self.schema.amenities
        facts = self.details | self.result.entity
        values = {acts.inform(slot): value for slot, value in facts.items() if slot not in amenities}
        for constraint in self.result.constraints:
            is_usual = constraint.operator is default_operator(self.schema, constraint.slot)
            if is_usual and constraint.slot != NAME and constraint.slot not in amenities:
                values[acts.echo(constraint.slot)] = self._echoed(constraint)
        if len(self.result.matches) > 1:
            values[acts.MATCH_COUNT] = str(len(self.result.matches))
        if self.is_booked and self.booking:
            values |= {acts.inform(slot): value for slot, value in self.booking.receipt.items()}
        elif self.can_book:
            values |= dict.fromkeys(self.receipt, _PENDING)
        return values

    def _echoed(self, constraint: Constraint) -> str:
        """The table's spelling where all matches have it, else the user's."""
        if not constraint.is_bound and self.result.is_shared(constraint.slot):
            return self.result.entity.get(constraint.slot, constraint.values[0])
        return " or ".join(constraint.values)

    def answer(self, slot: str) -> SystemAct | None:
        """The act that answers a request for `slot`, or None if it cannot be answered yet."""
        entity = self.result.entity
        if slot in self.schema.amenities and slot in entity:
            return acts.amenity(slot, self.schema.slot(slot).key(entity[slot]) == "yes")
        if acts.inform(slot) in self.values:
            return acts.inform(slot)
        return acts.UNKNOWN if entity and acts.inform(slot) not in self.receipt else None

    def announces_booking(self, said: set[SystemAct]) -> bool:
        """Whether saying `said` means making a new booking."""
        return self.can_book and bool(said & {acts.BOOKED, *self.receipt})

    def record(self, said: set[SystemAct]) -> None:
        """Write what a reply said into the state."""
        state = self.state
        state.open_requests = [slot for slot in state.open_requests if self.answer(slot) not in said]
        newly_asked = [slot for slot in self.askable if acts.request(slot) in said]
        state.asked = sorted({*state.asked, *newly_asked})
        state.named = self.result.named or self.name in said
        state.booking_offered = acts.OFFER_BOOK in said or (state.booking_offered and self.result.named)
        if state.named:
            state.name(self.result.row)


def domain_context(database: Database, state: DialogueState, domain: str) -> DomainContext:
    """Search `domain`, and gather what is known of it."""
    result = query(database, state, domain)
    booking = next(reversed(state.standing(domain)), None)
    return DomainContext(state=state.of(domain), belief=state.belief.get(domain, {}), result=result, booking=booking)
