"""`compare` and its command: paired differences between two systems."""

import json
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from toy_corpus import right_predictions, write_toy_corpus

from mlbt_convlab import MLBTError, compare, evaluate
from mlbt_convlab.benchmark.paired import paired_differences
from mlbt_convlab.benchmark.transcripts import read_transcripts

SCRIPT = "<script>alert(1)</script>"
RELEASED = Path(__file__).parent / "transcripts-0.1.0.jsonl"


@pytest.fixture
def toy(tmp_path):
    return write_toy_corpus(tmp_path / "toy.zip")


def worse_predictions():
    predictions = right_predictions()
    predictions["stay"][0]["state"]["hotel"]["area"] = SCRIPT
    return predictions


def transcripts(seeds, failing=()):
    """Copies of a real dialogue about a hotel and a train. Those in `failing` fail in the hotel."""
    found = [deepcopy(read_transcripts(RELEASED)[0]) | {"seed": seed} for seed in seeds]
    for one in found:
        if one["seed"] in failing:
            one["success"], one["failures"]["hotel"] = False, SCRIPT
    return found


def difference_in_mean(a, b):
    counts = [np.column_stack([side, np.ones(len(side))]) for side in (a, b)]
    return paired_differences(*counts, lambda total: {"mean": 100 * total[0] / total[1]})["mean"]


def test_the_p_value_is_the_sign_tests_and_the_interval_is_paired():
    # B wins 9 dialogues and loses 2. The two-sided binomial probability is 2 * (1 + 11 + 55) / 2 ** 11.
    found = difference_in_mean([0] * 9 + [1] * 2 + [0, 1] * 200, [1] * 9 + [0] * 2 + [0, 1] * 200)
    assert found["p_value"] == pytest.approx(134 / 2048, abs=0.015)
    mean, error = 100 * 7 / 411, 100 * 11**0.5 / 411
    assert found["interval"] == pytest.approx([mean - 1.96 * error, mean + 1.96 * error], abs=0.3)


def test_equal_systems_do_not_differ():
    found = difference_in_mean([0, 1] * 5, [0, 1] * 5)
    assert (found["difference"], found["interval"], found["p_value"]) == (0, [0, 0], 1)


def test_the_command_compares_files_of_either_format_overall_and_by_domain(mlbt, toy, tmp_path):
    a, b, report = tmp_path / "a.json", tmp_path / "b.json.gz", tmp_path / "report.html"
    evaluate(predictions=right_predictions(), data=toy, save_predictions=a)
    own = evaluate(predictions=worse_predictions(), data=toy, save_predictions=b, format="convlab").scores
    scores = json.loads(mlbt("compare", a, b, "--data", toy, "--report", report, "--json").stdout)
    assert {name: one["b"] for name, one in scores["differences"].items()}.items() <= own.items()
    assert scores["differences"]["joint_accuracy"]["difference"] == -33.33
    by_domain = {name: one["differences"]["joint_accuracy"]["difference"] for name, one in scores["domains"].items()}
    assert by_domain == {"hotel": -50, "train": 0}
    assert (scores["dialogues"], scores["differing"]) == (2, ["stay"])
    page = report.read_text()
    assert "<script" not in page and "Wrong hotel area: &lt;script&gt;" in page


def test_only_the_dialogues_and_the_scores_that_both_have_are_compared(toy):
    tracker = {"trip": [{"state": {}}]}
    scores = compare(right_predictions(), tracker, data=toy).scores
    assert (scores["dialogues"], scores["only_in_a"], scores["only_in_b"]) == (1, 1, 0)
    assert scores["differences"]["joint_accuracy"]["difference"] == -100 and scores["differences"]["bleu"] is None


def test_transcripts_are_paired_by_seed(tmp_path):
    result = compare(transcripts(range(12)), transcripts(range(13, 1, -1), range(4, 12)), report=tmp_path / "a.html")
    scores, success = result.scores, result.scores["differences"]["success"]
    assert (scores["dialogues"], scores["only_in_a"], scores["only_in_b"]) == (10, 2, 2)
    assert (success["a"], success["b"]) == (100, 20) and success["p_value"] < 0.02
    assert scores["differences"]["lenient_success"] is None
    by_domain = {name: one["differences"]["success"]["difference"] for name, one in scores["domains"].items()}
    assert by_domain == {"hotel": -80, "train": 0}
    assert scores["differing"] == list(map(str, range(4, 12)))
    assert "Failed in hotel: &lt;script&gt;" in (tmp_path / "a.html").read_text()


def test_runs_under_different_conditions_get_a_note():
    a, b = ([transcripts([1])[0] | {"setting": {"system": str(noise), "noise": noise}}] for noise in (0, 0.1))
    assert compare(a, b).notes == ["The runs also differ in --noise: 0 in A, and 0.1 in B."]


@pytest.mark.parametrize(
    ("b", "options", "cause"),
    [
        (right_predictions(), {}, "A holds transcripts and B does not"),
        (transcripts([2]), {}, "no dialogue in common"),
        (transcripts([1, 1]), {}, "the seed 1 twice"),
        ([transcripts([1])[0] | {"goal": {"taxi": {}}}], {}, "different goals for the seed 1"),
        ([{"seed": 1, "goal": {}, "turns": []}], {}, "is not as `mlbt simulate --transcripts` writes it"),
        (transcripts([1]), {"limit": 1}, "--limit has no effect"),
    ],
)
def test_transcripts_that_cannot_be_paired_are_refused(b, options, cause):
    with pytest.raises(MLBTError, match=cause):
        compare(transcripts([1]), b, **options)


@pytest.mark.parametrize(
    ("b", "cause"),
    [({"stay": [{"state": {}}] * 2}, "no dialogue in common"), ({"trip": [{"response": "hi"}]}, "no score in common")],
)
def test_predictions_that_cannot_be_paired_are_refused(toy, b, cause):
    with pytest.raises(MLBTError, match=cause):
        compare({"trip": [{"state": {}}]}, b, data=toy)


def test_the_report_never_replaces_an_input(tmp_path):
    (tmp_path / "b.jsonl").write_bytes(RELEASED.read_bytes())
    with pytest.raises(MLBTError, match="Cannot write"):
        compare(RELEASED, tmp_path / "b.jsonl", report=tmp_path / "b.jsonl")
