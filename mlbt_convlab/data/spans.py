"""Finding slot values in an utterance, from its acts, the database and the state."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import spacy
from rapidfuzz import fuzz, process
from spacy.matcher import PhraseMatcher

from mlbt_convlab.data.dataset import Annotation, Dataset
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import Pair, is_specific
from mlbt_convlab.dialogue.clock import NUMBER_WORDS, minutes
from mlbt_convlab.dialogue.database import Database

_FREE_TEXT = ("name", "address")
_IDENTIFYING = (*_FREE_TEXT, "department")
_PATTERNS = {slot: re.compile(pattern, re.IGNORECASE) for slot, pattern in multiwoz.VALUE_PATTERNS.items()}
_TIME = re.compile(r"\b\d\d?:\d\d(?: ?[ap]\.?m\b)?", re.IGNORECASE)
_TIME_CUE = re.compile(r"(?P<leave>leav|depart|pick)|arriv|get you|getting", re.IGNORECASE)
_NUMBER = re.compile(rf"\d[\d,]*|{'|'.join(NUMBER_WORDS)}", re.IGNORECASE)
_QUANTITY = re.compile(r"several|many|numerous|multiple", re.IGNORECASE)
_PLURAL = re.compile(r"e?s$")


class Span(NamedTuple):
    start: int
    end: int
    domain: str
    slot: str
    value: str
    """The text, or the known value that it spells."""
    plural: bool = False


class SpanFinder:
    def __init__(self, dataset: Dataset, database: Database) -> None:
        self._slots, self._schema = dataset.schema.slots, database.schema
        self._english = spacy.blank("en")
        self._matcher = PhraseMatcher(self._english.vocab, attr="LOWER")
        self._meanings: dict[int, list[tuple[str, str, str, bool]]] = {}
        known = {pair: set(values) for pair, values in dataset.possible_values.items()}
        for domain, rows in dataset.tables.items():
            for row in rows:
                for slot, value in row.items():
                    known.setdefault((domain, slot), set()).add(value.lower())
        for (domain, slot), values in known.items():
            for value in sorted(values):
                if slot not in multiwoz.AMENITIES and not (value.isdigit() and len(value) < 5) and ":" not in value:
                    self._add(domain, slot, value)
        self._known = {pair: sorted(values) for pair, values in known.items()}

    def _add(self, domain: str, slot: str, value: str) -> None:
        forms = {value: False} | {other: False for other, same in multiwoz.SYNONYMS.items() if same == value}
        if slot == "name":
            short = value.removeprefix("the ")
            names = {short, short.replace("'", ""), re.sub(multiwoz.NAME_ENDINGS, "", short)}
            forms = dict.fromkeys(sorted(names - multiwoz.COMMON_WORDS), False)
        elif slot == "type":
            forms |= {form + "s": True for form in forms}
        elif slot == "address":
            forms[value.replace(",", "")] = False
        for form, plural in forms.items():
            key = self._english.vocab.strings.add(form)
            if key not in self._meanings:
                self._matcher.add(form, [self._english.make_doc(form)])
            self._meanings.setdefault(key, []).append((domain, slot, value, plural))

    def _from_tables(self, text: str, domains: Sequence[str], state: Mapping[Pair, str]) -> Iterator[Span]:
        """Known values. Of a phrase's meanings, the turn's domain and then the state's value wins."""
        tokens = self._english.make_doc(text)
        for key, first, last in self._matcher(tokens):
            start, end = tokens[first].idx, tokens[last - 1].idx + len(tokens[last - 1])
            options = [meaning for meaning in self._meanings[key] if meaning[0] in domains or meaning[1] == "name"]
            if options:
                domain, slot, value, plural = min(
                    options,
                    key=lambda m: (
                        domains.index(m[0]) if m[0] in domains else len(domains),
                        self._schema.slot(m[1]).key(state.get(m[:2], "")) != self._schema.slot(m[1]).key(m[2]),
                    ),
                )
                if not multiwoz.NOT_VALUES.match(text, start):
                    yield Span(start, end, domain, slot, value, plural)

    def _from_patterns(self, text: str, domains: Sequence[str], state: Mapping[Pair, str]) -> Iterator[Span]:
        for slot, pattern in _PATTERNS.items():
            if domain := next((domain for domain in domains if slot in self._slots[domain]), None):
                yield from (Span(*match.span(), domain, slot, match[0]) for match in pattern.finditer(text))
        timed = [(domain, slot) for domain in domains for slot in multiwoz.TIME_SLOTS if slot in self._slots[domain]]
        for match in _TIME.finditer(text) if timed else ():
            cues = list(_TIME_CUE.finditer(text, 0, match.start()))
            stated = [pair for pair in timed if minutes(state.get(pair, "")) == minutes(match[0])]
            cued = [pair for pair in timed if cues and pair[1] == multiwoz.BOUNDS[not cues[-1]["leave"]]]
            yield Span(*match.span(), *(cued or stated or timed)[0], match[0])

    def _checked(self, text: str, act: Annotation, taken: Sequence[Span]) -> Span | None:
        """An act's value, if it is in the text and is the kind of value that its slot takes."""
        start, end = act.start, act.end
        if start is None or end is None:
            places = [match.span() for match in re.finditer(rf"\b{re.escape(act.value)}\b", text, re.IGNORECASE)]
            free = [place for place in places if not any(_overlap(*place, span) for span in taken)]
            if not places:
                return None
            start, end = (free or places)[0]
        value = text[start:end]
        if act.slot == "choice":
            if not (_NUMBER.fullmatch(value) or _QUANTITY.fullmatch(value)):
                return None
        elif (
            act.slot in _PATTERNS
            and not any(map(str.isdigit, value))
            and not _NUMBER.fullmatch(value)
            or act.slot in multiwoz.TIME_SLOTS
            and not value[:1].isdigit()
        ):
            return None
        elif (known := self._known.get((act.domain, act.slot))) and act.slot not in (*_FREE_TEXT, *_PATTERNS):
            overlapping = [span for span in taken if _overlap(start, end, span)]
            if overlapping:
                return (
                    overlapping[0]._replace(domain=act.domain, slot=act.slot) if overlapping[0].value in known else None
                )
            close = process.extractOne(value.lower(), known, scorer=fuzz.ratio, score_cutoff=75)
            if close is None and act.slot not in ("food", *multiwoz.TAXI_PLACES, *multiwoz.BOUNDS):
                return None
            plural = act.slot == "type" and bool(_PLURAL.search(value))
            return Span(start, end, act.domain, act.slot, close[0] if close else value, plural)
        if value.lower().startswith("the "):
            start += len("the ")
        return Span(start, end, act.domain, act.slot, text[start:end]) if value.strip() else None

    def find(self, text: str, acts: Sequence[Annotation], state: Mapping[Pair, str], domain: str) -> list[Span]:
        """The values in `text`, in order and without overlaps. `domain` is the topic of the turn."""
        domains = [name for name in dict.fromkeys([domain, *(act.domain for act in acts)]) if name in self._slots]
        tabled = sorted(self._from_tables(text, domains, state), key=lambda span: span.start - span.end)
        identifying = [span for span in tabled if span.slot in _IDENTIFYING]
        found: list[Span] = []
        for span in [*identifying, *self._from_patterns(text, domains, state), *tabled]:
            if not any(_overlap(span.start, span.end, other) for other in found):
                found.append(span)
        annotated: set[Span] = set()
        for act in acts:
            usable = act.slot in self._slots.get(act.domain, ()) and act.slot not in multiwoz.AMENITIES
            if usable and is_specific(act.value) and (checked := self._checked(text, act, found)):
                found = _with_annotated(found, checked)
                annotated.add(checked)
        # A word such as "hotel" is also the domain's name, so it is a value only where an act says so.
        found = [span for span in found if span in annotated or span.value != span.domain]
        return _joined(text, sorted(self._with_places(span, state, domains) for span in found))

    def _with_places(self, span: Span, state: Mapping[Pair, str], domains: Sequence[str]) -> Span:
        """In a turn about a taxi, a venue's name is one end of the trip."""
        if span.slot == "name" and span.domain not in domains and multiwoz.TAXI in domains:
            for slot in multiwoz.TAXI_PLACES:
                if fuzz.partial_ratio(state.get((multiwoz.TAXI, slot), ""), span.value) > 85:
                    return span._replace(domain=multiwoz.TAXI, slot=slot)
        return span


