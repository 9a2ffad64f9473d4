"""Every table of docs/papers.md, from the predictions in evaluation/predictions.

python evaluation/papers.py                                  # score what is there
python evaluation/papers.py --predict mlbt-paper             # first run a shipped model on the test split
python evaluation/papers.py --train all --budget short       # first train the ablations that lack predictions
python evaluation/papers.py --efficiency                     # add what PRO-DST's gate saves

Each budget has a folder of its own, and a row that has predictions there is never trained again.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from common import HERE, print_table, processor, save, with_interval

import mlbt_convlab
from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
from mlbt_convlab.benchmark.evaluation import EvaluationResult
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, read_dataset
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dst.tracking import StateTracker
from mlbt_convlab.engine import Exchange
from mlbt_convlab.model.bundle import PAPERS_MODELS

PREDICTIONS = HERE / "predictions"
# By config, the paper's joint accuracy.
ABLATIONS = {
    "mlbt-paper": {
        "mlbt-paper": 50.91, "mlbt-no-joint-attention": 47.14, "mlbt-depth-3": 46.60, "mlbt-depth-2": 45.88,
        "mlbt-depth-1": 43.41, "mlbt-whole-history": 50.21, "mlbt-whole-history-no-state": 36.32,
        "mlbt-no-state": 29.24,
    },
    "pro-dst": {
        "pro-dst": 49.89, "pro-dst-no-previous": 48.4, "pro-dst-no-smoothing": 44.75, "pro-dst-no-attention": 41.99,
        "pro-dst-fixed-embeddings": 49.80,
    },
}  # fmt: skip
NARROW = {"network.width": 128, "network.heads": 4, "network.dropout": 0.1, "network.inner_dropout": 0}
SHORT = {
    "mlbt-paper": NARROW | {
        "network.feed_forward_width": 512, "network.generator_layers": 0, "training.epochs": 3,
        "training.schedule": "linear", "training.learning_rate": 1.5e-3, "training.warmup": 0.06,
        "training.validations": 1,
    },
    "pro-dst": NARROW | {
        "network.feed_forward_width": 256, "training.epochs": 3, "training.batch_size": 32,
        "training.learning_rate": 3e-3, "training.validations": 1,
    },
}  # fmt: skip
TIMED_DIALOGUES = 100
STATE = ("joint_accuracy", "lenient_joint_accuracy", "slot_accuracy", "domain_slot_accuracy")
REPLY = ("inform", "lenient_inform", "success", "lenient_success", "bleu")


class Budget(StrEnum):
    """How long each row of an ablation trains: narrow trackers for three epochs, or the configs as they are."""

    SHORT = "short"
    FULL = "full"


def predictions(folder: str, name: str) -> Path:
    return PREDICTIONS / folder / f"{name}.json.gz"


def network_predictor(model: Path, dataset: Dataset) -> CorpusPredictor:
    """The model as its paper has it: with no grounding, and no rule between the network and the reply."""
    predictor = SystemUnderTest(model).corpus_predictor(dataset, rules=False)
    engine = predictor.engine
    engine.tracker = StateTracker(engine.spec, engine.runtime, engine.database, grounds=False)
    return predictor


def predict(predictor: CorpusPredictor, dataset: Dataset, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    mlbt_convlab.evaluate(predictions=predictor(dataset.splits["test"]), data=dataset, save_predictions=path)


def predict_shipped(name: str, dataset: Dataset) -> None:
    """As in the paper, as `mlbt evaluate --model NAME` tracks, and from gold states."""
    predictor = network_predictor(Path(name), dataset)
    predict(predictor, dataset, predictions("shipped", name))
    grounded = SystemUnderTest(Path(name)).corpus_predictor(dataset, replies=False)
    predict(grounded, dataset, predictions("shipped", f"{name}-grounded"))
    if predictor.engine.spec.can_reply:
        predict(replace(predictor, gold_states=True), dataset, predictions("shipped", f"{name}-gold-states"))


def train_ablations(wanted: Sequence[str], budget: Budget, dataset: Dataset) -> None:
    for paper, rows in ABLATIONS.items():
        for config in rows:
            if {config, "all"} & set(wanted) and not predictions(budget, config).exists():
                settings = SHORT[paper] if budget is Budget.SHORT else {}
                trained = mlbt_convlab.train(config, Path("runs/papers", budget, config), set=settings)
                predict(network_predictor(trained.model, dataset), dataset, predictions(budget, config))


def efficiency(dataset: Dataset) -> dict[str, dict[str, float]]:
    """One turn at a time, on one thread, over the first test dialogues."""
    engine, found = SystemUnderTest(Path("pro-dst")).engine(dataset), {}
    for name, decode_all in (("with the gate", False), ("without the gate", True)):
        engine.tracker = StateTracker(engine.spec, engine.runtime, engine.database, decode_all, grounds=False)
        decoded, started = [], time.perf_counter()
        for dialogue in dataset.splits["test"][:TIMED_DIALOGUES]:
            state = DialogueState()
            for turn in dialogue.turns:
                output = engine.track([state], [Exchange(turn.system_utterance, turn.user)])
                decoded.append(output.decoded)
        milliseconds = 1000 * (time.perf_counter() - started) / len(decoded)
        found[name] = {"slots_decoded": round(sum(decoded) / len(decoded), 1), "ms_a_turn": round(milliseconds, 1)}
    return found


def scored(folder: str, dataset: Dataset) -> dict[str, EvaluationResult]:
    paths = sorted((PREDICTIONS / folder).glob("*.json.gz"))
    return {path.name.removesuffix(".json.gz"): mlbt_convlab.evaluate(predictions=path, data=dataset) for path in paths}


def show(title: str, rows: Mapping[str, Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Scores come with their intervals where they have any."""

    def cell(scores: Mapping[str, Any], column: str) -> object:
        return with_interval(scores, column) if column in scores.get("intervals", ()) else scores.get(column)

    header = [title, *(column.replace("_", " ") for column in columns)]
    print_table(header, [[name, *(cell(scores, column) for column in columns)] for name, scores in rows.items()])


