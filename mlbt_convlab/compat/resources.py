"""The files that ConvLab's MultiWOZ parts read. One that is nowhere else is derived from ConvLab's package."""

import json
import pickle
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mlbt_convlab.compat import sources
from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.dialogue.conventions import multiwoz_schema, repaired_table
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.tables import read_tables
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_bytes, read_json, write_bytes

DATASET = "multiwoz21"
CORPUS = f"unified_datasets/{DATASET}/data.zip"
_NOT_LISTED = ("id", "location", "phone")

Entity = dict[str, Any]
"""A row of one of ConvLab's tables, under the file's own column names."""


class GoalModel(NamedTuple):
    """The statistics from which the simulated user draws its goals.

    Attributes:
        path: The pickle that holds them.
        is_current: Whether it is ConvLab-3's model, and not the older one in ConvLab's package.
    """

    path: Path
    is_current: bool

    @property
    def name(self) -> str:
        """What results call it."""
        return "new_goal_model.pkl (ConvLab-3)" if self.is_current else "goal_model.pkl (older, from ConvLab's package)"


def derived_file(name: str, content: bytes) -> Path:
    """A file in the cache that holds `content`. It is written only if it is missing or damaged."""
    path = cache_folder() / "derived" / name
    if not path.is_file() or read_bytes(path) != content:
        write_bytes(path, content)
    return path


def table_name(domain: str) -> str:
    """The path of a domain's table under ConvLab's `data/`."""
    return f"multiwoz/db/{domain}_db.json"


def packaged_table(domain: str) -> Any:
    """A table from ConvLab's package, which has the corpus's own rows. The taxi's is lists of parts, not rows."""
    return read_json(require_convlab() / "human_eval" / "db" / f"{domain}_db.json")


def _derived_table(domain: str) -> Any:
    """A table as ConvLab's repository has it."""
    return repaired_table(domain, packaged_table(domain))


def _distinct_values(domain: str, lower: bool) -> dict[str, list[str]]:
    """The values of each column of a domain's table, with names and values in lower case if `lower`."""
    if multiwoz_schema().domain(domain).on_demand:
        return {}
    spelt = str.lower if lower else str
    columns: dict[str, set[str]] = {}
    for entity in read_json(data_file(table_name(domain))):
        for column, value in entity.items():
            if isinstance(value, str) and column not in _NOT_LISTED:
                columns.setdefault(spelt(column), set()).add(spelt(value))
    return {column: sorted(values) for column, values in columns.items()}


def _derive(name: str) -> Any:
    domains = sorted(multiwoz_schema().domains)
    if name in ("multiwoz/value_set.json", "multiwoz/value_dict.json"):
        return {domain: _distinct_values(domain, lower="dict" in name) for domain in domains}
    for domain in domains:
        if name == table_name(domain):
            return _derived_table(domain)
    raise MLBTError(f"ConvLab needs data/{name}; put it in a folder that MLBT_DATA names")


def data_file(name: str) -> Path:
    """A file by its path under ConvLab's `data/`."""
    return sources.find(name) or derived_file(name, json.dumps(_derive(name)).encode() + b"\n")


@cache
def multiwoz_database() -> Database:
    """ConvLab's tables, read from its files without importing it."""
    schema = multiwoz_schema()
    files = {domain: data_file(table_name(domain)) for domain in schema.domains}
    return Database(read_tables(files, schema), schema)


def _renew_goal_model() -> None:
    """Download the cached goal model again if it fails its checksum. A pickle that does is never loaded."""
    path = cache_folder() / "data" / sources.GOAL_MODEL
    if sources.find(sources.GOAL_MODEL) != path or sources.is_pinned(sources.GOAL_MODEL, read_bytes(path)):
        return
    path.unlink(missing_ok=True)
    try:
        sources.obtain(sources.GOAL_MODEL)
    except MLBTError as error:
        warnings.warn(f"{path} was damaged, so ConvLab's older goal model is in use. {error}.", stacklevel=1)


def goal_model() -> GoalModel:
    """The current goal model if it is at hand, else the older one padded to the parts that ConvLab unpacks."""
    _renew_goal_model()
    if path := sources.find(sources.GOAL_MODEL):
        return GoalModel(path, is_current=True)
    parts = pickle.loads(read_bytes(require_convlab() / "human_eval" / "goal" / "goal_model.pkl"))
    return GoalModel(derived_file("goal_model.pkl", pickle.dumps((*parts, {}, {}))), is_current=False)
