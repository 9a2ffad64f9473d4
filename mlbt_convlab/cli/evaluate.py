"""`mlbt evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mlbt_convlab.cli.shared import (
    Data,
    Device,
    Json,
    Labels,
    Model,
    Partial,
    Report,
    SplitLimit,
    print_scores,
    show_result,
)
from mlbt_convlab.errors import printable

if TYPE_CHECKING:
    from mlbt_convlab.benchmark.evaluation import EvaluationResult

_SHOWN = ("joint_accuracy", "slot_accuracy", "slot_f1", "inform", "success", "bleu", "combined")
_SYSTEM_HELP = "Score a ConvLab DST or Agent: module:factory, or a built-in name such as damd."


def evaluate(
    model: Model = None,
    system: Annotated[str | None, typer.Option(help=_SYSTEM_HELP)] = None,
    predictions: Annotated[Path | None, typer.Option(help="Score this file instead of a model.")] = None,
    data: Data = None,
    split: Annotated[str, typer.Option(help="test, validation, train, or another data_split.")] = "test",
    limit: SplitLimit = None,
    labels: Labels = None,
    partial: Partial = False,
    gold_states: Annotated[bool, typer.Option("--gold-states", help="Reply from the labelled states.")] = False,
    rules: Annotated[bool, typer.Option(help="With --no-rules, the network's first choices stand.")] = True,
    plain: Annotated[bool, typer.Option("--plain", help="Run the torch modules instead of the ONNX graphs.")] = False,
    save_predictions: Annotated[
        Path | None, typer.Option(help="Write the predictions here (.json or .json.gz).")
    ] = None,
    format: Annotated[str | None, typer.Option(help="Their format: multiwoz (the default) or convlab.")] = None,
    report: Report = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score a model, or anyone's system or predictions, on a corpus."""
    from mlbt_convlab.benchmark import evaluation

    def show(result: "EvaluationResult") -> None:
        def print_text(scores: Mapping[str, Any]) -> None:
            print(printable(result.coverage.describe(split)))
            print_scores(scores, _SHOWN)

        show_result(result.scores, as_json, print_text)

    evaluation.evaluate(
        model=model,
        system=system,
        predictions=predictions,
        data=data,
        split=split,
        limit=limit,
        labels=labels,
        partial=partial,
        gold_states=gold_states,
        rules=rules,
        plain=plain,
        save_predictions=save_predictions,
        format=format,
        report=report,
        device=device,
        on_result=show,
    )
