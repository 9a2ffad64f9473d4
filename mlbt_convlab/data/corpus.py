"""Preparing a dataset for training, once."""

import hashlib
import logging
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.config import DataConfig
from mlbt_convlab.data.archive import fingerprint
from mlbt_convlab.data.dataset import Dataset, Dialogue, read_dataset
from mlbt_convlab.data.examples import Corpus, Example
from mlbt_convlab.data.labels import Labels
from mlbt_convlab.data.original_format import file_digest
from mlbt_convlab.dialogue.conventions import with_multiwoz_conventions
from mlbt_convlab.errors import MLBTError, printable
from mlbt_convlab.files import cache_folder, paused_collection, read_bytes, write_bytes

_log = logging.getLogger(__name__)
_HELD_OUT_EVERY = 10
_PACKAGE = Path(__file__).parents[1]
_LABELLING_CODE = (
    "dialogue/*.*",
    "dst/updates.py",
    "nlg/act_parser.py",
    "policy/context.py",
    "policy/features.py",
    "policy/ledger.py",
    "policy/mask.py",
    "policy/plans.py",
    "policy/query.py",
    "compat/corpus_tables.py",
    "data/archive.py",
    "data/corpus.py",
    "data/dataset_tables.py",
    "data/span_sources.py",
    "data/dataset.py",
    "data/delexicalisation.py",
    "data/examples.py",
    "data/labelling.py",
    "data/labels.py",
    "data/original_format.py",
    "data/spans.py",
)


def data_fingerprint(config: DataConfig) -> str:
    """Changes when the content of any of the data files does."""
    paths = [dataset_path(name) for name in (config.dataset, *config.tracker_extra)]
    labels = file_digest(Path(config.labels).expanduser()) if config.labels else b""
    return hashlib.sha256(b"".join(map(fingerprint, paths)) + labels).hexdigest()


def _cache_path(config: DataConfig) -> Path:
    digest = hashlib.sha256(f"{data_fingerprint(config)} {config.limit} {config.replies} {config.conventions}".encode())
    for pattern in _LABELLING_CODE:
        for path in sorted(_PACKAGE.glob(pattern)):
            digest.update(read_bytes(path))
    return cache_folder() / "prepared" / f"{digest.hexdigest()[:24]}.json.gz"


def _held_out(train: list[Dialogue], validation: list[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
    """A dataset without a validation split gives up every tenth training dialogue."""
    if validation or len(train) < 2:
        return train, validation or train
    return [dialogue for at, dialogue in enumerate(train) if at % _HELD_OUT_EVERY], train[::_HELD_OUT_EVERY]


def _extra_dialogues(config: DataConfig, dataset: Dataset) -> list[Dialogue]:
    dialogues = []
    for name in config.tracker_extra:
        other = read_dataset(dataset_path(name), ("train",), config.limit)
        if other.schema.tracked != dataset.schema.tracked:
            raise MLBTError(f"{name} does not track the same slots as {config.dataset}")
        dialogues += other.splits["train"]
    return dialogues


def _apply_labels(path: Path, dataset: Dataset) -> None:
    """Dialogues that the file lacks keep their own states, since a release may correct only some splits."""
    dialogues = dataset.splits["train"] + dataset.splits["validation"]
    labels = Labels.read(path, dialogues, dataset.schema)
    if lack := labels.lack(dialogues):
        if not any(map(labels.covers, dialogues)):
            raise MLBTError(f"{lack}, so it would have no effect on training")
        _log.warning("%s. They keep the dataset's.", printable(lack))
    for name, split in dataset.splits.items():
        dataset.splits[name] = list(map(labels.applied, split))


def _prepare(config: DataConfig) -> Corpus:
    from mlbt_convlab.data.labelling import Labeller, with_user_acts

    path = dataset_path(config.dataset)
    dataset = read_dataset(path, ("train", "validation"), config.limit)
    if config.labels:
        _apply_labels(Path(config.labels).expanduser(), dataset)
    train, validation = _held_out(dataset.splits["train"], dataset.splits["validation"])
    if not any(dialogue.turns for dialogue in train):
        raise MLBTError(f"{path} has no user turns in dialogues whose data_split is 'train'")
    extra = _extra_dialogues(config, dataset)
    schema = with_multiwoz_conventions(dataset.schema) if config.conventions == "multiwoz" else dataset.schema
    schema = with_user_acts(schema, train + extra)
    labeller = Labeller(dataset, schema, grounded=config.replies == "grounded")

    def examples(dialogues: list[Dialogue], with_replies: bool) -> list[list[Example]]:
        return [labeller.examples(dialogue, with_replies) for dialogue in dialogues if dialogue.turns]

    possible_values: dict[str, dict[str, list[str]]] = {}
    for (domain, slot), values in dataset.possible_values.items():
        possible_values.setdefault(domain, {})[slot] = values
    return Corpus(
        schema=schema,
        tables=dataset.tables,
        names=[dialogue.name for dialogue in train if dialogue.turns],
        possible_values=possible_values,
        train=examples(train, bool(dataset.tables)),
        validation=examples(validation, bool(dataset.tables)),
        extra=examples(extra, False),
    )


@cache
def _adapter() -> TypeAdapter[Corpus]:
    return TypeAdapter(Corpus)


def load_corpus(config: DataConfig) -> Corpus:
    """The prepared examples, from the cache if this data and this code made them before and they are whole."""
    path = _cache_path(config)
    try:
        with paused_collection():
            return _adapter().validate_json(read_bytes(path))
    except (MLBTError, ValidationError):
        corpus = _prepare(config)
    write_bytes(path, _adapter().dump_json(corpus))
    return corpus
