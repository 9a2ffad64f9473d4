"""`UnifiedRulePolicy` keeps to the entity that it named, and ConvLab's own `RulePolicy` is left as it is."""

import json
import pickle
import random

import pytest

from mlbt_convlab import UnifiedRulePolicy

# isort: split
from convlab.dialog_agent import PipelineAgent
from convlab.dst.rule.multiwoz import RuleDST
from convlab.policy.rule.multiwoz import RulePolicy
from convlab.util.multiwoz.dbquery import Database

SEEDS = range(8)
MODERATE = ["inform", "hotel", "price range", "moderate"]
ADDRESS = ["request", "hotel", "address", "?"]
PEOPLE = ["inform", "hotel", "book people", "2"]


@pytest.fixture(scope="module")
def entity():
    database = Database()
    return lambda domain, name: database.query(domain, [("name", name)])[0]


@pytest.fixture(scope="module")
def system():
    return PipelineAgent(None, RuleDST(), UnifiedRulePolicy(), None, "sys")


def say(system, *acts):
    """The values in the answer, by slot."""
    return {slot: value for _, _, slot, value in system.response(list(acts))}


def begin(system, seed, *acts):
    random.seed(seed)
    system.init_session()
    return say(system, *acts)


@pytest.mark.parametrize("domain", ["hotel", "restaurant", "attraction"])
def test_facts_are_of_the_named_entity_even_after_another_domain(system, entity, domain):
    names = set()
    for seed in SEEDS:
        named = entity(domain, begin(system, seed, ["inform", domain, "area", "north"])["name"])
        assert say(system, ["request", domain, "address", "?"]) == {"address": named["address"]}
        say(system, ["request", "police", "phone", "?"])
        assert say(system, ["request", domain, "postcode", "?"]) == {"postcode": named["postcode"]}
        names.add(named["name"])
    assert len(names) > 1


def test_the_booking_and_later_facts_are_of_the_named_entity(system, entity):
    for seed in SEEDS:
        named = entity("hotel", begin(system, seed, MODERATE)["name"])
        assert say(system, PEOPLE)["ref"] == named["Ref"]
        assert say(system, ADDRESS) == {"address": named["address"]}


@pytest.mark.parametrize("acts", [[MODERATE, ADDRESS], [ADDRESS, MODERATE]])
def test_a_name_and_a_fact_in_one_answer_agree(system, entity, acts):
    for seed in SEEDS:
        answer = begin(system, seed, *acts)
        assert answer["address"] == entity("hotel", answer["name"])["address"]


def test_an_entity_that_takes_the_place_of_one_that_no_longer_fits_is_named(system, entity):
    for seed in SEEDS:
        begin(system, seed, MODERATE)
        answer = say(system, ["inform", "hotel", "price range", "cheap"], PEOPLE)
        booked = entity("hotel", answer["name"])
        assert (booked["pricerange"], booked["Ref"]) == ("cheap", answer["ref"])


def test_a_booking_is_in_the_domain_that_has_a_match(system, entity):
    hotel = [["inform", "hotel", "area", "south"], ["inform", "hotel", "stars", "0"], PEOPLE]
    table = [["inform", "restaurant", "name", "little seoul"], ["inform", "restaurant", "book people", "2"]]
    begin(system, 0, *hotel, *table)
    assert ["inform", "restaurant", "ref", entity("restaurant", "little seoul")["Ref"]] in system.get_out_da()


def test_a_taxi_stays_the_same_until_the_journey_changes(system):
    car = begin(system, 0, ["inform", "taxi", "leave at", "10:00"])
    assert say(system, ["request", "taxi", "phone", "?"]) == car
    assert say(system, ["inform", "taxi", "leave at", "12:00"])["phone"] != car["phone"]


def test_a_pickle_and_a_cache_keep_the_dialogue(system, entity):
    named = entity("hotel", begin(system, 1, MODERATE)["name"])
    assert named["name"] != "a and b guest house"
    state = system.dst.state | {"user_action": [ADDRESS]}
    restored = UnifiedRulePolicy()
    restored.from_cache(json.loads(json.dumps(system.policy.to_cache())))
    for policy in (pickle.loads(pickle.dumps(system.policy)), restored):
        assert policy.predict(state) == [["inform", "hotel", "address", named["address"]]]


def test_convlabs_own_policy_still_answers_from_its_first_match():
    stock = PipelineAgent(None, RuleDST(), RulePolicy(), None, "sys")
    assert begin(stock, 1, MODERATE)["name"] != "a and b guest house"
    assert say(stock, ADDRESS) == {"address": "124 tenison road"}
