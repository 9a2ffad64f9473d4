"""Correcting noisy training states with the predictions of earlier models."""

from collections.abc import Sequence
from pathlib import Path

from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.data.examples import Corpus
from mlbt_convlab.dialogue.belief import Pair, filled, nested
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_json

State = dict[Pair, str]


def relabel(corpus: Corpus, teachers: Sequence[str]) -> None:
    """Where all the teachers agree on a slot and the label does not, take their value.

    Args:
        corpus: Its training states are changed in place. Validation is left alone.
        teachers: Files of predictions on the training split.
    """
    if not teachers:
        return
    loaded = [_Teacher(Path(teacher)) for teacher in teachers]
    for name, dialogue in zip(corpus.names, corpus.train, strict=True):
        for index, example in enumerate(dialogue):
            predictions = [teacher.state(name, index) for teacher in loaded]
            example.state = nested(_corrected(filled(example.state), predictions))


class _Teacher:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._predictions = read_json(path)

    def state(self, dialogue: str, turn: int) -> State:
        missing = f"{self._path}, in data.teachers, has no state for turn {turn} of {dialogue}"
        try:
            state = filled(self._predictions[dialogue][turn]["state"])
        except (LookupError, TypeError, AttributeError) as error:
            raise MLBTError(missing) from error
        if not all(isinstance(value, str) for value in state.values()):
            raise MLBTError(f"{missing} whose values are all text")
        return state


def _corrected(label: State, predictions: Sequence[State]) -> State:
    first, *others = predictions
    agreed = set(wrong_pairs(label, first))
    for other in others:
        agreed.difference_update(wrong_pairs(first, other))
    return label | {pair: first.get(pair, "") for pair in sorted(agreed)}
