"""Booking details as people really put them. Each is booked right, at once or after a yes."""

import pytest
from test_booking_flow import ORDER, Desk


def booked(*turns):
    desk = Desk()
    desk.say(*turns[:-1], "Thanks")
    before = len(desk.requests)
    reply = desk.say(turns[-1])
    if len(desk.requests) == before and reply.endswith("?"):
        desk.say("Yes please")
    return desk.requests[before:]


@pytest.mark.parametrize(
    ("party", "count"),
    [
        ("me and my husband", "2"),
        ("2 adults and 3 children", "5"),
        ("three couples", "6"),
        ("my boss and two guests, three in total,", "3"),
    ],
)
def test_a_party_is_counted(party, count):
    (request,) = booked(f"Book Cotto for {party} on Friday at 7pm")
    assert request.details["book people"] == count


@pytest.mark.parametrize(("stay", "nights"), [("a week from Friday", "7"), ("Friday to Monday", "3")])
def test_a_stay_is_counted(stay, nights):
    (request,) = booked(f"Book Hamilton Lodge for 2 people for {stay}")
    assert (request.details["book day"], request.details["book stay"]) == ("friday", nights)


@pytest.mark.parametrize(
    ("change", "slot", "value"),
    [
        ("Please make it half an hour later", "book time", "18:30"),
        ("Change that to half past eight", "book time", "20:30"),
        ("Please add two more people to the table", "book people", "5"),
    ],
)
def test_a_change_counts_from_the_booking(change, slot, value):
    (request,) = booked(ORDER, change)
    assert (request.details[slot], request.replaces) == (value, "K1")


def test_two_orders_in_a_turn_keep_their_own_details():
    requests = booked(
        "Book Cotto for 4 people on Friday at 7pm and Hamilton Lodge for 2 people for 3 nights from Monday"
    )
    people = {request.domain: request.details["book people"] for request in requests}
    assert people == {"restaurant": "4", "hotel": "2"}


def test_a_taxi_goes_to_a_place_that_no_table_holds():
    (request,) = booked("I need a taxi from Cotto to the station at 9am")
    assert request.details["departure"] == "cotto" and "station" in request.details["destination"]


@pytest.mark.parametrize("number", ["14.75", "7.5", "2.125"])
def test_a_decimal_number_is_no_count(number):
    desk = Desk()
    desk.say(ORDER, f"Move it to {number}")
    assert len(desk.requests) == 1


@pytest.mark.parametrize(
    "turns",
    [
        ["Four of us are coming from Ely on Monday and want to arrive by 5pm", "Cambridge"],
        ["We need a moderately priced hotel in the centre, 3 people, two nights", "Friday"],
    ],
)
def test_a_trip_that_is_only_described_is_not_booked(turns):
    desk = Desk()
    desk.say(*turns)
    assert not desk.requests
