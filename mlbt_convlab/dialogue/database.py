"""Indexed entity tables, searched with constraints."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.dialogue.belief import Belief, spelling_key
from mlbt_convlab.dialogue.clock import MINUTES_A_DAY, minutes, standard_time
from mlbt_convlab.dialogue.constraints import Constraint, Operator, constraints_of
from mlbt_convlab.dialogue.names import Mention, NameIndex, SpellingIndex, name_words
from mlbt_convlab.dialogue.schema import NAME, Schema, SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.tables import Tables
from mlbt_convlab.dialogue.text import plain

POINTER_BUCKETS = 6
_KEPT_SEARCHES = 32
"""A turn repeats a few searches many times, and each result may be as long as a table."""
_LIST_SEPARATOR = re.compile(r" ?[,;/|] ?")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def _magnitude(spec: SlotSpec, value: str) -> float | None:
    """Minutes since midnight for a time, the place on its scale for a category, else the first number in `value`."""
    if spec.scale:
        keys = list(map(spec.key, spec.scale))
        return keys.index(spec.key(value)) if spec.key(value) in keys else None
    if spec.type is SlotType.AMOUNT and value.startswith("free"):
        return 0
    if spec.type is SlotType.TIME:
        return minutes(value)
    number = _NUMBER.search(value)
    return float(number[0]) if number else None


class Column:
    """One slot of one table, indexed by value.

    Attributes:
        rows: By the key of a value, the rows that have it.
        spellings: By the key of a value, the table's first spelling of it.
    """

    def __init__(self, spec: SlotSpec, cells: Sequence[str]) -> None:
        """Index `cells`, which has one text for each row, empty where the value is unknown."""
        self._spec, self._cells = spec, cells
        self.row_array = lru_cache(4096)(self._row_array)
        self.rows: dict[str, set[int]] = {}
        self.spellings: dict[str, str] = {}
        rows_by_cell: dict[str, list[int]] = {}
        for row, cell in enumerate(cells):
            if cell:
                rows_by_cell.setdefault(cell, []).append(row)
        for cell, rows in rows_by_cell.items():
            for value in self._values(cell):
                key = spec.key(value)
                self.rows.setdefault(key, set()).update(rows)
                self.spellings.setdefault(key, value)

    def _values(self, cell: str) -> list[str]:
        """A cell such as "Italian, Pizza" has each of its parts as a value, and the whole."""
        may_list = self._spec.type in (SlotType.CATEGORY, SlotType.DAY) and self._spec.role is not SlotRole.IDENTIFIER
        return [cell, *filter(None, _LIST_SEPARATOR.split(cell))] if may_list else [cell]

    @cached_property
    def magnitudes(self) -> list[float | None]:
        """Each row's time or number."""
        standard = standard_time if self._spec.type is SlotType.TIME else str
        by_cell = {cell: _magnitude(self._spec, standard(cell.lower())) for cell in set(self._cells)}
        return [by_cell[cell] for cell in self._cells]

    @cached_property
    def least(self) -> float:
        """The least of the `magnitudes`; infinite if no row has one."""
        return min((one for one in self.magnitudes if one is not None), default=math.inf)

    @cached_property
    def spelt_alike(self) -> SpellingIndex:
        """Finds the key that another is a misspelling of."""
        return SpellingIndex(self.rows)

    @cached_property
    def keys_by_word(self) -> dict[str, set[str]]:
        """By a word, the keys of the values that have it."""
        found: dict[str, set[str]] = {}
        for key, spelling in self.spellings.items():
            for word in name_words(plain(spelling)):
                found.setdefault(word, set()).add(key)
        return found

    def _row_array(self, key: str) -> NDArray[np.int64]:
        return np.fromiter(self.rows[key], np.int64, len(self.rows[key]))


