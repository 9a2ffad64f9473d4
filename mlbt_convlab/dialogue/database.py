"""Indexed entity tables, searched with a belief state."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.clock import minutes, standard_time
from mlbt_convlab.dialogue.state import is_specific, spelling_key
from mlbt_convlab.dialogue.tables import Tables
from mlbt_convlab.dialogue.text import plain

POINTER_BUCKETS = 6
_LETTERS_A_SLIP = 6
_SYNONYM_KEYS = {spelling_key(other): spelling_key(value) for other, value in multiwoz.SYNONYMS.items()}
_AMENITY_KEYS = {"free": "yes", "true": "yes", "false": "no"}

Resolver = Callable[[str, str, str], Iterable[str]]
"""From a domain, a slot and a value, the keys of the column's values that match."""


def value_key(slot: str, value: str) -> str:
    key = spelling_key(value if value.isascii() else plain(value))
    return (_AMENITY_KEYS if slot in multiwoz.AMENITIES else _SYNONYM_KEYS).get(key, key)


def close_spelling(key: str, keys: Iterable[str]) -> str | None:
    """The one key that `key` is a misspelling of, if there is just one. Numbers are never misspelt."""
    if any(map(str.isdigit, key)):
        return None
    slips = min(len(key) // _LETTERS_A_SLIP, 2)
    close = process.extract(key, list(keys), scorer=OSA.distance, score_cutoff=slips, limit=2)
    return close[0][0] if len(close) == 1 or (close and close[0][1] < close[1][1]) else None


def words(text: str) -> tuple[str, ...]:
    """The words of `plain` text, as names are compared."""
    return tuple(re.findall(r"\w+", text.replace("'", "").replace("&", " and ")))


def _arrival(departure: int | None, arrival: int | None) -> int | None:
    """Minutes since the midnight before the departure."""
    if departure is not None and arrival is not None and arrival < departure:
        return arrival + 24 * 60
    return arrival


def pointer_bucket(domain: str, count: int) -> int:
    return bisect_right(multiwoz.POINTER_STARTS.get(domain, range(1, POINTER_BUCKETS)), count)


class Database:
    """Entities are known by their row numbers. Instances never change, so threads may share one."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.index: dict[str, dict[str, dict[str, set[int]]]] = {domain: {} for domain in tables}
        keyed = lru_cache(None)(value_key)
        for domain, rows in tables.items():
            for number, row in enumerate(rows):
                for slot, value in row.items():
                    self.index[domain].setdefault(slot, {}).setdefault(keyed(slot, value), set()).add(number)
        self._times = {
            (domain, slot): [minutes(standard_time(row.get(slot, "").lower())) for row in rows]
            if not all(len(key) == 4 for key in self.index[domain][slot])
            else [minutes(row.get(slot, "")) for row in rows]
            for domain, rows in tables.items()
            for slot in multiwoz.BOUNDS
            if slot in self.index[domain]
        }
        for domain in tables:
            if all((domain, slot) in self._times for slot in multiwoz.BOUNDS):
                journeys = zip(self._times[domain, multiwoz.LEAVE], self._times[domain, multiwoz.ARRIVE], strict=True)
                self._times[domain, multiwoz.ARRIVE] = [_arrival(*journey) for journey in journeys]
        self.resolve = lru_cache(4096)(self._resolve)

    def __reduce__(self) -> tuple[type, tuple[Tables]]:
        return Database, (self.tables,)

    def spelling(self, domain: str, slot: str, key: str) -> str:
        return self.tables[domain][min(self.index[domain][slot][key])][slot]

    def _resolve(self, domain: str, slot: str, value: str) -> tuple[str, ...]:
        """The same value, else the values it is a short form of, else the one that is spelt almost alike."""
        column, key = self.index[domain][slot], value_key(slot, value)
        if key in column:
            return (key,)
        if slot in ("name", *multiwoz.TAXI_PLACES):
            wanted = set(words(re.sub(multiwoz.NAME_ENDINGS, "", plain(value)))) - {"the"}
            longer = [k for k in column if wanted and wanted <= set(words(plain(self.spelling(domain, slot, k))))]
            if longer:
                return tuple(longer)
        close = close_spelling(key, column)
        return (close,) if close else ()

    def constraints(self, domain: str, values: Mapping[str, str]) -> dict[str, str]:
        """The values that narrow a search of this table."""
        columns = self.index.get(domain, {})
        return {slot: value for slot, value in values.items() if slot in columns and is_specific(value)}

    def query(self, domain: str, values: Mapping[str, str], resolve: Resolver | None = None) -> list[int]:
        """The rows that match. Times are inclusive bounds, and the row nearest the bound comes first."""
        constraints = self.constraints(domain, values)
        found = [
            set().union(
                *(
                    self.index[domain][slot].get(key, ())
                    for option in value.split("|")
                    for key in (resolve or self.resolve)(domain, slot, option)
                )
            )
            for slot, value in constraints.items()
            if slot not in multiwoz.BOUNDS
        ]
        rows = sorted(set.intersection(*found)) if found else list(range(len(self.tables.get(domain, ()))))
        for slot, sign in ((multiwoz.LEAVE, 1), (multiwoz.ARRIVE, -1)):
            if (bound := minutes(constraints.get(slot, ""))) is not None:
                times = self._times[domain, slot]
                gaps = [(sign * (time - bound), row) for row in rows if (time := times[row]) is not None]
                rows = [row for gap, row in sorted(gaps) if gap >= 0]
        return rows

    def pointer(self, belief: Mapping[str, Mapping[str, str]], domains: Iterable[str]) -> list[int]:
        """For each domain, the bucket of its number of matches."""
        return [pointer_bucket(domain, len(self.query(domain, belief.get(domain, {})))) for domain in domains]

    @cached_property
    def _names(self) -> dict[str, list[tuple[tuple[str, ...], str, int]]]:
        """By first word, the full and short forms of every name, longest first."""
        forms: dict[tuple[str, ...], tuple[str, int]] = {}
        for ending in ("$^", multiwoz.NAME_ENDINGS):
            for domain, rows in self.tables.items():
                for number, row in enumerate(rows):
                    if "name" in row:
                        form = re.sub(ending, "", plain(row["name"]).removeprefix("the "))
                        if form not in multiwoz.COMMON_WORDS and words(form):
                            forms.setdefault(words(form), (domain, number))
        # A name inside an address is no mention, so addresses are matched too, and passed over.
        for address in {row["address"] for rows in self.tables.values() for row in rows if "address" in row}:
            forms.setdefault(words(plain(address)) or ("",), ("", -1))
        by_first: dict[str, list[tuple[tuple[str, ...], str, int]]] = {}
        for parts in sorted(forms, key=len, reverse=True):
            by_first.setdefault(parts[0], []).append((parts, *forms[parts]))
        return by_first

    def mentions(self, text: str) -> list[tuple[str, int]]:
        """The domain and row of each entity that `plain` text names, in order."""
        tokens, found, at = words(text), [], 0
        while at < len(tokens):
            for parts, domain, row in self._names.get(tokens[at], ()):
                if tokens[at : at + len(parts)] == parts:
                    found += [(domain, row)] * bool(domain)
                    at += len(parts) - 1
                    break
            at += 1
        return found
