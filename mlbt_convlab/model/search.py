"""Greedy and beam search over a batch of sequences.

A step takes each row's last token and a state, which is a list of arrays with one row for each
sequence. The searches reorder and drop those rows, and know nothing else about them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.model.runtime import Array

Step = Callable[[NDArray[np.int64], list[Array]], tuple[NDArray[Any], list[Array]]]


def greedy(step: Step, state: list[Array], start: int, end: int, max_length: int) -> list[list[int]]:
    """`step` returns each row's next token."""
    found: list[list[int]] = [[] for _ in range(len(state[0]))]
    growing, tokens = found, np.full(len(found), start)
    for _ in range(max_length):
        tokens, state = step(tokens, state)
        going = [row for row, token in enumerate(tokens.tolist()) if token != end]
        if not going:
            break
        if len(going) < len(growing):
            rows = np.array(going)
            growing, tokens, state = [growing[row] for row in going], tokens[rows], [array[rows] for array in state]
        for sequence, token in zip(growing, tokens.tolist(), strict=True):
            sequence.append(token)
    return found


def beam_search(
    step: Step, state: list[Array], start: int, end: int, max_length: int, size: int, length_penalty: float
) -> list[list[int]]:
    """`step` returns log-probabilities. A sequence scores their sum over its length to the power of the penalty.

    A search stops when `size` sequences have ended and none that goes on scores better so far.
    """
    count = len(state[0])
    ended: list[list[tuple[float, list[int]]]] = [[] for _ in range(count)]
    owners, prefixes = np.arange(count), [list[int]() for _ in range(count)]
    totals, tokens = np.zeros(count), np.full(count, start)
    for length in range(1, max_length + 1):
        scores, state = step(tokens, state)
        width, norm = min(size + 1, scores.shape[1]), length**length_penalty
        best = np.argpartition(-scores, width - 1, axis=1)[:, :width]
        sums = totals[:, None] + np.take_along_axis(scores, best, 1)
        kept: list[tuple[Any, Any, Any]] = []
        for owner in np.unique(owners):
            rows = np.flatnonzero(owners == owner)
            options = sorted(((sums[row, at], row, best[row, at]) for row in rows for at in range(width)), reverse=True)
            going = [option for option in options if option[2] != end][:size]
            ended[owner] += [(total / norm, prefixes[row]) for total, row, token in options[:size] if token == end]
            if length == max_length:
                ended[owner] += [(total / norm, [*prefixes[row], int(token)]) for total, row, token in going]
            elif going and (len(ended[owner]) < size or going[0][0] / norm > max(ended[owner])[0]):
                kept += going
        if not kept:
            break
        totals, rows, tokens = (np.array(column) for column in zip(*kept, strict=True))
        prefixes = [[*prefixes[row], int(token)] for row, token in zip(rows, tokens, strict=True)]
        owners, state = owners[rows], [array[rows] for array in state]
    return [max(options)[1] for options in ended]
