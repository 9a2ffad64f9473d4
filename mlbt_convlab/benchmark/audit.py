"""Checking a dialogue's replies against the MultiWOZ tables, clause by clause, from their text alone.

It shares no logic with the agent's own checks, so that it can catch their mistakes. It checks what is said of
particular entities and of taxis, and not what is said of a search, such as the number of matches.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from mlbt_convlab.benchmark.audit_text import Claim, Reader, Row
from mlbt_convlab.dialogue.database import Database

Entity = list[Row]
"""The rows that a clause may be about. A claim must hold of one of them."""

_ONLY_OF_AN_ENTITY = ("phone", "postcode", "address", "ref")
_ABOUT_NO_ENTITY = re.compile(
    r"\b(would you|do you|did you|are you|is there|what|which (?!is|has)|how about|if you|your (criteria|request)"
    r"|there (are|is(?! (no |free )*(parking|wifi|internet)))|(i|we)( do not| don't)? (have|found|know)(?! booked)"
    r"|unable to find|any|anything|something|nothing|none|another|other|others|all)\b"
)
_ABOUT_THE_LAST = re.compile(r"^((and|but) )?(it|its)\b")
_ABOUT_SEVERAL = re.compile(r"\b(both|they|neither|each)\b")
_DOMAIN = re.compile(r"\bthe (hotel|restaurant|attraction|train|hospital|police)\b")
_TAXI = re.compile(r"\b(taxi|cab|car|driver|pick(ing)? you up)\b")
_JOURNEY_END = re.compile(r"\b(from|to) (?:the )?(<\d+>)")
_TIME = re.compile(r"\b\d\d?:\d\d\b")


class _Topic(Enum):
    ENTITY = auto()
    SEARCH = auto()
    TAXI = auto()


def audit(turns: Sequence[Mapping[str, Any]], database: Database) -> list[str]:
    """Find the false statements and unfilled placeholders in one dialogue.

    Args:
        turns: Each has the text of the `user` and of the `system`, as in a transcript.
        database: MultiWOZ's tables.

    Returns:
        A line for each fault, with the reply that has it.
    """
    dialogue = _DialogueAudit(_reader(database))
    faults = []
    for turn in turns:
        dialogue.read_user(turn["user"])
        faults += [f"{fault} in: {turn['system']}" for fault in dialogue.faults(turn["system"])]
    return faults


@lru_cache(1)
def _reader(database: Database) -> Reader:
    return Reader(database.tables)


def _fitting(entity: Entity, claim: Claim) -> Entity:
    return [row for row in entity if (row.get(claim.slot) == claim.value) != claim.denied]


class _TaxiAudit:
    """No table lists journeys, so a taxi is checked against the fleet and against what was said before."""

    def __init__(self, reader: Reader) -> None:
        self._fleet = {row["type"] for row in reader.rows["taxi"]}
        colours = "|".join({car.split()[0] for car in self._fleet})
        makes = "|".join({car.split()[-1] for car in self._fleet})
        self._car = re.compile(rf"\ban? ((?:{colours}) \w+|\w+ (?:{makes}))\b")
        self._reader = reader
        self._earlier_text = ""
        self._directions: dict[str, str] = {}
        self.phone: str | None = None

    def remember(self, marked: str, by_user: bool) -> None:
        self._earlier_text += f" {marked}"
        if by_user:
            self._directions |= {place: direction for direction, place in _JOURNEY_END.findall(marked)}

    def is_topic(self, marked: str) -> bool:
        return bool(_TAXI.search(marked) or self._car.search(marked))

    def faults(self, clause: str) -> Iterator[str]:
        for car in self._car.findall(clause):
            self.phone = None
            if car not in self._fleet:
                yield f"taxi type {car}"
        for time in _TIME.findall(clause):
            if time.lstrip("0") not in self._earlier_text:
                yield f"taxi time {time}"
        for direction, place in _JOURNEY_END.findall(clause):
            if place not in self._earlier_text or self._directions.get(place, direction) != direction:
                yield from (f"taxi {direction} {name.text}" for name in self._reader.names(place))
        yield from self._phone_faults(clause)

    def _phone_faults(self, clause: str) -> Iterator[str]:
        """A car has one number, of 11 digits, which is no venue's."""
        for phone in re.findall(r"\b0\d{8,12}\b", clause):
            self.phone = self.phone or phone
            if len(phone) != 11 or phone != self.phone or phone in self._reader.values("phone"):
                yield f"taxi phone {phone}"


