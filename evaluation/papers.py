"""Every table of docs/papers.md, from the predictions in evaluation/predictions.

python evaluation/papers.py                        # score what is there
python evaluation/papers.py --train missing        # first train the rows that have no predictions
python evaluation/papers.py --train all --full     # train every row at its config's own budget
python evaluation/papers.py --pro-dst runs/papers/pro-dst      # add the gate's efficiency
"""

import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from common import HERE, print_table, processor, save

from mlbt_convlab.benchmark.corpus_scores import Evaluation
from mlbt_convlab.benchmark.predictions import align
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, read_dataset
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dst.tracking import StateTracker
from mlbt_convlab.engine import Exchange
from mlbt_convlab.files import read_json


class Row(NamedTuple):
    config: str
    settings: str
    published: str
    """The paper's joint accuracy, then its other figures."""


def training(**values: float) -> str:
    return " ".join(f"training.{key}={value}" for key, value in values.items())


MLBT_SHORT = training(max_steps=2000, batch_size=128, learning_rate=1e-3, warmup=0.15, validations=1)
MLBT_SHORT += " network.generator_layers=0"
PRO_SHORT = training(max_steps=600, batch_size=32, learning_rate=4e-3, validations=1)
PRO_SHORT += " network.width=128 network.feed_forward_width=256 network.heads=4 network.dropout=0"
MAIN = {
    "mlbt": Row(
        "mlbt-paper",
        training(max_steps=2969, batch_size=160, learning_rate=1e-3, warmup=0.1, validations=3),
        "50.91; 72.45, 52.14, 19.80",
    ),
    "mlbt-tracker": Row(
        "mlbt-tracker", training(max_steps=4000, batch_size=128, learning_rate=1e-3, warmup=0.1, validations=2), "49.55"
    ),
    "pro-dst": Row(
        "pro-dst", training(max_steps=2600, batch_size=128, learning_rate=2e-3, validations=2), "49.9; 58.06"
    ),
}
MLBT_ROWS = {
    "mlbt-paper": "50.91", "mlbt-no-joint-attention": "47.14", "mlbt-depth-3": "46.60", "mlbt-depth-2": "45.88",
    "mlbt-depth-1": "43.41", "mlbt-whole-history": "50.21", "mlbt-whole-history-no-state": "36.32",
    "mlbt-no-state": "29.24",
}  # fmt: skip
PRO_ROWS = {
    "pro-dst": "49.89; 58.06", "pro-dst-no-previous": "48.4; 56.28", "pro-dst-no-smoothing": "44.75; 51.14",
    "pro-dst-no-attention": "41.99; 47.92", "pro-dst-fixed-embeddings": "49.80; 58.06",
}  # fmt: skip
ABLATIONS = [
    {f"short-{config}": Row(config, settings, published) for config, published in rows.items()}
    for rows, settings in ((MLBT_ROWS, MLBT_SHORT), (PRO_ROWS, PRO_SHORT))
]
STATE = ("joint_accuracy", "lenient_joint_accuracy", "slot_accuracy", "domain_slot_accuracy")
REPLY = ("inform", "success", "bleu")


def predictions(name: str) -> Path:
    return HERE / "predictions" / f"{name}.json.gz"


def run(name: str, row: Row, full: bool) -> None:
    mlbt, out = [sys.executable, "-m", "mlbt_convlab"], f"runs/papers/{name}" + "-full" * full
    settings = [part for setting in row.settings.split() * (not full) for part in ("--set", setting)]
    subprocess.run([*mlbt, "train", row.config, "--out", out, *settings], check=True)
    evaluate = [*mlbt, "evaluate", "--model", out, "--plain", "--no-rules", "--save-predictions"]
    subprocess.run([*evaluate, predictions(name)], check=True)
    if name == "mlbt":
        subprocess.run([*evaluate, predictions("mlbt-gold-states"), "--gold-states"], check=True)


def show(title: str, rows: dict[str, dict[str, Any]], columns: tuple[str, ...]) -> None:
    header = [title, *(column.replace("_", " ") for column in columns)]
    print_table(header, [[name, *(scores.get(column) for column in columns)] for name, scores in rows.items()])


def efficiency(model: Path, dataset: Dataset) -> dict[str, dict[str, Any]]:
    """One turn at a time, on one thread, over the first 100 test dialogues."""
    engine, found = SystemUnderTest(model).engine(dataset), {}
    for name, decode_all in (("with the gate", False), ("without the gate", True)):
        engine.tracker = StateTracker(engine.spec, engine.runtime, decode_all)
        decoded, started = [], time.perf_counter()
        for dialogue in dataset.splits["test"][:100]:
            memory = DialogueState()
            decoded += [
                engine.track([memory], [Exchange(turn.system_utterance, turn.user)]).decoded for turn in dialogue.turns
            ]
        milliseconds = 1000 * (time.perf_counter() - started) / len(decoded)
        found[name] = {"slots_decoded": round(sum(decoded) / len(decoded), 1), "ms_a_turn": round(milliseconds, 1)}
    return found


def main(
    train: Annotated[list[str] | None, typer.Option(help="A row's name, 'missing' or 'all'.")] = None,
    full: Annotated[bool, typer.Option(help="Train at the configs' own budgets.")] = False,
    pro_dst: Annotated[Path | None, typer.Option(help="A trained PRO-DST bundle.")] = None,
    keep: bool = False,
) -> None:
    rows = MAIN | ABLATIONS[0] | ABLATIONS[1]
    for name, row in rows.items():
        if {name, "all", *["missing"] * (not predictions(name).exists())} & set(train or ()):
            run(name, row, full)
    dataset = read_dataset(dataset_path("multiwoz21"), ["test"])
    published = {name: row.published for name, row in rows.items()} | {"mlbt-gold-states": "83.83, 67.36, 19.88"}
    evaluations = {
        name: Evaluation(
            dataset, align(read_json(predictions(name)), dataset.splits["test"], dataset.schema.tracked, name)
        )
        for name in published
        if predictions(name).exists()
    }
    results = {
        name: (evaluations[name].summary() if name in evaluations else {}) | {"published": figures}
        for name, figures in published.items()
    }
    show("Model", {name: results[name] for name in (*MAIN, "mlbt-gold-states")}, (*STATE, *REPLY, "published"))
    show("MLBT, Table 1", evaluations["mlbt"].by_breadth(), ("dialogues", *STATE[:3], *REPLY))
    show("MLBT, Table 7", evaluations["mlbt"].by_domain(), (*STATE[:3], *REPLY))
    show("MLBT, Table 8", evaluations["mlbt-tracker"].by_domain(), STATE[:3])
    show("MLBT, Figures 4 and 5", evaluations["mlbt"].by_turn(), ("dialogues", "joint_accuracy", "bleu"))
    for table in ABLATIONS:
        show("Ablation", {name: results[name] for name in table}, (*STATE, "published"))
    if pro_dst:
        results["efficiency"] = efficiency(pro_dst, dataset)
        show(f"PRO-DST on {processor()}", results["efficiency"], ("slots_decoded", "ms_a_turn"))
    save("papers", results, keep)


if __name__ == "__main__":
    typer.run(main)
