"""The tracker catches up on the turns of `state["history"]` that it has not read, and reads each only once."""

import json
import zipfile
from copy import deepcopy

import pytest

from mlbt_convlab import MLBTTracker, TurnError
from mlbt_convlab.dialogue.belief import filled

HOTEL = [
    ["user", "I need a hotel in the north."],
    ["sys", "What price range would you like?"],
    ["user", "Something cheap, please."],
    ["sys", "How many stars?"],
    ["user", "It should have 4 stars."],
]
TRAIN = [
    ["user", "I need a train to Ely."],
    ["sys", "On what day?"],
    ["user", "On Monday, please."],
]
HOTEL_WISHES = {("hotel", "area"): "north", ("hotel", "price range"): "cheap", ("hotel", "stars"): "4"}
TRAIN_WISHES = {("train", "destination"): "ely", ("train", "day"): "monday"}


@pytest.fixture(scope="module")
def corpus_histories(multiwoz_zip):
    with zipfile.ZipFile(multiwoz_zip) as archive:
        dialogues = json.loads(archive.read("data/dialogues.json"))
    histories = []
    for dialogue in [dialogue for dialogue in dialogues if dialogue["data_split"] == "validation"][:6]:
        histories.append([[turn["speaker"], turn["utterance"]] for turn in dialogue["turns"][:-1]])
    return histories


@pytest.fixture
def tracker():
    return MLBTTracker()


@pytest.fixture
def read(tracker, monkeypatch):
    """The user's turns that reach the network, in order."""
    texts, track = [], tracker.engine.track

    def recording(dialogues, exchanges):
        texts.extend(exchange.user for exchange in exchanges)
        return track(dialogues, exchanges)

    monkeypatch.setattr(tracker.engine, "track", recording)
    return texts


def catch_up(tracker, history, *given):
    tracker.state["history"] = deepcopy(history)
    return filled(tracker.update(*given)["belief_state"])


def wishes(belief):
    """Whether "a hotel" names a type is a matter of labelling."""
    return {pair: value for pair, value in belief.items() if pair != ("hotel", "type")}


def user_turns(history):
    return [text for speaker, text in history if speaker == "user"]


def test_a_whole_history_gives_the_states_of_turn_by_turn(corpus_histories):
    for history in corpus_histories:
        stepwise, growing = MLBTTracker(), MLBTTracker()
        for at in range(0, len(history), 2):
            expected = stepwise.update_turn(history[at - 1][1] if at else None, history[at][1])
            for tracker in (growing, MLBTTracker()):
                catch_up(tracker, history[: at + 1])
                for key in ("belief_state", "request_state"):
                    assert tracker.state[key] == expected[key]
                assert sorted(tracker.state["user_action"]) == sorted(expected["user_action"])
        assert filled(stepwise.state["belief_state"])


@pytest.mark.parametrize("given", [(), ("",), (HOTEL[-1][1],)])
def test_the_last_turn_may_also_be_the_argument(tracker, read, given):
    assert wishes(catch_up(tracker, HOTEL, *given)) == HOTEL_WISHES
    assert read == user_turns(HOTEL) and tracker.state["history"] == HOTEL


def test_a_turn_that_the_history_lacks_follows_it(tracker):
    assert wishes(catch_up(tracker, HOTEL[:-1], HOTEL[-1][1])) == HOTEL_WISHES
    assert tracker.state["history"] == HOTEL


def test_with_nothing_unread_nothing_changes(tracker, read):
    catch_up(tracker, HOTEL)
    before = deepcopy(tracker.state)
    assert tracker.update() == before and read == user_turns(HOTEL)


@pytest.mark.parametrize("opening", [[], ["Hello, how can I help?"]])
def test_bare_texts_alternate_and_end_with_the_users(tracker, read, opening):
    texts = [*opening, *(text for _, text in HOTEL)]
    catch_up(tracker, texts[:-2])
    assert wishes(catch_up(tracker, texts)) == HOTEL_WISHES
    assert read == user_turns(HOTEL)


def test_another_dialogues_history_starts_again(tracker):
    catch_up(tracker, HOTEL)
    assert catch_up(tracker, TRAIN) == TRAIN_WISHES
    assert wishes(catch_up(tracker, HOTEL)) == HOTEL_WISHES


@pytest.mark.parametrize("window", [3, 4])
def test_a_trimmed_window_keeps_what_fell_out_of_it(tracker, read, window):
    history = [*HOTEL, ["sys", "Anything else?"], *TRAIN]
    for end in range(1, len(history) + 1, 2):
        belief = catch_up(tracker, history[:end][-window:])
    assert wishes(belief) == HOTEL_WISHES | TRAIN_WISHES
    assert read == user_turns(history)


def test_a_user_who_repeats_a_turn_is_read_again(tracker, read):
    history = [*TRAIN, *TRAIN[1:]]
    catch_up(tracker, TRAIN)
    catch_up(tracker, history)
    assert read == user_turns(history)


def test_the_turns_that_an_environment_adds_twice_are_read_once(tracker, read):
    from convlab.dialog_agent import PipelineAgent
    from convlab.dialog_agent.env import Environment
    from convlab.nlg.template.multiwoz import TemplateNLG
    from convlab.policy.rule.multiwoz import RulePolicy

    user = PipelineAgent(None, None, RulePolicy(character="usr"), TemplateNLG(is_user=True), "user")
    environment = Environment(None, user, None, tracker)
    environment.reset()
    for _ in range(3):
        environment.step([["reqmore", "general", "", ""]])
    assert len(tracker.state["history"]) == 16
    assert len(read) == 4 and read == user_turns(tracker.state["history"])


def test_a_bad_entry_is_named_and_the_state_is_kept(tracker):
    with pytest.raises(TurnError, match="Entry 1 of the history"):
        catch_up(tracker, [HOTEL[0], 7, HOTEL[2]])
    assert not filled(tracker.state["belief_state"])
