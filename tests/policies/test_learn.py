"""The recipe that learns a policy by imitation and PPO."""

import json

import pytest
import torch
from doc_examples import ROOT

from mlbt_convlab import MLBTTracker
from mlbt_convlab.files import read_json

RECIPE = ROOT / "policies/learn.py"
TINY = {"epoch": 3, "num_train_dialogues": 2, "eval_frequency": 2, "num_eval_dialogues": 3}


def write_config(folder, **changes):
    pipeline = read_json(ROOT / "policies/pipeline.json")
    pipeline["model"] |= TINY | changes
    (folder / "tiny.json").write_text(json.dumps(pipeline))
    return folder / "tiny.json"


@pytest.fixture(scope="module")
def learned(mlbt, multiwoz_zip, tmp_path_factory):
    """The folder of a tiny run, and what the run printed."""
    folder = tmp_path_factory.mktemp("learn")
    done = mlbt("run", RECIPE, "out", "--config", write_config(folder), "--limit", 40, cwd=folder)
    return folder / "out", done.stdout


@pytest.fixture
def learn(monkeypatch):
    monkeypatch.syspath_prepend(RECIPE.parent)
    import learn

    return learn


def test_the_curve_is_printed_and_saved(learned):
    out, printed = learned
    points = read_json(out / "curve.json")["points"]
    assert [point["dialogues"] for point in points] == [0, 4, 6]
    for point, line in zip(points, printed.splitlines()[2:], strict=True):
        assert line.startswith(f"| {point['dialogues']} | {point['success']:.1f} (")
        assert point["gain"] == pytest.approx(point["success"] - points[0]["success"], abs=0.02)
    assert (out / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_convlabs_trainer_starts_from_the_saved_imitation_and_ppo_has_moved_on(learned):
    from convlab.policy.ppo import PPO
    from convlab.util.custom_util import env_config, get_config

    out, _ = learned
    parts = get_config(str(out / "config.json"), [])
    policy = PPO(True, vectorizer=parts["vectorizer_sys_activated"])
    policy.load(parts["model"]["load_path"])
    environment, _ = env_config(parts, policy)
    assert isinstance(environment.sys_dst, MLBTTracker)
    assert policy.predict(environment.reset())
    assert isinstance(environment.sys_dst.state["history"][-1][1], str)
    loaded = policy.policy.state_dict()["net.0.weight"]
    assert torch.equal(loaded, torch.load(out / "imitation_ppo.pol.mdl")["net.0.weight"])
    assert not torch.equal(loaded, torch.load(out / "last_ppo.pol.mdl")["net.0.weight"])


def test_no_seed_is_trained_on_twice_or_both_trained_and_evaluated_on(learn):
    evaluation, *epochs = learn.seeds_of(TINY | {"seed": 0})
    _, *other_epochs = learn.seeds_of(TINY | {"seed": 1})
    assert learn.seeds_of(TINY | {"seed": 1})[0] == evaluation
    assert len(set(evaluation).union(*epochs, *other_epochs)) == 3 + 2 * 3 * 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"epoch": 0}, "model.epoch must be"), ({"load_path": "old"}, "a policy to start from"), ({}, "is not empty")],
)
def test_a_run_that_would_ignore_a_setting_or_replace_a_file_is_refused(learn, tmp_path, changes, message):
    with pytest.raises(learn.MLBTError, match=message):
        learn.main(tmp_path, write_config(tmp_path, **changes))
