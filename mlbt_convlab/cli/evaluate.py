"""`mlbt evaluate`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mlbt_convlab.cli.shared import Data, Device, Json, Model, Report, note, print_scores, printable

if TYPE_CHECKING:
    from mlbt_convlab.benchmark.evaluation import EvaluationResult

_SHOWN = ("joint_accuracy", "slot_accuracy", "slot_f1", "inform", "success", "bleu", "combined")


def evaluate(
    model: Model = None,
    predictions: Annotated[Path | None, typer.Option(help="Score this file instead of a model.")] = None,
    data: Data = None,
    split: Annotated[str, typer.Option(help="test, validation, train, or another data_split.")] = "test",
    limit: Annotated[int | None, typer.Option(min=1, help="Score only the split's first N dialogues.")] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Score a file that lacks over 5% of its dialogues' turns.")
    ] = False,
    gold_states: Annotated[bool, typer.Option("--gold-states", help="Reply from the labelled states.")] = False,
    rules: Annotated[bool, typer.Option(help="With --no-rules, the network's first choices stand.")] = True,
    plain: Annotated[bool, typer.Option("--plain", help="Run the torch modules instead of the ONNX graphs.")] = False,
    save_predictions: Annotated[
        Path | None, typer.Option(help="Write the predictions here (.json or .json.gz).")
    ] = None,
    report: Report = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score a model, or anyone's predictions, on a corpus."""
    from mlbt_convlab.benchmark import evaluation

    def show(result: "EvaluationResult") -> None:
        if as_json:
            print(json.dumps(result.scores))
        else:
            print(printable(result.coverage.describe(split)))
            print_scores(result.scores, _SHOWN)
        sys.stdout.flush()
        for text in result.notes:
            note(text)

    evaluation.evaluate(
        model=model,
        predictions=predictions,
        data=data,
        split=split,
        limit=limit,
        partial=partial,
        gold_states=gold_states,
        rules=rules,
        plain=plain,
        save_predictions=save_predictions,
        report=report,
        device=device,
        on_result=show,
    )
