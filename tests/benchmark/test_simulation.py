import json
import os

import pytest

from mlbt_convlab.benchmark.audit import audit
from mlbt_convlab.benchmark.simulation_scores import summarise
from mlbt_convlab.benchmark.workers import Setting, dialogue_seeds, simulate
from mlbt_convlab.compat.resources import multiwoz_database

FLAKY = """
from mlbt_convlab import MLBTAgent

class Flaky(MLBTAgent):
    def response(self, observation):
        if "train" in observation:
            raise RuntimeError("derailed")
        return super().response(observation)
"""


def run(system, level="text", count=40):
    return list(simulate(Setting(system, level), dialogue_seeds(7, count)))


@pytest.mark.parametrize("system", ["agent", "tracker-rule", "tracker-policy", "rule"])
@pytest.mark.parametrize("level", ["text", "acts"])
def test_each_system_serves_most_users(system, level):
    assert summarise(run(system, level))["success"] >= 80


def test_the_agent_serves_all_seven_domains_and_says_nothing_false():
    transcripts = run("agent", count=200)
    domains = summarise(transcripts)["domains"]
    assert len(domains) == 7 and all(domain["success"] >= 60 for domain in domains.values())
    assert [fault for one in transcripts for fault in audit(one["turns"], multiwoz_database())] == []


def test_the_audit_notices_a_false_reply():
    lies = [
        "Acorn Guest House is [area].",
        "Its phone is 01223351241.",
        "It is in the south.",
        "It does not have free parking.",
    ]
    faults = audit([{"user": "", "system": lie} for lie in lies], multiwoz_database())
    assert len(faults) == len(lies)


def test_every_system_meets_the_same_goals():
    goals = [
        [{domain: goal["info"] for domain, goal in one["goal"].items()} for one in run(name, count=2)]
        for name in ("agent", "rule", "damd")
    ]
    assert goals[0] == goals[1] == goals[2]


def test_workers_change_nothing_and_nothing_is_left_behind(mlbt, tmp_path):
    (tmp_path / "here").mkdir()
    for workers in (1, 2):
        options = ["--dialogues", 24, "--workers", workers, "--transcripts", tmp_path / f"{workers}.jsonl"]
        summary = json.loads(mlbt("simulate", "--system", "rule", "--json", *options, cwd=tmp_path / "here").stdout)
    assert (tmp_path / "1.jsonl").read_text() == (tmp_path / "2.jsonl").read_text()
    assert {"complete", "success", "book_rate", "inform_f1", "turns", "goal_model"} <= summary.keys()
    assert not list((tmp_path / "here").iterdir())


def test_an_agent_that_raises_loses_only_that_dialogue(mlbt, tmp_path):
    (tmp_path / "mine.py").write_text(FLAKY)
    done = mlbt(
        "simulate", "--system", "mine:Flaky", "--dialogues", 20, "--json", "--report", "report.html", cwd=tmp_path
    )
    summary = json.loads(done.stdout)
    assert summary["failures"]["the system raised"] > 0 and summary["success"] > 0
    assert "derailed" in done.stderr and "derailed" in (tmp_path / "report.html").read_text()


def test_the_older_goal_model_serves_when_there_is_no_data(mlbt):
    from mlbt_convlab.files import cache_folder, write_bytes

    write_bytes(cache_folder() / "goal-model-unavailable", b"")
    summary = json.loads(mlbt("simulate", "--dialogues", 30, "--json", env=os.environ | {"MLBT_DATA": ""}).stdout)
    assert summary["success"] >= 70 and "goal_model.pkl" in summary["goal_model"]
