"""Errors in what a system hears of the user."""

import random
import re
from string import ascii_lowercase, digits

from mlbt_convlab.benchmark.transcripts import Utterance
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX

_WORD = re.compile(r"\w+(?::\d+)?")
_LOST_SHARE = 0.5


class Noise:
    """The errors of one dialogue. They have a generator of their own, so they change no other draw."""

    def __init__(self, rate: float, seed: int) -> None:
        """`rate` is the chance that a word, or an act, is lost or changed."""
        self._rate, self._random = rate, random.Random(f"noise {seed}")

    def heard(self, said: Utterance) -> Utterance:
        """What comes through of `said`."""
        if not self._rate:
            return said
        if isinstance(said, str):
            return " ".join(_WORD.sub(lambda word: self._heard_word(word[0]), said).split())
        return list(filter(None, map(self._heard_act, said)))

    def _heard_word(self, word: str) -> str:
        if self._random.random() >= self._rate:
            return word
        return "" if self._random.random() < _LOST_SHARE else self._misspelt(word)

    def _heard_act(self, act: Act) -> Act | None:
        """An act with no value can only be lost."""
        if self._random.random() >= self._rate:
            return act
        intent, domain, slot, value = act
        if self._random.random() < _LOST_SHARE or not _WORD.search(str(value)):
            return None
        return [intent, domain, slot, self._another_value(slot, str(value), domain)]

    def _another_value(self, slot: str, value: str, domain: str) -> str:
        """One that the domain's table has for the slot, else one that any table has, else a misspelling."""
        tables, column = multiwoz_database().tables, slot.removeprefix(BOOKING_PREFIX)
        for rows in (tables.get(domain, []), *tables.values()):
            if others := {row[column].lower() for row in rows if column in row} - {value.lower()}:
                return self._random.choice(sorted(others))
        return self._misspelt(value)

    def _misspelt(self, word: str) -> str:
        """`word` with one letter or digit replaced by another."""
        place = self._random.choice([place for place, character in enumerate(word) if _WORD.match(character)])
        alphabet = digits if word[place].isdigit() else ascii_lowercase
        return word[:place] + self._random.choice(alphabet.replace(word[place].lower(), "")) + word[place + 1 :]
