"""What the first release saved opens and goes on. released/README.md says how each file was made."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open

from mlbt_convlab import MLBTAgent, MLBTError, MLBTPolicy, MLBTTracker, train
from mlbt_convlab.config import saved_config
from mlbt_convlab.files import read_json
from mlbt_convlab.model.bundle import read_spec
from mlbt_convlab.training.checkpoints import Checkpointer

RELEASED = Path(__file__).parent / "released"


def header(folder):
    with safe_open(folder / "checkpoint.safetensors", "pt") as file:
        return json.loads(file.metadata()["run"])


def resume(folder, **options):
    return train(RELEASED / "tiny.yaml", folder, data=RELEASED / "library.zip", max_steps=120, device="cpu", **options)


def test_a_bundle_answers_and_books():
    agent = MLBTAgent(RELEASED / "bundle")
    assert "Kestrel Loft" in agent.response("I need a large room on the upper floor.")
    assert "01555123403" in agent.response("What is the phone number?")
    assert "00000003" in agent.response("Book it for Friday.")


def test_a_bundle_can_be_fine_tuned(tmp_path):
    still = {"training.learning_rate": 0}
    options = {"data": RELEASED / "library.zip", "init_from": RELEASED / "bundle", "max_steps": 1, "set": still}
    assert train(RELEASED / "tiny.yaml", tmp_path, device="cpu", **options).scores["joint_accuracy"] == 100


def test_a_checkpoint_resumes_twice_and_ends_as_the_unbroken_run_did(tmp_path, monkeypatch, capsys):
    shutil.copy(RELEASED / "checkpoint.safetensors", tmp_path)
    save = Checkpointer.save

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpointer, "save", save_and_stop)
        resume(tmp_path, set=["training.checkpoint_seconds=0"])
    assert (header(RELEASED)["format_version"], header(tmp_path)["format_version"]) == (1, 2)
    result = resume(tmp_path)
    notes = capsys.readouterr().err
    assert "Resuming at step 60." in notes
    assert "Resuming at step 61." in notes
    assert result.scores == {"loss": pytest.approx(0.932, rel=0.1), "joint_accuracy": 100}

    spec, implied = read_spec(tmp_path), saved_config(header(RELEASED)["config"], 1, "the checkpoint")
    assert spec.config.data.conventions == "multiwoz"
    assert spec.config.network == implied.network
    assert spec.config.training.augmentation == implied.training.augmentation
    assert spec.vocabulary == read_spec(RELEASED / "bundle").vocabulary


def test_a_checkpoint_still_refuses_other_settings(tmp_path):
    shutil.copy(RELEASED / "checkpoint.safetensors", tmp_path)
    with pytest.raises(MLBTError, match=r"another run \(training.seed was 0\)"):
        resume(tmp_path, set=["training.seed=1"])


def test_an_agents_state_keeps_its_booking():
    bookings = []
    agent = MLBTAgent(book=bookings.append)
    agent.state_replace(read_json(RELEASED / "agent_state.json"))
    assert "01223323737" in agent.response("What is the phone number?")
    assert "00000000" in agent.response("What was my reference number?")
    assert bookings == []
    assert agent.dst.state["belief_state"]["restaurant"]["book time"] == "18:30"
    assert len(agent.dst.state["booked"]["restaurant"]) == 1


def test_a_trackers_cache_goes_on():
    tracker = MLBTTracker()
    tracker.from_cache(read_json(RELEASED / "tracker_cache.json"))
    train_state = tracker.update_turn("When do you want to leave?", "After 10:15.")["belief_state"]["train"]
    expected = {"departure": "cambridge", "destination": "ely", "day": "monday", "leave at": "10:15"}
    assert {slot: value for slot, value in train_state.items() if value} == expected


def test_a_policys_cache_keeps_its_offer():
    saved = read_json(RELEASED / "policy_cache.json")
    tracker, policy = MLBTTracker(), MLBTPolicy()
    tracker.from_cache(saved["tracker"])
    policy.from_cache(saved["policy"])
    # Cocum's number. A policy that forgot would give that of the first match, Tandoori Palace.
    acts = policy.predict(tracker.update("What is the phone number?"))
    assert ["inform", "restaurant", "phone", "01223366668"] in acts
