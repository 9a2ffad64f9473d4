"""Fit a bundle's confidence to the validation split again, after its weights or the grounding rules have changed.

    python policies/calibrate.py runs/final

`mlbt train` calibrates the bundles that it writes.
"""

from dataclasses import replace
from pathlib import Path

import typer

from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.files import read_json, write_json
from mlbt_convlab.model.bundle import MANIFEST
from mlbt_convlab.training.calibration import fit_calibration


def main(bundle: Path) -> None:
    system = SystemUnderTest(bundle)
    dataset = read_dataset(dataset_path(system.spec.config.data.dataset), splits=("validation",))
    predictor = replace(system.corpus_predictor(dataset, replies=False), supports=True)
    dialogues = dataset.splits["validation"]
    calibration = fit_calibration(dialogues, predictor(dialogues))
    write_json(bundle / MANIFEST, read_json(bundle / MANIFEST) | {"calibration": calibration})


if __name__ == "__main__":
    typer.run(main)
