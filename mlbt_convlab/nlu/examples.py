"""Utterances with their acts placed in the text, for training the ear."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from mlbt_convlab.data.dataset import Annotation, Dataset, Dialogue, Turn
from mlbt_convlab.data.spans import SpanFinder
from mlbt_convlab.dialogue import multiwoz, templates
from mlbt_convlab.dialogue.acts import amenity
from mlbt_convlab.dialogue.belief import DONTCARE, is_specific
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.nlg import act_parser

_CERTAIN = ("name", "address", "phone", "postcode", "ref", "train id", "price", "duration", "entrance fee")
"""Slots whose values, once found in a reply, are acts even if the annotation missed them."""
_SWAPPED = (*_CERTAIN, "food", "type", "area", "department", "stars", "price range")


_PARSER = act_parser.ActParser(multiwoz_schema())


@dataclass
class Tagged:
    text: str
    """In lower case."""
    spans: list[Annotation]
    labels: list[tuple[str, str, str, str]]


def _label(act: Annotation, text: str) -> tuple[str, str, str, str]:
    value = act.value.lower()
    if act.intent == "request":
        value = "?"
    elif value and not is_specific(value):
        value = DONTCARE
    elif act.slot in multiwoz.AMENITIES and value != "no":
        said = _PARSER.parse_all(templates.sentences(templates.split_words(text)))
        value = "no" if amenity(act.slot, False) in said else "yes"
    return act.intent, act.domain, act.slot, "" if value == "none" else value


def _tagged(text: str, acts: Sequence[Annotation], spans: list[Annotation]) -> Tagged:
    placed = {(span.domain, span.slot) for span in spans}
    unplaced = [act for act in acts if act.intent == "request" or (act.domain, act.slot) not in placed]
    return Tagged(text.lower(), spans, [_label(act, text.lower()) for act in unplaced])


def _exactly(text: str, acts: Sequence[Annotation]) -> Tagged:
    """A template holds its values word for word."""
    spans: list[Annotation] = []
    for act in sorted(acts, key=lambda act: -len(act.value)):
        if act.value and act.intent != "request" and act.slot not in multiwoz.AMENITIES and act.value != "any":
            for found in re.finditer(rf"(?<!\w){re.escape(act.value.lower())}(?!\w)", text.lower()):
                if all(found.end() <= (span.start or 0) or (span.end or 0) <= found.start() for span in spans):
                    spans.append(act._replace(start=found.start(), end=found.end()))
                    break
    return _tagged(text, acts, sorted(spans, key=lambda span: span.start or 0))


def template_dialogue(dialogue: Dialogue) -> list[Tagged]:
    return [
        _exactly(*said)
        for turn in dialogue.turns
        for said in ((turn.user, turn.user_acts), (turn.reply, turn.reply_acts))
    ]


class CorpusTagger:
    """Repairs the corpus's spans against the database, and varies their values."""

    def __init__(self, dataset: Dataset) -> None:
        self._finder = SpanFinder(dataset, Database(dataset.tables, dataset.schema))
        self._tables = dataset.tables

    def _utterance(
        self, text: str, acts: Sequence[Annotation], turn: Turn, domain: str, certain: Sequence[str]
    ) -> Tagged:
        intents = {(act.domain, act.slot): act.intent for act in acts if act.intent != "request"}
        spans = [
            Annotation(intents.get(span[2:4], "inform"), *span[2:5], span.start, span.end)
            for span in self._finder.find(text, acts, turn.state, domain)
            if span[2:4] in intents or span.slot in certain
        ]
        return _tagged(text, acts, spans)

    def dialogue(self, dialogue: Dialogue) -> list[Tagged]:
        found, domain = [], ""
        for turn in dialogue.turns:
            for text, acts, certain in ((turn.user, turn.user_acts, ()), (turn.reply, turn.reply_acts, _CERTAIN)):
                domain = next((act.domain for act in acts if act.domain in self._tables), domain)
                found.append(self._utterance(text, acts, turn, domain, certain))
        return found

    def varied(self, tagged: Tagged, random: Random) -> Tagged:
        """With other values from the database in the spans."""
        text, spans, shift = tagged.text, [], 0
        for span in tagged.spans:
            start, end = (span.start or 0) + shift, (span.end or 0) + shift
            value = text[start:end]
            if span.slot in _SWAPPED and not value.endswith("s") or span.slot in _CERTAIN:
                row = random.choice(self._tables.get(span.domain) or [{}])
                value = f"{random.randrange(3000):08}" if span.slot == "ref" else row.get(span.slot, value).lower()
            text, shift = text[:start] + value + text[end:], shift + len(value) - (end - start)
            spans.append(span._replace(start=start, end=start + len(value)))
        return Tagged(text, spans, tagged.labels)
