"""Scoring a model, or anyone's predictions, on a corpus: what `mlbt evaluate` does."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mlbt_convlab.benchmark.breakdowns import Breakdowns
from mlbt_convlab.benchmark.corpus_scores import CorpusScorer, summarise
from mlbt_convlab.benchmark.prediction_sources import (
    FilePath,
    GivenPredictions,
    ModelPredictions,
    PredictionSource,
    RawPredictions,
    Split,
    refuse_options,
)
from mlbt_convlab.benchmark.predictions import Coverage, align, measure_coverage, untracked_note
from mlbt_convlab.benchmark.reports import write_corpus_report
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, read_dataset
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.outputs import check_outputs, write_output


@dataclass(frozen=True, kw_only=True)
class EvaluationResult:
    """What `evaluate` found.

    Attributes:
        scores: What `mlbt evaluate --json` prints.
        coverage: How much of the split was scored.
        notes: What the reader of the scores should know about the predictions.
        predictions: The model's predictions in the exchange format, or those that were given.
        breakdowns: The scores by domain, by turn and by slot.
    """

    scores: dict[str, Any]
    coverage: Coverage
    notes: list[str]
    predictions: RawPredictions = field(repr=False)
    breakdowns: Breakdowns = field(repr=False)


class UnwrittenOutputError(MLBTError):
    """An output failed after the scores were made. They are in `result`."""

    def __init__(self, message: str, result: EvaluationResult) -> None:
        """Keep `result` with the `message` that names the file."""
        super().__init__(message)
        self.result = result


class _Output(NamedTuple):
    path: Path | None
    write: Callable[[Path], None]


def evaluate(
    *,
    model: FilePath | None = None,
    predictions: FilePath | RawPredictions | None = None,
    data: FilePath | Dataset | None = None,
    split: str = "test",
    limit: int | None = None,
    partial: bool = False,
    gold_states: bool = False,
    rules: bool = True,
    plain: bool = False,
    save_predictions: FilePath | None = None,
    report: FilePath | None = None,
    device: str | None = None,
    on_result: Callable[[EvaluationResult], None] | None = None,
) -> EvaluationResult:
    """Score a model, or anyone's predictions, on a corpus.

    Args:
        model: A bundle's folder; None for the bundled model.
        predictions: Score these instead of a model: a file in the exchange format, or its content.
        data: A dataset's file, folder or name, or one that is already read. None is the model's own, or MultiWOZ 2.1.
        split: The `data_split` to score.
        limit: Score only the split's first dialogues.
        partial: Score predictions that lack over 5% of their dialogues' turns.
        gold_states: Reply from the labelled states.
        rules: False lets the network's first choices stand.
        plain: Run the torch modules instead of the ONNX graphs.
        save_predictions: Write the predictions here.
        report: Write a self-contained HTML report here.
        device: A torch device; None for the CPU.
        on_result: Called with the result before any file is written.

    Returns:
        The scores, with the predictions and the breakdowns.

    Raises:
        MLBTError: An input is faulty, an option would have no effect, or an output cannot be written. Outputs are
            checked first. If one fails all the same, the error's `result` is what would have been returned.
    """
    if predictions is None:
        refuse_options({"--partial": partial}, "without --predictions")
        source: PredictionSource = ModelPredictions(SystemUnderTest(_path(model), device, plain), rules, gold_states)
    else:
        model_options = {"--model": model, "--gold-states": gold_states, "--no-rules": not rules, "--plain": plain}
        refuse_options(model_options | {"--device": device}, "with --predictions, which scores a file")
        source = GivenPredictions(predictions, partial)
    if limit is not None and limit < 1:
        raise MLBTError(f"--limit must be at least 1, not {limit}")

    data = source.default_data if data is None else data
    corpus = data if isinstance(data, Dataset) else dataset_path(str(data))
    inputs = [source.path, None if isinstance(corpus, Dataset) else corpus]
    check_outputs([_path(save_predictions), _path(report)], inputs)

    source.prepare()
    scope = _read_split(corpus, split, limit)
    result = _score(source, scope)

    def write_predictions(path: Path) -> None:
        write_output(path, json.dumps(result.predictions).encode() + b"\n")

    def write_report(path: Path) -> None:
        corpus_name = "a dataset" if isinstance(data, Dataset) else Path(data).name
        title = f"{Path(source.name).name} on {corpus_name}, {split}"
        write_corpus_report(path, title, result.scores, result.breakdowns, source.attention_maps(scope))

    try:
        if on_result:
            on_result(result)
    finally:
        _write_each([_Output(_path(save_predictions), write_predictions), _Output(_path(report), write_report)], result)
    return result


def _path(name: FilePath | None) -> Path | None:
    return None if name is None else Path(name)


def _read_split(corpus: Path | Dataset, name: str, limit: int | None) -> Split:
    dataset = corpus if isinstance(corpus, Dataset) else read_dataset(corpus, [name])
    dialogues = dataset.splits.get(name)
    if not dialogues:
        source = corpus if isinstance(corpus, Path) else "The dataset"
        raise MLBTError(f"{source} has no dialogues whose data_split is '{name}'")
    return Split(dataset=dataset, dialogues=dialogues, chosen=dialogues[:limit])


def _score(source: PredictionSource, split: Split) -> EvaluationResult:
    raw = source.predict(split)
    predicted = align(raw, split.dialogues, split.dataset.schema, source.name)
    chosen_names = {dialogue.name for dialogue in split.chosen}
    chosen = [one for one in predicted if one.dialogue.name in chosen_names]
    coverage = measure_coverage(chosen, split.dialogues)
    if not coverage.turns:
        within = " within --limit" if len(chosen) < len(predicted) else ""
        raise MLBTError(f"{source.name} has no turns to score{within}")
    notes = source.check(predicted, coverage) + untracked_note(chosen, split.dataset.schema)
    scorer = CorpusScorer(split.dataset)
    scored = [scorer.score(one) for one in chosen if one.turns]
    return EvaluationResult(
        scores=summarise(scored) | {"coverage": asdict(coverage), "notes": notes},
        coverage=coverage,
        notes=notes,
        predictions=raw,
        breakdowns=Breakdowns(scored, split.dataset.schema),
    )


def _write_each(outputs: Iterable[_Output], result: EvaluationResult) -> None:
    """One output that fails does not keep the others from being written."""
    failures = []
    for output in outputs:
        try:
            if output.path:
                output.write(output.path)
        except MLBTError as error:
            failures.append(str(error))
    if failures:
        raise UnwrittenOutputError("; ".join(failures), result)
