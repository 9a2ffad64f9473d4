from dataclasses import replace
from random import Random

import pytest

from mlbt_convlab import MLBTNLU
from mlbt_convlab.data.dataset import Annotation, Dialogue, Turn
from mlbt_convlab.nlu.examples import ExampleMaker
from mlbt_convlab.nlu.training import train_nlu

REQUEST = "I need a cheap hotel in the north."
REQUEST_ACTS = [Annotation("inform", "hotel", "price range", "cheap"), Annotation("inform", "hotel", "area", "north")]
REPLY = "Try the Acorn Guest House, on 01223353888. It has no parking."
REPLY_ACTS = [Annotation("recommend", "hotel", "name", "acorn guest house"), Annotation("inform", "hotel", "parking")]
DIALOGUE = Dialogue("one", [Turn("", REQUEST, REQUEST_ACTS, {}, REPLY, REPLY_ACTS)], {}, {})


@pytest.fixture(scope="module")
def corpus(test_split):
    """MultiWOZ's schema and hotels, with a made-up dialogue."""
    return replace(test_split, tables={"hotel": test_split.tables["hotel"]}, splits={"train": [DIALOGUE]})


def placed(tagged):
    return [(span.intent, span.slot, tagged.text[span.start : span.end]) for span in tagged.spans]


def test_values_get_the_databases_spelling_and_a_reference_is_a_booking():
    nlu = MLBTNLU()
    assert nlu.predict("I am looking for museums in the centre of town.") == [
        ["inform", "attraction", "type", "museum"],
        ["inform", "attraction", "area", "centre"],
    ]
    context = ["Please book the hotel for two people."]
    assert ["inform", "hotel", "book people", "2"] in nlu.predict(context[0])
    assert ["book", "hotel", "", ""] in nlu.predict("Booking was successful. Reference number is: 00000012.", context)


def test_a_reply_gains_the_acts_that_its_annotation_missed(corpus):
    _, reply = ExampleMaker(corpus).from_corpus(DIALOGUE)
    assert placed(reply) == [("recommend", "name", "acorn guest house"), ("inform", "phone", "01223353888")]
    assert reply.labels == [("inform", "hotel", "parking", "no")]


def test_spans_follow_the_values_that_are_swapped_in(corpus):
    maker = ExampleMaker(corpus)
    _, reply = maker.from_corpus(DIALOGUE)
    varied = maker.varied(reply, Random(1))
    (_, _, name), (_, _, phone) = placed(varied)
    assert name in {row["name"] for row in corpus.tables["hotel"]} - {"acorn guest house"}
    assert varied.text == f"try the {name}, on {phone}. it has no parking."


def test_a_few_steps_of_training_give_a_model_that_tags_what_it_was_shown(corpus, tmp_path):
    same = Turn(
        REPLY, "And a restaurant in the same area.", [Annotation("inform", "restaurant", "area", "same area")], {}
    )
    templated = replace(DIALOGUE, turns=[*DIALOGUE.turns, same])
    train_nlu(corpus, [templated] * 20, tmp_path, epochs=30)
    nlu = MLBTNLU(tmp_path)
    assert nlu.predict(REQUEST) == [list(act[:4]) for act in REQUEST_ACTS]
    assert nlu.predict(same.user, [REQUEST, REPLY]) == [["inform", "restaurant", "area", "north"]]
