"""Rates, and their 95% intervals from resampling dialogues."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 1000

Measure = Callable[[NDArray[Any]], Mapping[str, float | None]]
"""From summed counts, `[counts]`, to scores by name."""


def bootstrap(counts: NDArray[Any], measure: Measure) -> dict[str, list[float]]:
    """The 95% interval of each score. The same counts always give the same intervals.

    Args:
        counts: Numbers that add up over dialogues, `[dialogues, counts]`.
        measure: Turns their sum into scores.

    Returns:
        The lower and upper end, for each score that some resample supports.
    """
    size = len(counts)
    generator, chances = np.random.default_rng(0), np.full(size, 1 / size)
    samples: dict[str, list[float]] = {}
    for _ in range(_RESAMPLES):
        total = np.einsum("d,dc->c", generator.multinomial(size, chances).astype(float), counts)
        for name, score in measure(total).items():
            scores = samples.setdefault(name, [])
            if score is not None:
                scores.append(score)
    return {name: np.percentile(scores, [2.5, 97.5]).round(2).tolist() for name, scores in samples.items() if scores}


def share(part: float, whole: float) -> float | None:
    """`part` as a percentage of `whole`, or None if there is no whole."""
    return 100 * float(part) / float(whole) if whole else None


def rounded(scores: Mapping[str, float | None]) -> dict[str, float | None]:
    """`scores` to two decimals."""
    return {name: None if score is None else round(score, 2) for name, score in scores.items()}
