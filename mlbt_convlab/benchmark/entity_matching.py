"""Which entities match a state or a goal, by the standard scorer's rules.

The agent's own search is not used here, so that changing it never changes what the agent is measured with.
"""

import re
from collections.abc import Mapping
from functools import cache

from rapidfuzz import fuzz, process

from mlbt_convlab.dialogue.belief import is_specific, spelling_key
from mlbt_convlab.dialogue.schema import Schema, SlotRole, SlotType
from mlbt_convlab.dialogue.tables import Tables

_FUZZY_SLOTS = ("name", "food", "departure", "destination")
_FUZZY_RATIO = 90
_MISSPELLING_RATIO = 85
_RESPELT = {
    "guest house": "guesthouse",
    "swimming pool": "swimmingpool",
    "night club": "nightclub",
    "mutliple sports": "multiple sports",
}
_TIME = re.compile(
    r"(?:after|by)?(?P<hour>\d(?=\d\d(?!\d))|\d\d?)(?::?(?P<minute>\d\d)(?::\d\d)?)?(?:(?P<half>[ap])\.?m)?"
)
_NOON = 12


def _minutes(value: str) -> int:
    """Minutes since midnight, from `9:15`, `09 : 15`, `0915` or `9:15 am`. A time that cannot be read is 00:00."""
    found = _TIME.match("".join(value.lower().split()))
    if not found:
        return 0
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % _NOON + (_NOON if found["half"] == "p" else 0)
    return 60 * hour + int(found["minute"] or 0)


def _is_partial_match(one: str, other: str) -> bool:
    """Whether the shorter text is almost the same as a stretch of the longer one.

    RapidFuzz's `partial_ratio` also tries stretches that run off either end, and so confuses "acorn guest house" with
    "alpha-milton guest house". The standard scorer does not.
    """
    shorter, longer = sorted((one, other), key=len)
    stretches = [longer[start : start + len(shorter)] for start in range(len(longer) - len(shorter) + 1)]
    return process.extractOne(shorter, stretches, scorer=fuzz.ratio, score_cutoff=_FUZZY_RATIO) is not None


def _table_spelling(value: str, cells: list[str]) -> str:
    """The cell that `value` is a misspelling of, else `value`. The standard scorer has a list of them instead."""
    nearest = process.extractOne(
        value, cells, scorer=fuzz.ratio, processor=spelling_key, score_cutoff=_MISSPELLING_RATIO
    )
    return nearest[0] if nearest else value


class EntityMatcher:
    """Searches a dataset's tables. An entity is its row number."""

    def __init__(self, tables: Tables, schema: Schema) -> None:
        """Search `tables`, whose columns are slots of `schema`."""
        self._tables, self._schema = tables, schema
        self._column = cache(self._index_column)
        self._rows = cache(self._find_rows)

    def matching(self, domain: str, values: Mapping[str, str]) -> set[int]:
        """The domain's entities that fit all of `values`. Slots that its table lacks are ignored."""
        rows = set(range(len(self._tables.get(domain, ()))))
        for slot, value in values.items():
            if is_specific(value):
                rows &= self._rows(domain, slot, value)
        return rows

    def _index_column(self, domain: str, slot: str) -> dict[str, set[int]]:
        """The rows that have each value. Those whose value is unknown are under the empty one."""
        column: dict[str, set[int]] = {}
        for number, row in enumerate(self._tables.get(domain, ())):
            column.setdefault(row.get(slot, "").lower(), set()).add(number)
        return column

    def _find_rows(self, domain: str, slot: str, value: str) -> set[int]:
        column = self._column(domain, slot)
        cells = [cell for cell in column if cell]
        rows = set(column.get("", ()))
        for alternative in filter(None, value.lower().split("|")):
            for cell in self._fitting_cells(slot, alternative, cells):
                rows |= column[cell]
        return rows

    def _fitting_cells(self, slot: str, value: str, cells: list[str]) -> list[str]:
        spec = self._schema.slot(slot)
        if spec.role is SlotRole.START:
            return [cell for cell in cells if _minutes(cell) >= _minutes(value)]
        if spec.role is SlotRole.END:
            return [cell for cell in cells if _minutes(cell) <= _minutes(value)]
        if spec.type is SlotType.BOOLEAN:
            return [cell for cell in cells if spec.key(cell) == spec.key(value)]
        if slot in _FUZZY_SLOTS:
            spelling = _table_spelling(value, cells)
            return [cell for cell in cells if _is_partial_match(spelling, cell)]
        return [cell for cell in cells if _RESPELT.get(cell, cell) == _RESPELT.get(value, value)]
