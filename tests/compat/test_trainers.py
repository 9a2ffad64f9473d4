"""What ConvLab's GDPL and V-trace trainers need of the patches."""

import importlib
import json
import sys
from types import SimpleNamespace

import pytest
import torch

from mlbt_convlab import MLBTError, MLBTTracker
from mlbt_convlab.compat.import_hooks import after_import
from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.compat.vtrace import stored_descriptions, with_temperature_flags

DESCRIPTIONS = "descriptions/semantic_information_descriptions_multiwoz21.json"
EMBEDDINGS = "transformer_model/embedded_descriptions_base_multiwoz21.pt"


def test_gdpls_reward_estimator_learns_from_a_data_loader(monkeypatch):
    from convlab.policy.gdpl import estimator

    states, acts = torch.rand(32, 5), torch.rand(32, 3)
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(states, acts, states), 32)
    corpus = SimpleNamespace(create_dataset_irl=lambda *_: loader)
    monkeypatch.setattr(estimator, "ActEstimatorDataLoaderMultiWoz", lambda: corpus)
    rewarder = estimator.RewardEstimator(SimpleNamespace(state_dim=5, da_dim=3))
    before = torch.nn.utils.parameters_to_vector(rewarder.irl.parameters())
    rewarder.train_irl(SimpleNamespace(state=list(states), action=list(1 - acts), next_state=list(states)), epoch=0)
    assert not torch.equal(before, torch.nn.utils.parameters_to_vector(rewarder.irl.parameters()))


def test_vtrace_answers_our_tracker_with_the_acts_that_its_embeddings_describe(multiwoz_zip, monkeypatch):
    # V-trace imports these classes, and uses them only where it has no stored embeddings.
    unused = dict.fromkeys(["RobertaTokenizer", "RobertaModel", "BertTokenizer", "BertModel"])
    monkeypatch.setitem(sys.modules, "transformers", SimpleNamespace(**unused))
    from convlab.policy.vector.vector_nodes import VectorNodes
    from convlab.policy.vtrace_DPT import VTRACE

    descriptions = require_convlab() / "policy/vtrace_DPT" / DESCRIPTIONS
    stored = descriptions.read_bytes()
    policy = VTRACE(vectorizer=VectorNodes(use_masking=True))
    assert policy.predict(MLBTTracker().update("I need a cheap hotel in the north."))
    assert "user-hotel_inform_area_1" in [node["description"] for node in policy.vector.kg_info]
    embedder = policy.policy.action_embedder
    assert len(embedder.small_action_dict) == len(embedder.action_embeddings)
    assert (policy.vector.da_dim, policy.vector.da_opp_dim) == (208, 79)
    assert descriptions.read_bytes() == stored


def test_descriptions_that_no_longer_fit_their_embeddings_are_refused(tmp_path):
    for name in (DESCRIPTIONS, EMBEDDINGS):
        (tmp_path / name).parent.mkdir()
    (tmp_path / DESCRIPTIONS).write_text(json.dumps({"general-hotel": "domain hotel"}))
    torch.save(torch.zeros(2, 4), tmp_path / EMBEDDINGS)
    with pytest.raises(MLBTError, match="1 descriptions for 2 stored embeddings"):
        stored_descriptions(tmp_path)


def test_an_episode_without_temperature_flags_gets_one_for_each_turn():
    received = []
    update_episode = with_temperature_flags(
        lambda reward_list, use_temperature_list: received.append(use_temperature_list)
    )
    update_episode([-1, 80])
    update_episode([80], [1])
    assert received == [[0, 0], [1]]


def test_a_module_is_patched_whether_it_is_imported_before_or_after(tmp_path, monkeypatch):
    (tmp_path / "patched_late.py").write_text("patches = []")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    after_import("patched_late", lambda: sys.modules["patched_late"].patches.append("asked before"))
    assert "patched_late" not in sys.modules
    module = importlib.import_module("patched_late")
    after_import("patched_late", lambda: module.patches.append("asked after"))
    assert module.patches == ["asked before", "asked after"]