class _DialogueAudit:
    """Follows what each clause of a dialogue is about."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._taxi = _TaxiAudit(reader)
        self._last_by_domain = {domain: reader.rows[domain] for domain in ("police", "hospital")}
        self._named_together: list[Entity] = []
        # The rest is about the reply that is being read.
        self._named_in_reply: list[Entity] = []
        self._subjects: list[Entity] = []
        self._topic = _Topic.ENTITY

    def read_user(self, text: str) -> None:
        marked = self._reader.marked(text)
        self._taxi.remember(marked, by_user=True)
        for name in self._reader.names(marked):
            assert name.domain
            # The system may answer about what the user named, or go on with its own last offer.
            self._last_by_domain[name.domain] = self._last_by_domain.get(name.domain, []) + name.rows

    def faults(self, reply: str) -> Iterator[str]:
        if "[" in reply:
            yield "placeholder"
        marked = self._reader.marked(reply)
        yield from (f"train id {unknown}" for unknown in re.findall(r"\btr\d{4}\b", marked))
        self._named_in_reply, self._subjects, self._topic = [], [self._anything_named()], _Topic.ENTITY
        for sentence in re.split(r"(?<=[.?!]) ", marked):
            for clause in self._reader.clauses(sentence):
                self._follow(clause, in_taxi_sentence=self._taxi.is_topic(sentence))
                yield from self._clause_faults(clause)
        self._taxi.remember(marked, by_user=False)

    def _anything_named(self) -> Entity:
        rows = [{"phone": self._taxi.phone}] if self._taxi.phone else []
        for last in self._last_by_domain.values():
            rows += last
        return rows

    def _follow(self, clause: str, in_taxi_sentence: bool) -> None:
        """Work out what `clause` is about. Without a sign of change, it is about the same as the one before."""
        names = self._reader.names(clause)
        if names:
            self._subjects = [name.rows for name in names]
            self._named_in_reply += self._subjects
            self._named_together = self._named_in_reply
            self._last_by_domain |= {name.domain: name.rows for name in names if name.domain}
        if self._taxi.is_topic(clause) or (in_taxi_sentence and (_JOURNEY_END.search(clause) or _TIME.search(clause))):
            self._topic = _Topic.TAXI
        elif names:
            self._topic = _Topic.ENTITY
        else:
            self._follow_unnamed(clause)

    def _follow_unnamed(self, clause: str) -> None:
        domain = _DOMAIN.search(clause)
        if domain and domain[1] in self._last_by_domain:
            self._subjects = [self._last_by_domain[domain[1]]]
            self._topic = _Topic.ENTITY
        elif _ABOUT_SEVERAL.search(clause) and len(self._named_together) > 1:
            self._subjects = list(self._named_together)
            return
        if self._topic is _Topic.TAXI:
            return
        if _ABOUT_THE_LAST.search(clause):
            self._topic = _Topic.ENTITY
        elif _ABOUT_NO_ENTITY.search(clause):
            self._topic = _Topic.SEARCH

    def _clause_faults(self, clause: str) -> Iterator[str]:
        claims = list(self._reader.claims(clause))
        if self._topic is _Topic.TAXI:
            yield from self._taxi.faults(clause)
            claims = [claim for claim in claims if claim.slot not in ("phone", "leave at", "arrive by", "day")]
        elif self._topic is _Topic.SEARCH:
            claims = [claim for claim in claims if claim.slot in _ONLY_OF_AN_ENTITY]
        for claim in claims:
            fitting = [_fitting(entity, claim) for entity in self._subjects]
            if all(fitting):
                # What follows must be true of the same rows.
                self._subjects = fitting
            else:
                yield f"{claim.slot} {'not ' if claim.denied else ''}{claim.value}"
