"""Putting scripted acts into words, from phrasings.yaml."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

import yaml

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import INFORM, REQUEST, DialogueAct
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, CHOICE, NAME, SlotRole, SlotType
from mlbt_convlab.dialogue.tables import Row
from mlbt_convlab.dialogue.templates import split_words
from mlbt_convlab.nlg.lexicalisation import article, display, is_countable, plural, takes_article
from mlbt_convlab.policy.script import Say, ScriptedAct

_DEFAULT = "default"
_INTENTS = {
    Say.BOOKED: "book",
    Say.CHANGED: "book",
    Say.REFUSED: acts.NO_BOOK.label,
    Say.READ_BACK: acts.OFFER_BOOK.label,
    Say.READ_BACK_CHANGE: acts.OFFER_BOOK.label,
    Say.OFFER_BOOK: acts.OFFER_BOOK.label,
    Say.NOTHING_TO_BOOK: acts.NO_OFFER.label,
    Say.NOT_FOUND: acts.NO_OFFER.label,
    Say.NONE_WITHOUT: acts.NO_OFFER.label,
    Say.NO_OTHER: acts.NO_OFFER.label,
}
"""ConvLab's intent for the scripted acts that have one."""


@dataclass
class Phrase:
    """Some words, the same delexicalised, and ConvLab's acts for the values in them."""

    text: str = ""
    template: str = ""
    acts: list[DialogueAct] = field(default_factory=list)

    def __add__(self, other: "Phrase") -> "Phrase":
        """The two phrases, end to end."""
        return Phrase(self.text + other.text, self.template + other.template, self.acts + other.acts)


