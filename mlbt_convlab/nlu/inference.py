"""Finding the dialogue acts in either speaker's text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Act, Pair
from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, SlotRole, SlotType
from mlbt_convlab.dialogue.text import plain
from mlbt_convlab.files import read_bytes
from mlbt_convlab.model.bundle import BUNDLED, MANIFEST
from mlbt_convlab.model.onnx_graphs import Graphs
from mlbt_convlab.nlu.labels import (
    CONTEXT_TURNS,
    GRAPH,
    OUTSIDE,
    REQUESTED,
    Tag,
    context_array,
    read_nlu_labels,
    word_spans,
)

BUNDLED_NLU = BUNDLED.parent / "nlu"
_SAME = re.compile(r"\bsame\b")
_REMEMBERED_TURNS = 4 * CONTEXT_TURNS


class _Value(NamedTuple):
    """A run of tagged words: the tag of the first, and the positions of all."""

    tag: Tag
    words: list[int]

    def is_continued_by(self, tag: Tag, position: int) -> bool:
        """Whether the word at `position` is the next of this run."""
        return tag.edge == "I" and tag.slot == self.tag.slot and position == self.words[-1] + 1


def _values(labels: Sequence[str]) -> list[_Value]:
    """The runs among the words' tags. A word goes on the run just before it if both are of one slot."""
    values: list[_Value] = []
    for position, label in enumerate(labels):
        if label == OUTSIDE:
            continue
        tag = Tag(*label.split(":"))
        if values and values[-1].is_continued_by(tag, position):
            values[-1].words.append(position)
        else:
            values.append(_Value(tag, [position]))
    return values


class ActTagger:
    """An NLU model in ONNX Runtime. It keeps no dialogue, so callers may share one."""

    def __init__(self, folder: Path) -> None:
        """Load the model in `folder`."""
        self._labels = read_nlu_labels(folder)
        self._schema = multiwoz_schema()
        self._graphs = Graphs("mlbt_convlab.nlu.export", folder, design=read_bytes(folder / MANIFEST))
        self._spellings: dict[Pair, dict[str, str]] = {}
        for pair, values in self._labels.values.items():
            domain, _, slot = pair.partition(" ")
            self._spellings[domain, slot] = {self._schema.slot(slot).key(value): value for value in values}
        self._ids = lru_cache(256)(self._labels.ids)
        self._acts = lru_cache(256)(self._tagged_acts)

    def _value(self, domain: str, slot: str, text: str) -> str:
        """A count gets digits, and a slot with few values gets the database's spelling."""
        spec = self._schema.slot(slot)
        if spec.type is SlotType.NUMBER and spec.role is not SlotRole.MATCH_COUNT:
            return str(NUMBER_WORDS.get(text, text))
        spellings = self._spellings.get((domain, slot), {})
        singular = text.removesuffix("s")
        return spellings.get(spec.key(text)) or spellings.get(spec.key(singular), text)

    def _tagged_acts(self, text: str, context: tuple[str, ...]) -> list[DialogueAct]:
        if not self._ids(text):
            return []
        earlier = [self._ids(utterance) for utterance in context]
        outputs = self._graphs.run(GRAPH, np.array([self._ids(text)]), context_array([earlier]))
        tag_logits, domain_logits, act_logits = (output[0] for output in outputs)
        places = word_spans(text)
        tags = [self._labels.tags[index] for index in tag_logits.argmax(1)]
        acts = []
        for tag, words in _values(tags):
            domain = self._labels.domains[domain_logits[words].sum(0).argmax()]
            start, _ = places[words[0]]
            _, end = places[words[-1]]
            value = self._value(domain, tag.slot, text[start:end])
            acts.append(DialogueAct(tag.intent, domain, tag.slot, value))
            if self._schema.slot(tag.slot).role is SlotRole.REFERENCE:
                acts.append(DialogueAct("book", domain))
        acts += [DialogueAct(*self._labels.acts[index]) for index in np.flatnonzero(act_logits > 0)]
        return list(dict.fromkeys(acts))

    def _resolved(self, act: DialogueAct, context: Sequence[str]) -> DialogueAct:
        """For "the same day", the value that its speaker last gave such a slot in another domain."""
        if not _SAME.search(act.value):
            return act
        slot = act.slot.removeprefix(BOOKING_PREFIX)
        for turn in range(len(context) - 2, -1, -2):
            before = tuple(context[:turn][-CONTEXT_TURNS:])
            for earlier in self._acts(context[turn], before):
                is_similar = earlier.slot.removeprefix(BOOKING_PREFIX) == slot and earlier.domain != act.domain
                if is_similar and earlier.value != REQUESTED and not _SAME.search(earlier.value):
                    return act._replace(value=earlier.value)
        return act

    def predict(self, text: str, context: Sequence[str]) -> list[Act]:
        """The acts of an utterance, in ConvLab's form.

        Args:
            text: The utterance.
            context: The earlier utterances, the speakers alternating.
        """
        context = [plain(utterance) for utterance in context[-_REMEMBERED_TURNS:]]
        acts = self._acts(plain(text), tuple(context[-CONTEXT_TURNS:]))
        return [list(self._resolved(act, context)) for act in acts]
