"""Comparing names, and finding the entities that a text names."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from mlbt_convlab.dialogue.schema import NAME, Schema, SlotRole, SlotType
from mlbt_convlab.dialogue.tables import Tables
from mlbt_convlab.dialogue.text import plain

_LETTERS_A_SLIP = 6
_MOST_SLIPS = 2

Words = tuple[str, ...]


class Mention(NamedTuple):
    """An entity that a text names."""

    domain: str
    row: int


def _slips(key: str) -> int:
    return min(len(key) // _LETTERS_A_SLIP, _MOST_SLIPS)


def close_spelling(key: str, keys: Iterable[str]) -> str | None:
    """The one of `keys` that `key` is a misspelling of, if there is just one. Numbers are never misspelt."""
    if any(map(str.isdigit, key)):
        return None
    close = process.extract(key, list(keys), scorer=OSA.distance, score_cutoff=_slips(key), limit=2)
    distances = [distance for _, distance, _ in close]
    is_tied = len(distances) == 2 and distances[0] == distances[1]
    return close[0][0] if close and not is_tied else None


class SpellingIndex:
    """Many keys, of which only those with nearly the same letters are compared with a misspelling."""

    def __init__(self, keys: Iterable[str]) -> None:
        """Index `keys`."""
        self._keys = list(keys)
        self._letters = np.array(list(map(_letter_bits, self._keys)), np.uint32)

    def near(self, key: str, slips: int) -> list[str]:
        """The keys, in order, that may be within `slips` of `key`. A slip adds one letter and removes one at most."""
        differing = np.bitwise_count(self._letters ^ np.uint32(_letter_bits(key)))
        return [self._keys[at] for at in np.flatnonzero(differing <= 2 * slips).tolist()]

    def closest(self, key: str) -> str | None:
        """What `close_spelling` finds among all the keys."""
        return close_spelling(key, self.near(key, _slips(key)))


def _letter_bits(key: str) -> int:
    """One of 32 bits for each character that `key` has."""
    return sum({1 << (ord(character) % 32) for character in key})


def name_words(text: str) -> Words:
    """The words of `plain` text, as names are compared."""
    return tuple(re.findall(r"\w+", text.replace("'", "").replace("&", " and ")))


class NameIndex:
    """The full and short forms of every entity's name."""

    def __init__(self, tables: Tables, schema: Schema) -> None:
        """Index the `name` column of each of `tables`."""
        full: dict[str, Mention] = {}
        for domain, rows in tables.items():
            for number, row in enumerate(rows):
                if NAME in row:
                    full.setdefault(plain(row[NAME]).removeprefix("the "), Mention(domain, number))
        short = [(schema.lexicon.without_ending(name), mention) for name, mention in full.items()]
        self._forms: dict[Words, Mention | None] = {}
        for form, mention in [*full.items(), *short]:
            if form not in schema.lexicon.ordinary_names:
                self._forms.setdefault(name_words(form), mention)
        # A name inside an address is no mention, so addresses are matched too, and passed over.
        for address in _addresses(tables, schema):
            self._forms.setdefault(name_words(plain(address)), None)
        self._forms.pop((), None)
        self._longest: dict[str, int] = {}
        for words in self._forms:
            self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))

    def mentions(self, text: str) -> list[Mention]:
        """The entities that `plain` text names, in order. The longest form wins."""
        words, found, start = name_words(text), [], 0
        while start < len(words):
            length = self._longest.get(words[start], 0)
            while length and words[start : start + length] not in self._forms:
                length -= 1
            if length and (mention := self._forms[words[start : start + length]]):
                found.append(mention)
            start += max(length, 1)
        return found


def _addresses(tables: Tables, schema: Schema) -> set[str]:
    addresses: set[str] = set()
    for domain, rows in tables.items():
        for slot in schema.slots_with_role(domain, SlotRole.CONTACT):
            if schema.slot(slot).type is SlotType.TEXT:
                addresses.update(row[slot] for row in rows if slot in row)
    return addresses
