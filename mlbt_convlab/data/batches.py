"""Batches of examples as arrays. Each is a function of the seed and the step alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from mlbt_convlab.config import Config
from mlbt_convlab.data.augmentation import Augmenter, Sample, sample_of
from mlbt_convlab.data.examples import Example
from mlbt_convlab.dialogue.belief import DONTCARE, spelling_key
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.model import sequence
from mlbt_convlab.model.inputs import Encoded, InputEncoder, padded, stacked
from mlbt_convlab.model.vocabulary import NO_VALUE, Vocabulary, multi_hot

_SORTING_POOL = 50
"""How many batches' worth of turns are sorted by length together."""

Arrays = dict[str, Any]
Unit = tuple[int, range]
"""A dialogue, and those of its turns that must share a batch."""


@dataclass
class Batcher:
    config: Config
    schema: Schema
    vocabulary: Vocabulary
    encoder: InputEncoder
    dialogues: list[list[Example]]
    augmenter: Augmenter | None = None
    sort: bool = True

    def __post_init__(self) -> None:
        whole = self.config.network.gate == "progressive"
        self._units: list[Unit] = [
            (number, turns)
            for number, dialogue in enumerate(self.dialogues)
            for turns in ([range(len(dialogue))] if whole else [range(at, at + 1) for at in range(len(dialogue))])
        ]
        self._lengths = [self._length(self.dialogues[number], turns[-1]) for number, turns in self._units]
        turn_count = sum(map(len, self.dialogues))
        self._units_per_batch = max(1, round(self.config.training.batch_size * len(self._units) / turn_count))
        self.steps_per_epoch = -(-len(self._units) // self._units_per_batch)
        self._order: tuple[int, list[list[int]]] = (-1, [])
        self._request_ids = {("request", *pair, ""): index for index, pair in enumerate(self.schema.request_pairs)}
        self._act_ids = {act: index for index, act in enumerate(sequence.user_act_labels(self.schema))}

    def _length(self, dialogue: list[Example], index: int) -> int:
        return len(self.encoder.encode(sample_of(dialogue, index).seen).tokens)

    def _epoch(self, epoch: int) -> list[list[int]]:
        if self._order[0] != epoch:
            random, size = Random(f"{self.config.training.seed} {epoch}"), self._units_per_batch
            order = random.sample(range(len(self._units)), len(self._units))
            if self.sort:
                pools = [order[at : at + size * _SORTING_POOL] for at in range(0, len(order), size * _SORTING_POOL)]
                order = [unit for pool in pools for unit in sorted(pool, key=self._lengths.__getitem__)]
            batches = [order[at : at + size] for at in range(0, len(order), size)]
            self._order = epoch, random.sample(batches, len(batches))
        return self._order[1]

    def batch(self, step: int, rank: int = 0, processes: int = 1) -> Arrays:
        """One process's share of a step's batch. `turn_count` is the size of the whole."""
        epoch, at = divmod(step, self.steps_per_epoch)
        units = [self._units[unit] for unit in self._epoch(epoch)[at]]
        samples, encoded, turn_numbers = [], [], []
        for number, turns in units[rank::processes] or units[:1]:
            for index in turns:
                random = Random(f"{self.config.training.seed} {epoch} {number} {index}")
                dialogue = self.dialogues[number]
                samples.append(
                    self.augmenter(dialogue, index, random) if self.augmenter else sample_of(dialogue, index)
                )
                encoded.append(self._blanked(self.encoder.encode(samples[-1].seen), random))
                turn_numbers.append(index - turns.start)
        arrays = dict(zip(("tokens", "segments", "positions"), stacked(encoded), strict=True))
        counts = {"turn_numbers": turn_numbers, "turn_count": sum(len(turns) for _, turns in units)}
        return arrays | counts | self._state_targets(samples) | self._reply_targets([s.example for s in samples])

    def _blanked(self, encoded: Encoded, random: Random) -> Encoded:
        rate = self.config.training.augmentation.blanking if self.augmenter else 0
        for at, (token, segment) in enumerate(zip(encoded.tokens, encoded.segments, strict=True)):
            is_word = segment != sequence.STATE and token < self.encoder.word_count and token != self.encoder.end
            if is_word and random.random() < rate:
                encoded.tokens[at] = self.encoder.unknown
        return encoded

    def _gate(self, before: str, after: str) -> int:
        kind = self.config.network.gate
        if kind == "change" and (before == after or spelling_key(before) == spelling_key(after)):
            return sequence.KEEP
        return (
            sequence.DECODE
            if kind == "none"
            else {"": sequence.EMPTY, DONTCARE: sequence.ANY}.get(after, sequence.DECODE)
        )

    def _state_targets(self, samples: Sequence[Sample]) -> Arrays:
        pairs = self.schema.pairs
        gate = np.array([[self._gate(s.seen.state.get(p, ""), s.state.get(p, "")) for p in pairs] for s in samples])
        rows, columns = np.nonzero(gate == sequence.DECODE)
        longest = self.config.decoding.max_value_tokens
        values = [
            [
                self.encoder.start,
                *self.encoder.ids(samples[row].state.get(pairs[column], NO_VALUE))[:longest],
                self.encoder.end,
            ]
            for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
        ]
        acts = [list(map(tuple, sample.example.acts)) for sample in samples]
        return {
            "gate": gate,
            "value_rows": rows,
            "value_pairs": columns,
            "values": padded(values),
            "requests": multi_hot(acts, self._request_ids)[:, : len(self._request_ids)],
            "user_acts": multi_hot(acts, self._act_ids),
            "domain": np.array([self.schema.domains.index(sample.example.domain) for sample in samples]),
        }

    def _sentences(self, example: Example) -> list[tuple[list[str], list[str]]]:
        """A grounded reply loses its sentences with rare words; a matched one keeps them as unknown."""
        known = self.vocabulary.word_ids
        grounded = self.config.data.replies == "grounded"
        return [(words, said) for words, said in example.sentences if not grounded or all(w in known for w in words)]

    def _reply_targets(self, examples: Sequence[Example]) -> Arrays:
        if not self.config.network.generator_layers:
            return {}
        vocabulary = self.vocabulary
        label_ids = {label: at for at, label in enumerate(vocabulary.system_acts)}
        replies = {row: sentences for row, example in enumerate(examples) if (sentences := self._sentences(example))}
        words = [
            [vocabulary.word_ids.get(word, sequence.UNKNOWN_WORD) for sentence, _ in reply for word in sentence]
            for reply in replies.values()
        ]
        return {
            "pointer": np.array([example.pointer or [0] * len(self.schema.domains) for example in examples]),
            "features": multi_hot([example.features for example in examples], vocabulary.feature_ids),
            "plan": multi_hot([example.plan or () for example in examples], label_ids),
            "has_plan": np.array([example.plan is not None for example in examples], np.float32),
            "reply_rows": np.array(list(replies), np.int64),
            "said": multi_hot([[m for _, said in reply for m in said] for reply in replies.values()], label_ids),
            "reply": padded([[sequence.START_WORD, *ids, sequence.END_WORD] for ids in words]),
        }
