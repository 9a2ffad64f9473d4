import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import corpus_bleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from mlbt_convlab import activate
from mlbt_convlab.benchmark import text_metrics
from mlbt_convlab.benchmark.corpus_scores import Evaluation
from mlbt_convlab.benchmark.predictions import align
from mlbt_convlab.benchmark.reports import write_corpus_report
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.data.dataset import Dataset, Dialogue, Turn
from mlbt_convlab.dialogue.belief import nested
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_json

SCRIPT = "<script>alert(1)</script>"
TOY = Dataset(Schema(slots={}, tracked={"hotel": ["area", "book people"]}), {}, {}, {})
DIALOGUE = Dialogue(
    "d1", [Turn("", SCRIPT, [], {("hotel", "area"): "north|south", ("hotel", "book people"): "2"}, SCRIPT)], {}, {}
)


def evaluate(dataset, raw, dialogues):
    return Evaluation(dataset, align(raw, dialogues, dataset.schema.tracked, "the file"))


@pytest.fixture(scope="module")
def our_predictions(test_split):
    return SystemUnderTest().replay(test_split)(test_split.splits["test"])


@pytest.mark.parametrize(
    ("system", "known"), [("damd", (57.9, 47.6, 16.4)), ("mintl", (73.7, 65.4, 19.3)), ("pptod", (83.1, 72.7, 18.0))]
)
def test_published_outputs_get_their_known_scores(test_split, known_answers, system, known):
    summary = evaluate(test_split, read_json(known_answers / f"{system}.json"), test_split.splits["test"]).summary()
    assert (summary["inform"], summary["success"], summary["bleu"]) == pytest.approx(known, abs=0.3)


def test_the_bundled_model_keeps_its_scores(test_split, our_predictions):
    summary = evaluate(test_split, our_predictions, test_split.splits["test"]).summary()
    assert summary["dialogues"] == 1000 and summary["joint_accuracy"] >= 52 and summary["combined"] >= 100


def test_convlabs_own_script_agrees_on_our_states(test_split, our_predictions, tmp_path):
    activate()
    from convlab.dst.evaluate_unified_datasets import evaluate as convlab_evaluate

    samples = [
        {
            "state": {
                d: {s: turn.state.get((d, s), "") for s in slots} for d, slots in test_split.schema.tracked.items()
            },
            "predictions": {"state": predicted["state"]},
        }
        for dialogue in test_split.splits["test"]
        for turn, predicted in zip(dialogue.turns, our_predictions[dialogue.name], strict=True)
    ]
    (tmp_path / "samples.json").write_text(json.dumps(samples))
    theirs = convlab_evaluate(tmp_path / "samples.json")
    ours = evaluate(test_split, our_predictions, test_split.splits["test"]).summary()
    assert (ours["joint_accuracy"], ours["slot_f1"]) == pytest.approx(
        (100 * theirs["accuracy"], 100 * theirs["slot_f1"]), abs=0.005
    )


def test_the_corpus_scores_as_expected_against_itself(test_split):
    dialogues = test_split.splits["test"]
    raw = {
        one.name: [{"state": nested(turn.state), "response": text_metrics.reference(turn)} for turn in one.turns]
        for one in dialogues
    }
    summary = evaluate(test_split, raw, dialogues).summary()
    assert summary["joint_accuracy"] == summary["bleu"] == 100
    assert (summary["inform"], summary["success"]) == pytest.approx((92, 88), abs=2)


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
    assert text_metrics.bleu(counts) == pytest.approx(corpus_bleu(written, [wanted]).score)


def test_slots_and_ids_may_be_spelt_freely_and_unsupported_scores_are_null():
    summary = evaluate(TOY, {"D1.json": [{"state": {"Hotel": {"Area": "S outh", "people": 2}}}]}, [DIALOGUE]).summary()
    assert (summary["joint_accuracy"], summary["inform"], summary["bleu"]) == (100, None, None)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ([], "must be an object"),
        ({"d2": []}, "'d2', which is not in this split"),
        ({"d1": [{}, {}]}, "at most 1 turns"),
        ({"d1": ["hi"]}, "dialogue d1"),
    ],
)
def test_bad_predictions_are_refused_with_the_place(raw, cause):
    with pytest.raises(MLBTError, match=cause):
        evaluate(TOY, raw, [DIALOGUE])


def test_a_report_marks_errors_and_keeps_text_as_text(tmp_path):
    evaluation = evaluate(TOY, {"d1": [{"state": {"hotel": {"area": SCRIPT}}, "response": SCRIPT}]}, [DIALOGUE])
    write_corpus_report(tmp_path / "report.html", SCRIPT, evaluation, evaluation.summary(), [])
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert "hotel book people: empty, labelled 2" in page
