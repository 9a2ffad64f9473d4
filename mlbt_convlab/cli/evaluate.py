"""`mlbt evaluate`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mlbt_convlab.cli.shared import Data, Device, Json, Limit, Model, Report, print_scores
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.outputs import check_outputs

_SHOWN = ("joint_accuracy", "slot_accuracy", "slot_f1", "inform", "success", "bleu", "combined")


class Split(StrEnum):
    train = "train"
    validation = "validation"
    test = "test"


def evaluate(
    model: Model = None,
    predictions: Annotated[Path | None, typer.Option(help="Score this file instead of a model.")] = None,
    data: Data = None,
    split: Split = Split.test,
    limit: Limit = None,
    gold_states: Annotated[bool, typer.Option("--gold-states", help="Reply from the labelled states.")] = False,
    rules: Annotated[bool, typer.Option(help="With --no-rules, the network's first choices stand.")] = True,
    plain: Annotated[bool, typer.Option("--plain", help="Run the torch modules instead of the fast path.")] = False,
    save_predictions: Annotated[
        Path | None, typer.Option(help="Write the predictions here (.json or .json.gz).")
    ] = None,
    report: Report = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score a model, or anyone's predictions, on a corpus."""
    from mlbt_convlab.benchmark.corpus_scores import Evaluation
    from mlbt_convlab.benchmark.predictions import align
    from mlbt_convlab.compat.sources import dataset_path
    from mlbt_convlab.data.dataset import read_dataset
    from mlbt_convlab.dialogue.multiwoz import DATASET
    from mlbt_convlab.files import read_json, write_json

    if predictions and (model or gold_states or plain or not rules):
        raise MLBTError("--predictions scores a file, so it takes no --model, --gold-states, --plain or --no-rules")
    subject = None
    if not predictions:
        from mlbt_convlab.benchmark.system_under_test import SystemUnderTest

        subject = SystemUnderTest(model, device, plain)
    name = data or (subject.spec.config.data.dataset if subject else DATASET)
    check_outputs([save_predictions, report], [predictions, dataset_path(name)])
    raw = read_json(predictions) if predictions else None
    dataset = read_dataset(dataset_path(name), [split], limit)
    dialogues = dataset.splits[split]
    if not dialogues:
        raise MLBTError(f"{name} has no dialogues whose data_split is '{split}'")
    if subject:
        raw = subject.replay(dataset, rules=rules, gold_states=gold_states)(dialogues)
    if save_predictions:
        write_json(save_predictions, raw)
    source = predictions or model or "The bundled model"
    evaluation = Evaluation(dataset, align(raw, dialogues, dataset.schema.tracked, source, partial=limit is not None))
    summary = evaluation.summary()
    if report:
        from mlbt_convlab.benchmark.reports import write_corpus_report

        maps = subject.attention_maps(dataset, dialogues) if subject else []
        write_corpus_report(report, f"{Path(source).name} on {Path(name).name}, {split}", evaluation, summary, maps)
    if as_json:
        print(json.dumps(summary))
    else:
        print(f"{summary['dialogues']:,} of the {len(dialogues):,} {split} dialogues, {summary['turns']:,} turns")
        print_scores(summary, _SHOWN)
