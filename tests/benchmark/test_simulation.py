"""What a simulation scores."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from simulated_agents import NoTracker, Reshaped

from mlbt_convlab import MLBTError, simulate
from mlbt_convlab.benchmark.audit import audit
from mlbt_convlab.benchmark.reports import write_simulation_report
from mlbt_convlab.benchmark.simulated_session import SimulatedSession
from mlbt_convlab.benchmark.simulation_scores import summarise
from mlbt_convlab.benchmark.systems import Setting, build_system
from mlbt_convlab.benchmark.transcripts import read_transcripts
from mlbt_convlab.benchmark.workers import dialogue_seeds
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.files import cache_folder
from mlbt_convlab.model.bundle import BUNDLED

HEADING = {"system": "mine", "level": "text", "seed": 7, "goal_model": "a model"}


def run(system, level="text", count=40):
    agent = build_system(Setting(system=system)) if isinstance(system, str) else system
    session = SimulatedSession(agent, level)
    return [session.run(seed) for seed in dialogue_seeds(7, count)]


@pytest.mark.parametrize("system", ["agent", "tracker-rule", "tracker-policy", "rule"])
@pytest.mark.parametrize("level", ["text", "acts"])
def test_each_system_serves_most_users(system, level):
    scores = summarise(run(system, level))
    assert scores["lenient_success"] >= scores["success"] >= 85
    assert scores["success_reason"] is None


def test_the_agent_serves_all_seven_domains_and_says_nothing_false():
    transcripts = run("agent", count=200)
    scores = summarise(transcripts)
    assert scores["success"] >= 90
    assert len(scores["domains"]) == 7
    for name, domain in scores["domains"].items():
        assert domain["success"] >= 85, name
    for transcript in transcripts:
        assert audit(transcript["turns"], multiwoz_database()) == []


def test_every_system_meets_the_same_goals():
    def wishes(system):
        (transcript,) = run(system, count=1)
        return {domain: part["info"] for domain, part in transcript["goal"].items()}

    assert wishes("agent") == wishes("rule") == wishes("damd")


@pytest.fixture(scope="module")
def honest():
    return run("agent", count=6)


def books(transcript):
    return transcript["book_rate"] is not None


def test_wrong_booking_details_fail_only_strict_success(honest):
    transcripts = run(Reshaped(lambda values: values | {"book people": "99"}), count=6)
    scores = summarise(transcripts)
    assert scores["success"] < scores["lenient_success"] == summarise(honest)["lenient_success"]
    assert scores["failures"]["wrong booking details"] == sum(books(one) and one["success"] for one in honest)


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (NoTracker, "has no `dst`"),
        (lambda: Reshaped(lambda values: {"area": values.get("area", "")}), "lacks booking slots"),
        (lambda: Reshaped(lambda values: {"book": {"people": "2"}, "semi": values}), "lacks booking slots"),
        (lambda: Reshaped(lambda values: None), "lacks booking slots"),
    ],
)
def test_hidden_booking_details_give_no_strict_success(build, reason, honest, tmp_path):
    transcripts = run(build(), count=6)
    scores = summarise(transcripts)
    assert scores["success"] is None and reason in scores["success_reason"]
    assert "success" not in scores["intervals"]
    assert scores["lenient_success"] == summarise(honest)["lenient_success"]
    assert scores["failures"] == summarise(honest)["failures"]
    assert any(one["success"] is None and one["lenient_success"] is not None for one in scores["domains"].values())
    for hidden, shown in zip(transcripts, honest, strict=True):
        assert hidden["success"] is (None if books(shown) and shown["success"] else shown["success"])
    write_simulation_report(tmp_path / "report.html", HEADING | scores, transcripts)
    page = (tmp_path / "report.html").read_text()
    assert reason in page and "<div>lenient success<b>" in page and "<div>success<b>" not in page


def test_one_unchecked_booking_is_enough_to_withhold_strict_success(honest):
    unchecked = next(one for one in run(NoTracker(), count=6) if one["success"] is None)
    assert summarise([*honest, unchecked])["success"] is None


def test_transcripts_saved_by_the_first_release_are_summarised_and_reported(tmp_path):
    transcripts = read_transcripts(Path(__file__).with_name("transcripts-0.1.0.jsonl"))
    scores = summarise(transcripts)
    assert (scores["dialogues"], scores["success"], scores["lenient_success"]) == (2, 50, None)
    assert sum(scores["failures"].values()) == 1
    write_simulation_report(tmp_path / "report.html", HEADING | scores, transcripts)
    page = (tmp_path / "report.html").read_text()
    assert page.count('class="clean"') == page.count('class="faulty"') == 1


@pytest.mark.usefixtures("multiwoz_zip")
def test_a_script_with_no_guard_gets_what_the_command_prints_with_two_workers(mlbt, tmp_path):
    here = tmp_path / "here"
    here.mkdir()
    (tmp_path / "script.py").write_text(
        "import json, sys, mlbt_convlab\n"
        "result = mlbt_convlab.simulate(system='rule', dialogues=12, transcripts='../1.jsonl')\n"
        "assert 'convlab' not in sys.modules and len(result.transcripts) == 12\n"
        "print(json.dumps(result.scores))\n"
    )
    script = subprocess.run([sys.executable, "../script.py"], cwd=here, capture_output=True, text=True)
    options = ["--system", "rule", "--dialogues", 12, "--workers", 2, "--transcripts", "../2.jsonl.gz"]
    command = mlbt("simulate", "--json", *options, cwd=here)
    assert script.stdout == command.stdout, script.stderr
    assert read_transcripts(tmp_path / "1.jsonl") == read_transcripts(tmp_path / "2.jsonl.gz")
    assert json.loads(command.stdout)["goal_model"].startswith("new_goal_model.pkl")
    assert not list(here.iterdir())


def test_the_older_goal_model_serves_when_there_is_no_data(mlbt, tmp_path):
    cache = tmp_path / "mlbt-convlab"
    cache.mkdir()
    for shared in [*cache_folder().glob("convlab-*"), *cache_folder().glob("graphs")]:
        (cache / shared.name).symlink_to(shared)
    (cache / "goal-model-unavailable").touch()
    environment = os.environ | {"MLBT_DATA": "", "XDG_CACHE_HOME": str(tmp_path)}
    scores = json.loads(mlbt("simulate", "--dialogues", 30, "--json", env=environment).stdout)
    assert scores["goal_model"].startswith("goal_model.pkl")
    assert scores["success"] >= 85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": "rule", "model": BUNDLED}, "--model has no effect on rule"),
        ({"system": "mine:Agent", "device": "cpu"}, "--device has no effect on mine:Agent"),
        ({"system": "nobody"}, "no system 'nobody'"),
        ({"system": "__main__:Agent"}, "move it to a module"),
        ({"level": "voice"}, "no level 'voice'"),
        ({"user": "nobody"}, "--user must be module:factory"),
        ({"user": "mine:User", "report": "mine.py"}, "reads it"),
        ({"goals": "mine"}, "no goals 'mine'"),
        ({"noise": 10}, "--noise must be a rate from 0 to 1"),
        ({"retries": -1}, "--retries"),
        ({"resume": True}, "--resume needs"),
        ({"replay": 2**40}, "--replay takes"),
        ({"replay": 1, "dialogues": 100}, "--dialogues has no effect with --replay"),
        ({"replay": 1, "seed": 0}, "--seed has no effect with --replay"),
        ({"replay": 1, "resume": True, "transcripts": "t"}, "--resume has no effect with --replay"),
        ({"dialogues": 0}, "--dialogues"),
        ({"workers": 1.5}, "workers must be int"),
        ({"turn_timeout": float("nan")}, "--turn-timeout"),
        ({"transcripts": "same", "report": "same"}, "two outputs"),
        ({"report": "."}, "folder"),
        ({"system": "mine:Agent", "transcripts": "mine.py"}, "reads it"),
        ({"model": "model", "transcripts": "model/bundle.json"}, "part of the model"),
    ],
)
def test_a_bad_option_is_refused_before_the_run(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model").mkdir()
    Path("model/bundle.json").touch()
    with pytest.raises(MLBTError, match=message):
        simulate(**options)


def test_show_is_refused_with_json(mlbt):
    assert mlbt("simulate", "--json", "--show", 1, fails=True).stderr.startswith("Error: --show has no effect")
