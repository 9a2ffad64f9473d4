"""A bundle: the folder that holds a model. None of its files is a pickle, and reading it runs no code from it."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from tokenizers import Tokenizer

from mlbt_convlab.config import Config, saved_config
from mlbt_convlab.dialogue.conventions import with_multiwoz_conventions
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.tables import Tables, read_tables
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_bytes, read_json, write_bytes, write_json
from mlbt_convlab.model.inputs import InputEncoder
from mlbt_convlab.model.vocabulary import Vocabulary

FORMAT_VERSION = 2
BUNDLED = Path(__file__).parents[1] / "bundled" / "default"
MANIFEST, WEIGHTS, _TOKENIZER, _TABLES = "bundle.json", "weights.safetensors", "tokenizer.json", "tables.json"


@dataclass
class ModelSpec:
    """Everything about a model but its weights."""

    config: Config
    schema: Schema
    vocabulary: Vocabulary
    tokenizer: Tokenizer

    @cached_property
    def encoder(self) -> InputEncoder:
        return InputEncoder(self.config, self.schema, self.tokenizer)

    @property
    def can_reply(self) -> bool:
        return self.config.network.generator_layers > 0


def check_format(version: Any, newest: int, source: object) -> None:
    if not isinstance(version, int):
        raise MLBTError(f"{source} is damaged: it has no format version")
    if version > newest:
        raise MLBTError(
            f"{source} has format version {version}, but this mlbt-convlab reads up to {newest}; upgrade it"
        )


def read_tokenizer(path: Path) -> Tokenizer:
    content = read_bytes(path)
    try:
        tokenizer = Tokenizer.from_str(content.decode())
    except Exception as error:  # The tokenizers library raises no narrower class.
        raise MLBTError(f"{path} is damaged: {error}") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def read_spec(folder: Path) -> ModelSpec:
    path = folder / MANIFEST
    if not path.is_file():
        raise MLBTError(
            f"{folder} is not a model bundle: " + (f"it has no {MANIFEST}" if folder.is_dir() else "no such folder")
        )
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
    if version == 1:
        schema = with_multiwoz_conventions(schema)
    config = saved_config(manifest.get("config"), version, path)
    return ModelSpec(config, schema, vocabulary, read_tokenizer(folder / _TOKENIZER))


def read_bundle_tables(folder: Path, schema: Schema) -> Tables | None:
    """None for a bundle that uses ConvLab's MultiWOZ tables."""
    if not (folder / _TABLES).is_file():
        return None
    tables = read_json(folder / _TABLES)
    if not isinstance(tables, dict) or not all(isinstance(rows, list) for rows in tables.values()):
        raise MLBTError(f"{folder / _TABLES} is damaged: it must hold a list of rows for each domain")
    return read_tables(tables, schema)


def write_spec(folder: Path, spec: ModelSpec, tables: Tables, training: dict[str, Any]) -> None:
    """`training` records how the weights came about."""
    write_bytes(folder / _TOKENIZER, spec.tokenizer.to_str().encode())
    write_json(folder / _TABLES, tables)
    parts = {"config": spec.config.model_dump(), "schema": asdict(spec.schema)}
    manifest = {
        "format_version": FORMAT_VERSION,
        "training": training,
        **parts,
        "vocabulary": asdict(spec.vocabulary),
    }
    write_json(folder / MANIFEST, manifest)
