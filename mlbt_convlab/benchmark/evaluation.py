"""Scoring a model, or anyone's system or predictions, on a corpus: what `mlbt evaluate` does."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mlbt_convlab.arguments import checked_arguments
from mlbt_convlab.benchmark.breakdowns import Breakdowns
from mlbt_convlab.benchmark.convlab_format import to_samples
from mlbt_convlab.benchmark.corpus_scores import CorpusScorer, summarise
from mlbt_convlab.benchmark.prediction_sources import (
    GivenPredictions,
    ModelPredictions,
    PredictionSource,
    RawPredictions,
    Samples,
    checked_predictions,
    refuse_options,
)
from mlbt_convlab.benchmark.predictions import Coverage
from mlbt_convlab.benchmark.reports import write_corpus_report
from mlbt_convlab.benchmark.result_outputs import Output, deliver
from mlbt_convlab.benchmark.splits import FilePath, Split, SplitReader, optional_path
from mlbt_convlab.benchmark.system_predictions import SystemPredictions
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.data.dataset import Dataset
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.outputs import check_outputs, write_output

FORMATS = ("multiwoz", "convlab")


@dataclass(frozen=True, kw_only=True)
class EvaluationResult:
    """What `evaluate` found.

    Attributes:
        scores: What `mlbt evaluate --json` prints.
        coverage: How much of the split was scored.
        notes: What the reader of the scores should know about the predictions.
        predictions: The predictions, in the exchange format.
        breakdowns: The scores by domain, by turn and by slot.
    """

    scores: dict[str, Any]
    coverage: Coverage
    notes: list[str]
    predictions: RawPredictions = field(repr=False)
    breakdowns: Breakdowns = field(repr=False)


class _SourceOptions(NamedTuple):
    model: Path | None
    device: str | None
    plain: bool
    rules: bool
    gold_states: bool
    partial: bool


@checked_arguments
def evaluate(
    *,
    model: FilePath | None = None,
    system: object = None,
    predictions: FilePath | RawPredictions | Samples | None = None,
    data: FilePath | Dataset | None = None,
    split: str = "test",
    limit: int | None = None,
    labels: FilePath | None = None,
    partial: bool = False,
    gold_states: bool = False,
    rules: bool = True,
    plain: bool = False,
    save_predictions: FilePath | None = None,
    format: str | None = None,
    report: FilePath | None = None,
    device: object = None,
    on_result: Callable[[EvaluationResult], None] | None = None,
) -> EvaluationResult:
    """Score a model, or anyone's system or predictions, on a corpus.

    Args:
        model: A bundle's folder or a paper's model by its name; None for the bundled model.
        system: Score a ConvLab `DST` or `Agent`: "module:factory", a built-in name such as "damd", or the object.
        predictions: Score these instead of a model: a file in the exchange format or ConvLab's, or its content.
        data: A dataset's file, folder or name, or one that is already read. None is the model's own, or MultiWOZ 2.1.
        split: The `data_split` to score.
        limit: Score only the split's first dialogues.
        labels: A file in MultiWOZ's original format, whose states replace the dataset's.
        partial: Score predictions that lack over 5% of their dialogues' turns.
        gold_states: Reply from the labelled states.
        rules: False lets the network's first choices stand.
        plain: Run the torch modules instead of the ONNX graphs.
        save_predictions: Write the predictions here.
        format: Their format: "multiwoz", the exchange format and the default, or "convlab".
        report: Write a self-contained HTML report here.
        device: A torch device; None for the CPU.
        on_result: Called with the result before any file is written.

    Returns:
        The scores, with the predictions and the breakdowns.

    Raises:
        MLBTError: An input is faulty, an option would have no effect, or an output cannot be written. Outputs are
            checked first. If one fails all the same, or `system` fails after a dialogue, the error's `result` has the
            scores.
    """
    device_name = None if device is None else str(device)
    options = _SourceOptions(optional_path(model), device_name, plain, rules, gold_states, partial)
    source = _source(system, predictions, options)
    _check_format(format, save_predictions, gold_states)
    reader = SplitReader(source.default_data if data is None else data, split, limit, labels)
    check_outputs([optional_path(save_predictions), optional_path(report)], [source.path, *reader.inputs])

    source.prepare()
    scope = reader.read()
    result = _score(source, scope, reader.notes)

    def write_predictions(path: Path) -> None:
        content: object = result.predictions
        if format == "convlab":
            content = list(to_samples(result.breakdowns.scored, scope.dataset.schema))
        write_output(path, json.dumps(content).encode() + b"\n")

    def write_report(path: Path) -> None:
        title = f"{Path(source.name).name} on {reader.title}"
        write_corpus_report(path, title, result.scores, result.breakdowns, source.attention_maps(scope))

    outputs = [Output(optional_path(save_predictions), write_predictions), Output(optional_path(report), write_report)]
    deliver(result, on_result, outputs, source.fault)
    return result


def _source(
    system: object, predictions: FilePath | RawPredictions | Samples | None, options: _SourceOptions
) -> PredictionSource:
    """What is to be scored. The options that it would ignore are refused."""
    engine_options = {"--gold-states": options.gold_states, "--no-rules": not options.rules, "--plain": options.plain}
    if predictions is not None:
        running_options = {"--system": system is not None, "--model": options.model, "--device": options.device}
        refuse_options(running_options | engine_options, "with --predictions, which scores a file")
        return GivenPredictions(predictions, options.partial)
    refuse_options({"--partial": options.partial}, "without --predictions")
    if system is not None:
        refuse_options(engine_options, "with --system, which runs a system as it is")
        return SystemPredictions(system, options.model, options.device)
    model = SystemUnderTest(options.model, options.device, options.plain)
    return ModelPredictions(model, options.rules, options.gold_states)


def _check_format(name: str | None, save_predictions: FilePath | None, gold_states: bool) -> None:
    if name is not None and name not in FORMATS:
        raise MLBTError(f"There is no format '{name}'; choose {' or '.join(FORMATS)}")
    if save_predictions is None:
        refuse_options({"--format": name}, "without --save-predictions; a file's format is recognised when it is read")
    if name == "convlab" and gold_states:
        raise MLBTError("--format convlab needs predicted states, and --gold-states predicts none")


def _score(source: PredictionSource, split: Split, split_notes: list[str]) -> EvaluationResult:
    checked, scorer = checked_predictions(source, split), CorpusScorer(split.dataset)
    scored, notes = list(map(scorer.score, checked.dialogues)), split_notes + checked.notes
    return EvaluationResult(
        scores=summarise(scored) | {"coverage": asdict(checked.coverage), "notes": notes},
        coverage=checked.coverage,
        notes=notes,
        predictions=checked.raw,
        breakdowns=Breakdowns(scored, split.dataset.schema),
    )
