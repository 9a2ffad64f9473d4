"""Bookings: what one needs, and the simulated service that ConvLab's evaluator expects."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import REFERENCE, Schema
from mlbt_convlab.dialogue.state import is_specific
from mlbt_convlab.errors import MLBTError


@dataclass(frozen=True)
class BookingRequest:
    domain: str
    row: int | None
    """The entity's row in its table; None for a taxi."""
    entity: dict[str, str]
    details: dict[str, str]
    """The `book ...` slots, or a taxi's places and times."""


BookingFunction = Callable[[BookingRequest], str | Mapping[str, str] | None]
"""Returns the reference (for a taxi, its `type` and `phone`), or None if the booking fails."""


def booking_details(schema: Schema, domain: str, values: Mapping[str, str]) -> dict[str, str]:
    slots = schema.tracked[domain] if schema.is_taxi(domain) else schema.booking_slots(domain)
    return {slot: values[slot] for slot in slots if is_specific(values.get(slot, ""))}


def missing_details(schema: Schema, domain: str, values: Mapping[str, str]) -> list[str]:
    """The slots that the user must still give before a booking."""
    if schema.is_taxi(domain):
        timed = any(values.get(slot) for slot in multiwoz.BOUNDS)
        return [slot for slot in multiwoz.TAXI_PLACES if not values.get(slot)] + ([] if timed else [multiwoz.LEAVE])
    return [slot for slot in schema.booking_slots(domain) if not is_specific(values.get(slot, ""))]


def simulated_booking(database: Database, request: BookingRequest) -> str | dict[str, str] | None:
    """The reference is the entity's row number. A taxi's car and phone follow from the trip."""
    if request.row is not None:
        return f"{request.row:08}"
    cars = database.tables.get(request.domain)
    if not cars:
        return None
    number = zlib.crc32(repr(sorted(request.details.items())).encode())
    # Ofcom keeps 07700 900000 to 900999 for fiction, so no real person has these numbers.
    return {"type": cars[number % len(cars)]["type"], "phone": f"07700900{number % 1000:03}"}


def make_booking(schema: Schema, book: BookingFunction, request: BookingRequest) -> dict[str, str] | None:
    """The receipt, by slot, or None if the service refused."""
    result = book(request)
    if not result:
        return None
    receipt = dict(result) if isinstance(result, Mapping) else {REFERENCE: result}
    slots = schema.receipt_slots(request.domain)
    if not all(isinstance(receipt.get(slot), str) and receipt[slot] for slot in slots):
        raise MLBTError(f"A {request.domain} booking must return {' and '.join(slots)} as text, not {result!r}")
    return {slot: receipt[slot] for slot in slots}
