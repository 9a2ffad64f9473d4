"""Questions about all the matches: the best by a column, one fact for each, totals, and what is near."""

import re

import pytest
from test_answers import last_reply
from test_options import named, rows

from mlbt_convlab import MLBTAgent


def test_the_cheapest_by_an_extra_column_is_chosen_and_can_be_booked(agent):
    priced = [row for row in rows(agent, "hotel", area="north") if "family price" in row]
    cheapest = min(priced, key=lambda row: int(row["family price"]))
    agent.response("I need somewhere to stay in the north")
    reply = agent.response("Which has the cheapest family room?")
    assert named(agent, "hotel", reply) == [cheapest] and cheapest["family price"] in reply
    assert named(agent, "hotel", agent.response("Book it for 4 people, 2 nights from Monday")) == [cheapest]


def test_all_that_tie_for_the_most_stars_are_named(agent):
    listed = named(agent, "hotel", agent.response("List the hotels in the south"))
    best = [row for row in listed if row["stars"] == max(row["stars"] for row in listed)]
    assert 1 < len(best) < len(listed)
    assert named(agent, "hotel", agent.response("Which of those is the best rated?")) == best


def test_a_users_own_column_of_numbers_ranks_too():
    table = [{"name": name, "area": "north", "rating": rating} for name, rating in (("Fig", "3.9"), ("Otter", "4.7"))]
    agent = MLBTAgent(tables={"restaurant": [*table, {"name": "Heron", "area": "north", "rating": "4.1"}]})
    reply = agent.response("Which restaurant in the north has the highest rating?")
    assert "Otter" in reply and "4.7" in reply and "Fig" not in reply


@pytest.mark.parametrize(("word", "slot"), [("cheapest", "price"), ("quickest", "duration")])
def test_a_town_with_two_stations_is_searched_through_both(agent, word, slot):
    trains = rows(agent, "train", destination="cambridge", day="friday")
    trains = [row for row in trains if row["departure"].startswith("london")]
    best = min(trains, key=lambda row: float(row[slot].split()[0]))
    reply = agent.response(f"What's the {word} train from London to Cambridge on Friday?")
    assert best[slot] in reply and best["departure"] in reply.lower()


def test_one_fact_is_given_for_every_match(agent):
    agent.response("I'm looking for a theatre")
    reply = agent.response("Can I have the phone numbers for all of them?")
    assert all(row["phone"] in reply for row in rows(agent, "attraction", type="theatre"))


def test_a_limit_on_the_price_keeps_only_what_is_under_it(agent):
    listed = named(agent, "hotel", agent.response("I want somewhere to stay with a double room for under £60"))
    assert listed and all(int(row["double price"]) < 60 for row in listed)


def test_an_option_is_picked_by_a_word_of_its_name():
    assert "Jesus Green Outdoor Pool" in last_reply("I'm looking for a swimming pool", "Is there an outdoor one?")


@pytest.mark.parametrize(
    ("turns", "total"),
    [
        (["How much is a double room at the Acorn Guest House?", "What would four nights come to?"], "300"),
        (["How much is Queens' College for 4 people?"], "10.00 pounds"),
    ],
)
def test_a_total_is_the_price_times_the_count(turns, total):
    assert total in last_reply(*turns)


def test_near_a_venue_means_in_its_area_and_the_reply_says_so(agent):
    agent.response("What is the phone number of the Finches Bed and Breakfast?")
    reply = agent.response("I also want a restaurant near my hotel")
    assert agent.dst.state["belief_state"]["restaurant"]["area"] == "west" and "no distances" in reply


def test_a_hospitals_phone_is_never_that_of_an_arbitrary_department(agent):
    assert not re.search(r"\d{5}", agent.response("What is the hospital's phone number?"))
    (emergency,) = rows(agent, "hospital", department="emergency department")
    assert emergency["phone"] in agent.response("The emergency department")


@pytest.mark.parametrize(
    ("turn", "said", "unsaid"),
    [
        ("What is the price of the Otter?", "60", "4.8"),
        ("Which restaurant is the cheapest?", "Heron", "Fig"),
        ("I want a restaurant in the north under 30", "Heron", "Otter"),
        ("Which restaurant is the best rated?", "Otter", "Heron"),
    ],
)
def test_a_rating_is_never_taken_for_a_price(turn, said, unsaid):
    cells = [("Fig", "3.2", "35"), ("Otter", "4.8", "60"), ("Heron", "4.5", "22")]
    table = [{"name": name, "area": "north", "rating": rating, "price": price} for name, rating, price in cells]
    reply = MLBTAgent(tables={"restaurant": table}).response(turn)
    assert said in reply and unsaid not in reply and "don't have" not in reply


def test_a_limit_on_the_price_is_no_number_of_stars(agent):
    assert named(agent, "hotel", agent.response("I need a place to stay under 50"))
    assert not agent.dst.state["belief_state"]["hotel"]["stars"]
