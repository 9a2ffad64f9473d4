"""The five classes inside the real ConvLab."""

import pickle
import random
import re
from pathlib import Path

import pytest

from mlbt_convlab import MLBTNLU, MLBTAgent, MLBTError, MLBTPolicy, MLBTTracker, UnifiedRulePolicy
from mlbt_convlab.dialogue.belief import filled

# isort: split
from convlab.dialog_agent import Agent, BiSession, PipelineAgent
from convlab.dialog_agent.env import Environment
from convlab.dst import DST
from convlab.dst.rule.multiwoz import RuleDST
from convlab.evaluator.multiwoz_eval import MultiWozEvaluator
from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.nlu import NLU
from convlab.policy import Policy
from convlab.policy.rule.multiwoz import RulePolicy
from convlab.util.multiwoz.dbquery import Database
from convlab.util.multiwoz.state import default_state

POLICIES = Path(__file__).parents[2] / "policies"
OPENING = "I need a cheap guesthouse in the north."
WANTED = {("hotel", "price range"): "cheap", ("hotel", "type"): "guesthouse", ("hotel", "area"): "north"}


def success_rates(output):
    return [int(rate) for rate in re.findall(r"(\d+)% strict success", output)]


def user(nlu=None):
    return PipelineAgent(nlu, None, RulePolicy(character="usr"), TemplateNLG(is_user=True), "user")


@pytest.mark.parametrize(
    ("kind", "base"),
    [(MLBTTracker, DST), (MLBTAgent, Agent), (MLBTPolicy, Policy), (MLBTNLU, NLU), (UnifiedRulePolicy, Policy)],
)
def test_each_class_is_convlabs_kind_and_can_be_pickled(kind, base):
    copy = pickle.loads(pickle.dumps(kind(model=None, device="cpu")))
    assert isinstance(copy, base) and copy.info_dict == {}


def test_the_tracker_works_by_itself():
    tracker = MLBTTracker()
    assert (
        default_state().keys() <= tracker.state.keys()
        and tracker.state["belief_state"] == default_state()["belief_state"]
    )
    assert filled(tracker.update(OPENING)["belief_state"]) == WANTED
    saved = tracker.to_cache()
    state = tracker.update_turn("How about the Worth House?", "What is their phone number?")
    assert ["request", "hotel", "phone", "?"] in state["user_action"] and state["request_state"] == {
        "hotel": {"phone": 0}
    }
    other = MLBTTracker()
    other.from_cache(saved)
    assert other.update_turn("How about the Worth House?", "What is their phone number?") == state


def test_the_tracker_applies_acts_when_there_is_no_text():
    tracker = MLBTTracker()
    tracker.update(OPENING)
    state = tracker.update([["inform", "hotel", "stars", "4"], ["request", "hotel", "phone", "?"]])
    assert filled(state["belief_state"]) == WANTED | {("hotel", "stars"): "4"}


@pytest.mark.parametrize("policy", [UnifiedRulePolicy, MLBTPolicy])
@pytest.mark.parametrize("nlu", [None, MLBTNLU])
@pytest.mark.parametrize("speaks", [True, False])
def test_the_tracker_works_in_every_pipeline(policy, nlu, speaks):
    system = PipelineAgent(nlu and nlu(), MLBTTracker(), policy(), TemplateNLG(False) if speaks else None, "sys")
    system.response(OPENING)
    assert filled(system.dst.state["belief_state"]) == WANTED
    reply = system.response("Can I have the phone number?")
    assert isinstance(reply, str if speaks else list)
    assert any(act[:3] == ["inform", "hotel", "phone"] and act[3] in str(reply) for act in system.get_out_da())


