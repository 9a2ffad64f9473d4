"""Two sources of spans that need no annotation: the values that a dataset lists, and the look of values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import spacy
from spacy.matcher import PhraseMatcher

from mlbt_convlab.data.dataset import Dataset
from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.schema import Schema, SlotRole, SlotSpec, SlotType

_TIME = re.compile(r"\b\d\d?:\d\d(?: ?[ap]\.?m\b)?", re.IGNORECASE)
_TIME_CUE = re.compile(r"(?P<start>leav|depart|pick)|arriv|get you|getting", re.IGNORECASE)
_SHORTEST_CODE = 5


class Span(NamedTuple):
    """A slot's value in an utterance.

    Attributes:
        start: Its first character.
        end: The character after its last.
        domain: The slot's domain.
        slot: The slot.
        value: The text, or the known value that it spells.
        plural: Whether it is a kind of entity in the plural, such as "museums".
    """

    start: int
    end: int
    domain: str
    slot: str
    value: str
    plural: bool = False

    def overlaps(self, other: "Span") -> bool:
        """Whether the two share a character."""
        return self.start < other.end and other.start < self.end


class _Meaning(NamedTuple):
    domain: str
    slot: str
    value: str
    plural: bool


def is_name(spec: SlotSpec) -> bool:
    """Whether the slot holds an entity's proper name."""
    return spec.type is SlotType.NAME and spec.role is SlotRole.IDENTIFIER


def is_address(spec: SlotSpec) -> bool:
    """Whether the slot holds a contact detail in free text."""
    return spec.type is SlotType.TEXT and spec.role is SlotRole.CONTACT


def _known_values(dataset: Dataset) -> dict[Pair, list[str]]:
    known = {pair: set(values) for pair, values in dataset.possible_values.items()}
    for domain, rows in dataset.tables.items():
        for row in rows:
            for slot in row.keys() & dataset.schema.slots[domain]:
                known.setdefault((domain, slot), set()).add(row[slot].lower())
    return {pair: sorted(values) for pair, values in known.items()}


def _is_distinctive(value: str) -> bool:
    """Small numbers and times could be any slot's, so they are left to the patterns."""
    is_small_number = value.isdigit() and len(value) < _SHORTEST_CODE
    return not is_small_number and ":" not in value


class KnownValues:
    """Finds the values of the ontology and the tables, in the forms that speakers give them.

    Attributes:
        values: By domain and slot, those values.
    """

    def __init__(self, dataset: Dataset, schema: Schema) -> None:
        """Index the values of `dataset`, whose slots mean what `schema` says."""
        self.values = _known_values(dataset)
        self._schema = schema
        self._not_values = re.compile(schema.lexicon.not_values, re.IGNORECASE)
        self._english = spacy.blank("en")
        self._matcher = PhraseMatcher(self._english.vocab, attr="LOWER")
        self._meanings: dict[int, list[_Meaning]] = {}
        for (domain, slot), values in self.values.items():
            if slot not in schema.amenities:
                for value in filter(_is_distinctive, values):
                    self._add(domain, slot, value)

    def _forms(self, spec: SlotSpec, value: str) -> list[str]:
        """The ways to say `value` in the singular."""
        lexicon = self._schema.lexicon
        if is_name(spec):
            short = value.removeprefix("the ")
            names = {short, short.replace("'", ""), lexicon.without_ending(short)}
            return sorted(names.difference(lexicon.ordinary_names))
        forms = [value, *(other for other, same in spec.value_synonyms.items() if same == value)]
        return [*forms, value.replace(",", "")] if is_address(spec) else forms

    def _add(self, domain: str, slot: str, value: str) -> None:
        spec = self._schema.slot(slot)
        forms = self._forms(spec, value)
        is_plural = dict.fromkeys(forms, False)
        if spec.role is SlotRole.KIND:
            is_plural |= {f"{form}s": True for form in forms}
        for form, plural in is_plural.items():
            key = self._english.vocab.strings.add(form)
            if key not in self._meanings:
                self._matcher.add(form, [self._english.make_doc(form)])
            self._meanings.setdefault(key, []).append(_Meaning(domain, slot, value, plural))

    def _likeliest(self, key: int, domains: Sequence[str], state: Mapping[Pair, str]) -> _Meaning | None:
        """Of a phrase's meanings, the turn's domain and then the state's value wins. A name may be any domain's."""

        def rank(meaning: _Meaning) -> tuple[int, bool]:
            spec = self._schema.slot(meaning.slot)
            stated = state.get((meaning.domain, meaning.slot), "")
            domain_rank = domains.index(meaning.domain) if meaning.domain in domains else len(domains)
            return domain_rank, spec.key(stated) != spec.key(meaning.value)

        meanings = self._meanings[key]
        options = [one for one in meanings if one.domain in domains or is_name(self._schema.slot(one.slot))]
        return min(options, key=rank, default=None)

    def find(self, text: str, domains: Sequence[str], state: Mapping[Pair, str]) -> Iterator[Span]:
        """The known values in `text`, which may overlap. `domains` are the turn's, the likeliest first."""
        tokens = self._english.make_doc(text)
        for key, first, last in self._matcher(tokens):
            phrase = tokens[first:last]
            meaning = self._likeliest(key, domains, state)
            if meaning and not self._not_values.match(text, phrase.start_char):
                yield Span(phrase.start_char, phrase.end_char, *meaning)


class ValuePatterns:
    """Finds times, and the values of the slots that have a `value_pattern`."""

    def __init__(self, schema: Schema) -> None:
        """Compile the patterns of `schema`."""
        self._schema = schema
        self._time_slots = [slot for slot, spec in schema.slot_specs.items() if spec.type is SlotType.TIME]
        self._patterns = {
            slot: re.compile(spec.value_pattern, re.IGNORECASE)
            for slot, spec in schema.slot_specs.items()
            if spec.value_pattern
        }

    def _time_slot(self, time: re.Match[str], pairs: Sequence[Pair], state: Mapping[Pair, str]) -> Pair:
        """The slot that the last verb before a time points to, else the one that has that time, else the first."""
        cued = []
        if cues := list(_TIME_CUE.finditer(time.string, 0, time.start())):
            role = SlotRole.START if cues[-1]["start"] else SlotRole.END
            cued = [(domain, slot) for domain, slot in pairs if self._schema.slot(slot).role is role]
        stated = [pair for pair in pairs if minutes(state.get(pair, "")) == minutes(time[0])]
        return (cued or stated or pairs)[0]

    def _times(self, text: str, domains: Sequence[str], state: Mapping[Pair, str]) -> Iterator[Span]:
        pairs = []
        for domain in domains:
            pairs += [(domain, slot) for slot in self._time_slots if slot in self._schema.slots[domain]]
        if pairs:
            for time in _TIME.finditer(text):
                yield Span(*time.span(), *self._time_slot(time, pairs, state), time[0])

    def find(self, text: str, domains: Sequence[str], state: Mapping[Pair, str]) -> Iterator[Span]:
        """The matches in `text`, in the order of the schema's slots, each in the first of `domains` that has it."""
        for slot, pattern in self._patterns.items():
            if owners := [domain for domain in domains if slot in self._schema.slots[domain]]:
                for found in pattern.finditer(text):
                    yield Span(*found.span(), owners[0], slot, found[0])
        yield from self._times(text, domains, state)