@cache
def _wordings() -> dict[str, Any]:
    content = Path(__file__).with_name("phrasings.yaml").read_bytes()
    return yaml.load(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _wording(kind: str, domain: str, slot: str) -> Any:
    wordings = _wordings()[kind]
    return wordings.get(f"{domain} {slot}") or wordings.get(slot) or wordings[_DEFAULT]


def _words(text: str) -> Phrase:
    return Phrase(text, text)


def _joined(phrases: Iterable[Phrase], separator: str, last_separator: str = "") -> Phrase:
    joined, parts = Phrase(), list(phrases)
    for at, part in enumerate(parts):
        if at:
            joined += _words(last_separator if last_separator and at == len(parts) - 1 else separator)
        joined += part
    return joined


def _filled(wording: str, fields: Mapping[str, Callable[[], Phrase]]) -> Phrase:
    """Values are never formatted again, so braces in them stay text."""
    phrase = Phrase()
    for literal, name, _, _ in Formatter().parse(wording):
        phrase += _words(literal) + (fields[name]() if name else Phrase())
    return phrase


def _capitalised(phrase: Phrase) -> Phrase:
    return Phrase(phrase.text[:1].upper() + phrase.text[1:], phrase.template, phrase.acts)


def _noun(slot: str) -> Phrase:
    return _words(_wordings()["slot_nouns"].get(slot, slot.removeprefix(BOOKING_PREFIX)))


class _Fields:
    """The fields of one act's wording. Each public method is one."""

    def __init__(self, database: Database, act: ScriptedAct) -> None:
        self._database, self._schema, self._act = database, database.schema, act
        self._rows = [database.tables[act.domain][row] for row in act.rows]

    def _value(self, slot: str, value: str) -> Phrase:
        act, text = DialogueAct(INFORM, self._act.domain, slot, value), display(self._schema.slot(slot), value)
        if self._schema.slot(slot).is_place:
            text = self._schema.slot(NAME).display.get(value, text)
        if self._schema.slot(slot).is_place and value.removeprefix("the ") in self._schema.lexicon.landmarks:
            text = f"the {value.removeprefix('the ')}"
        return Phrase(text, acts.inform(slot).label, [act])

    def _named(self, row: Row) -> Phrase:
        slot = self._schema.identifier(self._act.domain)
        if slot not in row or self._act.type is Say.SHARED_FACTS:
            return _words(f"the {self._act.domain}")
        if self._schema.slot(slot).type is not SlotType.CATEGORY:
            return self._value(slot, row[slot])
        has_noun = row[slot].lower().endswith((slot, *_wordings()["nouns_for_a_part"]))
        return _words("the ") + self._value(slot, row[slot]) + _words("" if has_noun else f" {slot}")

    def _with_value(self, wording: str, slot: str, value: str) -> Phrase:
        noun = "" if is_countable(value) else f" {self._act.domain}"
        fields = {
            "entity": self.entity,
            "slot": lambda: _noun(slot),
            "value": lambda: self._value(slot, value),
            "the_value": lambda: _words("the " if takes_article(value) else "") + self._value(slot, value),
            "a_value": lambda: _words(f"{article(value)} ") + self._value(slot, value) + _words(noun),
        }
        return _filled(wording, fields)

    def _listed(self, row: Row) -> Phrase:
        starts = [slot for slot in self._schema.slots_with_role(self._act.domain, SlotRole.START) if slot in row]
        return _joined([self._named(row), *(self._value(slot, row[slot]) for slot in starts)], " at ")

    def _fact(self, slot: str, is_first: bool) -> Phrase:
        row, form = self._rows[0], 0 if is_first else 1
        if slot not in row:
            return self._with_value(_wordings()["unknown"][form], slot, "")
        if slot not in self._schema.slot_specs and row[slot] in ("yes", "no"):
            return self._with_value(_wordings()["extra_yes_or_no"][form], slot, row[slot])
        if self._schema.slot(slot).type is not SlotType.BOOLEAN:
            return self._with_value(_wording("facts", self._act.domain, slot)[form], slot, row[slot])
        answer = self._schema.slot(slot).key(row[slot])
        said = self._with_value(_wordings()["has" if answer == "yes" else "lacks"][form], slot, answer)
        return said + Phrase(acts=[DialogueAct(INFORM, self._act.domain, slot, answer)])

    def entity(self) -> Phrase:
        return self._named(self._rows[0]) if self._rows else self.a_domain()

    def entities(self) -> Phrase:
        return _joined(map(self._listed, self._rows), ", ", " and ")

    def alternatives(self) -> Phrase:
        return _joined(map(self._listed, self._rows), ", ", " or ")

    def facts(self) -> Phrase:
        return _joined((_capitalised(self._fact(slot, not at)) for at, slot in enumerate(self._act.slots)), " ")

    def description(self) -> Phrase:
        row, domain = self._rows[0], self._act.domain
        kinds = [slot for slot in self._act.slots if self._schema.slot(slot).role is SlotRole.KIND]
        parts = [self._with_value("{a_value}", kinds[0], row[kinds[0]]) if kinds else self.a_domain()]
        for slot in dict.fromkeys([*_wordings()["attributes"], *self._act.slots]):
            if slot in self._act.slots and self._schema.slot(slot).role is SlotRole.ATTRIBUTE:
                parts.append(self._with_value(_wording("attributes", domain, slot), slot, row[slot]))
        return _joined(parts[:2], " ") + _joined([Phrase(), *parts[2:]], ", ")

    def contacts(self) -> Phrase:
        slots = [slot for slot in self._act.slots if self._schema.slot(slot).role is SlotRole.CONTACT]
        return _joined([Phrase(), *(self._fact(slot, is_first=False) for slot in slots)], " ")

    def columns(self) -> Phrase:
        slots = [slot for slot in self._schema.slots[self._act.domain] if all(slot in row for row in self._rows)]
        return _joined(map(_noun, [slot for slot in slots if slot != NAME] or [NAME]), ", ", " and ")

    def times(self) -> Phrase:
        row, parts = self._rows[0], []
        for slot in self._schema.bounds(self._act.domain):
            parts.append(self._with_value(_wordings()["times"][self._schema.slot(slot).role], slot, row[slot]))
        return _joined(parts, " and ")

    def booking(self) -> Phrase:
        schema, domain, values = self._schema, self._act.domain, dict(self._act.details)
        if self._rows and schema.places(domain):
            journey = [*schema.domain(domain).needed_to_offer, *schema.slots_with_role(domain, SlotRole.START)]
            values |= {slot: self._rows[0][slot] for slot in journey if slot in self._rows[0]}
        parts = [self.entity()]
        for slot in dict.fromkeys([*_wordings()["details"], *values]):
            if slot in values:
                singular = _wordings()["singular_details"].get(slot) if values[slot] == "1" else None
                parts.append(self._with_value(singular or _wording("details", domain, slot), slot, values[slot]))
        return _joined(parts, " ")

    def receipt(self) -> Phrase:
        parts = [
            self._with_value(_wording("receipts", self._act.domain, slot), slot, value)
            for slot, value in self._act.receipt.items()
        ]
        return _joined([Phrase(), *parts], " ")

    def questions(self) -> Phrase:
        parts = []
        for slot in self._act.slots:
            request = Phrase(acts=[DialogueAct(REQUEST, self._act.domain, slot, "?")])
            parts.append(self._with_value(_wording("questions", self._act.domain, slot), slot, "") + request)
        return _joined(parts, ", ", ", and ") + _words("?")

    def slots(self) -> Phrase:
        return _joined(map(_noun, self._act.slots), ", ", " or ")

    def count(self) -> Phrase:
        return self._value(CHOICE, str(self._act.count))

    def shared_value(self) -> Phrase:
        slot = self._act.slots[0]
        return self._value(slot, self._rows[0][slot])

    def number(self) -> Phrase:
        return Phrase(str(self._act.count), "some")

    def part(self) -> Phrase:
        return _noun(self._schema.identifier(self._act.domain))

    def route(self) -> Phrase:
        row, domain = self._rows[0], self._act.domain
        places = [slot for slot in self._schema.places(domain) if slot in row]
        return _joined((self._with_value(_wording("details", domain, slot), slot, row[slot]) for slot in places), " ")

    def name(self) -> Phrase:
        return Phrase(display(self._schema.slot(NAME), self._act.value), "it")

    def words(self) -> Phrase:
        return Phrase(self._act.value, "that")

    def domain(self) -> Phrase:
        return _words(self._act.domain)

    def a_domain(self) -> Phrase:
        return _words(f"{article(self._act.domain)} {self._act.domain}")

    def _plurals(self, domains: Iterable[str]) -> Phrase:
        nouns = [_wordings()["domain_plurals"].get(domain) or plural(domain) for domain in domains]
        return _joined(map(_words, nouns or ["nothing"]), ", ", " and ")

    def other_domain(self) -> Phrase:
        return self._plurals([self._act.value])

    def plural(self) -> Phrase:
        act = self._act
        if act.kind and is_countable(act.kind):
            return _words(plural(act.kind))
        special = _wordings()["list_plurals"].get(act.domain)
        return _words(special) if special else self._plurals([act.domain])

    def domains(self) -> Phrase:
        return self._plurals(domain for domain in self._schema.domains if domain in self._database.tables)

    def bookable(self) -> Phrase:
        domains = [domain for domain in self._schema.domains if domain in self._database.tables]
        return self._plurals(filter(self._schema.receipt_slots, domains))


def phrase(database: Database, act: ScriptedAct, is_again: bool = False) -> Phrase:
    """The sentences of `act`, with their values from `database`. If `is_again`, in its second wording if it has one."""
    fields, wordings = _Fields(database, act), _wordings()["acts"] | (_wordings()["again"] if is_again else {})
    wording = wordings.get(f"{act.domain} {act.type}") or wordings[act.type]
    names = [name for _, name, _, _ in Formatter().parse(wording) if name]
    said = _capitalised(_filled(wording, {name: getattr(fields, name) for name in names}))
    intents = [DialogueAct(_INTENTS[act.type], act.domain)] if act.type in _INTENTS else []
    if act.type is Say.MORE:
        intents = [DialogueAct(acts.MORE.label, "general")]
    # A value that ends with a full stop keeps just that one.
    text = said.text.replace("..", ".") if said.text.endswith("..") else said.text
    return Phrase(text, " ".join(split_words(said.template.lower())), list(dict.fromkeys(intents + said.acts)))
