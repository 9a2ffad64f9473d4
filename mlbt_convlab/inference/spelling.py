"""Giving a decoded value the spelling that the labels and the tables use."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import fuzz, process

from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.clock import minutes, standard_time
from mlbt_convlab.dialogue.database import close_spelling, value_key
from mlbt_convlab.dialogue.state import DONTCARE, Pair, is_specific
from mlbt_convlab.dialogue.text import DAYS

_EARLIEST_TABLE = 8 * 60
_LIKE_A_DAY = 75
_ENDS_A_NAME = re.compile(r"$| ?[.,?!]| (for|on|at|in|to|by|please)\b")
_LONG_WORD = re.compile(r"\b[a-z]{6,}\b")
_CUE_WORDS = (
    "people",
    "nights",
    "tickets",
    "restaurant",
    "attraction",
    "parking",
    "internet",
    "arrive",
    "address",
    "postcode",
)


def with_possessive(value: str, text: str) -> str:
    """In "a table at Luigi's for two", nothing follows that Luigi could own, so the ending is part of the name."""
    _, found, after = text.partition(f"{value}'s")
    return found if found and value and _ENDS_A_NAME.match(after) else value


class Speller:
    def __init__(self, values: Mapping[str, Mapping[str, Sequence[str]]], is_word: Callable[[str], bool]) -> None:
        self._known = {
            (domain, slot): {value_key(slot, value): value for value in reversed(known)}
            for domain, slots in values.items()
            for slot, known in slots.items()
        }
        self._is_word = is_word
        said = [
            (slot, word)
            for (_, slot), known in self._known.items()
            for value in known.values()
            for word in value.split()
        ]
        self._value_words = {word for _, word in said}
        self._targets = sorted({word for slot, word in said if slot != "name" and word.isalpha()} | set(_CUE_WORDS))
        self._corrected = lru_cache(4096)(self._correct_word)
        self.spell = lru_cache(4096)(self._spell)

    def _correct_word(self, word: str) -> str:
        if word in self._value_words or self._is_word(word):
            return word
        if word.endswith("day") and (
            day := process.extractOne(word, DAYS, scorer=fuzz.ratio, score_cutoff=_LIKE_A_DAY)
        ):
            return day[0]
        return close_spelling(word, self._targets) or word

    def correct(self, text: str) -> str:
        """Mend the words that are not English and are a slip away from a value's word."""
        return _LONG_WORD.sub(lambda found: self._corrected(found[0]), text)

    def _spell(self, pair: Pair, value: str) -> str:
        """A value that is unlike any known one, or like two of them, stays as it is."""
        if not is_specific(value):
            return value and DONTCARE
        if pair[1] in multiwoz.TIME_SLOTS:
            value = standard_time(value)
            time = minutes(value)
            if pair[1] == "book time" and time and 60 <= time < _EARLIEST_TABLE:
                return f"{time // 60 + 12}:{time % 60:02}"
            return value
        known, key = self._known.get(pair, {}), value_key(pair[1], value)
        return known.get(key) or known.get(close_spelling(key, known) or "", value)
