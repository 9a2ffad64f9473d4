"""What the agent knows about one domain at one turn, and so what it may and must say."""

from collections.abc import Container, Iterable

from mlbt_convlab.dialogue import moves, multiwoz
from mlbt_convlab.dialogue.booking import BookingRequest, booking_details, missing_details
from mlbt_convlab.dialogue.database import Database, pointer_bucket, value_key
from mlbt_convlab.dialogue.memory import Memory
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, Schema

_ALWAYS_ALLOWED = (*moves.GENERAL, moves.QUESTION, moves.RECOMMEND)
_PENDING = "?"
"""Stands for a receipt's values until the booking is made."""


class Situation:
    """Reads the memory and the database; only `record` and `booked` change the memory."""

    def __init__(self, schema: Schema, database: Database, memory: Memory, domain: str) -> None:
        self.domain, self._schema, self._database = domain, schema, database
        self.topic = memory.topic(domain)
        self.askable = schema.tracked.get(domain, [])
        self.state = memory.belief.get(domain, {})
        self.name = moves.fact(schema.name_slot(domain))
        self.receipt = [moves.fact(slot) for slot in schema.receipt_slots(domain)]
        self.searchable = domain in database.tables and not schema.is_taxi(domain)
        self.constraints, self.matches = self._search() if self.searchable else ({}, [])
        self.unknown = [
            s for s in multiwoz.NEEDED_TO_OFFER.get(domain, ()) if s in self.askable and s not in self.state
        ]
        # A user who passes over the question and asks for details gets an entity, and is told what was assumed.
        insists = self.topic.ever_named or (self.topic.open_requests and set(self.unknown) <= set(self.topic.asked))
        self.unready = [] if insists else self.unknown
        self.row = self._focus()
        self.entity = database.tables[domain][self.row] if self.row is not None else {}
        self.named = self.topic.named and self.row == self.topic.focus
        self.missing = self.unready + missing_details(schema, domain, self.state)
        self.details = booking_details(schema, domain, self.state) if self.receipt else {}
        done = self.topic.booked
        self.is_booked = bool(done) and done["row"] == self.row and done["details"] == self.details
        available = bool(self.entity) or schema.is_taxi(domain)
        self.can_book = bool(self.receipt) and available and not self.missing and not self.is_booked
        self.can_book &= not self.topic.booking_declined or schema.is_taxi(domain)
        self.values = self._values()
        self.allowed = self._allowed()
        self.required = self._required()

    def _search(self) -> tuple[dict[str, str], list[int]]:
        """When a name conflicts with the other constraints, the newer of the two holds."""
        constraints = self._database.constraints(self.domain, self.state)
        matches = self._database.query(self.domain, constraints)
        if not matches and "name" in constraints and len(constraints) > 1:
            name = constraints.pop("name")
            constraints = {"name": name} if self.topic.by_name else constraints
            matches = self._database.query(self.domain, constraints)
        return constraints, matches

    def _focus(self) -> int | None:
        if not self.matches or self.unready:
            return None
        if self.topic.focus in self.matches:
            return self.topic.focus
        return next((row for row in self.matches if row not in self.topic.rejected), self.matches[0])

    def is_shared(self, slot: str) -> bool:
        """Whether every match has the same value in `slot`."""
        table = self._database.tables.get(self.domain, [])
        return bool(self.entity) and all(table[row].get(slot) == self.entity.get(slot) for row in self.matches)

    def count_with(self, slots: Container[str]) -> int:
        """How many entities meet the constraints on these slots alone."""
        return len(self._database.query(self.domain, {s: v for s, v in self.constraints.items() if s in slots}))

    def _values(self) -> dict[str, str]:
        """The text of every placeholder that can be filled."""
        values = {moves.fact(slot): value for slot, value in self.details.items()}
        values |= {moves.fact(slot): value for slot, value in self.entity.items() if slot not in multiwoz.AMENITIES}
        for slot, value in self.constraints.items():
            if slot != "name" and slot not in multiwoz.AMENITIES:
                exact = self.entity.get(slot) if slot not in multiwoz.BOUNDS and self.is_shared(slot) else None
                values[moves.wanted(slot)] = exact or value.replace("|", " or ")
        if len(self.matches) > 1:
            values[moves.CHOICE] = str(len(self.matches))
        if self.is_booked:
            values |= {moves.fact(slot): value for slot, value in self.topic.booked["receipt"].items()}
        elif self.can_book:
            values |= dict.fromkeys(self.receipt, _PENDING)
        return values

    def _answer(self, slot: str) -> str | None:
        """The move that answers a request, or None if it cannot be answered yet."""
        if slot in multiwoz.AMENITIES and slot in self.entity:
            return moves.amenity(slot, value_key(slot, self.entity[slot]) == "yes")
        if moves.fact(slot) in self.values:
            return moves.fact(slot)
        return moves.UNKNOWN if self.entity and moves.fact(slot) not in self.receipt else None

    def _allowed(self) -> set[str]:
        allowed = {*self.values, *_ALWAYS_ALLOWED}
        empty = self.searchable and not self.matches
        for slot in multiwoz.AMENITIES:
            if slot in self.entity:
                allowed.add(self._answer(slot) or moves.UNKNOWN)
            if value_key(slot, self.constraints.get(slot, "")) == "yes":
                allowed.add(moves.wanted_amenity(slot))
        unwanted = self._schema.booking_slots(self.domain) if empty or self.topic.booking_declined else ()
        allowed |= {
            moves.request(slot)
            for slot in self.askable
            if slot in self.missing
            or (empty and slot in self.constraints)
            or (slot not in self.state and len(self.matches) != 1 and slot not in self.topic.asked)
        }
        if empty:
            allowed.add(moves.NO_OFFER)
        allowed -= set(map(moves.request, unwanted))
        if self.is_booked or self.can_book:
            allowed.add(moves.BOOKED)
        declined = self.topic.booking_declined or (self.topic.booking_offered and self.named and not self.can_book)
        if self.receipt and not empty and not self.is_booked and not declined:
            allowed.add(moves.OFFER_BOOK)
        if any(self._answer(slot) == moves.UNKNOWN for slot in self.topic.open_requests):
            allowed.add(moves.UNKNOWN)
        return allowed

    def _required(self) -> set[str]:
        topic = self.topic
        if self.searchable and not self.matches:
            return {moves.NO_OFFER} if topic.changed or topic.mentioned or topic.open_requests else set()
        required = {answer for slot in topic.open_requests if (answer := self._answer(slot))}
        searching = any(not slot.startswith(BOOKING_PREFIX) for slot in topic.changed)
        asked_for_receipt = any(moves.fact(slot) in self.receipt for slot in topic.open_requests)
        gave_details = any(slot in self.details for slot in topic.changed + topic.mentioned)
        if self.receipt and (asked_for_receipt or gave_details) and not topic.booking_declined:
            if self.missing and (asked_for_receipt or not searching):
                required |= {moves.request(slot) for slot in self.missing}
            elif not self.missing and (asked_for_receipt or not searching or len(self.matches) <= 1):
                required |= {move for move in self.receipt if move in self.values}
        elif self.unready and topic.open_requests:
            required |= {moves.request(slot) for slot in self.unready}
        if (topic.ever_named or "choice" in topic.mentioned) and not topic.named and self.name in self.values:
            required.add(self.name)
        return required

    def complete(self, plan: Iterable[str]) -> set[str]:
        """`plan` without what is not allowed, and with all that it must come with."""
        plan = (set(plan) & self.allowed) | self.required
        if self.books(plan):
            plan = (plan | set(self.receipt)) - {moves.OFFER_BOOK}
        if not self.named and self.name in self.values and any(map(self._needs_name, plan)):
            plan.add(self.name)
        if self.name in plan and not self.named:
            plan |= set(map(moves.fact, self.unknown)) & self.allowed
        return plan if self.name in plan else plan - {moves.RECOMMEND}

    def _needs_name(self, move: str) -> bool:
        slot = move[1:-1] if moves.is_placeholder(move) else move.partition(" ")[2] * move.startswith(("has", "lacks"))
        if slot in self.entity:
            return len(self.matches) == 1 or not self.is_shared(slot)
        return move in self.receipt or move == moves.UNKNOWN

    def books(self, plan: set[str]) -> bool:
        """Whether saying `plan` means making a new booking."""
        return self.can_book and bool(plan & {moves.BOOKED, *self.receipt})

    def booking_request(self) -> BookingRequest:
        return BookingRequest(self.domain, self.row, dict(self.entity), dict(self.details))

    def booked(self, receipt: dict[str, str] | None) -> None:
        """Take in the result of a booking. Its receipt stays owed until a reply gives it."""
        self.can_book = False
        if receipt:
            self.is_booked = True
            self.topic.booked = {"row": self.row, "details": self.details, "receipt": receipt}
            self.topic.open_requests = list(dict.fromkeys([*self.topic.open_requests, *receipt]))
        else:
            self.topic.open_requests = [s for s in self.topic.open_requests if moves.fact(s) not in self.receipt]
        self.values = self._values()
        self.allowed, self.required = self._allowed(), self._required()
        if not receipt:
            self.allowed = (self.allowed - {moves.OFFER_BOOK}) | {moves.NO_BOOK, *map(moves.request, self.details)}
            self.required.add(moves.NO_BOOK)

    def features(self) -> list[str]:
        """The facts that the policy head sees beside the text."""
        topic = self.topic
        flags = {
            f"matches {pointer_bucket(self.domain, len(self.matches))}": self.searchable,
            "one match": len(self.matches) == 1,
            "entity": bool(self.entity),
            "named": self.named,
            "ever named": topic.ever_named,
            "can book": self.can_book,
            "booked": self.is_booked,
            "booked before": bool(topic.booked),
            "booking offered": topic.booking_offered,
            "booking declined": topic.booking_declined,
        }
        lists = {
            "filled": self.state,
            "constrains": self.constraints,
            "changed": topic.changed,
            "mentioned": topic.mentioned,
            "missing": self.missing,
            "asked": topic.asked,
            "owes": [self._answer(slot) or "later" for slot in topic.open_requests],
            "offers": [slot for slot in multiwoz.AMENITIES if self._answer(slot) == moves.amenity(slot, True)],
        }
        return [name for name, on in flags.items() if on] + [f"{k} {item}" for k, v in lists.items() for item in v]

    def record(self, said: set[str]) -> None:
        """Remember what a reply said."""
        topic = self.topic
        topic.open_requests = [slot for slot in topic.open_requests if self._answer(slot) not in said]
        topic.asked = sorted({*topic.asked, *(slot for slot in self.askable if moves.request(slot) in said)})
        topic.named = self.named or self.name in said
        topic.ever_named |= topic.named
        topic.booking_offered = moves.OFFER_BOOK in said or (topic.booking_offered and self.named)
        topic.focus = self.row if topic.named else topic.focus


def loose_ends(schema: Schema, database: Database, memory: Memory) -> list[Situation]:
    """The other domains in which the user is owed something: an answer, a booking or an entity's name.

    Requests that still cannot be answered a turn after the user moved on are forgotten.
    """
    found = []
    for domain, topic in list(memory.topics.items()):
        left = domain == memory.previous_domain and not topic.named
        if domain == memory.domain or domain not in schema.slots or not (left or topic.open_requests or topic.changed):
            continue
        situation = Situation(schema, database, memory, domain)
        if left and situation.constraints and "[name]" in situation.values and "name" not in situation.constraints:
            situation.required |= {situation.name, moves.RECOMMEND}
        situation.required = {
            move for move in situation.required if moves.is_assertion(move) or move == moves.RECOMMEND
        }
        if situation.required - {moves.NO_OFFER, moves.UNKNOWN}:
            found.append(situation)
        elif not left:
            topic.open_requests = []
    return found
