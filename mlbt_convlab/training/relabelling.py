"""Correcting noisy training states with the predictions of earlier models."""

from collections.abc import Sequence
from pathlib import Path

from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.data.examples import Corpus
from mlbt_convlab.dialogue.belief import filled, nested
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_json


def relabel(corpus: Corpus, teachers: Sequence[str]) -> None:
    """Where all the teachers agree on a slot and the label does not, take their value. Validation is left alone."""
    predictions = [read_json(Path(teacher)) for teacher in teachers]
    for name, dialogue in zip(corpus.names, corpus.train, strict=True) if teachers else ():
        for index, example in enumerate(dialogue):
            try:
                first, *others = (filled(one[name][index]["state"]) for one in predictions)
            except (LookupError, TypeError, AttributeError) as error:
                raise MLBTError(f"A file in data.teachers has no state for turn {index} of {name}") from error
            label = filled(example.state)
            agreed = set(wrong_pairs(label, first)).difference(*(wrong_pairs(first, other) for other in others))
            example.state = nested(label | {pair: first.get(pair, "") for pair in sorted(agreed)})
