"""The ONNX runtime against the torch one, and batches against single turns, on the bundled model."""

import numpy as np
import pytest
import torch

from mlbt_convlab import evaluate
from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.model.bundle import PAPERS_MODELS, model_folder, read_spec
from mlbt_convlab.model.inputs import Observation
from mlbt_convlab.model.onnx_runtime import OnnxRuntime
from mlbt_convlab.model.runtime import load_runtime

DIALOGUES = 60


@pytest.fixture(scope="module")
def batched_onnx(test_split):
    return evaluate(data=test_split, limit=DIALOGUES).predictions


def agreement(one, other, field):
    """The share of turns in which two sets of predictions have the same `field`."""
    same = []
    for name, turns in one.items():
        same += [first[field] == second[field] for first, second in zip(turns, other[name], strict=True)]
    return same.count(True) / len(same)


def test_the_onnx_runtime_agrees_with_the_torch_one(test_split, batched_onnx):
    with_torch = evaluate(data=test_split, limit=DIALOGUES, plain=True).predictions
    # They measure 0.970 and 0.920. One slot that falls the other way makes the rest of its dialogue differ.
    assert agreement(batched_onnx, with_torch, "state") > 0.96
    assert agreement(batched_onnx, with_torch, "response") > 0.90


def test_a_state_does_not_depend_on_its_batch(test_split, batched_onnx):
    predictor = CorpusPredictor(SystemUnderTest().engine(test_split), batch_size=1, threads=2)
    single = predictor(test_split.splits["test"][:DIALOGUES])
    assert agreement(batched_onnx, single, "state") == 1
    # It measures 0.953.
    assert agreement(batched_onnx, single, "response") > 0.94


def test_exporting_and_loading_change_no_global_setting(tmp_path, monkeypatch, library_model):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    before = torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()
    OnnxRuntime(library_model, read_spec(library_model))
    assert (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()) == before
    assert len(list(tmp_path.rglob("*.onnx"))) == 4


@pytest.mark.parametrize("name", [None, *PAPERS_MODELS])
def test_a_shipped_models_graphs_compute_what_its_torch_modules_do(name, tmp_path, monkeypatch):
    """If this fails after a change to the network's code, run `make graphs`."""
    folder = model_folder(name)
    spec = read_spec(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    runtimes = [load_runtime(folder, spec, plain=plain) for plain in (False, True)]
    assert not list(tmp_path.iterdir())
    for user in ("hi", "i need a cheap hotel in the north with free parking , for 3 people"):
        turn = spec.encoder.encode(Observation({}, [], {}, "", ["how can i help ?"], user))
        gate = np.zeros((1, len(spec.schema.pairs), 3), np.float32)
        exported, plain = ([runtime.numpy(one) for one in runtime.read([turn], gate)] for runtime in runtimes)
        for ours, theirs in zip(exported, plain, strict=True):
            assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)
