"""Utterances with their acts placed in the text, for training the NLU."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from mlbt_convlab.data.dataset import Annotation, Dataset, Dialogue
from mlbt_convlab.data.spans import Span, SpanFinder
from mlbt_convlab.dialogue import templates
from mlbt_convlab.dialogue.acts import DialogueAct, amenity
from mlbt_convlab.dialogue.belief import DONTCARE, is_specific
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import SlotRole, SlotSpec, SlotType
from mlbt_convlab.nlg.act_parser import ActParser
from mlbt_convlab.nlu.labels import REQUESTED

_REFERENCES = 3000


@dataclass(frozen=True)
class PlacedAct:
    """An act whose value is the text from `start` up to `end`."""

    intent: str
    domain: str
    slot: str
    start: int
    end: int

    def overlaps(self, start: int, end: int) -> bool:
        """Whether its value shares a character with that stretch of the text."""
        return self.start < end and start < self.end


@dataclass(frozen=True)
class Tagged:
    """An utterance and what the NLU should find in it.

    Attributes:
        text: The utterance, in lower case.
        spans: The acts whose values are in the text, in order.
        labels: The other acts.
    """

    text: str
    spans: list[PlacedAct]
    labels: list[DialogueAct]


def _is_certain(spec: SlotSpec) -> bool:
    """Whether a value of the slot, once found in a reply, is an act even if the annotation missed it."""
    if spec.role is SlotRole.IDENTIFIER:
        return spec.type is not SlotType.CATEGORY
    return spec.role in (SlotRole.CONTACT, SlotRole.REFERENCE) or spec.type is SlotType.AMOUNT


def _is_swappable(spec: SlotSpec, value: str) -> bool:
    """Whether another of the table's values can stand in for `value`. None can for a plural."""
    is_grade = spec.type is SlotType.NUMBER and spec.role is SlotRole.ATTRIBUTE
    is_class = spec.type is SlotType.CATEGORY or is_grade
    return _is_certain(spec) or (is_class and not value.endswith("s"))


class ExampleMaker:
    """Turns dialogues into tagged utterances, the user's and the system's in turn."""

    def __init__(self, dataset: Dataset) -> None:
        """Take the schema, and the values to find and to swap in, from `dataset`."""
        self._schema, self._tables = dataset.schema, dataset.tables
        self._finder = SpanFinder(dataset, Database(dataset.tables, dataset.schema))
        self._parser = ActParser(dataset.schema)

    def _label(self, act: Annotation, text: str) -> DialogueAct:
        value = act.value.lower()
        if act.intent == "request":
            value = REQUESTED
        elif value and not is_specific(value):
            value = DONTCARE
        elif act.slot in self._schema.amenities and value != "no":
            said = self._parser.parse_all(templates.sentences(templates.split_words(text)))
            value = "no" if amenity(act.slot, False) in said else "yes"
        return DialogueAct(act.intent, act.domain, act.slot, "" if value == "none" else value)

    def _tagged(self, text: str, acts: Sequence[Annotation], spans: list[PlacedAct]) -> Tagged:
        placed = {(span.domain, span.slot) for span in spans}
        unplaced = [act for act in acts if act.intent == "request" or (act.domain, act.slot) not in placed]
        return Tagged(text.lower(), spans, [self._label(act, text.lower()) for act in unplaced])

    def _word_for_word(self, text: str, acts: Sequence[Annotation]) -> Tagged:
        """Each value takes its first free place, the longest value first."""
        spans: list[PlacedAct] = []
        for act in sorted(acts, key=lambda act: -len(act.value)):
            if act.value in ("", "any") or act.intent == "request" or act.slot in self._schema.amenities:
                continue
            for found in re.finditer(rf"(?<!\w){re.escape(act.value.lower())}(?!\w)", text.lower()):
                if not any(span.overlaps(*found.span()) for span in spans):
                    spans.append(PlacedAct(act.intent, act.domain, act.slot, *found.span()))
                    break
        return self._tagged(text, acts, sorted(spans, key=lambda span: span.start))

    def from_templates(self, dialogue: Dialogue) -> list[Tagged]:
        """The utterances of a dialogue that templates wrote, which hold their values word for word."""
        utterances = []
        for turn in dialogue.turns:
            utterances.append(self._word_for_word(turn.user, turn.user_acts))
            utterances.append(self._word_for_word(turn.reply, turn.reply_acts))
        return utterances

    def _repaired(self, text: str, acts: Sequence[Annotation], found: Sequence[Span], is_reply: bool) -> Tagged:
        intents = {(act.domain, act.slot): act.intent for act in acts if act.intent != "request"}
        spans = []
        for span in found:
            intent = intents.get((span.domain, span.slot))
            if intent or (is_reply and _is_certain(self._schema.slot(span.slot))):
                spans.append(PlacedAct(intent or "inform", span.domain, span.slot, span.start, span.end))
        return self._tagged(text, acts, spans)

    def from_corpus(self, dialogue: Dialogue) -> list[Tagged]:
        """The utterances of a dialogue between people, with its spans repaired against the database."""
        utterances, domain = [], ""
        for turn in dialogue.turns:
            for text, acts, is_reply in ((turn.user, turn.user_acts, False), (turn.reply, turn.reply_acts, True)):
                domain = next((act.domain for act in acts if act.domain in self._tables), domain)
                found = self._finder.find(text, acts, turn.state, domain)
                utterances.append(self._repaired(text, acts, found, is_reply))
        return utterances

    def _other_value(self, span: PlacedAct, value: str, random: Random) -> str:
        spec = self._schema.slot(span.slot)
        if not _is_swappable(spec, value):
            return value
        row = random.choice(self._tables.get(span.domain) or [{}])
        if spec.role is SlotRole.REFERENCE:
            return f"{random.randrange(_REFERENCES):08}"
        return row.get(span.slot, value).lower()

    def varied(self, tagged: Tagged, random: Random) -> Tagged:
        """The utterance with other values from the database in its spans."""
        text, spans, copied = "", [], 0
        for span in tagged.spans:
            text += tagged.text[copied : span.start]
            value = self._other_value(span, tagged.text[span.start : span.end], random)
            spans.append(PlacedAct(span.intent, span.domain, span.slot, len(text), len(text) + len(value)))
            text += value
            copied = span.end
        return Tagged(text + tagged.text[copied:], spans, tagged.labels)
