"""The papers' shipped models, by name, in the classes and commands that they can serve."""

import json
import pickle
import shutil

import pytest

from mlbt_convlab import MLBTAgent, MLBTError, MLBTPolicy, MLBTTracker
from mlbt_convlab.model.bundle import PAPERS_MODELS, model_folder

TURN = "I need a cheap restaurant in the north"


@pytest.mark.parametrize("name", PAPERS_MODELS)
def test_each_tracks_and_goes_on_from_a_pickle(name):
    tracker = MLBTTracker(name)
    tracker.update(TURN)
    state = pickle.loads(pickle.dumps(tracker)).update_turn("What type of food would you like?", "Indian food please")
    wanted = {slot: value for slot, value in state["belief_state"]["restaurant"].items() if value}
    assert wanted == {"price range": "cheap", "area": "north", "food": "indian"}


@pytest.mark.parametrize("name", PAPERS_MODELS)
def test_each_fits_in_32_megabytes(name):
    assert sum(path.stat().st_size for path in model_folder(name).iterdir()) < 32e6


def test_mlbt_answers_from_the_database_and_books_on_an_order():
    agent = MLBTAgent("mlbt-paper")
    assert "01223350688" in agent.response("What is the phone number of the Golden Wok?")
    assert "I have booked Golden Wok" in agent.response("Please book a table for 4 people on Friday at 18:30")


def test_mlbt_serves_as_a_policy():
    tracker = MLBTTracker("mlbt-paper")
    acts = MLBTPolicy("mlbt-paper").predict(tracker.update("What is the phone number of the Golden Wok?"))
    assert ["inform", "restaurant", "phone", "01223350688"] in acts


def test_pro_dst_says_that_it_only_tracks():
    with pytest.raises(MLBTError, match="tracker only"):
        MLBTAgent("pro-dst")


def test_the_commands_take_the_names(mlbt):
    assert "north" in mlbt("chat", "--model", "pro-dst", stdin=TURN).stdout
    options = ["--system", "tracker-rule", "--model", "pro-dst", "--dialogues", 5, "--json"]
    assert json.loads(mlbt("simulate", *options).stdout)["success"] >= 60


def test_a_users_own_bundle_of_the_same_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped = model_folder("pro-dst")
    own = shutil.copytree(shipped, tmp_path / "pro-dst")
    assert shipped.is_absolute() and model_folder("pro-dst").resolve() == own.resolve()
