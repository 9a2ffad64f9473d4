"""States from a file in MultiWOZ's original format, for evaluation and training."""

import gzip
import json
import zipfile

import pytest

from mlbt_convlab import MLBTError, evaluate, train
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.data.corpus import data_fingerprint, load_corpus
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.data.labels import Labels

METADATA = {
    "room": {
        "semi": {"floor": "upper>ground", "size": "don't care", "colour": "red"},
        "book": {"booked": [{"reference": "A1"}], "day": "not mentioned"},
    }
}
STATE = {"room": {"floor": "upper|ground", "size": "dontcare"}}


def original(dialogues):
    """A file's content that gives every turn of `dialogues` the same state."""
    exchange = [{"text": "", "metadata": {}}, {"text": "", "metadata": METADATA}]
    return json.dumps({f"{one.name.upper()}.json": {"log": exchange * len(one.turns)} for one in dialogues}, indent=4)


def write_release(path, text):
    """The layout that the scripts of MultiWOZ 2.4 expect of its archive, with what macOS adds to one."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("MULTIWOZ2.4/ontology.json", "{}")
        archive.writestr("MULTIWOZ2.4/valListFile.json", "SNG0001.json\n")
        archive.writestr("MULTIWOZ2.4/data.json", text)
        archive.writestr("__MACOSX/MULTIWOZ2.4/._data.json", b"\0")


WRITERS = {
    "data.json": lambda path, text: path.write_text(text, encoding="utf-8-sig"),
    "data.json.gz": lambda path, text: path.write_bytes(gzip.compress(text.encode())),
    "MULTIWOZ2.4.zip": write_release,
}


@pytest.fixture
def library(library_zip):
    return read_dataset(library_zip)


def test_the_original_file_of_version_2_1_has_the_unified_labels(test_split, data_file):
    dialogues = test_split.splits["test"]
    labels = Labels.read(data_file("multiwoz/test.json.zip"), dialogues, test_split.schema)
    assert labels.lack(dialogues) is None
    differing = 0
    for one in dialogues:
        for turn, state in zip(one.turns, labels.states[one.name], strict=True):
            differing += bool(wrong_pairs(turn.state, state))
    # So no system's joint accuracy can move by over 0.3.
    assert differing <= 0.003 * 7372


@pytest.mark.parametrize("name", WRITERS)
def test_predictions_are_scored_against_the_files_states(library, tmp_path, name):
    dialogues = library.splits["test"]
    WRITERS[name](tmp_path / name, original(dialogues))
    predictions = {one.name: [{"state": STATE}] * len(one.turns) for one in dialogues}
    result = evaluate(predictions=predictions, data=library, labels=tmp_path / name)
    assert result.scores["joint_accuracy"] == 100 and name in result.notes[0]
    assert evaluate(predictions=predictions, data=library).scores["joint_accuracy"] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is not valid JSON"),
        ('{"NAME": {"log": [', "is not valid JSON"),
        ("[]", "is a list"),
        ("{}", "has no labels for 1 of the 1 dialogues .* is not in it"),
        ('{"NAME": 1}', "it has no 'log'"),
        ('{"NAME": {"log": []}}', "has 0 user turns there"),
        ('{"NAME": {"log": [{}, {"metadata": {"room": 1}}]}}', "system turn 1: its 'metadata' must be"),
        ('{"NAME": {"log": []}, "NAME.json": {"log": []}}', "twice"),
    ],
)
def test_a_faulty_file_gives_one_line_that_names_it(library, tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text.replace("NAME", library.splits["test"][0].name))
    with pytest.raises(MLBTError, match=f"bad.json.*{cause}") as raised:
        evaluate(predictions={}, data=library, labels=tmp_path / "bad.json", limit=1)
    assert "\n" not in str(raised.value)


def test_training_takes_the_files_states_where_it_has_them(library, tiny_config, tmp_path, caplog, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = tmp_path / "data.json"
    path.write_text(original(library.splits["validation"]))
    config = tiny_config(f"data.labels={path}").data
    corpus, plain = load_corpus(config), load_corpus(tiny_config().data)
    assert corpus.validation[0][0].state["room"]["size"] == "dontcare"
    assert [example.state for example in corpus.train[0]] == [example.state for example in plain.train[0]]
    assert "They keep the dataset's" in caplog.text
    before = data_fingerprint(config)
    path.write_text(original(library.splits["train"]))
    assert data_fingerprint(config) != before


def test_training_refuses_a_file_that_labels_none_of_its_dialogues(library, tiny_config, tmp_path):
    (tmp_path / "test.json").write_text(original(library.splits["test"]))
    with pytest.raises(MLBTError, match="no effect on training"):
        train(tiny_config(), tmp_path / "model", labels=tmp_path / "test.json")
