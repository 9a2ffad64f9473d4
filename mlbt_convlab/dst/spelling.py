"""Correcting a user's misspellings, and giving a decoded value the spelling that the labels and the tables use."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import fuzz, process

from mlbt_convlab.dialogue.belief import DONTCARE, Pair, is_specific
from mlbt_convlab.dialogue.clock import MINUTES_A_DAY, clock_time, minutes, standard_time
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.names import close_spelling
from mlbt_convlab.dialogue.schema import NAME, Schema, SlotSpec, SlotType
from mlbt_convlab.dialogue.text import DAYS

Spellings = Mapping[str, Mapping[str, Sequence[str]]]
"""By domain and slot, the spellings of its values, commonest first."""

_ONE_O_CLOCK = 60
_LIKE_A_DAY = 75
_ENDS_A_NAME = re.compile(r"$| ?[.,?!]| (for|on|at|in|to|by|please)\b")
_LONG_WORD = re.compile(r"\b[a-z]{6,}\b(?!'s)")


def with_possessive(value: str, text: str) -> str:
    """In "a table at Luigi's for two", nothing follows that Luigi could own, so the ending is part of the name."""
    _, found, after = text.partition(f"{value}'s")
    return found if found and value and _ENDS_A_NAME.match(after) else value


def _spell_time(spec: SlotSpec, value: str) -> str:
    value = standard_time(value)
    time, earliest = minutes(value), minutes(spec.earliest)
    if time is not None and earliest is not None and _ONE_O_CLOCK <= time < earliest:
        return clock_time(time + MINUTES_A_DAY // 2)
    return value


def held_values(values: Spellings, database: Database) -> Spellings:
    """`values` without the names that the tables lack, so that no name is corrected to another town's."""
    held: dict[str, dict[str, Sequence[str]]] = {domain: dict(slots) for domain, slots in values.items()}
    for domain, slots in held.items():
        for slot, spellings in slots.items():
            spec, column = database.schema.slot(slot), database.columns.get(domain, {}).get(slot)
            if spec.type is SlotType.NAME:
                slots[slot] = [value for value in spellings if column and spec.key(value) in column.rows]
    return held


class Speller:
    """Knows the usual spelling of each slot's values."""

    def __init__(
        self,
        schema: Schema,
        values: Spellings,
        is_word: Callable[[str], bool],
    ) -> None:
        """`is_word` tells English from slips."""
        self._schema, self._is_word = schema, is_word
        self._known: dict[Pair, dict[str, str]] = {}
        self._value_words: set[str] = set()
        targets = set(schema.lexicon.cue_words)
        for domain, slots in values.items():
            for slot, spellings in slots.items():
                known = {schema.slot(slot).key(value): value for value in reversed(spellings)}
                self._known[domain, slot] = known
                words = " ".join(known.values()).split()
                self._value_words.update(words)
                if slot != NAME:
                    targets.update(filter(str.isalpha, words))
        self._targets = sorted(targets)
        self._corrected = lru_cache(4096)(self._correct_word)
        self.spell = lru_cache(4096)(self._spell)

    def _correct_word(self, word: str) -> str:
        if word in self._value_words or self._is_word(word):
            return word
        day = process.extractOne(word, DAYS, scorer=fuzz.ratio, score_cutoff=_LIKE_A_DAY)
        if day and word.endswith("day"):
            return day[0]
        return close_spelling(word, self._targets) or word

    def correct(self, text: str) -> str:
        """Correct the words of `text` that are not English and are a slip away from a value's word."""
        return _LONG_WORD.sub(lambda found: self._corrected(found[0]), text)

    def _spell(self, pair: Pair, value: str) -> str:
        """A value that is unlike any known one, or like two of them, stays as it is."""
        _, slot = pair
        spec = self._schema.slot(slot)
        if not is_specific(value):
            return value and DONTCARE
        if spec.type is SlotType.TIME:
            return _spell_time(spec, value)
        known, key = self._known.get(pair, {}), spec.key(value)
        return known.get(key) or known.get(close_spelling(key, known) or "", value)
