"""What an experiment can vary: the user, the goals, the noise, and the kind of pipeline."""

import json
import re
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from simulated_agents import NoTracker

from mlbt_convlab import MLBTNLU, MLBTError, MLBTTracker, UnifiedRulePolicy, booking_reference
from mlbt_convlab.benchmark.connections import ConnectionFailure
from mlbt_convlab.benchmark.corpus_goals import corpus_goals
from mlbt_convlab.benchmark.noise import Noise
from mlbt_convlab.benchmark.references import BAD_REFERENCE
from mlbt_convlab.benchmark.simulated_session import SimulatedSession
from mlbt_convlab.benchmark.simulated_user import rule_user
from mlbt_convlab.benchmark.simulation_plan import dialogue_seeds
from mlbt_convlab.benchmark.simulation_scores import summarise
from mlbt_convlab.compat import sources

SEEDS = dialogue_seeds(7, 20)


def pipeline(nlu=False, word_level=False, nlg=False):
    from convlab.dialog_agent import PipelineAgent
    from convlab.dst.rule.multiwoz import RuleDST
    from convlab.nlg.template.multiwoz import TemplateNLG

    tracker, templates = MLBTTracker() if word_level else RuleDST(), TemplateNLG(is_user=False) if nlg else None
    return PipelineAgent(MLBTNLU() if nlu else None, tracker, UnifiedRulePolicy(), templates, "sys")


def run(system, level=None, count=20, **options):
    session = SimulatedSession(system, level, **options)
    return [session.run(seed) for seed in SEEDS[:count]]


@pytest.mark.parametrize(
    ("parts", "asked", "level"),
    [
        ({}, None, "acts"),
        ({}, "acts", "acts"),
        ({}, "text", "text"),
        ({"nlu": True}, None, "acts"),
        ({"word_level": True}, None, "acts"),
        ({"nlg": True}, None, "text"),
    ],
)
def test_each_of_convlabs_kinds_of_pipeline_runs(parts, asked, level):
    transcripts = run(pipeline(**parts), asked)
    assert summarise(transcripts)["success"] >= 85
    assert {one["level"] for one in transcripts} == {level}
    assert all(isinstance(turn["system"], str) for turn in transcripts[0]["turns"])


def test_the_return_is_the_one_that_convlabs_trainers_report():
    from convlab.dialog_agent import BiSession
    from convlab.evaluator.multiwoz_eval import MultiWozEvaluator
    from convlab.util import custom_util

    transcripts = run(pipeline(), noise=0.3)
    assert {one["success"] for one in transcripts} == {True, False}
    # ConvLab's own loop, fed with the outcomes and lengths of these dialogues.
    turns = iter([(one, turn) for one in transcripts for turn in one["turns"]])
    evaluator = MultiWozEvaluator()
    evaluator.task_success = lambda: None

    def next_turn(_):
        one, turn = next(turns)
        evaluator.success_strict = one["success"]
        return turn["system_acts"], turn["user_acts"], turn is one["turns"][-1], 0

    session = BiSession(pipeline(), rule_user(), None, evaluator)
    session.next_turn, session.init_session = next_turn, lambda goal: None
    _, _, _, returns, *_ = custom_util.evaluate(session, len(transcripts), goals=[None] * len(transcripts))
    assert summarise(transcripts)["return"] == pytest.approx(np.mean(returns), abs=0.01)


def test_each_turn_keeps_the_state_that_followed_it():
    for transcript in run(pipeline(), count=3):
        told = set()
        for turn in transcript["turns"]:
            told |= {(domain, slot) for intent, domain, slot, _ in turn["user_acts"] if intent == "inform"}
            assert {(domain, slot) for domain, values in turn["state"].items() for slot in values} <= told
        assert turn["state"] != transcript["turns"][0]["state"] or len(transcript["goal"]) == 1
    assert run(NoTracker(), count=1)[0]["turns"][0]["state"] is None


@pytest.mark.parametrize("parts", [{}, {"nlu": True}])
def test_noise_reaches_only_the_system_and_costs_success(parts):
    quiet, noisy = run(pipeline(**parts)), run(pipeline(**parts), noise=0.3)
    assert noisy == run(pipeline(**parts), noise=0.3)
    assert summarise(noisy)["success"] < summarise(quiet)["success"]
    for one, other in zip(quiet, noisy, strict=True):
        assert one["turns"][0]["user"] == other["turns"][0]["user"]
        assert isinstance(other["turns"][0]["system_heard"], str) == bool(parts)


def test_noise_is_the_share_of_words_or_acts_that_are_misheard():
    words = Noise(0.2, 0).heard("north " * 2000).split()
    assert words.count("north") == pytest.approx(1600, abs=60) and 1600 < len(words) < 2000
    act = ["inform", "hotel", "area", "north"]
    acts = Noise(0.2, 0).heard([act] * 2000)
    assert acts.count(act) == pytest.approx(1600, abs=60)
    assert {value for *_, value in acts} == {"north", "south", "east", "west", "centre"}


