"""The bundled agent, as a user meets it."""

import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlbt_convlab import MLBTAgent, TurnError
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.belief import filled
from mlbt_convlab.dialogue.text import MAX_TURN_CHARACTERS

DINNER = [
    "I'd like a cheap Italian restaurant in the north.",
    "What is their phone number?",
    "Please book it for 4 people on Friday at 7pm.",
]
JOURNEY = ["I need a train from Cambridge to Ely on Monday after 9.30.", "How much is it?", "Book 2 tickets please."]
WORDS = " ".join([*DINNER, *JOURNEY, "taxi hotel police hospital museum no thanks [name] {x} <b> 🎉"]).split()
TURNS = st.text(max_size=80) | st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join)


def replies(agent, turns):
    return [agent.response(turn) for turn in turns]


def values(agent):
    return filled(agent.dst.state["belief_state"])


def test_finding_asking_and_booking_give_the_venues_own_facts(agent):
    row = multiwoz_database().query("restaurant", {"name": "da vinci pizzeria"})[0]
    found, phone, booked = replies(agent, DINNER)
    assert "Da Vinci Pizzeria" in found + phone
    assert multiwoz_database().tables["restaurant"][row]["phone"] in phone
    assert f"{row:08}" in booked
    assert ["book", "restaurant", "", ""] in agent.get_out_da()
    assert values(agent)["restaurant", "book time"] == "19:00"


@pytest.mark.parametrize(
    "turn",
    ["I want an expensive Korean restaurant in the north.", "I'm looking for a restaurant called the purple walrus."],
)
def test_a_search_without_a_match_says_so_and_names_nothing(agent, turn):
    for reply in replies(agent, [turn, "What is the phone number?", "Book it for 2 people on Monday at 18:00."]):
        assert any(act[0] == "nooffer" for act in agent.get_out_da())
        assert not multiwoz_database().mentions(reply.lower())
        assert not re.search(r"\d{8}", reply)


def test_nothing_is_booked_until_every_detail_is_known(agent):
    replies(agent, [DINNER[0], "Book it for Friday and give me the reference number."])
    assert not agent.dst.state["booked"]
    assert {act[2] for act in agent.get_out_da() if act[0] == "request"} & {"book people", "book time"}


def test_a_train_leaves_after_the_time_given(agent):
    replies(agent, [JOURNEY[0], "What time does it leave?"])
    assert ["inform", "train", "leave at", "09:50"] in agent.get_out_da()


def test_a_declined_offer_is_not_repeated(agent):
    replies(agent, ["Can you recommend an Indian restaurant in the centre?", "What is the address?"])
    first = agent.dst.state["mlbt_memory"]["domains"]["restaurant"]["focus"]
    reply = agent.response("I don't like that one, can you suggest another?")
    assert [row for _, row in multiwoz_database().mentions(reply.lower())] not in ([], [first])


def test_a_users_own_table_and_booking_function_are_used():
    table = [{"name": "Casa Nuova", "food": "italian", "area": "north", "pricerange": "cheap", "phone": "555 0100"}]
    requests = []
    agent = MLBTAgent(tables={"restaurant": table}, book=lambda request: requests.append(request) or "XY-7")
    text = " ".join(replies(agent, [*DINNER, "What was the reference number again?"]))
    assert "Casa Nuova" in text and "555 0100" in text and text.count("XY-7") == 2
    assert [(one.entity["name"], one.details["book people"]) for one in requests] == [("Casa Nuova", "4")]


def test_a_constraint_that_the_table_has_no_column_for_is_never_stated_as_a_fact():
    agent = MLBTAgent(tables={"restaurant": [{"name": "Casa Nuova", "food": "italian"}]})
    assert "north" not in " ".join(replies(agent, [DINNER[0], "What area is it in?"]))


def test_a_refused_booking_is_not_claimed():
    agent = MLBTAgent(book=lambda _: None)
    replies(agent, DINNER)
    intents = {act[0] for act in agent.get_out_da()}
    assert "nobook" in intents and "book" not in intents and not agent.dst.state["booked"]


def test_a_failing_booking_function_loses_nothing():
    def book(_):
        raise ConnectionError("the service is down")

    agent = MLBTAgent(book=book)
    replies(agent, DINNER[:2])
    before = agent.state_return()
    with pytest.raises(ConnectionError, match="is down"):
        agent.response(DINNER[2])
    assert agent.state_return() == before


@pytest.mark.parametrize(
    "turn", [None, 7, b"hotel", {"a": 1}, [["inform", "hotel"]], "x" * (MAX_TURN_CHARACTERS + 1)], ids=type
)
def test_a_bad_turn_is_refused_and_the_dialogue_goes_on(agent, turn):
    agent.response(DINNER[0])
    with pytest.raises(TurnError):
        agent.response(turn)
    assert replies(agent, DINNER[1:]) == replies(MLBTAgent(), DINNER)[1:]


@pytest.mark.parametrize("turn", ["", "   ", "🎉"])
def test_an_empty_turn_changes_nothing_and_gets_a_question(agent, turn):
    assert agent.response(turn).endswith("?")
    agent.response(DINNER[0])
    before = values(agent)
    assert agent.response(turn).endswith("?")
    assert values(agent) == before and not agent.dst.state["booked"]


def test_both_ends_of_a_long_turn_are_read(agent):
    agent.response(
        "I need a train to Ely. " + "It has been a very long day for me. " * 100 + "The train should leave on Sunday."
    )
    assert values(agent) == {("train", "destination"): "ely", ("train", "day"): "sunday"}


def test_interleaved_and_threaded_agents_reply_as_they_do_alone():
    alone = [replies(MLBTAgent(), turns) for turns in (DINNER, JOURNEY)]
    first, second = MLBTAgent(), MLBTAgent()
    interleaved = [(first.response(one), second.response(other)) for one, other in zip(DINNER, JOURNEY, strict=True)]
    assert [list(side) for side in zip(*interleaved, strict=True)] == alone
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda turns: replies(MLBTAgent(), turns), [DINNER, JOURNEY] * 8)) == alone * 8
    assert first.dst.engine is second.dst.engine


@given(st.lists(TURNS, min_size=1, max_size=4))
def test_any_text_gives_a_valid_state_and_a_reply_without_placeholders(turns):
    agent = MLBTAgent()
    schema = agent.dst.engine.schema
    for turn in turns:
        reply = agent.response(turn)
        belief = agent.dst.state["belief_state"]
        assert {domain: list(slots) for domain, slots in belief.items()} == schema.tracked
        assert all(isinstance(value, str) for slots in belief.values() for value in slots.values())
        assert reply.strip() and not reply[0].islower() and reply[-1] in ".?!"
        assert not re.search(r"\[[a-z ]+\]|<unk>| -s\b", reply)


@given(st.lists(TURNS, max_size=3), st.lists(TURNS, min_size=1, max_size=2))
def test_saving_and_restoring_a_dialogue_changes_nothing(before, after):
    agent, restored = MLBTAgent(), MLBTAgent()
    replies(agent, [DINNER[0], *before])
    restored.state_replace(json.loads(json.dumps(agent.state_return())))
    pickled = pickle.dumps(agent)
    assert len(pickled) < 50_000
    assert replies(restored, after) == replies(pickle.loads(pickled), after) == replies(agent, after)
    assert restored.state_return() == agent.state_return()