def _overlap(start: int, end: int, span: Span) -> bool:
    return start < span.end and span.start < end


def _with_annotated(found: list[Span], span: Span) -> list[Span]:
    """A known value keeps its extent, but an annotated name or address takes in what lies inside it."""
    overlapping = [other for other in found if _overlap(span.start, span.end, other)]
    rest = [other for other in found if other not in overlapping]
    if not overlapping:
        return [*rest, span]
    if span.slot in _FREE_TEXT:
        if any(other.slot in _FREE_TEXT and other.slot != span.slot for other in overlapping):
            return found
        kept = [other for other in overlapping if other.slot in _PATTERNS]
        if kept:
            return found
        start, end = min(s.start for s in [span, *overlapping]), max(s.end for s in [span, *overlapping])
        return [*rest, span._replace(start=start, end=end)]
    other = overlapping[0]
    same_kind = (other.start, other.end) == (span.start, span.end) and other.slot not in multiwoz.TIME_SLOTS
    is_place = span.slot in multiwoz.TAXI_PLACES and other.slot == "name"
    unmistakable = other.slot in ("stars", "book people", "book stay", "phone", "postcode") and other.slot != span.slot
    if len(overlapping) == 1 and (same_kind or is_place) and not unmistakable:
        return [*rest, other._replace(domain=span.domain, slot=span.slot)]
    return found


def _joined(text: str, spans: list[Span]) -> list[Span]:
    """The parts of an address are one value."""
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if (
            last
            and last.slot == span.slot == "address"
            and text[last.end : span.start].strip(" ,") in ("", "in", "off")
        ):
            joined[-1] = last._replace(end=span.end, value=text[last.start : span.end])
        else:
            joined.append(span)
    return joined
