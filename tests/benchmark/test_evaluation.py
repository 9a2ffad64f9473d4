"""`evaluate` and its command: options, outputs and reports."""

import json
import shutil
from dataclasses import replace

import pytest
from toy_corpus import right_predictions, write_toy_corpus

from mlbt_convlab import MLBTError, evaluate
from mlbt_convlab.benchmark.result_outputs import ResultError
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.model.bundle import BUNDLED

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def corpus(tmp_path):
    return write_toy_corpus(tmp_path / "toy.zip")


@pytest.fixture
def predictions(tmp_path):
    (tmp_path / "theirs.json").write_text(json.dumps(right_predictions()))
    return tmp_path / "theirs.json"


def test_the_command_prints_the_results_scores(mlbt, corpus, predictions):
    printed = mlbt("evaluate", "--data", corpus, "--predictions", predictions, "--json").stdout
    assert json.loads(printed) == evaluate(data=str(corpus), predictions=str(predictions)).scores


def test_a_models_saved_predictions_score_as_the_model_did(corpus, tmp_path):
    saved, report = tmp_path / "ours.json.gz", tmp_path / "report.html"
    result = evaluate(data=corpus, save_predictions=saved, report=report)
    assert result.scores["slot_f1"] > 90 and result.scores["inform"] == 100
    assert evaluate(data=corpus, predictions=saved).scores == result.scores
    assert "Slot level, layer 1" in report.read_text()


def test_gold_states_give_reply_scores_alone(corpus):
    scores = evaluate(data=corpus, gold_states=True).scores
    assert (scores["joint_accuracy"], scores["inform"]) == (None, 100)


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ({"model": BUNDLED}, "--model"),
        ({"gold_states": True}, "--gold-states"),
        ({"rules": False}, "--no-rules"),
        ({"plain": True}, "--plain"),
        ({"device": "cpu"}, "--device"),
        ({"predictions": None, "partial": True}, "--partial"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(corpus, predictions, option, name):
    with pytest.raises(MLBTError, match=f"{name} has no effect"):
        evaluate(**{"data": corpus, "predictions": predictions} | option)


@pytest.mark.parametrize("option", [{"rules": False}, {"gold_states": True}])
def test_reply_options_are_refused_for_a_tracker(corpus, tmp_path, option):
    manifest = json.loads((BUNDLED / "bundle.json").read_text())
    manifest["config"]["network"] |= {"generator_layers": 0, "policy": False}
    (tmp_path / "bundle.json").write_text(json.dumps(manifest))
    shutil.copy(BUNDLED / "tokenizer.json", tmp_path)
    with pytest.raises(MLBTError, match="no effect on a model that is only a tracker"):
        evaluate(model=tmp_path, data=corpus, **option)


def test_a_repeated_predictions_option_is_refused(mlbt, corpus, predictions):
    done = mlbt("evaluate", "--data", corpus, *["--predictions", predictions] * 2, fails=True)
    assert done.stdout == "" and "--predictions" in done.stderr and "Traceback" not in done.stderr


def test_outputs_are_checked_before_anything_is_scored(corpus, predictions, tmp_path):
    before, results = predictions.read_bytes(), []
    for report in (predictions, corpus, tmp_path, predictions / "report.html"):
        with pytest.raises(MLBTError, match="Cannot write"):
            evaluate(data=corpus, predictions=predictions, report=report, on_result=results.append)
    assert results == [] and predictions.read_bytes() == before


def test_a_models_own_files_are_never_replaced(corpus, tmp_path):
    for name in ("bundle.json", "tokenizer.json"):
        shutil.copy(BUNDLED / name, tmp_path)
    with pytest.raises(MLBTError, match="Cannot write .*tokenizer.json"):
        evaluate(model=tmp_path, data=corpus, save_predictions=tmp_path / "tokenizer.json")


def test_an_output_that_fails_late_loses_neither_the_scores_nor_the_other_output(corpus, predictions, tmp_path):
    saved, report = tmp_path / "saved.json", tmp_path / "report.html"
    with pytest.raises(ResultError, match="saved.json") as raised:
        evaluate(
            data=corpus,
            predictions=predictions,
            save_predictions=saved,
            report=report,
            on_result=lambda _: saved.mkdir(),
        )
    assert raised.value.result.scores["success"] == 100 and report.is_file()


def test_the_command_prints_its_scores_when_a_file_is_cut_short(mlbt, corpus, predictions, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    # The limit would cut Python's own bytecode files short.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    report = tmp_path / "report.html"
    options = ["--data", corpus, "--predictions", predictions, "--report", report]
    done = mlbt(
        "evaluate", *options, fails=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    )
    assert done.stdout.startswith("2 of the 2 test dialogues, 3 of the 3 turns\njoint accuracy           100.00")
    assert done.stderr.splitlines() == [f"Error: Cannot write {report}: File too large"]


def test_the_breakdowns_place_each_error(corpus):
    predictions = right_predictions()
    predictions["stay"][0]["state"]["hotel"] = {"area": "south", "name": "otter's rest", "type": "guesthouse"}
    breakdowns = evaluate(data=corpus, predictions=predictions).breakdowns
    by_domain = {name: (row["joint_accuracy"], row["inform"]) for name, row in breakdowns.by_domain().items()}
    assert by_domain == {"hotel": (50, 0), "train": (100, 100)}
    assert [row["joint_accuracy"] for row in breakdowns.by_turn().values()] == [50, 100]
    assert [row["dialogues"] for row in breakdowns.by_breadth().values()] == [2, 0]
    errors = breakdowns.slot_errors()
    assert (errors["hotel area"]["wrong"], errors["hotel name"]["added"], errors["hotel parking"]["missed"]) == (1,) * 3


def test_a_report_marks_errors_and_keeps_text_as_text(corpus, tmp_path):
    dataset = read_dataset(corpus, ["test"])
    turns = dataset.splits["test"][0].turns
    turns[0] = replace(turns[0], user=SCRIPT, reply=SCRIPT)
    predictions = {"trip": [{"state": {"train": {"day": SCRIPT}}, "response": SCRIPT}]}
    evaluate(data=dataset, predictions=predictions, report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert "train leave at: empty, labelled 12:15" in page and "train: no fitting entity was offered" in page
    assert "1 of 2 dialogues, 1 of 3 turns" in page
