"""Finding slot values in an utterance, from its acts, the database and the state."""

import re
from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz, process

from mlbt_convlab.data.dataset import Annotation, Dataset
from mlbt_convlab.data.span_sources import KnownValues, Span, ValuePatterns, is_address, is_name
from mlbt_convlab.dialogue.belief import Pair, is_specific
from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import SlotRole, SlotSpec, SlotType

__all__ = ["Span", "SpanFinder"]

_NUMBER = re.compile(rf"\d[\d,]*|{'|'.join(NUMBER_WORDS)}", re.IGNORECASE)
_QUANTITY = re.compile(r"several|many|numerous|multiple", re.IGNORECASE)
_ADDRESS_JOINTS = ("", "in", "off")
_LEAST_SPELLING_SCORE, _LEAST_PLACE_SCORE = 75, 85


def _is_free_text(spec: SlotSpec) -> bool:
    return is_name(spec) or is_address(spec)


def _identifies(spec: SlotSpec) -> bool:
    """Whether a known value of the slot points to one entity, and so outranks what patterns find inside it."""
    return is_address(spec) or (spec.role is SlotRole.IDENTIFIER and not spec.value_pattern)


def _is_unmistakable(spec: SlotSpec) -> bool:
    """Whether the slot's pattern is surer than an annotation: a number with its unit, or a contact code."""
    is_count = spec.type is SlotType.NUMBER and spec.role is not SlotRole.MATCH_COUNT
    return bool(spec.value_pattern) and (is_count or spec.role is SlotRole.CONTACT)


def _looks_right(spec: SlotSpec, value: str) -> bool:
    """Whether annotated text is the kind of value that its slot takes."""
    if spec.role is SlotRole.MATCH_COUNT:
        return bool(_NUMBER.fullmatch(value) or _QUANTITY.fullmatch(value))
    if spec.value_pattern:
        return any(map(str.isdigit, value)) or bool(_NUMBER.fullmatch(value))
    return spec.type is not SlotType.TIME or value[:1].isdigit()


def _located(text: str, act: Annotation, taken: Sequence[Span]) -> Span | None:
    """Where the act says its value is, else the value's first free place, else its first place."""
    if act.start is not None and act.end is not None:
        return Span(act.start, act.end, act.domain, act.slot, text[act.start : act.end])
    matches = re.finditer(rf"\b{re.escape(act.value)}\b", text, re.IGNORECASE)
    places = [Span(*found.span(), act.domain, act.slot, found[0]) for found in matches]
    free = [place for place in places if not any(map(place.overlaps, taken))]
    return next(iter(free or places), None)


def _as_known(span: Span, spec: SlotSpec, known: Sequence[str], taken: Sequence[Span]) -> Span | None:
    """An annotated span as the known value that it covers or misspells. An open slot may have other values."""
    if overlapping := list(filter(span.overlaps, taken)):
        covered = overlapping[0]
        return covered._replace(domain=span.domain, slot=span.slot) if covered.value in known else None
    close = process.extractOne(span.value.lower(), known, scorer=fuzz.ratio, score_cutoff=_LEAST_SPELLING_SCORE)
    takes_others = spec.is_bound or (spec.open and spec.role is not SlotRole.IDENTIFIER)
    if close is None and not takes_others:
        return None
    plural = spec.role is SlotRole.KIND and span.value.endswith("s")
    return span._replace(value=close[0] if close else span.value, plural=plural)


