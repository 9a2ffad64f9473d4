"""The tracker's probabilities, and tracking in batches."""

import math

import pytest

from mlbt_convlab import MLBTTracker, TurnError
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.dialogue.belief import filled

TURN = "I need a cheap hotel in the north"


def history(dialogue):
    turns = [(["sys", turn.system_utterance], ["user", turn.user]) for turn in dialogue.turns]
    return [entry for pair in turns for entry in pair]


def test_every_slot_has_a_probability_and_an_entropy():
    state = MLBTTracker().update(TURN)
    for domain, slots in state["belief_state"].items():
        for slot, value in slots.items():
            chance, entropy = state["belief_state_probs"][domain][slot]["inform"], state["entropy"][domain][slot]
            assert (0 < chance < 1 and 0 < entropy <= math.log(2)) if value else chance == entropy == 0


def test_a_value_from_elsewhere_is_certain_and_the_others_keep_their_probability():
    tracker = MLBTTracker()
    before = tracker.update(TURN)["belief_state_probs"]["hotel"]["price range"]
    after = tracker.update([["inform", "hotel", "area", "east"]])["belief_state_probs"]["hotel"]
    assert (after["area"], after["price range"]) == ({"inform": 1.0}, before)


def test_convlabs_uncertainty_vector_holds_the_probabilities(multiwoz_zip):
    from convlab.policy.vector.vector_uncertainty import VectorUncertainty

    state = MLBTTracker().update(TURN)
    vectoriser = VectorUncertainty(use_confidence_scores=True, use_state_total_uncertainty=True)
    vector, _ = vectoriser.state_vectorize(state)
    assert state["belief_state_probs"]["hotel"]["area"]["inform"] in vector
    assert state["entropy"]["hotel"]["area"] in vector


def test_the_probabilities_fit_the_accuracy(test_split):
    dialogues, right, wrong = test_split.splits["test"][:80], [], []
    for dialogue, states in zip(dialogues, MLBTTracker().track_batch(map(history, dialogues)), strict=True):
        for turn, state in zip(dialogue.turns, states, strict=True):
            values = filled(state["belief_state"])
            for domain, slot in values:
                verdicts = wrong if (domain, slot) in wrong_pairs(turn.state, values) else right
                verdicts.append(state["belief_state_probs"][domain][slot]["inform"])
    count = len(right) + len(wrong)
    assert sum(right + wrong) / count == pytest.approx(len(right) / count, abs=0.03)
    assert sum(right) / len(right) > sum(wrong) / len(wrong) + 0.1


def test_a_batch_is_tracked_as_each_dialogue_is_alone():
    histories = [
        [["user", TURN], ["sys", "Do you need parking?"], ["user", "Yes. What is the phone number?"]],
        [],
        ["A train to Ely on Friday"],
        [["user", [["inform", "attraction", "area", "west"]]]],
    ]
    tracker = MLBTTracker()
    tracked = tracker.track_batch(histories)
    assert list(map(len, tracked)) == [2, 0, 1, 1] and not tracker.state["history"]
    for turns, states in zip(histories, tracked, strict=True):
        tracker.init_session()
        tracker.state["history"] = turns
        alone = tracker.update()
        for key in ("belief_state", "user_action", "request_state") if states else ():
            assert states[-1][key] == alone[key]


@pytest.mark.parametrize("histories", [TURN, None, [TURN], [[["user", 7]]], [["user", TURN]]])
def test_what_is_no_list_of_dialogues_is_refused(histories):
    with pytest.raises(TurnError):
        MLBTTracker().track_batch(histories)


def test_a_trained_model_gives_probabilities(library_model):
    state = MLBTTracker(library_model).update("I need a small room")
    chances = [state["belief_state_probs"][domain][slot]["inform"] for domain, slot in filled(state["belief_state"])]
    assert chances and all(0.5 < chance < 1 for chance in chances)
