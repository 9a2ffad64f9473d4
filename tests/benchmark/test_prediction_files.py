"""Other people's predictions get the right score, or one line that says why they get none."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest
from toy_corpus import JOURNEY, ROOM, right_predictions, write_toy_corpus

from mlbt_convlab import MLBTError, evaluate
from mlbt_convlab.data.dataset import read_dataset

TAKE = "you can take [value_id] on that day ."
TRIP = {"state": {"train": JOURNEY}, "response": TAKE}


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return read_dataset(write_toy_corpus(tmp_path_factory.mktemp("toy") / "toy.zip"), ["test"])


@pytest.fixture(scope="module")
def hundred_trips(toy):
    trip = toy.splits["test"][0]
    return replace(toy, splits={"test": [replace(trip, name=str(number)) for number in range(100)]})


def headline(predictions, data, **options):
    scores = evaluate(predictions=predictions, data=data, **options).scores
    return scores["joint_accuracy"], scores["inform"], scores["success"]


def trip_with(**values):
    return {"trip": [{"state": {"train": JOURNEY | values}, "response": TAKE}]}


def test_right_predictions_get_full_marks_and_no_note(toy):
    scores = evaluate(predictions=right_predictions(), data=toy).scores
    assert (scores["joint_accuracy"], scores["combined"], scores["notes"]) == (100, 200, [])


@pytest.mark.parametrize(
    "turn",
    [
        {"belief_state": {"train": JOURNEY}, "Response": TAKE},
        TRIP | {"active_domains": ["Train"]},
        TRIP | {"active_domain": "[train]"},
        TRIP | {"user": "I need a train.", "turn_id": 0},
        TRIP | {"response": "you can take [train-trainid] on that day ."},
        TRIP | {"response": "You can take [Train ID] on that day."},
        TRIP | {"state": {"Train": {f"train-{slot}": value for slot, value in JOURNEY.items()}}},
        TRIP | {"state": {f"train-{slot}": [value] for slot, value in JOURNEY.items()}},
        TRIP | {"state": {"train": {"from": "Ely", "to": "Cambridge", "Day": "monday", "leaveAt": "12 : 15"}}},
        TRIP | {"state": {"hotel": {"name": "none", "area": "", "type": None}, "train": JOURNEY}},
    ],
)
def test_spellings_with_one_meaning_are_read(toy, turn):
    scores = evaluate(predictions={"TRIP.json": [turn]}, data=toy).scores
    assert (scores["joint_accuracy"], scores["combined"]) == (100, 200)


def test_a_state_under_another_key_is_scored_and_not_the_labelled_one(toy):
    turn = {"belief_state": {"train": JOURNEY | {"day": "sunday"}}, "response": TAKE}
    assert headline({"trip": [turn]}, toy) == (0, 0, 0)


def test_replies_alone_are_scored_on_the_labelled_states_and_say_so(toy):
    scores = evaluate(predictions={"trip": [{"response": TAKE}]}, data=toy).scores
    assert (scores["joint_accuracy"], scores["inform"]) == (None, 100)
    assert "labelled" in scores["notes"][0]


def test_states_alone_get_no_reply_scores(toy):
    assert headline({"trip": [{"state": {"train": JOURNEY}}]}, toy) == (100, None, None)


@pytest.mark.parametrize(
    ("time", "inform"),
    [("1215", 100), ("after 1215", 100), ("815", 100), ("1 pm", 100), ("13:00", 100)]
    + [("13:01", 0), ("0800", 0), ("12:15 am", 0), ("soon", 0)],
)
def test_a_time_counts_for_inform_however_it_is_written_but_not_for_joint_accuracy(toy, time, inform):
    assert headline(trip_with(**{"leave at": time}), toy) == (0, inform, inform)


@pytest.mark.parametrize(
    ("values", "inform"),
    [
        ({"type": "guest house"}, 100),
        ({"parking": "free"}, 100),
        ({"type": "do n't care"}, 100),
        ({"name": "heron"}, 100),
        ({"name": "herron lodge"}, 100),
        ({"name": "otters rest"}, 0),
        ({"area": "nort"}, 0),
    ],
)
def test_entities_are_matched_by_the_standard_rules(toy, values, inform):
    turns = [turn | {"state": {"hotel": ROOM | values}} for turn in right_predictions()["stay"]]
    assert headline({"stay": turns}, toy)[1] == inform


def test_a_stray_none_matches_no_entity_but_is_an_empty_slot_for_joint_accuracy(hundred_trips):
    predictions = {str(number): [TRIP] for number in range(100)}
    predictions["0"] = trip_with(day="none")["trip"]
    predictions["1"] = [TRIP | {"state": {"train": JOURNEY, "hotel": {"area": "none"}}}]
    assert headline(predictions, hundred_trips) == (99, 99, 99)


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [
        ([], "must be an object"),
        ({}, "no turns to score"),
        ({"other": []}, "'other', which is not in this split"),
        ({"trip": [TRIP], "TRIP.json": [TRIP]}, "'trip' twice"),
        ({"trip": [TRIP, TRIP]}, "at most 1 turns"),
        ({"trip": ["hello"]}, "dialogue trip, turn 1: a turn must be an object"),
        ({"trip": [{"response": TAKE, "bspn": "[train] day monday"}]}, "the key 'bspn' is unknown"),
        ({"trip": [{"state": {}, "reply": TAKE}]}, "the key 'reply' is unknown"),
        ({"trip": [TRIP | {"domains": ["train"]}]}, "the key 'domains' is unknown"),
        ({"trip": [TRIP | {"belief_state": {}}]}, "'belief_state' gives the state a second time"),
        ({"trip": [TRIP | {"state": "train day monday"}]}, "the state must be"),
        ({"trip": [TRIP | {"state": {"day": "monday"}}]}, "'day' is neither a domain"),
        ({"trip": [TRIP | {"state": {"train": {"semi": JOURNEY}}}]}, "the value of 'semi' must be text"),
        ({"trip": [TRIP | {"state": {"rail": JOURNEY}}]}, "the domain 'rail'"),
        ({"trip": [TRIP | {"active_domains": ["rail"]}]}, "the domain 'rail'"),
        ({"trip": [TRIP | {"active_domains": [0, 1]}]}, "a list of names"),
        ({"trip": [TRIP | {"response": "take [rail_code] ."}]}, r"the placeholder '\[rail_code\]'"),
        (trip_with(when="monday"), "the train slot 'when'"),
        (trip_with(leaveAt="09:00"), "two values for train leave at"),
        (trip_with(day=True), "must be text, not True"),
        ({"trip": [TRIP], "stay": [{"response": ""}] * 2}, "dialogue stay, turn 1: it lacks the 'state'"),
    ],
)
def test_predictions_that_would_lose_score_unseen_are_refused(toy, predictions, cause):
    with pytest.raises(MLBTError, match=cause):
        evaluate(predictions=predictions, data=toy)


def test_a_models_slip_is_passed_over_with_a_note_and_a_habit_is_refused(hundred_trips):
    def with_slips(count):
        slip = trip_with(colour="red")["trip"]
        return {str(number): slip if number < count else [TRIP] for number in range(100)}

    result = evaluate(predictions=with_slips(2), data=hundred_trips)
    assert result.scores["combined"] == 200 and "the train slot 'colour'" in result.notes[0]
    with pytest.raises(MLBTError, match="'colour' in 3 of its 100 dialogues"):
        evaluate(predictions=with_slips(3), data=hundred_trips)


def test_multiwoz_slots_that_the_dataset_lacks_are_passed_over_with_a_note(toy):
    result = evaluate(predictions=trip_with(people="2"), data=toy)
    assert result.scores["joint_accuracy"] == 100 and "train book people" in result.notes[0]


def test_replies_without_any_placeholder_are_refused(hundred_trips):
    predictions = {str(number): [TRIP | {"response": "take TR0002 ."}] for number in range(100)}
    with pytest.raises(MLBTError, match="must be delexicalised"):
        evaluate(predictions=predictions, data=hundred_trips)


def test_over_five_percent_of_turns_may_be_missing_only_with_partial(hundred_trips):
    def without(count):
        return {str(number): [] if number < count else [TRIP] for number in range(100)}

    assert evaluate(predictions=without(5), data=hundred_trips).coverage.missing_turns == 5
    with pytest.raises(MLBTError, match="lacks 6 of its dialogues' 100 turns.*--partial"):
        evaluate(predictions=without(6), data=hundred_trips)
    assert evaluate(predictions=without(6), data=hundred_trips, partial=True).coverage.turns == 94


def test_coverage_counts_the_whole_split(toy):
    first_turn = {"stay": right_predictions()["stay"][:1]}
    result = evaluate(predictions=first_turn, data=toy, partial=True)
    expected = {"dialogues": 1, "split_dialogues": 2, "turns": 1, "split_turns": 3, "missing_turns": 1}
    assert result.scores["coverage"] == expected


def test_a_limit_scores_the_first_dialogues_and_hides_no_wrong_id(toy):
    result = evaluate(predictions=right_predictions(), data=toy, limit=1)
    assert result.coverage.describe("test") == "1 of the 2 test dialogues, 1 of the 3 turns"
    with pytest.raises(MLBTError, match="'other', which is not in this split"):
        evaluate(predictions=right_predictions() | {"other": []}, data=toy, limit=1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("twice.json", b'{"trip": [], "trip": []}', "the key 'trip' twice"),
        ("twice.json", b'{"trip": [{"state": {"train": {"day": "monday", "day": "friday"}}}]}', "the key 'day' twice"),
        ("cut.json", b'{"trip": [', "not valid JSON"),
        ("deep.json", b"[" * 100_000, "not valid JSON"),
        ("damaged.json.gz", gzip.compress(b"{}", mtime=0)[:10] + b"\xff" * 20, "Cannot read"),
    ],
    ids=["id twice", "slot twice", "cut short", "deep", "damaged"],
)
def test_a_faulty_file_is_named(toy, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(MLBTError, match=cause) as raised:
        evaluate(predictions=tmp_path / name, data=toy)
    assert name in str(raised.value)


def test_predictions_saved_by_the_first_release_score_as_they_did(toy):
    """Both files are from `mlbt evaluate --save-predictions --json` of commit 0ca36a7 on the toy corpus."""
    folder = Path(__file__).with_name("first_release")
    then = json.loads((folder / "scores.json").read_text())
    now = evaluate(predictions=folder / "predictions.json", data=toy).scores
    now["intervals"] = {name: now["intervals"][name] for name in then["intervals"]}
    assert {name: now[name] for name in then} == then
