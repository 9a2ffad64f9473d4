"""For the audit: cutting a reply into clauses, and finding what each one claims."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mlbt_convlab.dialogue.tables import Tables

Row = dict[str, str]

_MARK = re.compile(r"<(\d+)>")
"""Stands for a name or an address, whose own words must not be read as claims or as the end of a clause."""

_DAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_CLAIMS = {
    "ref": r"\b(\d{8})\b",
    "phone": r"\b(0\d{8,12})\b",
    "postcode": r"\b([a-z]{2}\d{2,3}[a-z]{1,2})\b",
    "price": r"\b(\d[\d.]* pounds?)\b",
    "entrance fee": r"\b(free)(?: to (?:get in|enter|visit)| entr| admission|\W*$)",
    "duration": r"\b(\d+ minutes)\b",
    "leave at": r"\b(?:leav|depart)\w*(?: (?!arriv)\S+){0,5}? (?:at|is) (\d\d:\d\d)",
    "arrive by": r"\barriv\w*(?: (?!leav|depart)\S+){0,5}? (?:at|by|is) (\d\d:\d\d)",
    "day": rf"\b(?:leav|depart|arriv|run)\w*(?: \S+){{0,4}}? on ({_DAYS})\b",
    "area": r"\b(?:in|on) the (?:city |town )?(north|south|east|west|centre)\b",
    "price range": r"\b(cheap|moderate|expensive)(?:ly)?\b",
    "stars": r"\b(\d)[ -]star",
    "type": r"\b(guesthouse)\b",
}
_AMENITIES = {"parking": r"\bparking\b", "internet": r"\b(wi-?fi|internet)\b"}
_DENIAL = re.compile(r"\b(no|not|neither|nor|without|lacks)\b|n't\b")
_ENDS_IN_DENIAL = re.compile(r"(\bnot|n't) (\w+ )?$")
_NAME_LIST = re.compile(r"(?<=>)(?:,? (?:and|or)|,) (?:the )?(?=<)")
_CLAUSE_END = re.compile(
    r"[,;:] | - | (?=(?:and|but|while|whereas|although|so|which|if|(?:would|do) you|(?:shall|should|can|may) i)\b)"
)


class Claim(NamedTuple):
    """That an entity's `slot` has `value`, or, if `denied`, does not."""

    slot: str
    value: str
    denied: bool = False


class Phrase(NamedTuple):
    """A name with the rows that have it, or an address, which has no `domain`."""

    text: str
    domain: str | None
    rows: list[Row]


class Reader:
    """Finds the tables' names, addresses and values in text.

    Attributes:
        rows: Each domain's rows in lower case, with the reference that a simulated booking of each would get.
        phrases: The name or address that each mark stands for, by its number.
    """

    def __init__(self, tables: Tables) -> None:
        """Index MultiWOZ's `tables`."""
        self.rows: dict[str, list[Row]] = {}
        by_text: dict[str, Phrase] = {}
        for domain, table in tables.items():
            self.rows[domain] = [_audited_row(row, number) for number, row in enumerate(table)]
            for row in self.rows[domain]:
                if name := row.get("name", row.get("train id", "")).removeprefix("the "):
                    by_text.setdefault(name, Phrase(name, domain, [])).rows.append(row)
        for address in self.values("address"):
            if any(map(str.isdigit, address)):
                by_text.setdefault(address, Phrase(address, None, []))
        self.phrases = list(by_text.values())
        self._numbers = {text: number for number, text in enumerate(by_text)}
        ordinary = [text for text in by_text if not re.fullmatch(r"tr\d{4}", text)]
        self._phrase = re.compile(rf"(?<!\w)(?:{_any_of(ordinary)}|tr\d{{4}})(?!\w)", re.IGNORECASE)
        food = rf"\b({_any_of(self.values('food'))}) (?:food|cuisine|restaurant)\b"
        self._claims = {slot: re.compile(pattern) for slot, pattern in (_CLAIMS | {"food": food}).items()}

    def values(self, slot: str) -> set[str]:
        """Every value of `slot` in any table."""
        values = set()
        for rows in self.rows.values():
            values |= {row[slot] for row in rows if slot in row}
        return values

    def marked(self, text: str) -> str:
        """`text` in lower case, with a mark for each name and address."""
        return self._phrase.sub(self._mark, text.replace("<", " ")).lower()

    def _mark(self, found: re.Match[str]) -> str:
        number = self._numbers.get(found[0].lower())
        # The attraction called The Place can be told from the noun only by its capitals.
        return found[0] if number is None or found[0] == "place" else f"<{number}>"

    def names(self, marked: str) -> list[Phrase]:
        """The entities that marked text names, in order."""
        phrases = [self.phrases[int(number)] for number in _MARK.findall(marked)]
        return [phrase for phrase in phrases if phrase.domain]

    def clauses(self, sentence: str) -> Iterator[str]:
        """The parts of a marked sentence. Each has at most one name, or one list of names."""
        for clause in _CLAUSE_END.split(_NAME_LIST.sub("+", sentence)):
            start = 0
            for mark in _MARK.finditer(clause):
                before = clause[start : mark.start()]
                if self.names(mark[0]) and self.names(before) and not before.endswith("+"):
                    yield before
                    start = mark.start()
            yield clause[start:]

    def claims(self, clause: str) -> Iterator[Claim]:
        """What a marked clause says of its subject."""
        for slot, pattern in self._claims.items():
            for found in pattern.finditer(clause):
                yield Claim(slot, found[1], denied=bool(_ENDS_IN_DENIAL.search(clause[: found.start()])))
        for slot, cue in _AMENITIES.items():
            if re.search(cue, clause):
                yield Claim(slot, "no" if _DENIAL.search(clause) else "yes")
        for number in _MARK.findall(clause):
            if (phrase := self.phrases[int(number)]).domain is None:
                yield Claim("address", phrase.text)


def _audited_row(row: Row, number: int) -> Row:
    audited = {slot: value.lower() for slot, value in row.items()}
    if "entrance fee" in audited:
        audited["price"] = audited["entrance fee"]
    return audited | {"ref": f"{number:08}"}


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
