"""Greedy and beam search over a batch of sequences.

A step takes each row's last token and a state, which is a list of arrays with one row for each
sequence. The searches reorder and drop those rows, and know nothing else about them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.model.runtime import Array

Step = Callable[[NDArray[np.int64], list[Array]], tuple[NDArray[Any], list[Array]]]


def greedy(step: Step, state: list[Array], start: int, end: int, max_length: int) -> list[list[int]]:
    """Take the best token at every step.

    Args:
        step: Returns each row's next token `[rows]`, and the new state.
        state: The state before the first step.
        start: The token before the first.
        end: The token that ends a sequence.
        max_length: The most steps.

    Returns:
        Each row's tokens, without `start` and `end`.
    """
    found: list[list[int]] = [[] for _ in range(len(state[0]))]
    growing = found
    tokens = np.full(len(found), start)
    for _ in range(max_length):
        tokens, state = step(tokens, state)
        rows = np.flatnonzero(tokens != end)
        if not len(rows):
            break
        if len(rows) < len(growing):
            growing = [growing[row] for row in rows]
            tokens = tokens[rows]
            state = [array[rows] for array in state]
        for sequence, token in zip(growing, tokens.tolist(), strict=True):
            sequence.append(token)
    return found


class _Hypothesis(NamedTuple):
    """A sequence so far. `total` is its log-probability, and `row` where the state before its last token is."""

    total: float
    row: int
    tokens: list[int]


class _Ended(NamedTuple):
    score: float
    tokens: list[int]


@dataclass
class _Beam:
    """The search for one sequence."""

    size: int
    end: int
    going: list[_Hypothesis]
    ended: list[_Ended] = field(default_factory=list)

    def extend(self, first_row: int, scores: NDArray[Any], bonus: float, is_last: bool) -> None:
        """Add a token. The rows of `scores` `[rows, tokens]` from `first_row` on belong to `going`."""
        # One more than the beam's size, because one of a row's best tokens may be the end.
        width = min(self.size + 1, scores.shape[1])
        options = []
        for row, hypothesis in enumerate(self.going, first_row):
            self.ended.append(_Ended(hypothesis.total + float(scores[row, self.end]) + bonus, hypothesis.tokens))
            for token in np.argpartition(-scores[row], width - 1)[:width].tolist():
                total = hypothesis.total + float(scores[row, token])
                options.append(_Hypothesis(total, row, [*hypothesis.tokens, token]))
        options = [option for option in options if option.tokens[-1] != self.end]
        self.going = [] if is_last else sorted(options, reverse=True)[: self.size]

    def drop_hopeless(self, greatest_bonus: float) -> None:
        """Stop the sequences that could not beat the best that has ended, even with the `greatest_bonus`."""
        best = max(self.ended).score
        self.going = [hypothesis for hypothesis in self.going if hypothesis.total + greatest_bonus > best]


def beam_search(
    step: Step, state: list[Array], start: int, end: int, max_length: int, size: int, length_penalty: float
) -> list[list[int]]:
    """Keep the best few sequences at every step. Only a sequence that has ended can win, so none is cut short.

    Args:
        step: Returns the next token's log-probabilities `[rows, tokens]`, and the new state.
        state: The state before the first step.
        start: The token before the first.
        end: The token that ends a sequence.
        max_length: The most tokens before the end.
        size: How many sequences are kept for each row.
        length_penalty: What each token adds to the log-probability of a sequence, to give its score.

    Returns:
        Each row's best tokens, without `start` and `end`.
    """
    beams = [_Beam(size, end, [_Hypothesis(0.0, row, [])]) for row in range(len(state[0]))]
    tokens = np.full(len(beams), start)
    for length in range(max_length + 1):
        scores, state = step(tokens, state)
        kept: list[_Hypothesis] = []
        first_row = 0
        for beam in beams:
            row_count = len(beam.going)
            beam.extend(first_row, scores, length * length_penalty, is_last=length == max_length)
            beam.drop_hopeless(max_length * length_penalty)
            first_row += row_count
            kept += beam.going
        if not kept:
            break
        tokens = np.array([hypothesis.tokens[-1] for hypothesis in kept])
        rows = np.array([hypothesis.row for hypothesis in kept])
        state = [array[rows] for array in state]
    return [max(beam.ended).tokens for beam in beams]
