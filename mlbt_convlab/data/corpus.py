"""Preparing a dataset for training, once."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mlbt_convlab.config import DataConfig
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.data.examples import Corpus, Example
from mlbt_convlab.data.sources import dataset_path
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_bytes, read_json, write_json

_HELD_OUT_EVERY = 10
_LABELLING_CODE = ("dialogue/*.py", "data/dataset.py", "data/examples.py", "data/labelling.py", "data/replies.py",
                   "data/spans.py", "data/corpus.py")  # fmt: skip


def data_fingerprint(config: DataConfig) -> str:
    """Changes when the content of any of the data files does."""
    paths = [dataset_path(name) for name in (config.dataset, *config.tracker_extra)]
    return hashlib.sha256(b"".join(map(read_bytes, paths))).hexdigest()


def _cache_path(config: DataConfig) -> Path:
    code = [path for pattern in _LABELLING_CODE for path in sorted(Path(__file__).parents[1].glob(pattern))]
    key = f"{data_fingerprint(config)} {config.limit} {config.replies}".encode() + b"".join(map(read_bytes, code))
    return cache_folder() / "prepared" / f"{hashlib.sha256(key).hexdigest()[:24]}.json.gz"


def held_out(train: list[Any], validation: list[Any]) -> tuple[list[Any], list[Any]]:
    """A dataset without a validation split gives up every tenth training dialogue."""
    if validation or len(train) < 2:
        return train, validation or train
    return [dialogue for at, dialogue in enumerate(train) if at % _HELD_OUT_EVERY], train[::_HELD_OUT_EVERY]


def _prepare(config: DataConfig) -> dict[str, Any]:
    from mlbt_convlab.data.labelling import Labeller, derive_schema

    path = dataset_path(config.dataset)
    dataset = read_dataset(path, ("train", "validation"), config.limit)
    train, validation = held_out(dataset.splits["train"], dataset.splits["validation"])
    if not any(dialogue.turns for dialogue in train):
        raise MLBTError(f"{path} has no user turns in dialogues whose data_split is 'train'")
    extra = []
    for name in config.tracker_extra:
        other = read_dataset(dataset_path(name), ("train",), config.limit)
        if other.tracked != dataset.tracked:
            raise MLBTError(f"{name} does not track the same slots as {path}")
        extra += other.splits["train"]
    schema = derive_schema(dataset, train + extra)
    labeller = Labeller(dataset, schema, grounded=config.replies == "grounded")

    def examples(dialogues: list[Any], with_replies: bool) -> list[list[dict[str, Any]]]:
        return [list(map(vars, labeller.examples(one, with_replies))) for one in dialogues if one.turns]

    possible: dict[str, dict[str, list[str]]] = {}
    for (domain, slot), values in dataset.possible_values.items():
        possible.setdefault(domain, {})[slot] = values
    return {
        "schema": asdict(schema),
        "tables": dataset.tables,
        "names": [dialogue.name for dialogue in train if dialogue.turns],
        "possible_values": possible,
        "train": examples(train, bool(dataset.tables)),
        "extra": examples(extra, False),
        "validation": examples(validation, bool(dataset.tables)),
    }


def load_corpus(config: DataConfig) -> Corpus:
    """The prepared examples, from the cache if this data and this code made them before."""
    path = _cache_path(config)
    if not path.is_file():
        write_json(path, _prepare(config))
    saved = read_json(path)
    splits = {
        split: [[Example(**example) for example in dialogue] for dialogue in saved[split]]
        for split in ("train", "validation", "extra")
    }
    return Corpus(Schema(**saved["schema"]), saved["tables"], saved["names"], saved["possible_values"], **splits)
