"""Loading a model once for all the instances that use it."""

import threading
from collections.abc import Collection, Mapping
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.tables import TableSource, read_tables
from mlbt_convlab.engine import Engine
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import BUNDLED, WEIGHTS, model_folder, read_bundle_tables, read_spec
from mlbt_convlab.model.runtime import load_runtime

ModelPath = str | PathLike[str] | None
_loading = threading.Lock()


@lru_cache(4)
def _engine(folder: Path, device: str, written: float | None) -> Engine:
    spec = read_spec(folder)
    tables = read_bundle_tables(folder, spec.schema)
    database = Database(multiwoz_database().tables if tables is None else tables, spec.schema)
    return Engine(spec, load_runtime(folder, spec, device), database)


def _checked_domains(domains: Collection[str], tables: Collection[str], schema: Schema) -> list[str]:
    known = ", ".join(schema.domains)
    if isinstance(domains, str) or not isinstance(domains, Collection) or not domains:
        raise MLBTError(f"domains must be a list of one or more of {known}, not {domains!r}")
    for domain in domains:
        if domain not in schema.domains:
            raise MLBTError(f"The model has no domain {domain!r} to offer; it has {known}")
    for domain in tables:
        if domain not in domains:
            raise MLBTError(
                f"There is a table for '{domain}', but it is not among the domains; add it or drop the table"
            )
    return list(domains)


def load_engine(
    model: ModelPath = None,
    device: object = None,
    tables: Mapping[str, TableSource] | None = None,
    domains: Collection[str] | None = None,
) -> Engine:
    """The engine for a model. Calls without `tables` and `domains` share one.

    Args:
        model: A bundle's folder or a paper's model by its name; None for the bundled model.
        device: A torch device; None for the CPU.
        tables: By domain, a file or a list of rows that replaces the model's table.
        domains: The domains to offer; None for all of the model's.
    """
    if not isinstance(tables, Mapping | None):
        raise MLBTError(f"tables must be a dictionary from domains to files or rows, not {type(tables).__name__}")
    folder = model_folder(model).resolve()
    written = (folder / WEIGHTS).stat().st_mtime if (folder / WEIGHTS).is_file() else None
    with _loading:
        engine = _engine(folder, str(device or "cpu"), written)
    if not tables and domains is None:
        return engine
    own = read_tables(tables or {}, engine.schema)
    offered = None if domains is None else _checked_domains(domains, own, engine.schema)
    database = Database(engine.database.tables | own, engine.schema, offered)
    return Engine(engine.spec, engine.runtime, database, is_elsewhere=bool(own))


class EngineUser:
    """Holds a shared engine. A pickle has the dialogue and where the model is, and no weights."""

    def __init__(
        self,
        model: ModelPath,
        device: object,
        tables: Mapping[str, TableSource] | None,
        domains: Collection[str] | None,
    ) -> None:
        """Load the engine, as `load_engine` does."""
        self.engine = load_engine(model, device, tables, domains)
        rows = {domain: self.engine.database.tables[domain] for domain in tables or ()}
        # A shipped model goes by its name, so that the pickle opens where the package is installed elsewhere.
        folder = model_folder(model)
        place = model if folder.parent == BUNDLED.parent else folder.resolve()
        self._source = (place, device, rows, domains and list(domains))
        self.info_dict: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Everything but the engine."""
        return {name: value for name, value in vars(self).items() if name != "engine"}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        """Load the engine again."""
        vars(self).update(saved)
        self.engine = load_engine(*self._source)
