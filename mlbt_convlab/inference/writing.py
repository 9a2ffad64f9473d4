"""Generating delexicalised replies, with placeholders held to what can be filled."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.data.inputs import Tokens
from mlbt_convlab.data.vocabulary import multi_hot
from mlbt_convlab.dialogue import moves, sequence
from mlbt_convlab.inference.bundle import Blueprint
from mlbt_convlab.inference.runtime import Array, Runtime
from mlbt_convlab.inference.search import beam_search, greedy

_BLOCKED = -1e9


@dataclass
class Brief:
    """What to write about one domain."""

    domain: str
    plan: Set[str]
    fillable: Set[str] | None
    """The placeholders that may appear, once each; all planned ones must. None lifts both limits."""


class Writer:
    def __init__(self, blueprint: Blueprint, runtime: Runtime) -> None:
        self._runtime, self._vocabulary, self._domains = runtime, blueprint.vocabulary, blueprint.schema.domains
        self._decoding, network = blueprint.config.decoding, blueprint.config.network
        words = self._vocabulary.words
        self._placeholders = {word: index for index, word in enumerate(words) if moves.is_placeholder(word)}
        self._is_placeholder = [word in self._placeholders for word in words]
        self._unlimited = np.zeros(len(words), np.float32)
        self._unlimited[: sequence.END_WORD] = _BLOCKED
        self._limited = np.where(self._is_placeholder, _BLOCKED, self._unlimited).astype(np.float32)
        self._cache_shape = (network.heads, 0, network.width // network.heads)
        self._cache_count = 2 * network.generator_layers * network.generator_blocks.count("self")

    def _word_id(self, placeholder: str, domain: str) -> int | None:
        return self._placeholders.get(placeholder, self._placeholders.get(moves.tagged(domain, placeholder[1:-1])))

    def _limits(self, brief: Brief) -> tuple[NDArray[np.float32], set[int]]:
        """The penalty on each word at the start, and the words that must come before the end."""
        if brief.fillable is None:
            return self._unlimited, set()
        ids = {word: index for word in brief.fillable if (index := self._word_id(word, brief.domain)) is not None}
        penalty = self._limited.copy()
        penalty[list(ids.values())] = 0
        owed = {index for word, index in ids.items() if word in brief.plan}
        penalty[sequence.END_WORD] = _BLOCKED if owed else 0
        return penalty, owed

    def write(self, briefs: Sequence[Brief], remembered: Sequence[Array]) -> tuple[list[list[str]], set[int]]:
        """The words for each brief, and the briefs in which a limit ever displaced the likeliest word."""
        vocabulary, count = self._vocabulary, len(briefs)
        penalties, owed = zip(*map(self._limits, briefs), strict=True)
        plans = multi_hot([brief.plan for brief in briefs], vocabulary.move_ids)
        pending = multi_hot([brief.plan & self._placeholders.keys() for brief in briefs], vocabulary.move_ids)
        domains = np.array([self._domains.index(brief.domain) for brief in briefs])
        cache = [np.zeros((count, *self._cache_shape), np.float32)] * self._cache_count
        state = [np.arange(count), np.stack(penalties), np.zeros(count, np.int64), domains, plans, pending]
        displaced: set[int] = set()

        def score(words: Tokens, state: list[Array]) -> tuple[NDArray[Any], NDArray[Any], list[Array]]:
            owners, penalty, position, domain, plan, pending, *kept = state
            for row, word in enumerate(words.tolist()):
                if self._is_placeholder[word]:
                    if (move := vocabulary.move_ids.get(vocabulary.words[word])) is not None:
                        pending[row, move] = 0
                    if briefs[owners[row]].fillable is not None:
                        penalty[row, word] = _BLOCKED
                        if all(penalty[row, other] for other in owed[owners[row]]):
                            penalty[row, sequence.END_WORD] = 0
            output, *cache = self._runtime.run("write", words, position, domain, plan, pending, *kept)
            scores = self._runtime.numpy(output)
            state = [owners, penalty, position + 1, domain, plan, pending, *kept[: len(remembered)], *cache]
            return scores, scores + penalty, state

        def best_word(words: Tokens, state: list[Array]) -> tuple[Tokens, list[Array]]:
            free, limited, state = score(words, state)
            words = limited.argmax(1)
            displaced.update(state[0][words != free.argmax(1)].tolist())
            return words, state

        decoding = self._decoding
        search = ([*state, *remembered, *cache], sequence.START_WORD, sequence.END_WORD, decoding.max_reply_words)
        if decoding.beam_size == 1:
            found = greedy(best_word, *search)
        else:
            found = beam_search(lambda *step: score(*step)[1:], *search, decoding.beam_size, decoding.length_penalty)
        return [[vocabulary.words[index] for index in ids] for ids in found], displaced
