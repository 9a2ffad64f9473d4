"""A bundle: the folder that holds a model. None of its files is a pickle, and reading it runs no code from it."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import FiniteFloat, TypeAdapter, ValidationError
from tokenizers import Tokenizer

from mlbt_convlab.config import Config, saved_config
from mlbt_convlab.dialogue.conventions import with_multiwoz_conventions
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.tables import Tables, read_saved_tables
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_bytes, read_json, write_bytes, write_json
from mlbt_convlab.model.inputs import InputEncoder
from mlbt_convlab.model.vocabulary import Vocabulary

FORMAT_VERSION = 2
BUNDLED = Path(__file__).parents[1] / "bundled" / "default"
PAPERS_MODELS = ("mlbt-paper", "pro-dst")
MANIFEST = "bundle.json"
WEIGHTS = "weights.safetensors"
_TOKENIZER = "tokenizer.json"
_TABLES = "tables.json"
BUNDLE_FILES = (MANIFEST, WEIGHTS, _TOKENIZER, _TABLES)


@dataclass
class ModelSpec:
    """Everything about a model but its weights.

    Attributes:
        config: How it is built, and how it was trained.
        schema: Its domains and slots.
        vocabulary: What its heads and decoders choose from.
        tokenizer: Splits the text that it reads.
        calibration: The weights that turn a value's support into a probability. Empty if none were fitted.
    """

    config: Config
    schema: Schema
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    calibration: dict[str, float] = field(default_factory=dict)

    @cached_property
    def encoder(self) -> InputEncoder:
        """Turns a dialogue into the network's input."""
        return InputEncoder(self.config, self.schema, self.tokenizer)

    @property
    def can_reply(self) -> bool:
        """Whether it is an agent, and not only a tracker."""
        return self.config.network.generator_layers > 0


def model_folder(model: str | PathLike[str] | None) -> Path:
    """The folder of a `model=` argument. A user's own bundle outranks the shipped model of the same name."""
    if model is None:
        return BUNDLED
    folder = Path(model).expanduser()
    return BUNDLED.parent / folder if str(folder) in PAPERS_MODELS and not is_bundle(folder) else folder


def check_format(version: Any, newest: int, source: object) -> None:
    """Refuse the file `source` unless its format `version` is from 1 to `newest`."""
    if not isinstance(version, int) or version < 1:
        raise MLBTError(f"{source} is damaged: it has no format version")
    if version > newest:
        raise MLBTError(
            f"{source} has format version {version}, but this mlbt-convlab reads up to {newest}; upgrade it"
        )


def is_bundle(folder: Path) -> bool:
    """Whether `folder` has the manifest of an agent or a tracker, in any format."""
    try:
        manifest = read_json(folder / MANIFEST)
    except MLBTError:
        return False
    return isinstance(manifest, dict) and {"format_version", "schema", "vocabulary"} <= manifest.keys()


def read_tokenizer(path: Path) -> Tokenizer:
    """The Hugging Face tokenizer in the file `path`, set neither to pad nor to truncate."""
    content = read_bytes(path)
    try:
        tokenizer = Tokenizer.from_str(content.decode())
    except Exception as error:  # The tokenizers library raises no narrower class.
        raise MLBTError(f"{path} is damaged: {error}") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def read_spec(folder: Path) -> ModelSpec:
    """The spec of the bundle `folder`. An earlier format is brought up to date in memory."""
    path = folder / MANIFEST
    if not path.is_file():
        cause = (
            f"it has no {MANIFEST}"
            if folder.is_dir()
            else f"no such folder, and the named models are {' and '.join(PAPERS_MODELS)}"
        )
        raise MLBTError(f"{folder} is not a model bundle: {cause}")
    manifest = read_json(path)
    check_format(manifest.get("format_version") if isinstance(manifest, dict) else None, FORMAT_VERSION, path)
    version, vocabulary = manifest["format_version"], manifest.get("vocabulary")
    if version == 1 and isinstance(vocabulary, dict):
        vocabulary["system_acts"] = vocabulary.pop("moves", None)
    try:
        schema = TypeAdapter(Schema).validate_python(manifest.get("schema"))
        vocabulary = TypeAdapter(Vocabulary).validate_python(vocabulary)
    except ValidationError as error:
        raise MLBTError(f"{path} is damaged: its {error.title.lower()} is incomplete") from error
    try:
        calibration = TypeAdapter(dict[str, FiniteFloat]).validate_python(manifest.get("calibration", {}))
    except ValidationError as error:
        raise MLBTError(f"{path} is damaged: its calibration must hold numbers") from error
    if version == 1:
        schema = with_multiwoz_conventions(schema)
    config = saved_config(manifest.get("config"), version, path)
    return ModelSpec(config, schema, vocabulary, read_tokenizer(folder / _TOKENIZER), calibration)


def read_bundle_tables(folder: Path, schema: Schema) -> Tables | None:
    """The entities of the bundle `folder`, read by its `schema`. None if it uses ConvLab's MultiWOZ tables."""
    if not (folder / _TABLES).is_file():
        return None
    tables = read_json(folder / _TABLES)
    if not isinstance(tables, dict) or not all(isinstance(rows, list) for rows in tables.values()):
        raise MLBTError(f"{folder / _TABLES} is damaged: it must hold a list of rows for each domain")
    return read_saved_tables(tables, schema)


def write_spec(folder: Path, spec: ModelSpec, tables: Tables, training: dict[str, Any]) -> None:
    """Write all of a bundle but its weights. The manifest comes last.

    Args:
        folder: The bundle's folder.
        spec: The model.
        tables: Its entities.
        training: A record of how the weights came about.
    """
    write_bytes(folder / _TOKENIZER, spec.tokenizer.to_str().encode())
    write_json(folder / _TABLES, tables)
    manifest = {
        "format_version": FORMAT_VERSION,
        "training": training,
        "config": spec.config.model_dump(),
        "schema": asdict(spec.schema),
        "vocabulary": asdict(spec.vocabulary),
        "calibration": spec.calibration,
    }
    write_json(folder / MANIFEST, manifest)
