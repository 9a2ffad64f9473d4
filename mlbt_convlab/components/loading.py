"""Loading a model once for all the instances that use it."""

import threading
from collections.abc import Mapping
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.tables import TableSource, read_tables
from mlbt_convlab.engine import Engine
from mlbt_convlab.model.bundle import BUNDLED, WEIGHTS, read_bundle_tables, read_spec
from mlbt_convlab.model.runtime import load_runtime

ModelPath = str | PathLike[str] | None
_loading = threading.Lock()


@lru_cache(4)
def _engine(folder: Path, device: str, written: float | None) -> Engine:
    spec = read_spec(folder)
    tables = read_bundle_tables(folder, spec.schema)
    database = Database(multiwoz_database().tables if tables is None else tables, spec.schema)
    return Engine(spec, load_runtime(folder, spec, device), database)


def load_engine(
    model: ModelPath = None, device: object = None, tables: Mapping[str, TableSource] | None = None
) -> Engine:
    """The engine for a model. Calls without `tables` share one.

    Args:
        model: A bundle's folder; None for the bundled model.
        device: A torch device; None for the CPU.
        tables: By domain, a file or a list of rows that replaces the model's table.
    """
    folder = (BUNDLED if model is None else Path(model).expanduser()).resolve()
    written = (folder / WEIGHTS).stat().st_mtime if (folder / WEIGHTS).is_file() else None
    with _loading:
        engine = _engine(folder, str(device or "cpu"), written)
    if not tables:
        return engine
    replaced = engine.database.tables | read_tables(tables, engine.schema)
    return Engine(engine.spec, engine.runtime, Database(replaced, engine.schema))


class EngineUser:
    """Holds a shared engine. A pickle has the dialogue and where the model is, and no weights."""

    def __init__(self, model: ModelPath, device: object, tables: Mapping[str, TableSource] | None) -> None:
        """Load the engine, as `load_engine` does."""
        self.engine = load_engine(model, device, tables)
        rows = {domain: self.engine.database.tables[domain] for domain in tables or ()}
        self._source = (None if model is None else Path(model).expanduser().resolve(), device, rows)
        self.info_dict: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Everything but the engine."""
        return {name: value for name, value in vars(self).items() if name != "engine"}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        """Load the engine again."""
        vars(self).update(saved)
        self.engine = load_engine(*self._source)
