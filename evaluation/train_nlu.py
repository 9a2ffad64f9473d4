"""Rebuild MLBTNLU. The bundled one is frozen: another gives figures that cannot be compared with ours.

python policies/synthesise.py runs/templates.zip --dialogues 3000
python evaluation/train_nlu.py runs/templates.zip runs/nlu
"""

from pathlib import Path

import typer

from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.nlu.training import train_nlu
from mlbt_convlab.training.hardware import keep_freed_memory


def main(templates: Path, out: Path, epochs: int = 3) -> None:
    keep_freed_memory()
    corpus = read_dataset(dataset_path("multiwoz21"), ["train"])
    train_nlu(corpus, read_dataset(templates, ["train"]).splits["train"], out, epochs)


if __name__ == "__main__":
    typer.run(main)
