"""Turns that accept an offer and ask for more, and details that point to another booking."""

import pytest

from mlbt_convlab import MLBTAgent

OUTWARD = "I need a train from Cambridge to Ely on Monday after 9am"


def booked_in(*turns):
    requests = []
    agent = MLBTAgent(book=lambda request: requests.append(request) or f"R{len(requests)}")
    return requests, [agent.response(turn) for turn in turns]


def test_the_return_journey_does_not_displace_the_outward_one_and_is_read_back():
    requests, replies = booked_in(OUTWARD, "Yes, book 2 tickets. And we come back after 5pm")
    assert [request.entity["departure"] for request in requests] == ["cambridge"]
    assert "from Ely to Cambridge" in replies[-1] and replies[-1].endswith("?")


def test_the_return_journey_waits_for_the_outward_ones_details():
    requests, _ = booked_in(OUTWARD, "Yes, book it, and we come back after 5pm", "3", "Yes", "Yes")
    assert [(one.entity["departure"], one.details["book people"]) for one in requests] == [
        ("cambridge", "3"),
        ("ely", "3"),
    ]


def test_a_yes_before_a_request_for_a_summary_is_carried_out():
    requests, replies = booked_in("Book Nandos for 2 tomorrow at 7pm", "Yes. Then give me a summary")
    assert len(requests) == 1 and "You have a booking of Nandos" in replies[-1]


def test_a_refusal_before_the_return_journey_books_nothing():
    requests, _ = booked_in(OUTWARD, "Don't book it yet. When can we come back?")
    assert not requests


@pytest.mark.parametrize(
    ("turn", "details"),
    [
        ("Also book Nandos at 7pm that day, same people", {"book day": "friday", "book people": "3"}),
        ("And book the Acorn for the same people, Friday and Saturday night", {"book stay": "2", "book people": "3"}),
    ],
)
def test_details_are_taken_from_the_booking_that_they_point_to(turn, details):
    requests, _ = booked_in("Book 3 tickets on the 09:50 from Cambridge to Ely on Friday", turn, "Yes")
    assert len(requests) == 2 and details.items() <= requests[1].details.items()


def test_a_second_request_in_another_domain_is_answered_too():
    requests, (reply,) = booked_in("Book Nandos for 2 on Monday at 1pm. Also, where is the Ashley Hotel?")
    assert len(requests) == 1 and "74 chesterton road" in reply


def test_a_yes_is_carried_out_whatever_else_the_turn_asks():
    requests, replies = booked_in("Book Nandos for 2 tomorrow at 7pm", "Yes. Are there any museums in the east?")
    assert len(requests) == 1 and "R1" in replies[-1]


@pytest.mark.parametrize("turn", ["Yes. Sorry, make it 5 people", "Yes. And at 8pm", "Yes, but on Friday"])
def test_a_yes_that_is_corrected_books_nothing_that_the_user_took_back(turn):
    requests, _ = booked_in("Book Nandos for 2 tomorrow at 7pm", turn)
    assert not requests


def test_a_request_that_waits_is_in_the_state_and_is_answered_after_the_booking(agent):
    agent.response(OUTWARD)
    assert "How many tickets" in agent.response("Yes, book it. I also need a cheap Indian restaurant in the north")
    assert agent.dst.state["belief_state"]["restaurant"]["food"] == "indian"
    reply = agent.response("Two")
    assert "I have booked TR" in reply and "Royal Spice" in reply
