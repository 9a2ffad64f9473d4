"""The bundled model over a user's own tables, with no training."""

import pytest

from mlbt_convlab import MLBTAgent, MLBTError, MLBTTracker

RESTAURANTS = [
    {"name": "Quill and Fig", "food": "persian", "area": "Downtown", "phone": "555 0101", "Dress code": "smart"},
    {"name": "Harbour Lights", "food": "seafood", "area": "Dockside", "phone": "555 0102", "Dress code": "casual"},
]


@pytest.fixture
def calls():
    return []


@pytest.fixture
def agent(calls):
    return MLBTAgent(
        tables={"restaurant": RESTAURANTS}, domains=["restaurant"], book=lambda one: calls.append(one) or "K1"
    )


@pytest.mark.parametrize("row", RESTAURANTS)
def test_the_towns_own_areas_are_searched(agent, row):
    agent.response(f"I'm looking for a restaurant in {row['area']}")
    assert agent.dst.state["belief_state"]["restaurant"]["area"] == row["area"].lower()
    assert row["phone"] in agent.response("What is the phone number?")


def test_an_extra_column_is_answered_by_its_name(agent):
    reply = agent.response("What is the dress code at Harbour Lights?")
    assert "Harbour Lights" in reply and "casual" in reply


def test_a_name_from_the_corpus_is_not_found_and_books_nothing(agent, calls):
    assert "could not find" in agent.response("Book Pizza Express for 2 people on Friday at 7pm")
    agent.response("Yes please")
    assert not calls


@pytest.mark.parametrize("turn", ["I need a cheap hotel", "Is there a train to London on Friday?", "I need the police"])
def test_a_domain_that_is_not_offered_is_refused(agent, turn):
    reply = agent.response(turn)
    assert "I can look up restaurants." in reply and "cambridge" not in reply.lower()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"domains": "hotel"}, "must be a list"),
        ({"domains": []}, "must be a list"),
        ({"domains": ["spa"]}, "no domain 'spa'"),
        ({"domains": ["hotel"], "tables": {"restaurant": RESTAURANTS}}, "not among the domains"),
    ],
)
def test_wrong_domains_are_named(options, cause):
    with pytest.raises(MLBTError, match=cause):
        MLBTTracker(**options)


@pytest.mark.parametrize("turn", ["I want a restaurant with a casual dress code", "I want a casual restaurant"])
def test_an_extra_column_narrows_a_search(agent, turn):
    reply = agent.response(turn)
    assert "Harbour Lights" in reply and "Quill" not in reply


def test_an_area_that_the_table_lacks_is_not_dropped_in_silence(agent):
    reply = agent.response("I want a Persian restaurant in Chelsea")
    assert "chelsea" in reply.lower() or "Quill" not in reply


def test_a_name_that_another_policy_offers_is_followed():
    tracker = MLBTTracker()
    tracker.update_turn(None, "I need a guesthouse in the north")
    state = tracker.update_turn("I recommend brindlecombe lodge. Shall I book it?", "Yes, book it for 2 people")
    assert state["belief_state"]["hotel"]["name"] == "brindlecombe lodge"
