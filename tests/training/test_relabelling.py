"""Teachers replace a training label only where they all agree."""

from copy import deepcopy

import pytest

from mlbt_convlab.data.corpus import load_corpus
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import write_json
from mlbt_convlab.training.relabelling import relabel

LABEL = {"floor": "upper", "size": "large"}


@pytest.fixture
def corpus(tiny_config):
    corpus = load_corpus(tiny_config("data.limit=3").data)
    corpus.train[0][0].state = {"room": dict(LABEL)}
    return corpus


def teacher(path, corpus, first_state):
    """A file that repeats every label but the first turn's."""
    predictions = {}
    for name, dialogue in zip(corpus.names, corpus.train, strict=True):
        predictions[name] = [{"state": example.state} for example in dialogue]
    predictions[corpus.names[0]][0] = {"state": {"room": first_state}}
    write_json(path, predictions)
    return str(path)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"floor": "ground"}, {"floor": "ground"}, {"floor": "ground", "size": "large"}),
        ({"floor": "ground"}, {"floor": "basement"}, LABEL),
        ({"floor": "ground"}, {}, LABEL),
        ({}, {"floor": "ground"}, LABEL),
        ({"floor": ""}, {"floor": ""}, {"size": "large"}),
        ({"floor": "Upper"}, {"floor": "Upper"}, LABEL),
        ({"book day": "friday", "size": "small"}, {"book day": "friday"}, LABEL | {"book day": "friday"}),
    ],
)
def test_a_slot_changes_only_if_every_teacher_agrees(corpus, tmp_path, first, second, expected):
    wanted = deepcopy(corpus)
    wanted.train[0][0].state = {"room": expected}
    teachers = [teacher(tmp_path / "a.json", corpus, LABEL | first), teacher(tmp_path / "b.gz", corpus, LABEL | second)]
    relabel(corpus, teachers)
    assert corpus.train == wanted.train
    assert corpus.validation == wanted.validation


@pytest.mark.parametrize("turns", [None, [], [{}], [{"state": "none"}], [{"state": {"room": {"floor": 2}}}]])
def test_a_teacher_without_a_turns_state_is_named(corpus, tmp_path, turns):
    write_json(tmp_path / "teacher.json", {corpus.names[0]: turns})
    with pytest.raises(MLBTError, match=f"teacher.json.* no state for turn 0 of {corpus.names[0]}"):
        relabel(corpus, [str(tmp_path / "teacher.json")])
