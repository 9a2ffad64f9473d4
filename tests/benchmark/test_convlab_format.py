"""Reading and writing ConvLab's prediction format, with either kind of dialogue id."""

import json

import pytest
from toy_corpus import right_predictions, write_toy_corpus

from mlbt_convlab import MLBTError, evaluate
from mlbt_convlab.data.dataset import read_dataset


@pytest.fixture
def toy(tmp_path):
    return read_dataset(write_toy_corpus(tmp_path / "toy.zip"), ["test"])


@pytest.fixture
def samples(toy, tmp_path):
    evaluate(predictions=right_predictions(), data=toy, save_predictions=tmp_path / "saved.json", format="convlab")
    return json.loads((tmp_path / "saved.json").read_text())


def without(samples, *keys):
    return [{key: value for key, value in sample.items() if key not in keys} for sample in samples]


@pytest.mark.parametrize("keys", [(), ("dialogue_id",), ("dialogue_id", "utterance", "utt_idx")])
def test_samples_score_as_the_exchange_format_does_with_or_without_ids(toy, samples, keys):
    expected = evaluate(predictions=right_predictions(), data=toy).scores
    assert evaluate(predictions=without(samples, *keys), data=toy).scores == expected


def test_the_samples_own_labels_and_other_predictions_are_not_scored(toy, samples):
    samples[0]["state"] = {}
    for sample in samples:
        sample["predictions"] = {"state": sample["state"], "dialogue_acts": []}
    assert evaluate(predictions=samples, data=toy).scores["joint_accuracy"] == 66.67


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda samples: samples[::-1], "sample 1: it should be user turn 1 of stay"),
        (lambda samples: without(samples[1:], "dialogue_id"), "sample 1: .* another 'utterance'"),
        (lambda samples: without(samples[1:], "dialogue_id", "utterance"), "2 samples for the split's 3 user turns"),
        (lambda samples: without(samples * 2, "dialogue_id"), "6 samples, but the split has 3"),
        (lambda samples: samples * 2, "sample 4: trip has only 1 user turns"),
        (lambda samples: without(samples, "predictions"), "sample 1: .* an object with 'predictions'"),
        (lambda samples: [samples[0] | {"dialogue_id": "other"}], "'other', which is not in this split"),
    ],
)
def test_samples_that_do_not_line_up_with_the_split_are_refused(toy, samples, damage, cause):
    with pytest.raises(MLBTError, match=cause):
        evaluate(predictions=damage(samples), data=toy)


@pytest.mark.parametrize("name", ["sng0073", "SNG0073.json", "multiwoz21-test-0"])
def test_either_format_takes_either_kind_of_id(test_split, name):
    turns = [{"state": {}} for _ in test_split.splits["test"][0].turns]
    for predictions in ({name: turns}, [{"dialogue_id": name, "predictions": turn} for turn in turns]):
        (scored,) = evaluate(predictions=predictions, data=test_split).breakdowns.scored
        assert scored.dialogue.name == "sng0073"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "csv"}, "no format 'csv'"),
        ({"save_predictions": None}, "--format has no effect"),
        ({"gold_states": True}, "needs predicted states"),
        ({"predictions": {"trip": [{"response": "hello"}]}}, "needs predicted states"),
    ],
)
def test_a_format_that_cannot_be_written_is_refused(toy, tmp_path, options, cause):
    with pytest.raises(MLBTError, match=cause):
        evaluate(**{"data": toy, "format": "convlab", "save_predictions": tmp_path / "saved.json"} | options)
    assert not (tmp_path / "saved.json").exists()
