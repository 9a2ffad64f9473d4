"""Decoding delexicalised replies, with placeholders held to what can be filled."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.dialogue.acts import ActType, SystemAct
from mlbt_convlab.dialogue.templates import is_placeholder, tagged
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import Tokens
from mlbt_convlab.model.runtime import Array, Runtime
from mlbt_convlab.model.search import beam_search, greedy
from mlbt_convlab.model.vocabulary import multi_hot

_BLOCKED = -1e9


@dataclass(frozen=True)
class GenerationRequest:
    """What to write about one domain.

    Attributes:
        domain: The domain.
        acts: The acts to express.
        fillable: The placeholders that may appear, once each; those among `acts` must. None lifts both limits.
    """

    domain: str
    acts: Set[SystemAct]
    fillable: Set[SystemAct] | None


class Decoded(NamedTuple):
    """A request's words, and whether a limit ever displaced the likeliest word."""

    words: list[str]
    displaced: bool


class _Limits(NamedTuple):
    penalty: NDArray[np.float32]
    """`[words]`: what is added to each word's score at the start."""
    owed: set[int] | None
    """The words that must come before the end; None without limits."""


class _Decoding:
    """One batch as it is being written. Its methods are steps for the searches."""

    def __init__(
        self, runtime: Runtime, word_acts: dict[int, int | None], limits: Sequence[_Limits], sources: Sequence[Array]
    ) -> None:
        self._runtime, self._word_acts, self._limits, self._sources = runtime, word_acts, limits, sources
        self._requests, self._sources_by_row = list(range(len(limits))), sources
        self.displaced: set[int] = set()

    def _sources_of(self, requests: Tokens) -> Sequence[Array]:
        """The sources are large, so they are gathered again only when the rows' `requests` have changed."""
        if requests.tolist() != self._requests:
            self._requests, self._sources_by_row = requests.tolist(), [array[requests] for array in self._sources]
        return self._sources_by_row

    def _spend_placeholders(
        self, words: Tokens, requests: Tokens, penalty: NDArray[Any], pending: NDArray[Any]
    ) -> None:
        for row, word in enumerate(words.tolist()):
            if word not in self._word_acts:
                continue
            if (act := self._word_acts[word]) is not None:
                pending[row, act] = 0
            if (owed := self._limits[requests[row]].owed) is not None:
                penalty[row, word] = _BLOCKED
                if all(penalty[row, other] for other in owed):
                    penalty[row, sequence.END_WORD] = 0

    def _step(self, words: Tokens, state: list[Array]) -> tuple[NDArray[Any], NDArray[Any], list[Array]]:
        requests, penalty, position, domain, plan, pending, *cache = state
        self._spend_placeholders(words, requests, penalty, pending)
        scores, *cache = self._runtime.run(
            "write", words, position, domain, plan, pending, *self._sources_of(requests), *cache
        )
        state = [requests, penalty, position + 1, domain, plan, pending, *cache]
        return self._runtime.numpy(scores), penalty, state

    def scores(self, words: Tokens, state: list[Array]) -> tuple[NDArray[Any], list[Array]]:
        """The limited log-probabilities `[rows, words]` of the next word."""
        scores, penalty, state = self._step(words, state)
        return scores + penalty, state

    def best_words(self, words: Tokens, state: list[Array]) -> tuple[Tokens, list[Array]]:
        """The likeliest word `[rows]` that the limits allow."""
        scores, penalty, state = self._step(words, state)
        best = (scores + penalty).argmax(1)
        requests = state[0]
        self.displaced.update(requests[best != scores.argmax(1)].tolist())
        return best, state


class ReplyDecoder:
    """Runs the generator."""

    def __init__(self, spec: ModelSpec, runtime: Runtime) -> None:
        """Decode with the model that `spec` describes and `runtime` runs."""
        self._runtime, self._vocabulary, self._domains = runtime, spec.vocabulary, spec.schema.domains
        self._config, network = spec.config.decoding, spec.config.network
        self._placeholders = {word: at for at, word in enumerate(spec.vocabulary.words) if is_placeholder(word)}
        label_ids = {act.label: at for act, at in spec.vocabulary.act_ids.items()}
        self._word_acts = {at: label_ids.get(word) for word, at in self._placeholders.items()}
        self._unlimited = np.zeros(len(spec.vocabulary.words), np.float32)
        self._unlimited[: sequence.END_WORD] = _BLOCKED
        self._no_placeholders = self._unlimited.copy()
        proper_nouns = spec.vocabulary.word_ids.keys() & spec.schema.lexicon.proper_nouns
        self._no_placeholders[[spec.vocabulary.word_ids[word] for word in proper_nouns]] = _BLOCKED
        self._no_placeholders[list(self._word_acts)] = _BLOCKED
        self._cache_shape = (network.heads, 0, network.width // network.heads)
        self._cache_count = 2 * network.generator_layers * network.generator_blocks.count("self")

    def _limits(self, request: GenerationRequest) -> _Limits:
        if request.fillable is None:
            return _Limits(self._unlimited, None)
        penalty, owed = self._no_placeholders.copy(), set()
        for act in request.fillable:
            word = self._placeholders.get(act.label)
            if word is None and act.type is ActType.INFORM:
                word = self._placeholders.get(tagged(request.domain, act.slot))
            if word is not None:
                penalty[word] = 0
                if act in request.acts:
                    owed.add(word)
        penalty[sequence.END_WORD] = _BLOCKED if owed else 0
        return _Limits(penalty, owed)

    def _first_state(self, requests: Sequence[GenerationRequest], limits: Sequence[_Limits]) -> list[Array]:
        count, act_ids = len(requests), self._vocabulary.act_ids
        pending = [filter(lambda act: act.label in self._placeholders, request.acts) for request in requests]
        return [
            np.arange(count),
            np.stack([one.penalty for one in limits]),
            np.zeros(count, np.int64),
            np.array([self._domains.index(request.domain) for request in requests]),
            multi_hot([request.acts for request in requests], act_ids),
            multi_hot(pending, act_ids),
        ]

    def decode(self, requests: Sequence[GenerationRequest], sources: Sequence[Array]) -> list[Decoded]:
        """Write each of `requests`, attending to its row of the precomputed keys and values in `sources`."""
        config, limits = self._config, [self._limits(request) for request in requests]
        decoding = _Decoding(self._runtime, self._word_acts, limits, sources)
        cache = [np.zeros((len(requests), *self._cache_shape), np.float32)] * self._cache_count
        state = [*self._first_state(requests, limits), *cache]
        start, end, longest = sequence.START_WORD, sequence.END_WORD, config.max_reply_words
        if config.beam_size == 1:
            found = greedy(decoding.best_words, state, start, end, longest)
        else:
            found = beam_search(decoding.scores, state, start, end, longest, config.beam_size, config.length_penalty)
        word = self._vocabulary.words.__getitem__
        return [Decoded(list(map(word, ids)), at in decoding.displaced) for at, ids in enumerate(found)]
