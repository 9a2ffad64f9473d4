"""Systems taken through the MultiWOZ test split with `--system`, and the checks on ConvLab's format and `--labels`.

python evaluation/systems.py ours test.json.zip      # MultiWOZ 2.1's test split in the original format
python evaluation/systems.py peers --limit 200       # DAMD and the rule pipeline, which use no bundled model
python evaluation/systems.py scaling run.jsonl       # CPU time against the size of the input
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from common import print_table, processor, read_lines, save, with_interval

from mlbt_convlab import activate, compare, evaluate
from mlbt_convlab.benchmark.evaluation import EvaluationResult
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, read_dataset
from mlbt_convlab.dialogue.belief import nested

SCORES = ("joint_accuracy", "slot_f1", "inform", "success", "bleu")
Limit = Annotated[int | None, typer.Option(help="Use only the first N dialogues.")]
Keep = Annotated[bool, typer.Option(help="Replace the committed results.")]
app = typer.Typer(add_completion=False)


def timed(dataset: Dataset, **options: Any) -> EvaluationResult:
    """An evaluation whose scores have its CPU time too."""
    start = time.process_time()
    result = evaluate(data=dataset, **options)
    result.scores["cpu_seconds"] = round(time.process_time() - start, 1)
    return result


def shown(results: Mapping[str, EvaluationResult]) -> dict[str, Any]:
    """Print the scores of `results`, and return them."""
    rows = []
    for name, result in results.items():
        scores = [with_interval(result.scores, score) for score in SCORES]
        rows.append([name, result.scores["dialogues"], *scores, result.scores["cpu_seconds"]])
    print_table(["System", "dialogues", *SCORES, "CPU seconds"], rows)
    return {"processor": processor()} | {name: result.scores for name, result in results.items()}


def convlab_scores(dataset: Dataset, ours: EvaluationResult) -> dict[str, float]:
    """What ConvLab's own script makes of our file."""
    activate()
    from convlab.dst import evaluate_unified_datasets

    with TemporaryDirectory() as folder:
        saved = Path(folder) / "predictions.json"
        evaluate(predictions=ours.predictions, data=dataset, save_predictions=saved, format="convlab")
        found = evaluate_unified_datasets.evaluate(saved)
    return {"joint_accuracy": round(100 * found["accuracy"], 2), "slot_f1": round(100 * found["slot_f1"], 2)}


@app.command()
def ours(labels: Path, limit: Limit = None, keep: Keep = False) -> None:
    """The bundled model, run in each way."""
    dataset = read_dataset(dataset_path("multiwoz21"), ["test"], limit)
    model = timed(dataset)
    results = {
        "the model": model,
        "--system agent": timed(dataset, system="agent"),
        "--system mlbt_convlab:MLBTTracker": timed(dataset, system="mlbt_convlab:MLBTTracker"),
        f"--labels {labels.name}": timed(dataset, predictions=model.predictions, labels=labels),
    }
    found = shown(results)
    found["ConvLab's script"] = convlab_scores(dataset, model)
    start = time.process_time()
    comparison = compare(model.predictions, results["--system agent"].predictions, data=dataset)
    found["agent minus model"] = comparison.scores["differences"]
    found["cpu_seconds to compare"] = round(time.process_time() - start, 1)
    print({name: model.scores[name] for name in found["ConvLab's script"]}, "by ours")
    for name in ("ConvLab's script", "agent minus model", "cpu_seconds to compare"):
        print(f"{name}: {found[name]}")
    save("systems", found, keep)


@app.command()
def peers(limit: Limit = None, keep: Keep = False) -> None:
    """The other built-in systems."""
    dataset = read_dataset(dataset_path("multiwoz21"), ["test"], limit)
    save("peer_systems", shown({name: timed(dataset, system=name) for name in ("rule", "damd")}), keep)


class EmptyTracker:
    """Takes no time of its own."""

    def init_session(self) -> None:
        self.state = {"belief_state": {}}

    def update(self, text: str) -> dict[str, Any]:
        return self.state


def cpu_seconds(function: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.process_time()
    function(*arguments, **options)
    return round(time.process_time() - start, 1)


@app.command()
def scaling(transcripts: Path, keep: Keep = False) -> None:
    """The test split and the dialogues of a simulation are repeated under new ids and seeds."""
    dataset, simulated = read_dataset(dataset_path("multiwoz21"), ["test"]), read_lines(transcripts)
    rows = []
    for size in (500, 2000, 8000):
        repeated = zip(range(size), cycle(dataset.splits["test"]))
        dialogues = [replace(one, name=str(at), dialogue_id="") for at, one in repeated]
        data = replace(dataset, splits={"test": dialogues})
        empty = {one.name: [{"state": {}} for _ in one.turns] for one in dialogues}
        right = {one.name: [{"state": nested(turn.state)} for turn in one.turns] for one in dialogues}
        a = [one | {"seed": seed} for seed, one in zip(range(size), cycle(simulated))]
        b = [one | {"complete": not one["complete"]} for one in a]
        system = cpu_seconds(evaluate, system=EmptyTracker(), data=data)
        rows.append([size, system, cpu_seconds(compare, empty, right, data=data), cpu_seconds(compare, a, b)])
    header = ["dialogues", "evaluate --system", "compare predictions", "compare transcripts"]
    print_table(header, rows)
    save("system_scaling", {"processor": processor(), "columns": header, "cpu_seconds": rows}, keep)


if __name__ == "__main__":
    app()
