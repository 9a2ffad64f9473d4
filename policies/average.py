"""Move a fine-tuned bundle's tracker part of the way back to the bundle that it started from.

    python policies/average.py runs/third runs/second runs/final --share 0.3

The average of two models on one training path often tracks better than either.
"""

import shutil
from pathlib import Path

import typer

from mlbt_convlab.model.weights import WEIGHTS, read_weights, write_weights

TRACKER_PARTS = ("encoder.", "domains.", "tracker.", "values.")


def main(tuned: Path, start: Path, out: Path, share: float = 0.3) -> None:
    """`share` is the weight of `start`. A tensor whose shape has changed stays as `tuned` has it."""
    weights, earlier = read_weights(tuned / WEIGHTS), read_weights(start / WEIGHTS)
    for name, tensor in weights.items():
        if name.startswith(TRACKER_PARTS) and name in earlier and earlier[name].shape == tensor.shape:
            weights[name] = tensor.lerp(earlier[name], share)
    out.mkdir(parents=True)
    write_weights(out / WEIGHTS, weights)
    for name in ("bundle.json", "tokenizer.json"):
        shutil.copy(tuned / name, out)


if __name__ == "__main__":
    typer.run(main)
