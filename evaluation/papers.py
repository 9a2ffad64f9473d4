"""Every table of docs/papers.md, from the predictions in evaluation/predictions.

python evaluation/papers.py                        # score what is there
python evaluation/papers.py --train missing        # first train the rows that have no predictions
python evaluation/papers.py --train all --full     # train every row at its config's own budget
python evaluation/papers.py --pro-dst runs/papers/pro-dst      # add the gate's efficiency
"""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from common import HERE, print_table, processor, save

from mlbt_convlab import evaluate
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, read_dataset
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dst.tracking import StateTracker
from mlbt_convlab.engine import Exchange
from mlbt_convlab.model.bundle import read_spec


class Row(NamedTuple):
    """A model of a paper: its config, the settings that shorten its training, and its published figures."""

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
MLBT_ABLATIONS = {f"short-{config}": Row(config, MLBT_SHORT, figures) for config, figures in MLBT_ROWS.items()}
PRO_ABLATIONS = {f"short-{config}": Row(config, PRO_SHORT, figures) for config, figures in PRO_ROWS.items()}
ROWS = MAIN | MLBT_ABLATIONS | PRO_ABLATIONS
GOLD_STATES = "mlbt-gold-states"
PUBLISHED = {name: row.published for name, row in ROWS.items()} | {GOLD_STATES: "83.83, 67.36, 19.88"}
TIMED_DIALOGUES = 100
STATE = ("joint_accuracy", "lenient_joint_accuracy", "slot_accuracy", "domain_slot_accuracy")
REPLY = ("inform", "success", "bleu")


def predictions(name: str) -> Path:
    return HERE / "predictions" / f"{name}.json.gz"


def train_and_predict(name: str, row: Row, full: bool) -> None:
    out = Path("runs/papers", f"{name}-full" if full else name)
    settings = [] if full else [f"--set={setting}" for setting in row.settings.split()]
    subprocess.run([sys.executable, "-m", "mlbt_convlab", "train", row.config, "--out", out, *settings], check=True)
    # The papers have no rules, and a tracker has none to turn off.
    rules = not read_spec(out).can_reply
    evaluate(model=out, plain=True, rules=rules, save_predictions=predictions(name))
    if name == "mlbt":
        evaluate(model=out, plain=True, rules=False, gold_states=True, save_predictions=predictions(GOLD_STATES))


def is_wanted(name: str, wanted: Sequence[str]) -> bool:
    return name in wanted or "all" in wanted or ("missing" in wanted and not predictions(name).exists())


def show(title: str, rows: Mapping[str, Mapping[str, Any]], columns: Sequence[str]) -> None:
    header = [title, *(column.replace("_", " ") for column in columns)]
    print_table(header, [[name, *map(scores.get, columns)] for name, scores in rows.items()])


def efficiency(model: Path, dataset: Dataset) -> dict[str, dict[str, float]]:
    """One turn at a time, on one thread, over the first test dialogues."""
    engine, found = SystemUnderTest(model).engine(dataset), {}
    for name, decode_all in (("with the gate", False), ("without the gate", True)):
        engine.tracker = StateTracker(engine.spec, engine.runtime, decode_all)
        decoded, started = [], time.perf_counter()
        for dialogue in dataset.splits["test"][:TIMED_DIALOGUES]:
            state = DialogueState()
            for turn in dialogue.turns:
                output = engine.track([state], [Exchange(turn.system_utterance, turn.user)])
                decoded.append(output.decoded)
        milliseconds = 1000 * (time.perf_counter() - started) / len(decoded)
        found[name] = {"slots_decoded": round(sum(decoded) / len(decoded), 1), "ms_a_turn": round(milliseconds, 1)}
    return found


def main(
    train: Annotated[list[str] | None, typer.Option(help="A row's name, 'missing' or 'all'.")] = None,
    full: Annotated[bool, typer.Option(help="Train at the configs' own budgets.")] = False,
    pro_dst: Annotated[Path | None, typer.Option(help="A trained PRO-DST bundle.")] = None,
    keep: Annotated[bool, typer.Option(help="Replace the committed results.")] = False,
) -> None:
    if unknown := set(train or ()) - {*ROWS, "missing", "all"}:
        raise typer.BadParameter(f"there is no row '{min(unknown)}'; the rows are {', '.join(ROWS)}")
    for name, row in ROWS.items():
        if is_wanted(name, train or ()):
            train_and_predict(name, row, full)

    dataset = read_dataset(dataset_path("multiwoz21"), ["test"])
    results: dict[str, dict[str, Any]] = {name: {"published": figures} for name, figures in PUBLISHED.items()}
    breakdowns = {}
    for name in PUBLISHED:
        if predictions(name).exists():
            result = evaluate(predictions=predictions(name), data=dataset)
            results[name] = result.scores | results[name]
            breakdowns[name] = result.breakdowns

    show("Model", {name: results[name] for name in (*MAIN, GOLD_STATES)}, (*STATE, *REPLY, "published"))
    show("MLBT, Table 1", breakdowns["mlbt"].by_breadth(), ("dialogues", *STATE[:3], *REPLY))
    show("MLBT, Table 7", breakdowns["mlbt"].by_domain(), (*STATE[:3], *REPLY))
    show("MLBT, Table 8", breakdowns["mlbt-tracker"].by_domain(), STATE[:3])
    show("MLBT, Figures 4 and 5", breakdowns["mlbt"].by_turn(), ("dialogues", "joint_accuracy", "bleu"))
    for table in (MLBT_ABLATIONS, PRO_ABLATIONS):
        show("Ablation", {name: results[name] for name in table}, (*STATE, "published"))
    if pro_dst:
        results["efficiency"] = efficiency(pro_dst, dataset)
        show(f"PRO-DST on {processor()}", results["efficiency"], ("slots_decoded", "ms_a_turn"))
    save("papers", results, keep)


if __name__ == "__main__":
    typer.run(main)
