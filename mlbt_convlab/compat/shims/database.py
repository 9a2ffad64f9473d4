"""The database that ConvLab's learned policies query through their vectoriser."""

from collections.abc import Iterable, Mapping
from typing import Any

from convlab.util.multiwoz.dbquery import Database as OlderDatabase
from convlab.util.unified_datasets_util import BaseDatabase

from mlbt_convlab.compat.resources import multiwoz_database


class Database(BaseDatabase):
    def __init__(self) -> None:
        self.domains = ["restaurant", "hotel", "attraction", "train", "hospital", "police"]
        self._older = OlderDatabase()
        self.dbs = self._older.dbs

    def query(self, domain: str, state: Mapping[str, Any] | Iterable[Any], topk: int, **_: Any) -> list[dict[str, Any]]:
        """`state` is a belief state, or a list of slots and values. Rows keep their file's columns and gain `Ref`."""
        if domain == "taxi":
            return self._older.query(domain, [])
        values = state.get(domain, {}) if isinstance(state, Mapping) else dict(state)
        return [
            self.dbs[domain][row] | {"Ref": f"{row:08}"} for row in multiwoz_database().query(domain, values)[:topk]
        ]
