"""Hearing acts in either speaker's text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, REFERENCE
from mlbt_convlab.dialogue.text import plain
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_json
from mlbt_convlab.model.bundle import BUNDLED, MANIFEST, check_format
from mlbt_convlab.model.onnx_graphs import Graphs
from mlbt_convlab.nlu.labels import CONTEXT_TURNS, OUTSIDE, NLULabels, context_array, word_spans

FORMAT_VERSION = 1
BUNDLED_NLU = BUNDLED.parent / "nlu"
_COUNTED = ("stars", "book people", "book stay")
_SAME = re.compile(r"\bsame\b")

Heard = tuple[str, str, str, str]


def read_nlu_labels(folder: Path) -> NLULabels:
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or "labels" not in manifest:
        raise MLBTError(f"{folder} does not hold an MLBTNLU model")
    check_format(manifest.get("format_version"), FORMAT_VERSION, folder)
    return NLULabels(**manifest["labels"])


class ActTagger:
    def __init__(self, folder: Path) -> None:
        self._labels = read_nlu_labels(folder)
        self._graphs = Graphs("mlbt_convlab.nlu.export", folder, ["hear"])
        self._known = {
            pair: {multiwoz_schema().slot(pair.partition(" ")[2]).key(value): value for value in values}
            for pair, values in self._labels.values.items()
        }
        self._ids = lru_cache(256)(self._labels.ids)
        self._acts = lru_cache(256)(self._tagged_acts)

    def _value(self, domain: str, slot: str, text: str) -> str:
        """A slot with few values gets the database's spelling of it."""
        if slot in _COUNTED:
            return str(NUMBER_WORDS.get(text, text))
        known = self._known.get(f"{domain} {slot}", {})
        return known.get(multiwoz_schema().slot(slot).key(text)) or known.get(
            multiwoz_schema().slot(slot).key(text.removesuffix("s")), text
        )

    def _tagged_acts(self, text: str, context: tuple[str, ...]) -> list[Heard]:
        if not self._ids(text):
            return []
        inputs = np.array([self._ids(text)]), context_array([[self._ids(said) for said in context]])
        tags, domains, labels = (output[0] for output in self._graphs.run("hear", *inputs))
        spans: list[tuple[str, str, list[int]]] = []
        for at, index in enumerate(tags.argmax(1).tolist()):
            if (tag := self._labels.tags[index]) != OUTSIDE:
                edge, intent, slot = tag.split(":")
                if edge == "I" and spans and spans[-1][1] == slot and spans[-1][2][-1] == at - 1:
                    spans[-1][2].append(at)
                else:
                    spans.append((intent, slot, [at]))
        places, acts = word_spans(text), []
        for intent, slot, words in spans:
            domain = self._labels.domains[domains[words].sum(0).argmax()]
            acts.append(
                (intent, domain, slot, self._value(domain, slot, text[places[words[0]][0] : places[words[-1]][1]]))
            )
            if slot == REFERENCE:
                acts.append(("book", domain, "", ""))
        unplaced = (self._labels.acts[at] for at in np.flatnonzero(labels > 0))
        return list(dict.fromkeys(acts + [(intent, domain, slot, value) for intent, domain, slot, value in unplaced]))

    def _earlier_value(self, act: Heard, context: Sequence[str]) -> str:
        """What "the same day" stands for: the value that its speaker last gave such a slot in another domain."""
        for at in range(len(context) - 2, -1, -2):
            for _, domain, slot, value in self._acts(context[at], tuple(context[max(at - CONTEXT_TURNS, 0) : at])):
                similar = slot.removeprefix(BOOKING_PREFIX) == act[2].removeprefix(BOOKING_PREFIX)
                if similar and domain != act[1] and value != "?" and not _SAME.search(value):
                    return value
        return act[3]

    def hear(self, text: str, context: Sequence[str]) -> list[list[str]]:
        """`context` is the earlier utterances, the speakers alternating."""
        context = [plain(said) for said in context[-4 * CONTEXT_TURNS :]]
        acts = self._acts(plain(text), tuple(context[-CONTEXT_TURNS:]))
        return [[*act[:3], self._earlier_value(act, context) if _SAME.search(act[3]) else act[3]] for act in acts]
