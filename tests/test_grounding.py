"""What the agent may say, apart from any network."""

import pytest

from mlbt_convlab.dialogue import claims, moves
from mlbt_convlab.dialogue.memory import Memory
from mlbt_convlab.dialogue.situation import Situation
from mlbt_convlab.dialogue.wording import is_supported, qualified, realise
from mlbt_convlab.inference.bundle import BUNDLED, read_blueprint
from mlbt_convlab.plugin.loading import multiwoz_database

SCHEMA = read_blueprint(BUNDLED).schema
STAY = {"book day": "monday", "book people": "1", "book stay": "2"}


def situation(domain, values, requests=(), text=""):
    memory = Memory()
    memory.hear_user(text, {domain: values}, [["request", domain, slot, "?"] for slot in requests], domain)
    return Situation(SCHEMA, multiwoz_database(), memory, domain)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("i have booked [name] for you .", {"booked", "[name]"}),
        ("i can book that for you .", {"offerbook"}),
        ("the booking was unsuccessful .", {"nobook"}),
        ("sorry , there are no hotels with free parking .", {"nooffer", "with parking"}),
        ("it has wifi but no parking .", {"has internet", "lacks parking"}),
        ("no problem , which area and what price range ?", {"request area", "request price range"}),
        ("the entrance fee is not listed .", {"unknown"}),
    ],
)
def test_moves_are_read_from_words(sentence, expected):
    assert claims.read_moves(moves.split_words(sentence), SCHEMA.tracked["hotel"]) == expected


@pytest.mark.parametrize(
    ("values", "sentence", "supported"),
    [
        ({"name": "cityroomz"}, "[name] has free wifi .", True),
        ({"name": "cityroomz"}, "[name] has free parking .", False),
        ({"name": "cityroomz"}, "i have booked it for you .", False),
        ({"name": "cityroomz", **STAY}, "your reference is [ref] .", False),
        ({"name": "cityroomz"}, "it is close to the station .", False),
        ({"area": "north"}, "there are no hotels like that .", False),
        ({"area": "north"}, "there are [choice] in the [wanted area] .", True),
        ({"area": "north"}, "they are all [price range] .", False),
        ({"area": "north", "stars": "5"}, "i recommend [name] .", False),
    ],
)
def test_only_what_the_database_and_the_bookings_confirm_is_supported(values, sentence, supported):
    assert is_supported(moves.split_words(sentence), situation("hotel", values)) == supported


@pytest.mark.parametrize(
    ("values", "sentence", "limited"),
    [
        ({"food": "korean", "area": "north"}, "there are no [wanted food] restaurants .", True),
        ({"food": "korean", "area": "north"}, "there are no [wanted food] restaurants in the [wanted area] .", False),
        ({"name": "purple walrus"}, "sorry , there are no restaurants in the area .", True),
        ({"food": "italian", "area": "north"}, "there are [choice] [wanted food] places .", True),
    ],
)
def test_a_count_that_is_true_only_of_the_whole_search_says_so(values, sentence, limited):
    said = " ".join(qualified(moves.split_words(sentence), situation("restaurant", values)))
    assert said == sentence.replace(" .", " meeting your criteria ." if limited else " .")


def test_a_booking_needs_every_detail_and_an_entity():
    assert situation("hotel", {"area": "north", **STAY}).can_book
    assert not situation("hotel", {"area": "north", **STAY, "book day": "dontcare"}).can_book
    assert not situation("hotel", {"name": "nowhere inn", **STAY}).can_book
    assert not situation("taxi", {"departure": "a", "destination": "b"}).can_book
    assert not situation("hotel", {"area": "north", **STAY}, text="i do not want to book yet").can_book


def test_a_request_must_be_answered_with_the_entity_named():
    assert situation("restaurant", {"food": "thai"}, ["phone"]).complete(["[ref]"]) == {"[phone]", "[name]"}
    assert "unknown" in situation("attraction", {"name": "adc theatre"}, ["entrance fee"]).required
    assert situation("restaurant", {"food": "martian"}, ["phone"]).complete(["[name]"]) == {"nooffer"}


def test_a_sentence_is_filled_in_and_punctuated():
    words = moves.split_words("the [name] is a [price range] [food] place , and i'm glad")
    assert realise(words, situation("restaurant", {"name": "the golden curry"})) == (
        "The Golden Curry is an expensive Indian place, and I'm glad."
    )
