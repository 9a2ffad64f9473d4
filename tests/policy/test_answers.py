"""Whose facts the bundled agent gives, and what it says when it has none."""

import re

import pytest

from mlbt_convlab import MLBTAgent
from mlbt_convlab.dialogue.belief import filled

ANY_FACT = re.compile(r"\d{11}|cb\d")


def last_reply(*turns, **options):
    agent = MLBTAgent(**options)
    return [agent.response(turn) for turn in turns][-1]


@pytest.mark.parametrize("before", [[], ["I need a cheap guesthouse in the north"], ["Tell me about Cote"]])
def test_a_fact_belongs_to_the_venue_that_was_asked_about(before):
    reply = last_reply(*before, "Can I have the postcode for Kohinoor?")
    assert "Kohinoor" in reply and re.findall(r"cb\w+", reply) == ["cb12as"]


def test_a_follow_up_names_its_venue():
    assert "Kohinoor" in last_reply("I'm looking for Kohinoor", "What is their phone number?")


def test_a_name_in_no_table_gets_no_other_venues_facts():
    reply = last_reply("Tell me about Cote", "What's the phone number of the Velvet Giraffe?")
    assert "could not find Velvet Giraffe" in reply and not ANY_FACT.search(reply)


def test_a_name_that_fits_several_venues_gets_a_question():
    agent = MLBTAgent()
    question = agent.response("What's the phone number of Pizza Hut?")
    assert question.count("Pizza Hut") == 3 and question.endswith("?") and not ANY_FACT.search(question)
    assert "01223323737" in agent.response("Pizza Hut Cherry Hinton")


def test_a_request_with_no_venue_gets_a_question():
    reply = last_reply("What is the restaurant's postcode?")
    assert reply.endswith("?") and not ANY_FACT.search(reply)


@pytest.mark.parametrize(
    ("hotel", "answer"), [("Cityroomz", "does not have parking"), ("Hamilton Lodge", "has parking")]
)
def test_a_yes_or_no_question_is_answered_and_is_no_constraint(hotel, answer):
    agent = MLBTAgent()
    reply = agent.response(f"Is there parking at {hotel}?")
    assert f"{hotel} {answer}" in reply and reply.startswith("Yes") != ("not" in answer)
    assert filled(agent.dst.state["belief_state"]).keys() == {("hotel", "name")}


@pytest.mark.parametrize("question", ["Is there a gym?", "Can I bring my cat?", "What time is check-out?"])
def test_what_the_tables_do_not_hold_gets_a_plain_answer(question):
    reply = last_reply("Tell me about Hamilton Lodge", question)
    assert "don't have" in reply and "?" not in reply


def test_an_excluded_value_is_never_searched_for():
    agent = MLBTAgent()
    agent.response("Find me a cheap restaurant in the south, but not Chinese")
    assert agent.dst.state["belief_state"]["restaurant"]["food"] == ""
    assert "Nandos" in agent.response("What is the address?")


def test_small_talk_changes_nothing():
    agent = MLBTAgent()
    agent.response("I need a train from Ely to Cambridge")
    before = agent.dst.state["belief_state"]
    agent.response("My neighbour's cat had 6 kittens on Sunday")
    assert agent.dst.state["belief_state"] == before


def test_a_bare_station_fills_one_slot():
    agent = MLBTAgent()
    agent.response("I need a train to Norwich on Monday")
    agent.response("Stevenage")
    train = agent.dst.state["belief_state"]["train"]
    assert (train["departure"], train["destination"]) == ("stevenage", "norwich")


def test_a_constraint_that_the_table_cannot_check_is_not_ignored_in_silence():
    tables = {"restaurant": [{"name": "Casa Nuova", "food": "italian"}]}
    assert "cannot check" in last_reply("I want an Italian restaurant in the north", tables=tables)


def test_a_filled_in_value_is_never_changed():
    tables = {"restaurant": [{"name": "Bora Bora", "food": "thai", "area": "north", "phone": "+44 20 7777 7777"}]}
    reply = last_reply("I want Thai food in the north", "What is the phone number?", tables=tables)
    assert "Bora Bora" in reply and "+44 20 7777 7777" in reply


def test_a_crime_gets_the_polices_number():
    assert "01223358966" in last_reply("someone stole my phone, who do i call")


def test_a_town_with_two_stations_is_read_back_with_one():
    calls = []
    reply = last_reply("Book 2 tickets from London to Cambridge on Sunday after 10:00", book=calls.append)
    assert reply.endswith("?") and not calls
