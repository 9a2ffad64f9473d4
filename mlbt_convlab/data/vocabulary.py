"""The output vocabularies, all counted from the training split."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.data.examples import Corpus
from mlbt_convlab.data.inputs import InputEncoder
from mlbt_convlab.dialogue import moves
from mlbt_convlab.dialogue.state import DONTCARE, changed_pairs, filled, spelling_key

NO_VALUE = "none"
"""What a model without a gate decodes for an empty slot."""
_SPECIAL_WORDS = ["<pad>", "<unk>", "<s>", "</s>"]
_MAX_PLANS = 2000


@dataclass(frozen=True)
class Vocabulary:
    value_tokens: list[int]
    """The tokens that the value decoder can write without copying."""
    values: dict[str, dict[str, list[str]]]
    """The usual spellings of each slot's values, commonest first."""
    words: list[str]
    moves: list[str]
    features: list[str]
    plans: list[list[str]]
    """The sets of moves that the policy chooses among, commonest first."""

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def move_ids(self) -> dict[str, int]:
        return {move: index for index, move in enumerate(self.moves)}

    @cached_property
    def feature_ids(self) -> dict[str, int]:
        return {feature: index for index, feature in enumerate(self.features)}


def multi_hot(rows: Sequence[Iterable[object]], ids: Mapping[Any, int]) -> NDArray[np.float32]:
    """One row for each set of labels. Unknown labels are passed over."""
    array = np.zeros((len(rows), max(len(ids), 1)), np.float32)
    for target, labels in zip(array, rows, strict=True):
        target[[ids[label] for label in labels if label in ids]] = 1
    return array


def _spellings(corpus: Corpus) -> dict[str, dict[str, list[str]]]:
    """The labels' spelling of a value where it is not a one-off, else the table's or the ontology's."""
    counts: dict[tuple[str, str], Counter[str]] = {pair: Counter() for pair in corpus.schema.pairs}
    for dialogue in corpus.train:
        states = [filled(example.state) for example in dialogue]
        for before, after in zip([{}, *states], states, strict=False):
            for pair in changed_pairs(before, after):
                counts[pair][after.get(pair, DONTCARE)] += 1
    found: dict[str, dict[str, list[str]]] = {}
    for (domain, slot), count in counts.items():
        listed = [row[slot] for row in corpus.tables.get(domain, ()) if slot in row]
        listed += corpus.possible_values.get(domain, {}).get(slot, [])
        by_key: dict[str, str] = {}
        for value in [value for value, times in count.most_common() if times > 2] + listed:
            by_key.setdefault(spelling_key(value), value.lower())
        found.setdefault(domain, {})[slot] = [value for value in by_key.values() if value != DONTCARE]
    return found


def build_vocabulary(corpus: Corpus, encoder: InputEncoder, min_word_count: int) -> Vocabulary:
    examples = [example for dialogue in corpus.train for example in dialogue]
    values = _spellings(corpus)
    labelled = {value for example in examples for value in filled(example.state).values()}
    labelled |= {value for slots in values.values() for known in slots.values() for value in known}
    tokens = {token for value in (*labelled, NO_VALUE, DONTCARE) for token in encoder.ids(value)}
    counts = Counter(word for example in examples for words, _ in example.sentences for word in words)
    words = sorted(word for word, count in counts.items() if count >= min_word_count or moves.is_placeholder(word))
    plans = Counter(tuple(example.plan) for example in examples if example.plan)
    said = {move for example in examples for _, made in example.sentences for move in made}
    return Vocabulary(
        value_tokens=sorted(tokens | {encoder.start, encoder.end, encoder.unknown}),
        values=values,
        words=_SPECIAL_WORDS + words if words else [],
        moves=sorted(said),
        features=sorted({feature for example in examples for feature in example.features}),
        plans=[list(plan) for plan, _ in plans.most_common(_MAX_PLANS) if said.issuperset(plan)],
    )
