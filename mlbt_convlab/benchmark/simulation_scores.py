"""Summing up simulated dialogues, from the scores that ConvLab's evaluator gave each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.benchmark.intervals import bootstrap, rounded, share

_RATES = ("complete", "success", "book_rate", "inform_f1")


def _measure(total: NDArray[Any]) -> dict[str, float | None]:
    """A rate is the mean over the dialogues that have it, as in ConvLab's Analyzer."""
    rates = {name: share(total[2 * at], total[2 * at + 1]) for at, name in enumerate(_RATES)}
    return rates | {"turns": float(total[-1] / total[1])}


def _domain(outcomes: Sequence[bool]) -> dict[str, Any]:
    counts = np.array([[won, 1] for won in outcomes], float)
    interval = bootstrap(counts, lambda total: {"success": share(*total)})["success"]
    return {"dialogues": len(outcomes), **rounded({"success": share(*counts.sum(0))}), "interval": interval}


def summarise(transcripts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    counts = np.array(
        [
            [*(n for name in _RATES for n in (one[name] or 0, one[name] is not None)), len(one["turns"])]
            for one in transcripts
        ],
        float,
    )
    outcomes: dict[str, list[bool]] = {}
    for one in transcripts:
        for domain, failure in one["failures"].items():
            outcomes.setdefault(domain, []).append(failure is None)
    reasons = Counter(
        next(filter(None, one["failures"].values()), "other") for one in transcripts if not one["success"]
    )
    return rounded(_measure(counts.sum(0))) | {
        "dialogues": len(transcripts),
        "intervals": bootstrap(counts, _measure),
        "domains": {domain: _domain(outcomes[domain]) for domain in sorted(outcomes)},
        "failures": dict(reasons.most_common()),
    }