@pytest.mark.usefixtures("multiwoz_zip")
def test_the_corpus_goals_are_the_original_files_and_can_be_met():
    def essence(goal):
        parts = []
        for domain, part in goal.items():
            if isinstance(part, dict) and "info" in part:
                booking = {slot: value for slot, value in part.get("book", {}).items() if isinstance(value, str)}
                parts.append([domain, part["info"], booking, sorted(part.get("reqt", []))])
        return json.dumps(sorted(parts), sort_keys=True)

    goals = corpus_goals()
    if archive := sources.find("multiwoz/test.json.zip"):
        originals = json.loads(zipfile.Path(archive, "test.json").read_bytes()).values()
        assert sorted(map(essence, goals)) == sorted(essence(one["goal"]) for one in originals)
    session = SimulatedSession(pipeline())
    transcripts = [session.run(seed, goal) for seed, goal in zip(SEEDS, goals, strict=False)]
    assert [essence(one["goal"]) for one in transcripts] == list(map(essence, goals[: len(SEEDS)]))
    assert summarise(transcripts)["success"] >= 75


def test_seeds_pick_every_goal_before_any_comes_again():
    seeds = dialogue_seeds(3, 120, goals=50)
    assert len(set(seeds)) == 120 and seeds[:30] == dialogue_seeds(3, 30, goals=50)
    for start in (0, 50):
        assert {seed % 50 for seed in seeds[start : start + 50]} == set(range(50))


class TextUser:
    """Shows no more than a language model would: words."""

    def __init__(self):
        user = rule_user()
        self.init_session, self.response, self.is_terminated = user.init_session, user.response, user.is_terminated


def act_level_user():
    """As ConvLab builds TUS: a policy alone."""
    user = rule_user()
    user.nlu = user.nlg = None
    return user


@pytest.mark.parametrize("user", [TextUser, act_level_user])
@pytest.mark.parametrize("parts", [{}, {"nlu": True, "nlg": True}])
def test_any_kind_of_user_talks_to_any_kind_of_system(user, parts):
    scores = summarise(run(pipeline(**parts), user=user(), count=10))
    assert scores["success"] >= 80
    assert (scores["complete"] is None) == (user is TextUser)


def test_a_user_that_cannot_serve_is_refused():
    with pytest.raises(MLBTError, match="reads only text"):
        run(pipeline(), "acts", user=TextUser())
    user = TextUser()
    user.init_session = lambda: None
    with pytest.raises(MLBTError, match="user failed before any reply: TypeError.*'goal'"):
        run(pipeline(), user=user)
    user = rule_user()
    user.init_session = lambda goal: user.policy.init_session()
    with pytest.raises(MLBTError, match="drew its own"):
        run(pipeline(), user=user)


def test_a_users_failed_connection_does_not_fail_the_system():
    def drop(_):
        raise ConnectionResetError

    user = TextUser()
    user.response = drop
    with pytest.raises(ConnectionFailure):
        run(pipeline(), user=user)


@pytest.mark.parametrize("reference", ["QX7K2M9A", "BK-1042", "48213377"])
def test_a_reference_that_is_no_row_number_is_named_as_the_cause(reference):
    agent = pipeline(nlu=True, nlg=True)
    own_references = SimpleNamespace(
        init_session=agent.init_session,
        response=lambda text: re.sub(r"\b\d{8}\b", reference, agent.response(text)),
        dst=agent.dst,
    )
    honest = run(agent, count=10)
    spoilt = [one for one in honest if one["success"] and one["book_rate"]]
    assert BAD_REFERENCE not in summarise(honest)["failures"]
    assert summarise(run(own_references, count=10))["failures"][BAD_REFERENCE] >= len(spoilt) > 0


def test_booking_reference_gives_what_convlabs_database_does():
    from convlab.util.multiwoz.dbquery import Database

    tables = Database().dbs
    for domain in ("hotel", "restaurant", "attraction"):
        names = [row["name"].title() for row in tables[domain]]
        assert [int(booking_reference(domain, name)) for name in names] == list(range(len(names)))
    for train in Database().query("train", [("day", "friday"), ("departure", "ely")]):
        assert booking_reference("train", train) == train["Ref"]
    assert booking_reference("train", {"train id": "tr7075", "day": "Monday"}) == "00000000"


@pytest.mark.parametrize(
    ("domain", "entity", "message"),
    [
        ("taxi", "ford", "no booking references for 'taxi'"),
        ("hotel", "the ritz", "has no 'the ritz'"),
        ("hotel", {"area": "north"}, "needs its 'name'"),
        ("train", "TR7409", "rows for 'TR7409'; give the whole row"),
    ],
)
def test_booking_reference_refuses_what_is_not_one_entity(domain, entity, message):
    with pytest.raises(MLBTError, match=message):
        booking_reference(domain, entity)
