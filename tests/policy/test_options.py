"""Choosing among matches, trains by their times, comparisons, and turns about the conversation itself."""

import re

import pytest
from test_answers import last_reply

from mlbt_convlab import MLBTAgent

TO_ELY = "I need a train from Cambridge to Ely on Tuesday"


def rows(agent, domain, **values):
    table = agent.dst.engine.database.tables[domain]
    return [row for row in table if all(row[slot] == value for slot, value in values.items())]


def named(agent, domain, reply):
    return [
        agent.dst.engine.database.tables[domain][row] for _, row in agent.dst.engine.database.mentions(reply.lower())
    ]


def test_a_list_gives_five_at_a_time_and_a_place_in_it_picks_one():
    agent = MLBTAgent()
    first = named(agent, "restaurant", agent.response("Please list the Indian restaurants"))
    second = named(agent, "restaurant", agent.response("Show me more of them"))
    assert len(first) == len(second) == 5 and not any(row in first for row in second)
    assert {row["food"] for row in first + second} == {"indian"}
    agent.response("The third one")
    assert second[2]["phone"] in agent.response("What is the phone number?")


def test_a_list_that_is_narrowed_is_listed_again():
    agent = MLBTAgent()
    agent.response("List the museums")
    listed = named(agent, "attraction", agent.response("Only museums in the east please"))
    assert listed == rows(agent, "attraction", type="museum", area="east")


@pytest.mark.parametrize(
    ("domain", "turn", "fits"),
    [
        ("restaurant", "List the Thai or Korean restaurants", lambda row: row["food"] in ("thai", "korean")),
        ("hotel", "List the guesthouses with at least 3 stars", lambda row: int(row["stars"]) >= 3),
        ("restaurant", "List Chinese restaurants anywhere but the centre", lambda row: row["area"] != "centre"),
    ],
)
def test_a_list_keeps_to_alternatives_bounds_and_exclusions(domain, turn, fits):
    agent = MLBTAgent()
    listed = named(agent, domain, agent.response(turn))
    assert len(listed) >= 3 and all(map(fits, listed))


@pytest.mark.parametrize(
    ("turns", "leaves"),
    [
        (["Which is the first one?"], "05:50"),
        (["When is the last one?"], "23:50"),
        (["Which is the first one?", "And the next one?"], "07:50"),
        (["It has to leave before 9"], "07:50"),
    ],
)
def test_a_train_is_chosen_by_its_time(turns, leaves):
    assert leaves in last_reply(TO_ELY, *turns)


def test_a_train_is_called_by_the_time_that_it_leaves():
    assert "10:07" in last_reply("When does the 09:50 from Cambridge to Ely get in on Tuesday?")


def test_a_train_that_arrives_after_midnight_is_not_early():
    reply = last_reply(f"{TO_ELY}, arriving by 06:00")
    assert not re.search(r"TR\d", reply) and re.search(r"\b(no|not|sorry)\b", reply)


def test_a_train_that_runs_on_another_day_is_read_back_with_that_day():
    calls = []
    reply = last_reply("Book 2 tickets on TR7075 on Friday", book=calls.append)
    assert "runs on Monday" in reply and reply.endswith("?") and not calls


def test_two_venues_each_get_their_own_fact():
    reply = last_reply("What are the postcodes of Cotto and Kohinoor?")
    assert re.search(r"Cotto is cb11bg.*Kohinoor is cb12as", reply)


def test_a_question_is_asked_again_of_another_name():
    assert "cb12as" in last_reply("What is the postcode of Cotto?", "And for Kohinoor?")


def test_a_comparison_is_answered_from_the_table():
    assert last_reply("Which is cheaper, Cotto or Nandos?").startswith("Nandos is cheaper")


def test_a_cheaper_one_is_cheaper_or_there_is_none():
    agent = MLBTAgent()
    agent.response("Tell me about Nandos")
    assert "lower price range than Nandos" in agent.response("Is there a cheaper one?")


@pytest.mark.parametrize(
    ("turn", "fact"),
    [("How much is a double room at the Acorn?", "75"), ("When is the Fitzwilliam Museum open?", "10 a.m.")],
)
def test_room_prices_and_opening_hours_are_given(turn, fact):
    assert fact in last_reply(turn)


def test_the_conversation_can_be_recapped_repeated_and_started_again():
    agent = MLBTAgent(book=lambda _: "K7")
    agent.response("Book Cotto for 2 people on Friday at 7pm")
    recap = agent.response("What did I book?")
    assert "Cotto" in recap and "K7" in recap and agent.response("Say that again") == recap
    agent.response("Start over")
    assert not any(agent.dst.state["belief_state"]["restaurant"].values()) and agent.dst.state["booked"]
    assert "trains" in agent.response("What can you do?")


def test_a_user_who_asks_again_gets_other_words():
    agent = MLBTAgent()
    assert len({agent.response("Does Cotto allow dogs?") for _ in range(2)}) == 2


def test_a_new_time_to_leave_replaces_an_earlier_time_to_arrive():
    assert "17:50" in last_reply(f"{TO_ELY}, arriving by 9am", "What is the first one that leaves after 5pm?")


def test_tickets_are_added_up():
    assert "3 tickets come to 70.80 pounds" in last_reply("Book 3 tickets on TR7075", "What is the total price?")
