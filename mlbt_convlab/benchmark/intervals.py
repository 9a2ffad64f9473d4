"""95% intervals, by resampling dialogues."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 1000

Measure = Callable[[NDArray[Any]], Mapping[str, float | None]]


def bootstrap(counts: NDArray[Any], measure: Measure) -> dict[str, list[float]]:
    """`counts` has a row for each dialogue, and `measure` turns their sum into scores."""
    weights = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), _RESAMPLES)
    samples = [measure(total) for total in np.einsum("sd,dc->sc", weights.astype(float), counts)]
    values = {name: [score for sample in samples if (score := sample[name]) is not None] for name in samples[0]}
    return {name: np.percentile(scores, [2.5, 97.5]).round(2).tolist() for name, scores in values.items() if scores}


def share(part: float, whole: float) -> float | None:
    return 100 * float(part) / float(whole) if whole else None


def rounded(scores: Mapping[str, float | None]) -> dict[str, float | None]:
    return {name: None if score is None else round(score, 2) for name, score in scores.items()}
