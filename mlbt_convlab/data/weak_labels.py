"""Intents and value roles for a corpus's turns, as far as its states and acts imply them. The rest stay unknown."""

import re
from collections.abc import Sequence

from mlbt_convlab.data.phrases import phrases
from mlbt_convlab.data.samples import RoleSpan, Sample
from mlbt_convlab.dialogue.acts import INFORM, NOT_BOOK, REQUEST
from mlbt_convlab.dialogue.belief import Pair, changed_pairs, is_specific
from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.text import DAYS
from mlbt_convlab.dst.updates import DECLINES_BOOKING
from mlbt_convlab.model.sequence import askable_slots, request_label

_BOOKING_VERB = re.compile(r"\b(book|reserve)\b")
_NEGATION = re.compile(r"\b(no|not|never|before|if|later|without|myself|ourselves|own)\b|n't")
_REFUSAL = re.compile(r"unsuccessful|unable|unavailable|not available|unfortunately|sorry|failed")
_NUMBER_OR_DAY = rf"\d[\d:]*|\b(?:{'|'.join([*DAYS, *NUMBER_WORDS])})\b"


class WeakLabeller:
    """Labels one schema's samples."""

    def __init__(self, schema: Schema) -> None:
        """Compile the cues of phrases.yaml."""
        self._schema, self._askable = schema, askable_slots(schema)
        self._may_have = {intent: re.compile(pattern) for intent, pattern in phrases().may_have.items()}
        self._hedge = re.compile(phrases().hedge)
        amenities = [cue.replace(" - ", "-") for cue in schema.amenities.values()]
        self._value_like = re.compile("|".join([_NUMBER_OR_DAY, *amenities]))

    def _is_detail(self, pair: Pair) -> bool:
        domain, slot = pair
        return slot in detail_slots(self._schema, domain)

    def intents(self, sample: Sample) -> dict[str, bool]:
        """The intent labels that are known of an unchanged `sample`."""
        text, acts = sample.seen.user, sample.example.acts
        known = {intent: False for intent, cue in self._may_have.items() if not cue.search(text)}
        requested = {act.slot for act in acts if act.intent == REQUEST}
        informed = {(act.domain, act.slot) for act in acts if act.intent == INFORM}
        changed = {pair for pair in changed_pairs(sample.seen.state, sample.state) if pair in sample.state}
        if acts:
            known |= {request_label(slot): slot in requested for slot in self._askable}
            known |= dict.fromkeys([Intent.CHAT, Intent.UNKNOWN], False)
        if any(act.intent in ("thank", "bye") for act in acts):
            known[Intent.THANKS] = True
        if any(not self._is_detail(pair) for pair in changed & informed):
            known[Intent.SEARCH] = True
        elif acts and not informed and not changed:
            known[Intent.SEARCH] = False
        details = set(filter(self._is_detail, changed & informed if acts else changed))
        known = self._with_order(known, sample, details)
        return known if self._schema.user_acts else known | self._without_acts(sample, known, changed)

    def _without_acts(self, sample: Sample, known: dict[str, bool], changed: set[Pair]) -> dict[str, bool]:
        """In a corpus without annotated acts, the state and the cues have to give the negatives too."""
        text = sample.seen.user
        requested = {act.slot for act in sample.example.acts if act.intent == REQUEST}
        implied = {request_label(slot): slot in requested for slot in self._askable}
        implied |= dict.fromkeys([Intent.CHAT, Intent.UNKNOWN], False)
        implied[Intent.SEARCH] = not all(map(self._is_detail, changed))
        implied[Intent.THANKS] = bool(self._may_have[Intent.THANKS].search(text))
        if implied[Intent.SEARCH] and not _BOOKING_VERB.search(text):
            implied[Intent.ORDER] = known.get(Intent.ORDER, False)
        return implied

    def _with_order(self, known: dict[str, bool], sample: Sample, details: set[Pair]) -> dict[str, bool]:
        text = sample.seen.user
        if DECLINES_BOOKING.search(text) or any(act.slot == NOT_BOOK for act in sample.example.acts):
            return known | {Intent.DECLINE: True, Intent.ORDER: False}
        if details:
            known.pop(Intent.ORDER, None)
            if details & sample.seen.state.keys():
                known.pop(Intent.CHANGE, None)
        elif self._schema.domain(sample.example.domain).on_demand:
            known.pop(Intent.ORDER, None)
        has_verb = _BOOKING_VERB.search(text) and not _NEGATION.search(text)
        is_hedged = self._hedge.search(text)
        is_new = not details & sample.seen.state.keys() or _REFUSAL.search(sample.seen.history[-1])
        if (details and is_new and not is_hedged) or (has_verb and (details or not is_hedged)):
            known |= {Intent.ORDER: True, Intent.ENQUIRE: False}
        return known

    def roles(self, sample: Sample) -> Sequence[RoleSpan]:
        """A new value that the turn spells is wanted. Whatever else looks like a value has no known role."""
        seen = sample.seen
        unknown = [RoleSpan(link.start, link.end, None) for link in seen.user_links]
        unknown += [RoleSpan(*found.span(), None) for found in self._value_like.finditer(seen.user)]
        wanted = []
        for pair in changed_pairs(seen.state, sample.state):
            value = sample.state.get(pair, "")
            cue = self._schema.amenities.get(pair[1]) if value == "yes" else re.escape(value)
            places = list(re.finditer(rf"(?<![\w:])(?:{cue})s?(?![\w:])", seen.user)) if is_specific(value) else []
            if len(places) == 1:
                wanted.append(RoleSpan(*places[0].span(), ValueRole.WANTED))
            elif is_specific(value):
                unknown.append(RoleSpan(0, len(seen.user), None))
        return unknown + wanted
