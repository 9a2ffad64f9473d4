import zipfile

import pytest
from library import dialogue, write_library

from mlbt_convlab.config import load_config
from mlbt_convlab.data import archive as reader
from mlbt_convlab.data.corpus import load_corpus
from mlbt_convlab.data.dataset import Annotation, read_dataset
from mlbt_convlab.data.delexicalisation import Delexicaliser, matched_reply
from mlbt_convlab.data.spans import SpanFinder
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.errors import MLBTError


@pytest.fixture(scope="module")
def delexicalise(test_split):
    database = Database(test_split.tables, test_split.schema)
    finder = SpanFinder(test_split, database)

    def both_ways(text, domain, state, acts=()):
        spans = finder.find(text, acts, state, domain)
        sentences = Delexicaliser(database).sentences(text, spans, state, domain)
        return " ".join(word for one in sentences if one.sound for word in one.words), " ".join(
            matched_reply(text, spans)
        )

    return both_ways


def test_a_span_that_is_a_word_too_wide_is_narrowed(delexicalise):
    acts = [Annotation("inform", "hotel", "area", "East area", 24, 33)]
    assert delexicalise("The Allenbell is in the East area.", "hotel", {}, acts) == (
        "the [name] is in the [area] area .",
        "the [hotel:name] is in the [hotel:area] area .",
    )


def test_constraints_and_facts_get_different_placeholders_and_unfounded_sentences_go(delexicalise):
    text = "There are 5 trains after 10:00. TR1234 leaves at 10:11. It is the cheapest."
    assert delexicalise(text, "train", {("train", "leave at"): "10:00"})[0] == (
        "there are [choice] trains after [wanted leave at] . [train id] leaves at [leave at] ."
    )


@pytest.mark.parametrize(("name", "replies"), [("camrest", True), ("woz", False)])
def test_other_unified_datasets_are_prepared_as_far_as_they_allow(data_file, name, replies):
    path = data_file(f"unified_datasets/{name}/data.zip")
    corpus = load_corpus(load_config("default", [f"data.dataset={path}", "data.limit=40"]).data)
    examples = [example for one in corpus.train for example in one]
    assert any(("request", "restaurant", "phone", "") in example.acts for example in examples)
    assert any("[phone]" in (example.plan or ()) for example in examples) == replies


def test_prepared_examples_come_from_the_cache_the_second_time(tiny_config, monkeypatch):
    first = load_corpus(tiny_config().data)
    monkeypatch.setattr("mlbt_convlab.data.corpus.read_dataset", None)
    assert load_corpus(tiny_config().data) == first


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda turns: turns[2].pop("utterance"), "turn 2: 'utterance' is missing"),
        (lambda turns: turns[0].update(state={"room": {"colour": "red"}}), "turn 0: 'state' has room.colour"),
        (lambda turns: turns[0]["state"]["room"].update(size=3), "turn 0: 'state' must hold text for room.size"),
        (lambda turns: turns[1].update(speaker="bot"), "turn 1: 'speaker' must be"),
        (lambda turns: turns[1].update(dialogue_acts={"binary": [{}]}), "turn 1: 'intent' is missing"),
    ],
)
def test_malformed_data_names_the_dialogue_and_the_field(tmp_path, damage, cause):
    broken = dialogue(7)
    damage(broken["turns"])
    with pytest.raises(MLBTError, match=f"dialogue library-7: {cause}"):
        read_dataset(write_library(tmp_path / "data.zip", [dialogue(6), broken]))


def test_an_archive_writes_nothing_and_cannot_expand_without_bound(tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    path = write_library(tmp_path / "inner/data.zip")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../escaped_db.json", " " * 2_000_000)
    monkeypatch.chdir(path.parent)
    assert read_dataset(path).splits["train"]
    assert [found for found in tmp_path.rglob("*") if found.is_file()] == [path]
    monkeypatch.setattr(reader, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(MLBTError, match="more than the limit"):
        read_dataset(path)
