"""Bookings: what one needs, how it is requested, and the simulated service that ConvLab's evaluator expects."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from mlbt_convlab.dialogue.belief import is_specific
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import REFERENCE, Schema, SlotRole
from mlbt_convlab.errors import MLBTError


@dataclass(frozen=True)
class BookingRequest:
    """What the booking function is asked to book.

    Attributes:
        domain: The domain, such as "hotel".
        row: The entity's row in its table; None for a taxi.
        entity: The entity's values, by slot.
        details: The `book ...` slots, or a taxi's places and times.
    """

    domain: str
    row: int | None
    entity: dict[str, str]
    details: dict[str, str]


@dataclass(frozen=True)
class Booking:
    """A booking that the service made. `receipt` is what it returned, by slot."""

    row: int | None
    details: dict[str, str]
    receipt: dict[str, str]


BookingFunction = Callable[[BookingRequest], str | Mapping[str, str] | None]
"""Returns the reference (for a taxi, its `type` and `phone`), or None if the booking fails."""


def detail_slots(schema: Schema, domain: str) -> list[str]:
    """The slots that a booking in `domain` is made with."""
    return schema.tracked[domain] if schema.domain(domain).on_demand else schema.booking_slots(domain)


def booking_details(schema: Schema, domain: str, values: Mapping[str, str]) -> dict[str, str]:
    """The details among one domain's tracked `values`."""
    return {slot: values[slot] for slot in detail_slots(schema, domain) if is_specific(values.get(slot, ""))}


def missing_details(schema: Schema, domain: str, values: Mapping[str, str]) -> list[str]:
    """The slots that the user must still give before a booking. A journey needs both places and one time."""
    if not schema.domain(domain).on_demand:
        return [slot for slot in schema.booking_slots(domain) if not is_specific(values.get(slot, ""))]
    missing = [slot for slot in schema.places(domain) if not values.get(slot)]
    times = schema.bounds(domain)
    return missing if any(values.get(slot) for slot in times) else missing + times[:1]


def simulated_booking(database: Database, request: BookingRequest) -> str | dict[str, str] | None:
    """The reference is the entity's row number. A journey's vehicle and phone follow from its details."""
    if request.row is not None:
        return f"{request.row:08}"
    vehicles = database.tables.get(request.domain)
    if not vehicles:
        return None
    number = zlib.crc32(repr(sorted(request.details.items())).encode())
    # Ofcom keeps 07700 900000 to 900999 for fiction, so no real person has these numbers.
    phones = dict.fromkeys(
        database.schema.slots_with_role(request.domain, SlotRole.CONTACT), f"07700900{number % 1000:03}"
    )
    return vehicles[number % len(vehicles)] | phones


def make_booking(schema: Schema, book: BookingFunction, request: BookingRequest) -> dict[str, str] | None:
    """Call the service. Returns the receipt, by slot, or None if it refused."""
    result = book(request)
    if not result:
        return None
    receipt = dict(result) if isinstance(result, Mapping) else {REFERENCE: result}
    slots = schema.receipt_slots(request.domain)
    if not all(isinstance(receipt.get(slot), str) and receipt[slot] for slot in slots):
        raise MLBTError(f"A {request.domain} booking must return {' and '.join(slots)} as text, not {result!r}")
    return {slot: receipt[slot] for slot in slots}
