"""`evaluate --system`: anyone's tracker or agent, taken through a corpus."""

import json
import random
from pathlib import Path

import corpus_systems
import pytest
from toy_corpus import write_toy_corpus

from mlbt_convlab import MLBTError, MLBTTracker, evaluate
from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.data.dataset import read_dataset

SCORES = ("joint_accuracy", "slot_f1", "inform", "success", "bleu")


@pytest.fixture(scope="module")
def toy_zip(tmp_path_factory):
    return write_toy_corpus(tmp_path_factory.mktemp("toy") / "toy.zip")


@pytest.fixture
def toy(toy_zip):
    return read_dataset(toy_zip, ["test"])


def main_scores(result):
    return [result.scores[name] for name in SCORES]


def test_our_agent_and_tracker_score_as_the_model_does(test_split):
    # Batching moves the quantised network's outputs a little, and a system takes one turn at a time.
    predictor = CorpusPredictor(SystemUnderTest().engine(test_split), batch_size=1)
    expected = main_scores(evaluate(predictions=predictor(test_split.splits["test"][:8]), data=test_split))
    agent = evaluate(system="agent", data=test_split, limit=8)
    tracker = evaluate(system=MLBTTracker(), data=test_split, limit=8)
    assert main_scores(agent) == expected and agent.notes == []
    assert main_scores(tracker) == [*expected[:2], None, None, None]


def test_damd_is_scored_on_its_states_and_its_delexicalised_replies(toy):
    result = evaluate(system="damd", data=toy)
    assert None not in main_scores(result)
    first, second = result.predictions["stay"]
    assert first["state"]["hotel"]["area"] == "north" and "[value_" in second["response"]


def test_a_tracker_of_acts_is_given_an_nlu(toy):
    result = evaluate(system="convlab.dst.rule.multiwoz:RuleDST", data=toy)
    assert result.predictions["stay"][0]["state"]["hotel"]["area"] == "north"
    assert "MLBTNLU" in result.notes[0]


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("Tracker", [100, 100, None, None, None]),
        ("NestingTracker", [100, 100, None, None, None]),
        ("TurnTracker", [100, 100, None, None, None]),
        ("ActsAgent", [100, 100, None, None, None]),
        ("StatelessAgent", [None, None, None, None, 100]),
        ("Agent", [100] * 5),
    ],
)
def test_a_system_gets_the_scores_that_its_outputs_support_and_so_does_its_file(toy, tmp_path, name, scores):
    saved = tmp_path / "saved.json"
    assert main_scores(evaluate(system=f"corpus_systems:{name}", data=toy, save_predictions=saved)) == scores
    assert main_scores(evaluate(predictions=saved, data=toy)) == scores


def test_a_system_hears_the_corpuss_system_and_no_later_turn(toy):
    tracker, agent = corpus_systems.Tracker(), corpus_systems.Agent()
    evaluate(system=tracker, data=toy)
    evaluate(system=agent, data=toy)
    first, second = toy.splits["test"][1].turns
    expected = [["user", first.user], ["sys", first.reply], ["user", second.user]]
    assert tracker.seen[-1] == [["sys", "null"], *expected]
    assert agent.history[:-1] == expected


def test_a_system_that_samples_is_repeatable_and_leaves_the_callers_generator_alone(toy):
    before = random.getstate()
    first = evaluate(system=corpus_systems.GuessingTracker(), data=toy).predictions
    assert random.getstate() == before
    toy.splits["test"].pop(0)
    assert evaluate(system=corpus_systems.GuessingTracker(), data=toy).predictions == {"stay": first["stay"]}


def test_a_fault_keeps_the_finished_dialogues_and_standard_output_holds_only_json(mlbt, toy_zip, tmp_path):
    saved = tmp_path / "saved.json"
    options = ["--system", "corpus_systems:NoisyFailingAgent", "--data", toy_zip, "--save-predictions", saved]
    done = mlbt("evaluate", *options, "--json", fails=True, cwd=Path(__file__).parent)
    assert json.loads(done.stdout)["dialogues"] == 1 and list(json.loads(saved.read_text())) == ["trip"]
    assert "dialogue stay, turn 2: it raised ConnectionError: the server left" in done.stderr.splitlines()[-1]
    assert "from Python" in done.stderr and "from native code" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"system": "nobody"}, "There is no system 'nobody'"),
        ({"system": "corpus_systems:missing"}, "Cannot build the system corpus_systems:missing"),
        ({"system": "builtins:dict"}, "is no Agent or DST"),
        ({"system": corpus_systems.Agent}, "must be an instance"),
        ({"system": "corpus_systems:SilentAgent"}, "dialogue trip, turn 1: it replied with NoneType"),
        ({"system": "corpus_systems:Agent", "device": "cpu"}, "--device has no effect"),
        ({"system": "agent", "gold_states": True}, "--gold-states has no effect"),
        ({"system": "agent", "predictions": {}}, "--system has no effect"),
    ],
)
def test_a_system_that_cannot_be_scored_is_refused_with_the_cause(toy, options, cause):
    with pytest.raises(MLBTError, match=cause):
        evaluate(data=toy, **options)
