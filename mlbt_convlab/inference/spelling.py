"""Giving a decoded value the spelling that the labels and the tables use."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.clock import minutes, standard_time
from mlbt_convlab.dialogue.database import close_spelling, value_key
from mlbt_convlab.dialogue.state import DONTCARE, Pair, is_specific

_EARLIEST_TABLE = 8 * 60


class Speller:
    def __init__(self, values: Mapping[str, Mapping[str, Sequence[str]]]) -> None:
        self._known = {
            (domain, slot): {value_key(slot, value): value for value in reversed(known)}
            for domain, slots in values.items()
            for slot, known in slots.items()
        }
        self.spell = lru_cache(4096)(self._spell)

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