def test_our_policy_works_behind_the_rule_tracker_on_acts_alone():
    system = PipelineAgent(None, RuleDST(), MLBTPolicy(), None, "sys")
    system.response([["inform", "hotel", "name", "acorn guest house"]])
    acts = system.response(
        [
            ["inform", "hotel", f"book {slot}", value]
            for slot, value in (("day", "monday"), ("stay", "2"), ("people", "3"))
        ]
    )
    assert ["book", "hotel", "", ""] in acts and ["inform", "hotel", "ref", "00000001"] in acts


@pytest.mark.parametrize("kind", [UnifiedRulePolicy, MLBTPolicy])
def test_the_tracker_works_in_an_environment(kind):
    random.seed(1)
    environment, policy, won = Environment(None, user(), None, MLBTTracker(), MultiWozEvaluator()), kind(), 0
    for _ in range(15):
        state, over = environment.reset(), False
        while not over:
            state, _, over = environment.step(policy.predict(state))
        won += environment.evaluator.task_success()
    assert won >= 12


def test_a_session_that_tries_to_train_our_policy_is_told_how():
    session = BiSession(PipelineAgent(None, MLBTTracker(), MLBTPolicy(), None, "sys"), user())
    with pytest.raises(MLBTError, match="cannot learn in a session: see docs/training.md"):
        session.train_policy()


def test_the_analyzer_runs_to_its_end(tmp_path, monkeypatch):
    from convlab.util.analysis_tool.analyzer import Analyzer

    monkeypatch.chdir(tmp_path)
    random.seed(2)
    result = Analyzer(user(MLBTNLU())).comprehensive_analyze(MLBTAgent(), "agent", total_dialog=15)
    assert result[1] >= 0.8
    assert (tmp_path / "results/agent/res.txt").is_file()


def test_a_json_pipeline_config_can_name_our_tracker(multiwoz_zip):
    from convlab.util.custom_util import env_config, get_config

    environment, _ = env_config(get_config(str(POLICIES / "pipeline.json"), []), UnifiedRulePolicy())
    assert isinstance(environment.sys_dst, MLBTTracker)
    assert environment.reset()["user_action"][0][0] == "inform"


def test_the_pipeline_recipes_run(mlbt, tmp_path):
    output = mlbt("run", POLICIES / "pipelines.py", "--dialogues", 10, cwd=tmp_path).stdout
    rates = success_rates(output)
    assert len(rates) == 4 and min(rates) >= 70


def test_convlabs_mle_policy_trains_and_runs_behind_our_tracker(mlbt, multiwoz_zip, tmp_path):
    output = mlbt("run", POLICIES / "mle.py", "--limit", 300, "--epochs", 12, "--dialogues", 20, cwd=tmp_path).stdout
    (rate,) = success_rates(output)
    assert rate >= 35
    assert "VectorBase:" not in output, "the vectoriser went on without a database"


def test_the_nlu_reads_both_speakers():
    nlu = MLBTNLU()
    assert ["inform", "hotel", "area", "north"] in nlu.predict(OPENING)
    acts = nlu.predict("Booked! The reference is 00000032, and the phone is 01223316074.", ["", OPENING])
    assert sorted(acts) == [
        ["book", "hotel", "", ""],
        ["inform", "hotel", "phone", "01223316074"],
        ["inform", "hotel", "ref", "00000032"],
    ]
    assert nlu.predict("") == []


def test_building_the_parts_leaves_the_global_seeds_alone():
    random.seed(5)
    before = random.getstate()
    RulePolicy(character="usr")
    MLBTAgent().init_session()
    assert random.getstate() == before


@pytest.mark.parametrize(
    ("constraints", "count"),
    [
        ([("day", "Monday"), ("departure", "ely"), ("leaveAt", "17:00")], 4),
        ([("destination", "dontcare"), ("trainID", "tr7075")], 1),
        ([("day", "never")], 0),
    ],
)
def test_the_indexed_query_gives_what_convlabs_own_does(constraints, count):
    database = Database()
    found = database.query("train", constraints)
    assert found == Database.query.__wrapped__(database, "train", constraints)
    assert len(found) == count
