"""Bookings: what one needs, its life cycle, and the service that makes and cancels it."""

import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from inspect import iscoroutinefunction
from typing import Any

from mlbt_convlab.dialogue.belief import is_specific
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import REFERENCE, Schema, SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.text import DAYS
from mlbt_convlab.errors import MLBTError

_SUCCESS_KEYS = ("success", "ok", "booked")
_COUNT = re.compile(r"[1-9]\d{0,2}")
_TIME_OF_DAY = re.compile(r"([01]\d|2[0-3]):[0-5]\d|24:00")
_TIMETABLE_TIME = re.compile(r"([01]\d|2[0-4]):[0-5]\d")


@dataclass(frozen=True)
class BookingRequest:
    """What the booking function is asked to book.

    Attributes:
        domain: The domain, such as "hotel".
        row: The entity's row in its table; None for a taxi.
        entity: The entity's values, by slot.
        details: The `book ...` slots, or a taxi's places and times.
        replaces: What the function returned for the booking that this one changes, or None.
    """

    domain: str
    row: int | None
    entity: dict[str, str]
    details: dict[str, str]
    replaces: Any = None


BookingFunction = Callable[[BookingRequest], Any]
"""Returns the reference (for a taxi, its `type` and `phone`), or None if the booking fails."""
CancelFunction = Callable[[Any], object]
"""Is given what the booking function returned, and returns whether it cancelled."""


class BookingStatus(StrEnum):
    """Where a booking is in its life."""

    MADE = "made"
    REPLACED = "replaced"
    CANCELLED = "cancelled"


@dataclass(kw_only=True)
class Booking:
    """A booking that the service made.

    Attributes:
        domain: Its domain.
        row: Its entity; None for a taxi.
        details: What it was made with.
        receipt: What the user is to be told of the service's answer, by slot.
        result: That answer, as the service gave it.
        status: Whether it still stands.
        is_change: Whether it took the place of another.
        told: Whether a reply has given its present status.
    """

    domain: str
    row: int | None
    details: dict[str, str]
    receipt: dict[str, str]
    result: Any = None
    status: BookingStatus = BookingStatus.MADE
    is_change: bool = False
    told: bool = False


@dataclass(kw_only=True)
class Proposal:
    """A booking, a change or a cancellation that has not been carried out.

    Attributes:
        domain: Its domain.
        row: The entity to book.
        details: The details to book it with.
        replaces: The place, among the dialogue's bookings, of the one that it changes.
        cancels: The places of the bookings to cancel. A cancellation books nothing.
        repeated: Whether it has been read back twice.
    """

    domain: str
    row: int | None = None
    details: dict[str, str] = field(default_factory=dict)
    replaces: int | None = None
    cancels: list[int] = field(default_factory=list)
    repeated: bool = False


@dataclass(frozen=True)
class BookingService:
    """The user's functions. With no `book`, both are simulated; with `book` alone, nothing can be cancelled."""

    book: BookingFunction | None = None
    cancel: CancelFunction | None = None

    def __post_init__(self) -> None:
        """Refuse a function whose call would do nothing, and so be taken for a success."""
        for name, function in (("book", self.book), ("cancel", self.cancel)):
            if function is not None and (not callable(function) or iscoroutinefunction(function)):
                raise MLBTError(f"{name}= must be a function, and not an async one")

    @property
    def can_cancel(self) -> bool:
        """Whether there is a way to cancel what `book` makes."""
        return self.cancel is not None or self.book is None


def is_valid(spec: SlotSpec, value: str) -> bool:
    """Whether a booking can be made with `value` in a slot that `spec` describes."""
    if spec.type is SlotType.NUMBER:
        return bool(_COUNT.fullmatch(value))
    if spec.type is SlotType.TIME:
        # Timetables write the first hour after midnight as 24.
        return bool((_TIMETABLE_TIME if spec.is_bound else _TIME_OF_DAY).fullmatch(value))
    return value.lower() in DAYS if spec.type is SlotType.DAY else is_specific(value)


def detail_slots(schema: Schema, domain: str) -> list[str]:
    """The slots that a booking in `domain` is made with."""
    return schema.tracked[domain] if schema.domain(domain).on_demand else schema.booking_slots(domain)


def booking_details(schema: Schema, domain: str, values: Mapping[str, str]) -> dict[str, str]:
    """The valid details among one domain's tracked `values`."""
    slots = [slot for slot in detail_slots(schema, domain) if slot in values]
    return {slot: values[slot] for slot in slots if is_valid(schema.slot(slot), values[slot])}


def missing_details(schema: Schema, domain: str, values: Mapping[str, str]) -> list[str]:
    """The slots that the user must still give before a booking. A journey needs both places and one time."""
    given = booking_details(schema, domain, values)
    if not schema.domain(domain).on_demand:
        return [slot for slot in schema.booking_slots(domain) if slot not in given]
    missing, times = [slot for slot in schema.places(domain) if slot not in given], schema.bounds(domain)
    return missing if given.keys() & set(times) else missing + times[:1]


def simulated_booking(database: Database, request: BookingRequest) -> str | dict[str, str] | None:
    """The reference is the entity's row number. A journey's vehicle and phone follow from its details."""
    if request.row is not None:
        return f"{request.row:08}"
    vehicles = database.tables.get(request.domain)
    if not vehicles:
        return None
    number = zlib.crc32(repr(sorted(request.details.items())).encode())
    # Ofcom keeps 07700 900000 to 900999 for fiction, so no real person has these numbers.
    phone = f"07700900{number % 1000:03}"
    contacts = database.schema.slots_with_role(request.domain, SlotRole.CONTACT)
    return vehicles[number % len(vehicles)] | dict.fromkeys(contacts, phone)


def is_refusal(result: object) -> bool:
    """Whether the booking function's answer means that it booked nothing: it is empty, or reports a failure."""
    if isinstance(result, Mapping):
        has_failed = any(result.get(key) is False for key in _SUCCESS_KEYS)
        has_error = bool(result.get("error")) and not result.get(REFERENCE)
        return has_failed or has_error or all(value is None for value in result.values())
    if isinstance(result, tuple | list):
        return not result or result[0] is None or result[0] is False
    is_blank = isinstance(result, str) and not result.strip()
    return result is None or result is False or is_blank or isinstance(result, BaseException)


def read_receipt(schema: Schema, domain: str, result: object) -> dict[str, str]:
    """As much of a receipt as the booking function's answer `result` holds. It never raises."""
    slots, receipt = schema.receipt_slots(domain), {}
    given = result if isinstance(result, Mapping) else dict.fromkeys(slots if len(slots) == 1 else (), result)
    for slot in slots:
        value = next((given[name] for name in (slot, *schema.slot(slot).synonyms) if name in given), None)
        if isinstance(value, str | int) and not isinstance(value, bool) and str(value).strip():
            receipt[slot] = " ".join(str(value).split())
    return receipt