class Database:
    """Entities, known by their row numbers. Instances never change, so threads may share one.

    Attributes:
        tables: Each domain's rows.
        schema: What the columns mean.
        columns: By domain and slot, the index of each column that has a value in some row.
        domains: The domains that are on offer.
    """

    def __init__(self, tables: Tables, schema: Schema, domains: Sequence[str] | None = None) -> None:
        """Index `tables`, whose columns are slots of `schema`. With `domains`, only those are on offer."""
        self.domains = [domain for domain in schema.domains if domains is None or domain in domains]
        self.tables = {domain: rows for domain, rows in tables.items() if domains is None or domain in domains}
        self.schema = schema
        self.columns = {domain: self._columns(domain) for domain in self.tables}
        self.resolve = lru_cache(4096)(self._resolve)
        self.magnitudes = lru_cache(None)(self._magnitudes)
        self.magnitude_array = lru_cache(None)(self._magnitude_array)
        self.listed_name = lru_cache(4096)(self._listed_name)
        self._searched = lru_cache(_KEPT_SEARCHES)(self._search)

    def __reduce__(self) -> tuple[type, tuple[Tables, Schema, list[str]]]:
        """Pickle the tables without their indexes."""
        return Database, (self.tables, self.schema, self.domains)

    def _columns(self, domain: str) -> dict[str, Column]:
        rows, columns = self.tables[domain], {}
        for slot in sorted(set().union(*rows)):
            columns[slot] = Column(self.schema.slot(slot), [row.get(slot, "") for row in rows])
        return columns

    def extra_columns(self, domain: str) -> list[str]:
        """The columns of the domain's table that are none of its slots."""
        return [column for column in self.columns.get(domain, ()) if column not in self.schema.slots[domain]]

    def _magnitudes(self, domain: str, slot: str) -> list[float | None]:
        """Each row's time or number. A journey that ends after midnight ends after 24:00."""
        columns = self.columns[domain]
        starts = [start for start in self.schema.slots_with_role(domain, SlotRole.START) if start in columns]
        if self.schema.slot(slot).role is not SlotRole.END or not starts:
            return columns[slot].magnitudes
        ends = []
        for start, end in zip(columns[starts[0]].magnitudes, columns[slot].magnitudes, strict=True):
            if start is not None and end is not None and end < start:
                end += MINUTES_A_DAY
            ends.append(end)
        return ends

    def _magnitude_array(self, domain: str, slot: str) -> NDArray[np.float64]:
        """The `magnitudes`, with NaN where a row has none."""
        return np.array(self.magnitudes(domain, slot), np.float64)

    def _resolve(self, domain: str, slot: str, value: str) -> tuple[str, ...]:
        """The keys of the same value, else of those it is a short form of, else of the one spelt almost alike."""
        spec, column = self.schema.slot(slot), self.columns[domain][slot]
        key = spec.key(value)
        if key in column.rows:
            return (key,)
        if spec.type is SlotType.NAME and (longer := self._longer_names(column, value)):
            return longer
        close = column.spelt_alike.closest(key)
        return (close,) if close else ()

    def _longer_names(self, column: Column, value: str) -> tuple[str, ...]:
        wanted = set(name_words(self.schema.lexicon.without_ending(plain(value)))) - {"the"}
        if not wanted:
            return ()
        return tuple(sorted(set.intersection(*(column.keys_by_word.get(word, set()) for word in wanted))))

    def constraints(self, domain: str, values: Mapping[str, str]) -> list[Constraint]:
        """The constraints among one domain's tracked `values` that its table has a column for."""
        columns = self.columns.get(domain, {})
        return [constraint for constraint in constraints_of(self.schema, values) if constraint.slot in columns]

    def _has_any(self, domain: str, constraint: Constraint) -> NDArray[np.bool_]:
        """For each row, whether it has one of the constraint's values."""
        column, found = self.columns[domain][constraint.slot], np.zeros(len(self.tables[domain]), bool)
        for value in constraint.values:
            for key in self.resolve(domain, constraint.slot, value):
                found[column.row_array(key)] = True
        return found

    def _within(self, domain: str, constraint: Constraint, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """The rows that keep a bound, nearest to it first. A bound that is no time or number keeps all."""
        bound = _magnitude(self.schema.slot(constraint.slot), constraint.values[0])
        if bound is None:
            return rows
        above = self.magnitude_array(domain, constraint.slot)[rows] - bound
        gaps = above if constraint.operator is Operator.AT_LEAST else -above
        rows, gaps = rows[gaps >= 0], gaps[gaps >= 0]
        return rows[np.lexsort((rows, gaps))]

    def search(self, domain: str, constraints: Sequence[Constraint]) -> list[int]:
        """The rows that meet all `constraints`, in the table's order or, given a bound, nearest to it first.

        The list is shared, and must not be changed.
        """
        return self._searched(domain, tuple(constraints))

    def _search(self, domain: str, constraints: tuple[Constraint, ...]) -> list[int]:
        fits = np.ones(len(self.tables.get(domain, ())), bool)
        for constraint in constraints:
            if not constraint.is_bound:
                fits &= self._has_any(domain, constraint) == (constraint.operator is Operator.ONE_OF)
        rows = np.flatnonzero(fits)
        # An upper bound goes last, so that it decides the order.
        for operator in (Operator.AT_LEAST, Operator.AT_MOST):
            for constraint in constraints:
                if constraint.operator is operator:
                    rows = self._within(domain, constraint, rows)
        return rows.tolist()

    def query(self, domain: str, values: Mapping[str, str]) -> list[int]:
        """The rows that match one domain's part of a belief state."""
        return self.search(domain, self.constraints(domain, values))

    def pointer_bucket(self, domain: str, count: int) -> int:
        """The database pointer's bucket for `count` matches."""
        return bisect_right(self.schema.domain(domain).pointer_buckets, count)

    def pointer(self, belief: Belief, domains: Iterable[str]) -> list[int]:
        """For each of `domains`, the bucket of its number of matches."""
        return [self.pointer_bucket(domain, len(self.query(domain, belief.get(domain, {})))) for domain in domains]

    @cached_property
    def _names(self) -> NameIndex:
        return NameIndex(self.tables, self.schema)

    @cached_property
    def _listed_names(self) -> dict[str, str]:
        names = [row[NAME].lower() for table in self.tables.values() for row in table if NAME in row]
        return {spelling_key(name): name for name in names}

    @cached_property
    def _names_spelt_alike(self) -> SpellingIndex:
        return SpellingIndex(self._listed_names)

    def _listed_name(self, name: str) -> str:
        """The tables' spelling of `name` if it is a listed one but for a slip, else `name`."""
        keys = [spelling_key(name), spelling_key(self.schema.lexicon.without_ending(name))]
        listed = [key for key in keys if key in self._listed_names]
        close = listed[0] if listed else self._names_spelt_alike.closest(keys[0])
        return self._listed_names[close] if close else name

    def prepare(self) -> None:
        """Build now the indexes that a turn would otherwise wait for."""
        self.mentions("")
        self.listed_name("")
        for domain, columns in self.columns.items():
            for slot in columns.keys() & set(self.schema.tracked.get(domain, ())):
                self.resolve(domain, slot, slot)
                if self.schema.slot(slot).is_bound:
                    self.magnitude_array(domain, slot)

    def mentions(self, text: str) -> list[Mention]:
        """The entities that `plain` text names, in order."""
        return self._names.mentions(text)
