"""The database that ConvLab's learned policies query through their vectoriser.

It answers as the `database.py` beside ConvLab's MultiWOZ corpus does, faults included, so that a policy sees the same
inputs on every installation.
"""

import random
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

from convlab.util.unified_datasets_util import BaseDatabase
from fuzzywuzzy import fuzz

from mlbt_convlab.compat import sources
from mlbt_convlab.compat.convlab2 import COLUMNS
from mlbt_convlab.compat.resources import CORPUS, Entity, packaged_table
from mlbt_convlab.dialogue.belief import Belief
from mlbt_convlab.dialogue.conventions import multiwoz_table_repairs
from mlbt_convlab.files import parse_json

Wishes = Iterable[tuple[str, str]]
"""Pairs of a slot and the value that is wanted of it."""

_DOMAINS = ("restaurant", "hotel", "attraction", "train", "hospital", "police")
_ADDED = {"police": {"postcode": "cb11jg"}, "hospital": {"postcode": "cb20qq", "address": "Hills Rd, Cambridge"}}
_ANY_VALUE = ("", "dontcare", "dont care", "don't care", "do n't care", "do not care", "not mentioned")
_PLACES = ("departure", "destination")
_TAXI_PHONE_DIGITS = 11


def _read_table(domain: str) -> list[Entity]:
    """The corpus's table, or without the corpus the same rows from ConvLab's package."""
    if corpus := sources.find(CORPUS):
        with ZipFile(corpus) as archive:
            table = parse_json(archive.read(f"data/{domain}_db.json"), corpus)
    else:
        table = packaged_table(domain)
    return [entity | _ADDED.get(domain, {}) for entity in table]


def _is_in_order(earlier: str, later: str) -> bool:
    """Whether one time is no later than another. Anything but `H:MM` is in order with every time."""
    try:
        return _clock_reading(earlier) <= _clock_reading(later)
    except ValueError:
        return True


def _clock_reading(time: str) -> int:
    hours, minutes, *_ = time.split(":")
    return int(hours) * 100 + int(minutes)


@dataclass(frozen=True)
class _Filter:
    """One wish. With a `least_ratio`, from 0 to 100, a part of the cell only has to be that like the value."""

    column: str
    value: str
    least_ratio: int | None

    def admits(self, entity: Entity) -> bool:
        cell = entity.get(self.column)
        if not isinstance(cell, str) or cell.strip() == "?":
            return True
        if self.column == "leaveAt":
            return _is_in_order(self.value, cell)
        if self.column == "arriveBy":
            return _is_in_order(cell, self.value)
        wanted, found = self.value.strip().lower(), cell.strip().lower()
        if self.least_ratio is None:
            return wanted == found
        return fuzz.partial_ratio(wanted, found) >= self.least_ratio


class Database(BaseDatabase):
    """MultiWOZ's tables.

    Attributes:
        domains: The domains that have entities.
        dbs: Each domain's entities, and the parts from which a taxi is made up.
        slot2dbattr: The columns that are not named as their slots are.
    """

    def __init__(self) -> None:
        """Read the tables."""
        self.domains = list(_DOMAINS)
        self.dbs: dict[str, Any] = {domain: _read_table(domain) for domain in _DOMAINS}
        self.dbs["taxi"] = deepcopy(multiwoz_table_repairs()["taxi"].parts) | {"taxi_phone": ["^[0-9]{10}$"]}
        self.slot2dbattr = {"open hours": "openhours"} | COLUMNS

    def query(
        self,
        domain: str,
        state: Belief | Wishes,
        topk: int,
        ignore_open: bool = False,
        soft_contraints: Wishes = (),
        fuzzy_match_ratio: int = 60,
    ) -> list[Entity]:
        """Find entities, in the table's order.

        Args:
            domain: The table to search.
            state: A belief state, or pairs of a slot and a value. These must match exactly, but for their case.
            topk: The most entities to return. Hospitals are not cut short.
            ignore_open: Whether to ignore the departure and the destination.
            soft_contraints: Pairs that only have to be alike. The name is spelt as in ConvLab.
            fuzzy_match_ratio: How alike, from 0 to 100.

        Returns:
            Copies of the entities. Those of hotels, restaurants, attractions and trains have their row as `Ref`.
        """
        wishes = state[domain].items() if isinstance(state, dict) else state
        if domain == "taxi":
            return [self._taxi()]
        if domain == "police":
            return deepcopy(self.dbs[domain])
        if domain == "hospital":
            return self._hospitals(dict(wishes), dict(soft_contraints))
        filters = self._filters(wishes, None) + self._filters(soft_contraints, fuzzy_match_ratio)
        if ignore_open:
            filters = [one for one in filters if one.column not in _PLACES]
        return self._search(domain, filters, topk)

    def _taxi(self) -> Entity:
        parts = self.dbs["taxi"]
        taxi = {name: random.choice(parts[name]) for name in ("taxi_colors", "taxi_types")}
        digits = [str(random.randint(1, 9)) for _ in range(_TAXI_PHONE_DIGITS)]
        return taxi | {"taxi_phone": "".join(digits)}

    def _hospitals(self, strict: Mapping[str, str], soft: Mapping[str, str]) -> list[Entity]:
        entities = self.dbs["hospital"]
        if department := strict.get("department") or soft.get("department"):
            entities = [entity for entity in entities if entity["department"].lower() == department.strip().lower()]
        return deepcopy(entities)

    def _filters(self, wishes: Wishes, least_ratio: int | None) -> list[_Filter]:
        filters = []
        for slot, value in wishes:
            if isinstance(value, str) and value not in _ANY_VALUE:
                spelling = "centre" if (slot, value) == ("area", "center") else value
                filters.append(_Filter(self.slot2dbattr.get(slot, slot), spelling, least_ratio))
        return filters

    def _search(self, domain: str, filters: list[_Filter], topk: int) -> list[Entity]:
        found = []
        for row, entity in enumerate(self.dbs[domain]):
            if all(one.admits(entity) for one in filters):
                found.append(deepcopy(entity) | {"Ref": f"{row:08}"})
                if len(found) == topk:
                    break
        return found
