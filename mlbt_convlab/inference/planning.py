"""Choosing a reply's moves from the policy head's probabilities."""

from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.data.vocabulary import Vocabulary, multi_hot
from mlbt_convlab.dialogue.situation import Situation

_FORBIDDEN = -100.0
_RARITY_COST = 0.02
"""What a plan loses each time its rank by frequency doubles."""


class Planner:
    """A plan is a set of moves that some training reply made. It gains each move's probability less a threshold."""

    def __init__(self, vocabulary: Vocabulary, threshold: float) -> None:
        self._vocabulary, self._threshold = vocabulary, threshold
        self._plans = multi_hot(vocabulary.plans, vocabulary.move_ids)
        self._prior = (-_RARITY_COST * np.log2(np.arange(len(self._plans)) + 2)).astype(np.float32)

    def _best(self, gains: NDArray[Any]) -> set[str]:
        # einsum stays on the calling thread, where a BLAS product would wake a pool.
        scores = np.einsum("pm,m->p", self._plans, gains) + self._prior
        return set(self._vocabulary.plans[scores.argmax()]) if len(scores) and scores.max() > _FORBIDDEN / 2 else set()

    def first_choice(self, probabilities: NDArray[Any]) -> set[str]:
        """The network's own plan, whatever the situation allows."""
        return self._best(probabilities - self._threshold)

    def choose(self, probabilities: NDArray[Any], situation: Situation) -> tuple[set[str], bool]:
        """The best plan that the situation allows, and whether that is not the first choice."""
        first = self.first_choice(probabilities)
        if situation.complete(first) == first:
            return first, False
        allowed, required = multi_hot([situation.allowed, situation.required], self._vocabulary.move_ids)
        gains = np.where(allowed > 0, probabilities - self._threshold + required, _FORBIDDEN).astype(np.float32)
        return situation.complete(self._best(gains)), True

    def sayable(self, plan: Set[str]) -> set[str]:
        return {move for move in plan if move in self._vocabulary.move_ids}
