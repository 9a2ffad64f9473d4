"""What the agent may say, apart from any network."""

import pytest

from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.templates import split_words
from mlbt_convlab.dialogue.understanding import Understanding
from mlbt_convlab.dst.updates import add_user_turn
from mlbt_convlab.nlg.act_parser import ActParser
from mlbt_convlab.nlg.lexicalisation import lexicalise
from mlbt_convlab.nlg.verification import is_supported, qualified
from mlbt_convlab.policy.plans import empty_plan

PARSER = ActParser(multiwoz_schema())
STAY = {"book day": "monday", "book people": "1", "book stay": "2"}


def mask(domain, values, requests=(), text=""):
    state, requested = DialogueState(), [DialogueAct("request", domain, slot, "?") for slot in requests]
    add_user_turn(
        state, multiwoz_schema(), turn=Understanding(text=text), belief={domain: values}, acts=requested, domain=domain
    )
    return empty_plan(multiwoz_database(), state, domain).mask


def context(*arguments, **options):
    return mask(*arguments, **options).context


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
def test_acts_are_read_from_words(sentence, expected):
    assert set(acts.labels(PARSER.parse(split_words(sentence), "hotel"))) == expected


@pytest.mark.parametrize(
    ("values", "sentence", "supported"),
    [
        ({"name": "cityroomz"}, "[name] has free wifi .", True),
        ({"name": "cityroomz"}, "[name] has free parking .", False),
        ({"name": "cityroomz"}, "i have booked it for you .", False),
        ({"name": "cityroomz"}, "i was able to get a room at [name] .", False),
        ({"name": "cityroomz"}, "there are rooms available .", False),
        ({"name": "cityroomz"}, "would you like to try a different day ?", False),
        ({"name": "cityroomz", **STAY}, "your reference is [ref] .", False),
        ({"name": "cityroomz"}, "it is close to the station .", False),
        ({"area": "north"}, "there are no hotels like that .", False),
        ({"area": "north"}, "there are [choice] in the [wanted area] .", True),
        ({"area": "north"}, "they are all [price range] .", False),
        ({"area": "north", "stars": "5"}, "i recommend [name] .", False),
    ],
)
def test_only_what_the_database_and_the_bookings_confirm_is_supported(values, sentence, supported):
    assert is_supported(split_words(sentence), mask("hotel", values), PARSER) == supported


@pytest.mark.parametrize(
    ("values", "sentence", "limited"),
    [
        ({"food": "korean", "area": "north"}, "there are no [wanted food] restaurants .", True),
        ({"food": "korean", "area": "north"}, "there are no [wanted food] restaurants in the [wanted area] .", False),
        ({"name": "purple walrus"}, "sorry , there are no restaurants .", True),
        ({"food": "italian", "area": "north"}, "there are [choice] [wanted food] places .", True),
    ],
)
def test_a_count_that_is_true_only_of_the_whole_search_says_so(values, sentence, limited):
    said = " ".join(qualified(split_words(sentence), context("restaurant", values), PARSER))
    assert said == sentence.replace(" .", " meeting your criteria ." if limited else " .")


def test_a_search_that_named_no_area_did_not_fail_in_one():
    sentence = split_words("sorry , there are no restaurants in the area .")
    said = qualified(sentence, context("restaurant", {"name": "purple walrus"}), PARSER)
    assert " ".join(said) == "sorry , there are no restaurants meeting your criteria ."


def test_a_booking_needs_every_detail_and_an_entity():
    assert context("hotel", {"area": "north", **STAY}).can_book
    assert not context("hotel", {"area": "north", **STAY, "book day": "dontcare"}).can_book
    assert not context("hotel", {"name": "nowhere inn", **STAY}).can_book
    assert not context("taxi", {"departure": "a", "destination": "b"}).can_book
    assert not context("hotel", {"area": "north", **STAY}, text="i do not want to book yet").can_book


def test_a_request_must_be_answered_with_the_entity_named():
    name, phone = acts.inform("name"), acts.inform("phone")
    assert mask("restaurant", {"food": "thai"}, ["phone"]).complete([acts.inform("ref")]) == {phone, name}
    assert acts.UNKNOWN in mask("attraction", {"name": "adc theatre"}, ["entrance fee"]).required
    assert mask("restaurant", {"food": "martian"}, ["phone"]).complete([name]) == {acts.NO_OFFER}


def test_a_sentence_is_filled_in_and_punctuated():
    words = split_words("the [name] is a [price range] [food] place , and i'm glad")
    assert lexicalise(words, context("restaurant", {"name": "the golden curry"}), PARSER) == (
        "The Golden Curry is an expensive Indian place, and I'm glad."
    )
