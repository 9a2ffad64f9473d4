"""Write the simulated dialogues that teach the bundled tracker and `MLBTNLU` ConvLab's template language.

python policies/synthesise.py runs/synthetic.zip --dialogues 1500
"""

from pathlib import Path

import typer

from mlbt_convlab import activate
from mlbt_convlab.benchmark.workers import quietly
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import read_dataset


def main(out: Path, dialogues: int = 1500) -> None:
    activate()
    from mlbt_convlab.benchmark.synthesis import write_synthetic_dataset

    with quietly():
        write_synthetic_dataset(out, read_dataset(dataset_path("multiwoz21"), splits=()), dialogues)


if __name__ == "__main__":
    typer.run(main)
