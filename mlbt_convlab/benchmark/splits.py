"""The part of a corpus that is scored, and finding its dialogues by id."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, Dialogue, id_key, read_dataset
from mlbt_convlab.data.labels import Labels
from mlbt_convlab.errors import MLBTError

FilePath = str | PathLike[str]


def optional_path(name: FilePath | None) -> Path | None:
    """`name` as a path, if it is given."""
    return None if name is None else Path(name)


@dataclass(frozen=True, kw_only=True)
class Split:
    """A split of `dataset`: all its `dialogues`, and the first ones, which are `chosen` for scoring."""

    dataset: Dataset
    dialogues: list[Dialogue]
    chosen: list[Dialogue]


class SplitReader:
    """Reads the split that a command's options name.

    Attributes:
        inputs: The files that it will read.
        title: What a report calls the split.
        notes: What the reader of the scores should know about its labels.
    """

    def __init__(self, data: FilePath | Dataset, split: str, limit: int | None, labels: FilePath | None) -> None:
        """Check the options, which are `evaluate`'s, and find the dataset."""
        if limit is not None and limit < 1:
            raise MLBTError(f"--limit must be at least 1, not {limit}")
        self._corpus = data if isinstance(data, Dataset) else dataset_path(str(data))
        self._name, self._limit, self._labels = split, limit, optional_path(labels)
        self.inputs = [None if isinstance(self._corpus, Dataset) else self._corpus, self._labels]
        self.title = f"{'a dataset' if isinstance(data, Dataset) else Path(data).name}, {split}"
        self.notes = [f"The labelled states are those of {self._labels.name}."] if self._labels else []

    def read(self) -> Split:
        """The split. With a file of labels, its chosen dialogues have that file's states."""
        corpus = self._corpus
        dataset = corpus if isinstance(corpus, Dataset) else read_dataset(corpus, [self._name])
        dialogues = dataset.splits.get(self._name)
        if not dialogues:
            source = corpus if isinstance(corpus, Path) else "The dataset"
            raise MLBTError(f"{source} has no dialogues whose data_split is '{self._name}'")
        chosen = dialogues[: self._limit]
        if self._labels:
            labels = Labels.read(self._labels, chosen, dataset.schema)
            if lack := labels.lack(chosen):
                raise MLBTError(f"{lack}; it must have all that --split and --limit choose")
            chosen = list(map(labels.applied, chosen))
        return Split(dataset=dataset, dialogues=chosen + dialogues[len(chosen) :], chosen=chosen)


class DialogueIndex:
    """Finds a dialogue by its id in the original corpus or in the unified dataset."""

    def __init__(self, dialogues: Sequence[Dialogue]) -> None:
        """Index `dialogues`. If two answer to one id, the one that has it as its name wins."""
        self._by_key = {id_key(dialogue.dialogue_id): dialogue for dialogue in dialogues if dialogue.dialogue_id}
        self._by_key |= {id_key(dialogue.name): dialogue for dialogue in dialogues}
        self._by_name = {dialogue.name: dialogue for dialogue in dialogues}

    def find(self, given: object, source: str) -> Dialogue:
        """The dialogue whose id is `given`. Raises MLBTError, which names `source`, if there is none."""
        dialogue = self._by_name.get(str(given)) or self._by_key.get(id_key(given))
        if dialogue is None:
            raise MLBTError(f"{source} has the dialogue '{given}', which is not in this split")
        return dialogue
