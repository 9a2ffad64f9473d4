"""The files that ConvLab's MultiWOZ parts read. One that is nowhere else is derived from ConvLab's package."""

import pickle
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mlbt_convlab.compat import sources
from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.tables import read_tables
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_bytes, read_json, write_bytes, write_json

_NOT_LISTED = ("id", "location", "phone")


class GoalModel(NamedTuple):
    path: Path
    is_current: bool

    @property
    def name(self) -> str:
        return "new_goal_model.pkl (ConvLab-3)" if self.is_current else "goal_model.pkl (older, from ConvLab's package)"


def table_name(domain: str) -> str:
    return f"multiwoz/db/{domain}_db.json"


def _value_lists(lower: bool) -> dict[str, dict[str, list[str]]]:
    """Each column's distinct values."""
    lists: dict[str, dict[str, set[str]]] = {domain: {} for domain in multiwoz.DOMAINS}
    for domain, columns in lists.items():
        for row in read_json(data_file(table_name(domain))) if domain != multiwoz.TAXI else ():
            for column, value in row.items():
                if isinstance(value, str) and column not in _NOT_LISTED:
                    columns.setdefault(column.lower() if lower else column, set()).add(
                        value.lower() if lower else value
                    )
    return {domain: {column: sorted(values) for column, values in columns.items()} for domain, columns in lists.items()}


def _derived(name: str) -> Any:
    if name in ("multiwoz/value_set.json", "multiwoz/value_dict.json"):
        return _value_lists(lower="dict" in name)
    for domain in multiwoz.DOMAINS:
        if name == table_name(domain):
            return multiwoz.completed_table(
                domain, read_json(require_convlab() / "human_eval" / "db" / Path(name).name)
            )
    raise MLBTError(f"ConvLab needs data/{name}; put it in a folder that MLBT_DATA names")


def data_file(name: str) -> Path:
    """A file by its path under ConvLab's `data/`."""
    path = sources.find(name) or cache_folder() / "derived" / name
    if not path.is_file():
        write_json(path, _derived(name))
    return path


@cache
def multiwoz_database() -> Database:
    """ConvLab's tables, read from its files without importing it."""
    schema = multiwoz_schema()
    files = {domain: data_file(table_name(domain)) for domain in schema.domains}
    return Database(read_tables(files, schema), schema)


def goal_model() -> GoalModel:
    """The current goal model if it is at hand, else the older one padded to the parts that ConvLab unpacks."""
    if path := sources.find(sources.GOAL_MODEL):
        if path.is_relative_to(cache_folder()) and not sources.is_pinned(sources.GOAL_MODEL, read_bytes(path)):
            raise MLBTError(f"{path} does not match its checksum; delete it and run `mlbt setup`")
        return GoalModel(path, True)
    path = cache_folder() / "derived" / "goal_model.pkl"
    if not path.is_file():
        parts = pickle.loads(read_bytes(require_convlab() / "human_eval" / "goal" / "goal_model.pkl"))
        write_bytes(path, pickle.dumps((*parts, {}, {})))
    return GoalModel(path, False)
