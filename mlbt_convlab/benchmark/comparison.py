"""Comparing two systems dialogue by dialogue: what `mlbt compare` does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from mlbt_convlab.arguments import checked_arguments
from mlbt_convlab.benchmark.paired import paired_differences
from mlbt_convlab.benchmark.paired_predictions import pair_predictions
from mlbt_convlab.benchmark.paired_transcripts import holds_transcripts, pair_transcripts
from mlbt_convlab.benchmark.pairings import DifferingDialogue, PairedCounts, Pairing
from mlbt_convlab.benchmark.prediction_sources import DEFAULT_DATA, GivenPredictions, RawPredictions, refuse_options
from mlbt_convlab.benchmark.reports import write_comparison_report
from mlbt_convlab.benchmark.result_outputs import Output, deliver
from mlbt_convlab.benchmark.splits import FilePath, SplitReader, optional_path
from mlbt_convlab.data.dataset import Dataset
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.outputs import check_outputs

Results = FilePath | RawPredictions | Sequence[Any]
"""A file of predictions or transcripts, or its content."""


@dataclass(frozen=True, kw_only=True)
class ComparisonResult:
    """What `compare` found.

    Attributes:
        scores: What `mlbt compare --json` prints.
        differing: The dialogues on which the two systems differ, the furthest apart first.
        notes: What the reader of the scores should know.
    """

    scores: dict[str, Any]
    differing: list[DifferingDialogue] = field(repr=False)
    notes: list[str]


@checked_arguments
def compare(
    a: Results,
    b: Results,
    *,
    data: FilePath | Dataset | None = None,
    split: str | None = None,
    limit: int | None = None,
    labels: FilePath | None = None,
    partial: bool = False,
    report: FilePath | None = None,
    on_result: Callable[[ComparisonResult], None] | None = None,
) -> ComparisonResult:
    """Compare two systems on the dialogues that both have. Each difference is `b` minus `a`.

    Args:
        a: A file of predictions in either format, a file of transcripts, or the content of either.
        b: Another of the same kind.
        data: For predictions, a dataset's file, folder or name, or one that is already read. None is MultiWOZ 2.1.
        split: For predictions, their `data_split`. None is "test".
        limit: For predictions, compare only the split's first dialogues.
        labels: For predictions, a file in MultiWOZ's original format, whose states replace the dataset's.
        partial: Compare predictions that lack over 5% of their dialogues' turns.
        report: Write a self-contained HTML report here, with the dialogues on which the two differ.
        on_result: Called with the result before the report is written.

    Returns:
        The differences, and the dialogues behind them.

    Raises:
        MLBTError: An input is faulty, the two have nothing to compare, an option would have no effect, or the report
            cannot be written. If that happens after the scores are made, the error's `result` has them.
    """
    paths = [Path(one) if isinstance(one, str | PathLike) else None for one in (a, b)]
    contents: list[Any] = [path or one for path, one in zip(paths, (a, b), strict=True)]
    names = [str(path or letter) for path, letter in zip(paths, "AB", strict=True)]
    if _are_transcripts(contents, names):
        options = {"--data": data, "--split": split, "--limit": limit is not None, "--labels": labels}
        refuse_options(options | {"--partial": partial}, "on transcripts, which hold their own scores")
        check_outputs([optional_path(report)], paths)
        result = _result(pair_transcripts(contents, names), names, [])
    else:
        reader = SplitReader(DEFAULT_DATA if data is None else data, split or "test", limit, labels)
        check_outputs([optional_path(report)], [*paths, *reader.inputs])
        first, second = (GivenPredictions(one, partial, name) for one, name in zip(contents, names, strict=True))
        first.prepare()
        second.prepare()
        result = _result(pair_predictions(first, second, reader.read()), names, reader.notes)

    def write_report(path: Path) -> None:
        write_comparison_report(path, result.scores, result.differing)

    deliver(result, on_result, [Output(optional_path(report), write_report)])
    return result


def _are_transcripts(contents: Sequence[Any], names: Sequence[str]) -> bool:
    first, second = map(holds_transcripts, contents)
    if first != second:
        with_them, without = names if first else reversed(names)
        raise MLBTError(f"{with_them} holds transcripts and {without} does not; compare two files of one kind")
    return first


def _group_scores(counts: PairedCounts) -> dict[str, Any]:
    return {"dialogues": len(counts.a), "differences": paired_differences(*counts)}


def _result(pairing: Pairing, names: Sequence[str], notes: list[str]) -> ComparisonResult:
    overall = _group_scores(pairing.overall)
    if not any(overall["differences"].values()):
        raise MLBTError(f"{names[0]} and {names[1]} have no score in common, as when one has only states and one none")
    differing = sorted(pairing.differing, key=lambda dialogue: -dialogue.gap)
    notes = notes + pairing.notes
    scores = {
        "kind": pairing.kind,
        "a": names[0],
        "b": names[1],
        **overall,
        "only_in_a": pairing.sizes[0] - overall["dialogues"],
        "only_in_b": pairing.sizes[1] - overall["dialogues"],
        "domains": {domain: _group_scores(counts) for domain, counts in pairing.domains.items()},
        "differing": [dialogue.name for dialogue in differing],
        "notes": notes,
    }
    return ComparisonResult(scores=scores, differing=differing, notes=notes)