def show_breakdowns(mlbt: EvaluationResult) -> None:
    show("MLBT, Table 1", mlbt.breakdowns.by_breadth(), ("dialogues", *STATE[:3], *REPLY))
    show("MLBT, Table 7", mlbt.breakdowns.by_domain(labelled_only=True), (*STATE[:3], *REPLY))
    show("MLBT, Figures 4 and 5", mlbt.breakdowns.by_turn(), ("dialogues", "joint_accuracy", "bleu"))


def show_ablations(budget: Budget, scores: Mapping[str, Mapping[str, Any]]) -> None:
    for paper, rows in ABLATIONS.items():
        if scores.keys() & rows.keys():
            table = {config: {**scores.get(config, {}), "paper": figure} for config, figure in rows.items()}
            show(f"{paper}, {budget} budget", table, (*STATE, "paper"))


def check_names(given: Sequence[str], known: Sequence[str]) -> None:
    if unknown := set(given) - set(known):
        raise typer.BadParameter(f"there is no '{min(unknown)}'; choose from {', '.join(known)}")


def main(
    shipped: Annotated[list[str] | None, typer.Option("--predict", help="A shipped model's name.")] = None,
    train: Annotated[list[str] | None, typer.Option(help="An ablation's config, or 'all'.")] = None,
    budget: Budget = Budget.SHORT,
    timed: Annotated[bool, typer.Option("--efficiency", help="Time PRO-DST with and without its gate.")] = False,
    keep: Annotated[bool, typer.Option(help="Replace the committed results.")] = False,
) -> None:
    check_names(shipped or [], PAPERS_MODELS)
    check_names(train or [], ["all", *ABLATIONS["mlbt-paper"], *ABLATIONS["pro-dst"]])
    dataset = read_dataset(dataset_path("multiwoz21"), ["test"])
    for name in shipped or ():
        predict_shipped(name, dataset)
    train_ablations(train or [], budget, dataset)

    found = {folder: scored(folder, dataset) for folder in ("shipped", *Budget, "0.1.0")}
    results: dict[str, Any] = {}
    for folder, rows in found.items():
        results[folder] = {name: result.scores for name, result in rows.items()}
    show("Shipped", results["shipped"], (*STATE, *REPLY))
    if "mlbt-paper" in found["shipped"]:
        show_breakdowns(found["shipped"]["mlbt-paper"])
    for one in Budget:
        show_ablations(one, results[one])
    show("Version 0.1.0", results["0.1.0"], (*STATE, *REPLY))
    if timed:
        results["efficiency"] = efficiency(dataset)
        show(f"PRO-DST on {processor()}", results["efficiency"], ("slots_decoded", "ms_a_turn"))
    save("papers", results, keep)


if __name__ == "__main__":
    typer.run(main)
