"""Summing up simulated dialogues, from the scores that ConvLab's evaluator gave each."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.benchmark.intervals import bootstrap, rounded, share
from mlbt_convlab.benchmark.transcripts import Outcome, Transcript

SCORES = ("complete", "success", "lenient_success", "book_rate", "inform_f1", "turns")

Values = dict[str, Sequence[float | None]]
"""By score, its value in each dialogue. None where a dialogue does not have the score."""


class DomainScores(TypedDict):
    """Success in the dialogues whose goal has a domain. `interval` is that of strict success."""

    dialogues: int
    success: float | None
    lenient_success: float | None
    interval: list[float] | None


def summarise(transcripts: Sequence[Transcript]) -> dict[str, Any]:
    """The scores of one or more dialogues, under the keys that `mlbt simulate --json` prints."""
    reason = _unchecked_reason(transcripts)
    values: Values = {
        "complete": [one["complete"] for one in transcripts],
        "success": [None if reason else one["success"] for one in transcripts],
        "lenient_success": _all_or_none([one.get("lenient_success") for one in transcripts]),
        "book_rate": [one["book_rate"] for one in transcripts],
        "inform_f1": [one["inform_f1"] for one in transcripts],
        "turns": [len(one["turns"]) for one in transcripts],
    }
    means, intervals = _means_and_intervals(values)
    failures = Counter(_first_failure(one) for one in transcripts if one["success"] is False)
    return means | {
        "success_reason": reason,
        "dialogues": len(transcripts),
        "intervals": intervals,
        "domains": _domain_scores(transcripts),
        "failures": dict(failures.most_common()),
    }


def _unchecked_reason(transcripts: Sequence[Transcript]) -> str | None:
    """Why strict success cannot be given: a dialogue's depends on hidden details, or the system never shows any."""
    for one in transcripts:
        if one["success"] is None:
            return one["success_reason"]
    reasons = [one.get("success_reason") for one in transcripts if not one["error"]]
    return reasons[0] if reasons and all(reasons) else None


def _first_failure(transcript: Transcript) -> str:
    return next(filter(None, transcript["failures"].values()), "other")


def _all_or_none(outcomes: Sequence[bool | None]) -> Sequence[bool | None]:
    """Success over only the dialogues where it is known would be a biased figure."""
    return [None] * len(outcomes) if None in outcomes else outcomes


def _means_and_intervals(values: Values) -> tuple[dict[str, float | None], dict[str, list[float]]]:
    """Each score's mean over the dialogues that have it, as in ConvLab's Analyzer, and its 95% interval."""
    table = np.array(list(values.values()), float).T  # [dialogues, scores], NaN for None
    counts = np.hstack([np.nan_to_num(table), ~np.isnan(table)])  # [dialogues, 2 * scores]

    def measure(totals: NDArray[Any]) -> dict[str, float | None]:
        sums, sizes = totals[: len(values)], totals[len(values) :]
        means = {}
        for name, total, size in zip(values, sums, sizes, strict=True):
            means[name] = float(total / size) if name == "turns" else share(total, size)
        return means

    return rounded(measure(counts.sum(0))), bootstrap(counts, measure)


def _domain_outcomes(transcript: Transcript) -> dict[str, Outcome]:
    if "domains" in transcript:
        return transcript["domains"]
    failures = transcript["failures"]
    return {domain: Outcome(success=failures[domain] is None, lenient_success=None) for domain in failures}


def _domain_scores(transcripts: Sequence[Transcript]) -> dict[str, DomainScores]:
    by_domain: dict[str, list[Outcome]] = {}
    for transcript in transcripts:
        for domain, outcome in _domain_outcomes(transcript).items():
            by_domain.setdefault(domain, []).append(outcome)
    scores = {}
    for domain, outcomes in sorted(by_domain.items()):
        strict = _all_or_none([one["success"] for one in outcomes])
        lenient = _all_or_none([one["lenient_success"] for one in outcomes])
        means, intervals = _means_and_intervals({"success": strict, "lenient_success": lenient})
        scores[domain] = DomainScores(
            dialogues=len(outcomes),
            success=means["success"],
            lenient_success=means["lenient_success"],
            interval=intervals.get("success"),
        )
    return scores