class SpanFinder:
    """Places values in utterances. The corpus's own spans are often missing or a word too wide, so it checks them."""

    def __init__(self, dataset: Dataset, database: Database) -> None:
        """Index the values of `dataset`. The slots mean what the schema of `database` says."""
        self._schema = database.schema
        self._known = KnownValues(dataset, database.schema)
        self._patterns = ValuePatterns(database.schema)

    def _spec(self, span: Span) -> SlotSpec:
        return self._schema.slot(span.slot)

    def _unannotated(self, text: str, domains: Sequence[str], state: Mapping[Pair, str]) -> list[Span]:
        """Where spans overlap, what identifies an entity wins, then a pattern, then the longest known value."""
        known = sorted(self._known.find(text, domains, state), key=lambda span: span.start - span.end)
        identifying = [span for span in known if _identifies(self._spec(span))]
        found: list[Span] = []
        for span in [*identifying, *self._patterns.find(text, domains, state), *known]:
            if not any(map(span.overlaps, found)):
                found.append(span)
        return found

    def _annotated(self, text: str, act: Annotation, taken: Sequence[Span]) -> Span | None:
        """An act's value, if it is in the text and is the kind of value that its slot takes."""
        has_span = act.slot in self._schema.slots.get(act.domain, ()) and act.slot not in self._schema.amenities
        if not has_span or not is_specific(act.value):
            return None
        spec, span = self._schema.slot(act.slot), _located(text, act, taken)
        if span is None or not _looks_right(spec, span.value):
            return None
        known = self._known.values.get((act.domain, act.slot))
        if known and not _is_free_text(spec) and not spec.value_pattern:
            return _as_known(span, spec, known, taken)
        if span.value.lower().startswith("the "):
            return span._replace(start=span.start + len("the "), value=span.value[len("the ") :])
        return span if span.value.strip() else None

    def _widened(self, span: Span, overlapping: Sequence[Span]) -> Span | None:
        """An annotated name or address takes in what it overlaps, but not a patterned value or the other of the two."""
        for other in overlapping:
            spec = self._spec(other)
            if spec.value_pattern or (_is_free_text(spec) and other.slot != span.slot):
                return None
        parts = [span, *overlapping]
        return span._replace(start=min(part.start for part in parts), end=max(part.end for part in parts))

    def _relabelled(self, span: Span, overlapping: Sequence[Span]) -> Span | None:
        """Any other annotation leaves the extent of what was found, and at most says which slot it fills."""
        other, spec = overlapping[0], self._spec(overlapping[0])
        if len(overlapping) > 1 or (_is_unmistakable(spec) and other.slot != span.slot):
            return None
        is_same_text = (other.start, other.end) == (span.start, span.end) and spec.type is not SlotType.TIME
        names_a_place = self._spec(span).is_place and is_name(spec)
        return other._replace(domain=span.domain, slot=span.slot) if is_same_text or names_a_place else None

    def _merged(self, found: list[Span], span: Span) -> list[Span]:
        """`found` with what an annotated span adds to it."""
        overlapping = list(filter(span.overlaps, found))
        if not overlapping:
            return [*found, span]
        merge = self._widened if _is_free_text(self._spec(span)) else self._relabelled
        merged = merge(span, overlapping)
        rest = [other for other in found if other not in overlapping]
        return [*rest, merged] if merged else found

    def _as_place(self, span: Span, state: Mapping[Pair, str], domains: Sequence[str]) -> Span:
        """In a turn about a journey on demand, the name of another domain's entity is one end of it."""
        if not is_name(self._spec(span)) or span.domain in domains:
            return span
        journeys = [domain for domain in domains if self._schema.domain(domain).on_demand]
        for domain in journeys:
            for slot in self._schema.places(domain):
                if fuzz.partial_ratio(state.get((domain, slot), ""), span.value) > _LEAST_PLACE_SCORE:
                    return span._replace(domain=domain, slot=slot)
        return span

    def _joined(self, text: str, spans: list[Span]) -> list[Span]:
        """The parts of an address are one value."""
        joined = spans[:1]
        for span in spans[1:]:
            last = joined[-1]
            is_adjacent = text[last.end : span.start].strip(" ,") in _ADDRESS_JOINTS
            if is_adjacent and last.slot == span.slot and is_address(self._spec(span)):
                joined[-1] = last._replace(end=span.end, value=text[last.start : span.end])
            else:
                joined.append(span)
        return joined

    def find(self, text: str, acts: Sequence[Annotation], state: Mapping[Pair, str], domain: str) -> list[Span]:
        """The values in an utterance, in order and without overlaps.

        Args:
            text: The utterance.
            acts: Its annotated acts, if it has any.
            state: The belief state of its turn.
            domain: The topic of the turn.
        """
        mentioned = dict.fromkeys([domain, *(act.domain for act in acts)])
        domains = [name for name in mentioned if name in self._schema.slots]
        found = self._unannotated(text, domains, state)
        annotated: set[Span] = set()
        for act in acts:
            if span := self._annotated(text, act, found):
                found = self._merged(found, span)
                annotated.add(span)
        # A kind of entity that is also its domain's name is a value only where an act says so.
        found = [span for span in found if span in annotated or span.value != span.domain]
        return self._joined(text, sorted(self._as_place(span, state, domains) for span in found))
