import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from library import TINY, write_library

from mlbt_convlab.compat import sources
from mlbt_convlab.compat.setup import ensure_convlab
from mlbt_convlab.config import load_config

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"
ensure_convlab(print)


def needs(path, what):
    if path is None or not path.exists():
        (pytest.fail if os.environ.get("MLBT_REQUIRE_CORPUS") else pytest.skip)(f"needs {what}")
    return path


@pytest.fixture(scope="session")
def data_file():
    return lambda name: needs(sources.find(name), f"{name} in the folder that MLBT_DATA names")


@pytest.fixture(scope="session")
def multiwoz_zip(data_file):
    return data_file("unified_datasets/multiwoz21/data.zip")


@pytest.fixture(scope="session")
def test_split(multiwoz_zip):
    from mlbt_convlab.data.dataset import read_dataset

    return read_dataset(multiwoz_zip, ["test"])


@pytest.fixture(scope="session")
def known_answers():
    folder = os.environ.get("MLBT_KNOWN_ANSWERS")
    return needs(
        folder and Path(folder), "three published systems' outputs in the folder that MLBT_KNOWN_ANSWERS names"
    )


@pytest.fixture(scope="session")
def mlbt():
    def run(*arguments, stdin="", fails=False, **options):
        command = [sys.executable, "-m", "mlbt_convlab", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, **options)
        assert bool(done.returncode) == fails, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def library_zip(tmp_path_factory):
    return write_library(tmp_path_factory.mktemp("library") / "data.zip")


@pytest.fixture(scope="session")
def tiny_config(library_zip):
    return lambda *changes, name="default": load_config(name, [f"data.dataset={library_zip}", *TINY, *changes])


@pytest.fixture(scope="session")
def library_model(tiny_config, tmp_path_factory):
    """A small agent for a domain that is not MultiWOZ's, trained from nothing."""
    from mlbt_convlab.training.loop import train

    out = tmp_path_factory.mktemp("model")
    train(tiny_config("training.max_steps=500", "network.dropout=0"), out, "cpu")
    return out


@pytest.fixture
def agent():
    from mlbt_convlab import MLBTAgent

    return MLBTAgent()
