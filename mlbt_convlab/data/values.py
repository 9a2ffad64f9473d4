"""Drawing values for training turns: known ones, invented ones, and misspellings."""

import re
import string
from random import Random

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.schema import Schema, SlotRole, SlotType

_ONSETS = "b c d f g h j k l m n p r s t v w z br ch cl cr gr sh st th tr".split()
_VOWELS = "a e i o u a e i o ea oo ou y".split()
_CODAS = ["", "", "", "", *"n r l s m ck ng rd ton ley ford wick ham by field".split()]
_LONG_WORD = re.compile(r"\b[a-z]{4,}\b")


def misspelt(text: str, share: float, random: Random) -> str:
    """`text` with one slip in about `share` of its longer words."""
    return _LONG_WORD.sub(lambda word: _with_slip(word[0], random) if random.random() < share else word[0], text)


def _with_slip(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    letter = random.choice("aeiou" if word[at] in "aeiou" else string.ascii_lowercase)
    dropped, doubled = word[at + 1 :], word[at] + word[at:]
    swapped, replaced = word[at + 1] + word[at] + word[at + 2 :], letter + word[at + 1 :]
    return word[:at] + random.choice([dropped, doubled, swapped, replaced])


class ValueSource:
    """The values of one schema's tracked slots."""

    def __init__(self, schema: Schema, values: dict[str, dict[str, list[str]]], words: list[str]) -> None:
        """`values` are the known ones by domain and slot, and `words` are ordinary words to build names from."""
        self.schema, self._values, self._words = schema, values, words
        self.pairs = [pair for pair in schema.pairs if self.known(pair) and pair[1] not in schema.amenities]

    def known(self, pair: Pair) -> list[str]:
        """The values that the training split and the tables have for `pair`."""
        domain, slot = pair
        return self._values.get(domain, {}).get(slot, [])

    def draw(self, pair: Pair, random: Random) -> str:
        """Any count or time, or a known value."""
        spec = self.schema.slot(pair[1])
        if spec.type is SlotType.NUMBER and spec.role is SlotRole.DETAIL:
            return str(random.randint(1, random.choice([8, 8, 20])))
        if spec.type is SlotType.TIME:
            return f"{random.randint(8, 23):02}:{random.choice([0, 15, 30, 45, random.randrange(60)]):02}"
        return random.choice(self.known(pair))

    def _word(self, random: Random) -> str:
        if self._words and random.random() < 0.6:
            return random.choice(self._words)
        syllables = [random.choice(_ONSETS) + random.choice(_VOWELS) for _ in range(random.randint(1, 3))]
        return "".join(syllables) + random.choice(_CODAS)

    def invent(self, pair: Pair, random: Random) -> str:
        """Mostly a value that no dataset has. Words of a real name, such as "guest house", stay beside new ones."""
        known = self.known(pair) or [self._word(random)]
        if random.random() < 0.15:
            return random.choice(known)
        if self.schema.slot(pair[1]).type is not SlotType.NAME:
            return " ".join(self._word(random) for _ in range(random.choice([1, 1, 1, 2])))
        words = random.choice(known).split()
        replaced = {0, random.randrange(len(words)), random.randrange(len(words))} if random.random() < 0.6 else {0}
        words = [self._word(random) if at in replaced else word for at, word in enumerate(words)]
        if random.random() < 0.25:
            words.insert(1, self._word(random))
        return " ".join(words)
