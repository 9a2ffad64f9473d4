"""How well the tracker's slot probabilities fit its accuracy, over the filled slots of every turn.

    python evaluation/confidence.py

The calibration error is the mean gap between probability and accuracy in ten equal bins, weighted by their sizes.
"""

from pathlib import Path

import numpy as np
import typer
from common import print_table, save

from mlbt_convlab import MLBTTracker
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dialogue, read_dataset
from mlbt_convlab.dialogue.belief import filled

BINS = 10


def history(dialogue: Dialogue) -> list[list[str]]:
    turns = []
    for turn in dialogue.turns:
        turns += [["sys", turn.system_utterance], ["user", turn.user]]
    return turns


def calibration_error(probabilities: np.ndarray, are_right: np.ndarray) -> float:
    bins = np.minimum(probabilities * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - are_right)).sum() / len(bins))


def auroc(probabilities: np.ndarray, are_right: np.ndarray) -> float:
    """The chance that a right value outranks a wrong one. A tie counts half."""
    wrong, right = np.sort(probabilities[~are_right]), probabilities[are_right]
    outranked = np.searchsorted(wrong, right, "left") + np.searchsorted(wrong, right, "right")
    return float(outranked.mean() / 2 / len(wrong))


def main(model: Path | None = None, split: str = "test", keep: bool = False) -> None:
    dialogues = read_dataset(dataset_path("multiwoz21"), splits=(split,)).splits[split]
    judged = []
    for dialogue, states in zip(dialogues, MLBTTracker(model).track_batch(map(history, dialogues)), strict=True):
        for turn, state in zip(dialogue.turns, states, strict=True):
            values = filled(state["belief_state"])
            wrong = wrong_pairs(turn.state, values)
            for domain, slot in values:
                judged.append((state["belief_state_probs"][domain][slot]["inform"], (domain, slot) not in wrong))
    probabilities, are_right = map(np.array, zip(*judged, strict=True))
    results = {
        "values": len(judged),
        "accuracy": round(100 * float(are_right.mean()), 1),
        "mean_probability": round(100 * float(probabilities.mean()), 1),
        "calibration_error": round(100 * calibration_error(probabilities, are_right), 1),
        "auroc": round(auroc(probabilities, are_right), 3),
    }
    print_table(list(results), [list(results.values())])
    save("confidence", results, keep)


if __name__ == "__main__":
    typer.run(main)
