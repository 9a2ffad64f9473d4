"""The fast runtime against the plain one, and batches against single turns, on the bundled model."""

import torch

from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest


def agreement(one, other, field):
    turns = [pair for name in one for pair in zip(one[name], other[name], strict=True)]
    return sum(first[field] == second[field] for first, second in turns) / len(turns)


def test_the_fast_path_agrees_with_the_plain_one(test_split):
    dialogues = test_split.splits["test"][:60]
    fast, plain = (SystemUnderTest(plain=plain).replay(test_split)(dialogues) for plain in (False, True))
    # One slot that falls the other way makes the rest of its dialogue differ.
    assert agreement(fast, plain, "state") > 0.9
    assert agreement(fast, plain, "response") > 0.75


def test_a_state_does_not_depend_on_its_batch(test_split):
    dialogues, engine = test_split.splits["test"][:60], SystemUnderTest().engine(test_split)
    batched, single = CorpusPredictor(engine, threads=2)(dialogues), CorpusPredictor(engine, batch_size=1)(dialogues)
    assert agreement(batched, single, "state") == 1


def test_loading_and_replying_change_no_global_setting(tmp_path, monkeypatch, library_model):
    from mlbt_convlab.model.bundle import read_spec
    from mlbt_convlab.model.onnx_runtime import OnnxRuntime

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    before = torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()
    OnnxRuntime(library_model, read_spec(library_model))
    assert (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()) == before
    assert len(list(tmp_path.rglob("*.onnx"))) == 4
