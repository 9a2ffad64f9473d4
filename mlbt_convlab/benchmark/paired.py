"""The difference between two systems on the same dialogues, with its interval and its p-value."""

from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.benchmark.intervals import Measure, bootstrap

_PERMUTATIONS = 1999
_TOLERANCE = 1e-9
"""Differences that are equal but for rounding count as equal."""


class Difference(TypedDict):
    """One score of two systems.

    Attributes:
        a: The first system's.
        b: The second's.
        difference: `b` minus `a`.
        interval: Its 95% interval, from resampling the pairs of dialogues.
        p_value: How often swapping the systems within dialogues gives a difference as large, in either direction.
    """

    a: float
    b: float
    difference: float
    interval: list[float]
    p_value: float


Differences = dict[str, Difference | None]
"""By score. None where either system lacks it."""


def shared_scores(a: Mapping[str, float | None], b: Mapping[str, float | None]) -> dict[str, tuple[float, float]]:
    """The scores that both systems have."""
    pairs = {}
    for name, first in a.items():
        second = b[name]
        if first is not None and second is not None:
            pairs[name] = first, second
    return pairs


def _gaps(total_a: NDArray[Any], total_b: NDArray[Any], measure: Measure) -> dict[str, float]:
    return {name: second - first for name, (first, second) in shared_scores(measure(total_a), measure(total_b)).items()}


def _p_values(a: NDArray[Any], b: NDArray[Any], measure: Measure) -> dict[str, float]:
    """A two-sided paired permutation test. The observed assignment counts as one of the permutations."""
    total_a, total_b, changes = a.sum(0), b.sum(0), b - a
    changes = changes[changes.any(1)]  # Swapping any other dialogue changes nothing.
    observed = _gaps(total_a, total_b, measure)
    as_large, generator = dict.fromkeys(observed, 1), np.random.default_rng(0)
    for _ in range(_PERMUTATIONS):
        moved = changes[generator.random(len(changes)) < 0.5].sum(0)
        gaps = _gaps(total_a + moved, total_b - moved, measure)
        for name, gap in observed.items():
            as_large[name] += abs(gaps.get(name, gap)) >= abs(gap) - _TOLERANCE
    return {name: count / (_PERMUTATIONS + 1) for name, count in as_large.items()}


def paired_differences(a: NDArray[Any], b: NDArray[Any], measure: Measure) -> Differences:
    """Compare two systems. The same counts always give the same result.

    Args:
        a: The first system's numbers that add up over dialogues, `[dialogues, counts]`.
        b: The second's, for the same dialogues.
        measure: Turns their sum into scores.
    """
    scores_a, scores_b = measure(a.sum(0)), measure(b.sum(0))
    width = a.shape[1]
    intervals = bootstrap(np.hstack([a, b]), lambda total: _gaps(total[:width], total[width:], measure))
    p_values = _p_values(a, b, measure)
    found: Differences = dict.fromkeys(scores_a)
    for name, (first, second) in shared_scores(scores_a, scores_b).items():
        found[name] = Difference(
            a=round(first, 2),
            b=round(second, 2),
            difference=round(second - first, 2),
            interval=intervals[name],
            p_value=p_values[name],
        )
    return found
