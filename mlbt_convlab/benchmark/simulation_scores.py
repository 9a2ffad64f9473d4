"""Summing up simulated dialogues, from the scores that ConvLab's evaluator gave each."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.benchmark.intervals import bootstrap, rounded, share
from mlbt_convlab.benchmark.references import BAD_REFERENCE
from mlbt_convlab.benchmark.transcripts import Outcome, Transcript, dialogue_return

SCORES = ("complete", "success", "lenient_success", "book_rate", "inform_f1", "turns", "return")
_NOT_RATES = ("turns", "return")

Values = dict[str, list[float | None]]
"""By score, its value in each dialogue. None where a dialogue does not have the score."""


class DomainScores(TypedDict):
    """Success in the dialogues whose goal has a domain. `interval` is that of strict success."""

    dialogues: int
    success: float | None
    lenient_success: float | None
    interval: list[float] | None


def summarise(transcripts: Iterable[Transcript]) -> dict[str, Any]:
    """The scores of one or more dialogues, under the keys that `mlbt simulate --json` prints."""
    values: Values = {name: [] for name in SCORES}
    by_domain: dict[str, Values] = {}
    failures = Counter[str]()
    hidden = _HiddenDetails()
    for one in transcripts:
        _append(values, {**one, "turns": len(one["turns"]), "return": dialogue_return(one)})
        for domain, outcome in _domain_outcomes(one).items():
            _append(by_domain.setdefault(domain, {name: [] for name in outcome}), outcome)
        if one["success"] is False:
            failures[_first_failure(one)] += 1
        hidden.add(one)
    count = len(values["turns"])
    if hidden.reason:
        values["success"] = values["return"] = [None] * count
    values["lenient_success"] = _all_or_none(values["lenient_success"])
    means, intervals = _means_and_intervals(values)
    return means | {
        "success_reason": hidden.reason,
        "dialogues": count,
        "intervals": intervals,
        "domains": {domain: _domain_scores(by_domain[domain]) for domain in sorted(by_domain)},
        "failures": dict(failures.most_common()),
    }


def _append(values: Values, scores: Mapping[str, Any]) -> None:
    for name, column in values.items():
        column.append(scores.get(name))


class _HiddenDetails:
    """Why strict success cannot be given: a dialogue's depends on hidden details, or the system never shows any."""

    def __init__(self) -> None:
        self._of_unchecked: str | None = None
        self._of_finished: dict[str | None, None] = {}

    def add(self, transcript: Transcript) -> None:
        if transcript["success"] is None:
            self._of_unchecked = self._of_unchecked or transcript["success_reason"]
        if not transcript["error"]:
            self._of_finished.setdefault(transcript.get("success_reason"))

    @property
    def reason(self) -> str | None:
        always_hidden = all(self._of_finished)
        return self._of_unchecked or (next(iter(self._of_finished), None) if always_hidden else None)


def _first_failure(transcript: Transcript) -> str:
    """A reference that was not accepted comes first, since it can keep the user from going on to other domains."""
    reasons = transcript["failures"].values()
    return BAD_REFERENCE if BAD_REFERENCE in reasons else next(filter(None, reasons), "other")


def _all_or_none(outcomes: list[float | None]) -> list[float | None]:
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
            means[name] = float(total / size) if name in _NOT_RATES and size else share(total, size)
        return means

    return rounded(measure(counts.sum(0))), bootstrap(counts, measure)


def _domain_outcomes(transcript: Transcript) -> dict[str, Outcome]:
    if "domains" in transcript:
        return transcript["domains"]
    failures = transcript["failures"]
    return {domain: Outcome(success=failures[domain] is None, lenient_success=None) for domain in failures}


def _domain_scores(values: Values) -> DomainScores:
    means, intervals = _means_and_intervals({name: _all_or_none(column) for name, column in values.items()})
    return DomainScores(
        dialogues=len(values["success"]),
        success=means["success"],
        lenient_success=means["lenient_success"],
        interval=intervals.get("success"),
    )
