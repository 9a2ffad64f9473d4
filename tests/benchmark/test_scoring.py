"""The metrics against known answers: published scores, ConvLab's own script and SacreBLEU."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import corpus_bleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from mlbt_convlab import activate, evaluate
from mlbt_convlab.benchmark import text_metrics
from mlbt_convlab.benchmark.entity_matching import EntityMatcher
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.dialogue.belief import nested


@pytest.fixture(scope="module")
def ours(test_split):
    return evaluate(data=test_split)


@pytest.mark.parametrize(
    ("system", "known"), [("damd", (57.9, 47.6, 16.4)), ("mintl", (73.7, 65.4, 19.3)), ("pptod", (83.1, 72.7, 18.0))]
)
def test_published_outputs_get_their_known_scores(test_split, known_answers, system, known):
    scores = evaluate(predictions=known_answers / f"{system}.json", data=test_split).scores
    assert (scores["inform"], scores["success"], scores["bleu"]) == pytest.approx(known, abs=0.15)


def test_times_without_a_colon_change_no_task_score(test_split, known_answers):
    text = (known_answers / "pptod.json").read_text()
    rewritten = json.loads(re.sub(r'"(\d\d):(\d\d)"', r'"\1\2"', text))
    scores = evaluate(predictions=rewritten, data=test_split).scores
    assert (scores["inform"], scores["success"]) == pytest.approx((83.1, 72.7), abs=0.15)
    assert scores["joint_accuracy"] < 30


def test_the_bundled_model_keeps_its_scores(ours):
    assert ours.coverage.describe("test") == "1,000 of the 1,000 test dialogues, 7,372 of the 7,372 turns"
    assert ours.scores["joint_accuracy"] >= 53.4


@pytest.mark.xfail(strict=True, reason="Read-backs get no answer in a corpus. docs/results.md gives the cost.")
def test_the_bundled_model_reaches_its_combined_score(ours):
    assert ours.scores["combined"] >= 105


def test_the_booking_rules_cost_no_more_than_they_do_now(ours):
    assert ours.scores["combined"] >= 100


def test_convlabs_own_script_agrees_on_our_states(test_split, ours, tmp_path):
    activate()
    from convlab.dst.evaluate_unified_datasets import evaluate as convlab_evaluate

    saved = tmp_path / "samples.json"
    evaluate(predictions=ours.predictions, data=test_split, save_predictions=saved, format="convlab")
    theirs = convlab_evaluate(saved)
    assert ours.scores["joint_accuracy"] == pytest.approx(100 * theirs["accuracy"], abs=0.005)
    assert ours.scores["slot_f1"] == pytest.approx(100 * theirs["slot_f1"], abs=0.005)


def test_the_corpus_scores_as_expected_against_itself(test_split):
    predictions = {}
    for dialogue in test_split.splits["test"]:
        turns = [{"state": nested(turn.state), "response": text_metrics.reference(turn)} for turn in dialogue.turns]
        predictions[dialogue.name] = turns
    scores = evaluate(predictions=predictions, data=test_split).scores
    assert scores["joint_accuracy"] == scores["bleu"] == 100
    assert (scores["inform"], scores["success"]) == pytest.approx((92, 88), abs=1)


def test_an_accent_is_the_same_composed_or_not():
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    assert text_metrics.standard_text(decomposed) == composed
    assert wrong_pairs({("hotel", "name"): composed}, {("hotel", "name"): decomposed}) == []


def test_names_that_only_end_alike_are_not_one_entity(test_split):
    rows = EntityMatcher(test_split.tables, test_split.schema).matching("hotel", {"name": "acorn guest house"})
    assert [test_split.tables["hotel"][row]["name"] for row in rows] == ["acorn guest house"]


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("NAME", ["name", "value_name", "restaurant-name", "hotel name", "hotel:name", "hotelname", "room_name"]),
        ("TRAINID", ["id", "value_id", "value-id", "train", "train_id", "train-trainid"]),
        ("ID", ["hospital_id", "hotel-id"]),
        ("PRICE", ["price range", "value_pricerange", "attraction-entrance fee"]),
        ("", ["hotel", "street name", "colour"]),
    ],
)
def test_a_placeholder_has_one_class_however_it_is_spelt(kind, spellings):
    assert {text_metrics.placeholder_class(spelling) for spelling in spellings} == {kind}


@given(
    st.lists(st.sampled_from(["the", "NAME", "it's", ",", ".", "?", ":", "9", "10:30", "n't", "a.m", "!"]), max_size=12)
)
def test_skipping_moses_on_plain_sentences_changes_no_token(words):
    tokens, text = Tokenizer13a(), " ".join(words)
    assert tokens(text_metrics._retokenised(text)) == tokens(text_metrics._moses()(text))


def test_bleu_from_summed_counts_is_sacrebleus():
    written = ["the phone number is PHONE.", "what day would you like to travel?"]
    wanted = ["their phone number is PHONE.", "what day will you travel on?"]
    counts = [sum(column) for column in zip(*map(text_metrics.bleu_counts, written, wanted), strict=True)]
    assert text_metrics.bleu(text_metrics.BleuCounts(*counts)) == pytest.approx(corpus_bleu(written, [wanted]).score)
