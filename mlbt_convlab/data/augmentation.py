"""Varying the training turns, so that the tracker copies what it reads and repairs what it carries."""

import re
import string
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import Any

from mlbt_convlab.config import AugmentationConfig
from mlbt_convlab.data import phrases
from mlbt_convlab.data.examples import Example, state_before
from mlbt_convlab.data.synthetic_turns import Improviser
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Pair, filled, is_specific, spelling_key
from mlbt_convlab.dialogue.text import normalise
from mlbt_convlab.model.inputs import Observation, observe

_OPEN_SLOTS = ("name", "food", "department", *multiwoz.TAXI_PLACES)
_ONSETS = "b c d f g h j k l m n p r s t v w z br ch cl cr gr sh st th tr".split()
_VOWELS = "a e i o u a e i o ea oo ou y".split()
_CODAS = ["", "", "", "", *"n r l s m ck ng rd ton ley ford wick ham by field".split()]
_FORGETTING_DOMAIN, _CORRECTED = 0.1, 0.15


@dataclass
class Sample:
    """An example with its context, as the network is shown it."""

    seen: Observation
    state: dict[Pair, str]
    example: Example


def sample_of(dialogue: list[Example], index: int) -> Sample:
    example = dialogue[index]
    return Sample(observe(state_before(dialogue, index), example.user), filled(example.state), example)


@lru_cache(8192)
def mention_pattern(value: str) -> re.Pattern[str]:
    """Matches a value whatever its spaces and apostrophes, with or without an ending such as "hotel"."""
    short = re.sub(multiwoz.NAME_ENDINGS, "", value)
    stem = "[ '-]{0,3}".join(map(re.escape, spelling_key(value if short in multiwoz.COMMON_WORDS else short)))
    return re.compile(rf"\b{stem}(?:'?s)?(?:{multiwoz.NAME_ENDINGS[:-1] if short != value else ''})?\b")


def _misspelt(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    letter = random.choice("aeiou" if word[at] in "aeiou" else string.ascii_lowercase)
    edits = (word[at + 1 :], word[at] + word[at:], word[at + 1] + word[at] + word[at + 2 :], letter + word[at + 1 :])
    return word[:at] + random.choice(edits)


class Augmenter:
    def __init__(
        self, config: AugmentationConfig, values: dict[str, dict[str, list[str]]], words: list[str], history: int | None
    ) -> None:
        """`words` are ordinary words to build names from, and `history` is how many utterances are read."""
        self._config, self._values, self._words, self._history = config, values, words, history
        self._improviser = Improviser(values)

    def __call__(self, dialogue: list[Example], index: int, random: Random) -> Sample:
        sample, config = sample_of(dialogue, index), self._config
        sample.seen.history = sample.seen.history[-self._history :] if self._history else sample.seen.history
        if random.random() < config.improvised:
            self._improvise(sample, random)
        elif random.random() < config.substitution:
            self._swap_stated(sample, random)
        # A state that someone else wrote comes without the last turn's domain.
        if config.improvised and random.random() < _FORGETTING_DOMAIN:
            sample.seen.domain = ""
        if random.random() < config.substitution:
            self._substitute(sample, random)
        elif random.random() < config.typos:
            sample.seen.user = re.sub(
                r"\b[a-z]{4,}\b",
                lambda m: _misspelt(m[0], random) if random.random() < 0.25 else m[0],
                sample.seen.user,
            )
        return sample

    def _improvise(self, sample: Sample, random: Random) -> None:
        """Put a made-up turn in the real one's place. It teaches nothing about replies."""
        seen = sample.seen
        if turn := self._improviser(seen, random):
            seen.user, sample.state = normalise(turn.user), seen.state | turn.changes
            seen.history[-1] = seen.history[-1] if turn.heard is None else turn.heard
            domain = next(iter(turn.changes), (seen.domain or sample.example.domain,))[0]
            acts = [DialogueAct("inform", *pair) for pair in turn.changes]
            sample.example = replace(sample.example, acts=acts, domain=domain, plan=None, sentences=[])

    def _swap_stated(self, sample: Sample, random: Random) -> None:
        """Give a day, a time or the like that the user states another value, at times as a corrected slip."""
        seen = sample.seen
        stated = [
            (pair, found[0])
            for pair, value in sample.state.items()
            if value != seen.state.get(pair) and pair[1] not in ("name", "type", *multiwoz.AMENITIES)
            if len(found := list(re.finditer(rf"(?<![\w:]){re.escape(value)}(?![\w:])", seen.user))) == 1
            if list(sample.state.values()).count(value) == 1
            and value not in seen.history[-1]
            and self._values[pair[0]][pair[1]]
        ]
        if stated:
            pair, place = random.choice(stated)
            other = self._improviser.value(pair, random)
            seen.user = seen.user[: place.start()] + other + seen.user[place.end() :]
            unambiguous = pair[1] not in multiwoz.TAXI_PLACES and sum(found[0].isdigit() for _, found in stated) < 2
            if unambiguous and random.random() < _CORRECTED:
                correction = random.choice(phrases.CORRECTIONS).format(place[0])
                seen.user = seen.user.rstrip(".?! ") + random.choice([", ", "... ", ". "]) + correction
            else:
                sample.state[pair] = other

    def _invented(self, pair: Pair, random: Random) -> str:
        def word() -> str:
            if self._words and random.random() < 0.6:
                return random.choice(self._words)
            syllables = [random.choice(_ONSETS) + random.choice(_VOWELS) for _ in range(random.randint(1, 3))]
            return "".join(syllables) + random.choice(_CODAS)

        known = self._values.get(pair[0], {}).get(pair[1]) or [word()]
        if random.random() < 0.2:
            return random.choice(known)
        if pair[1] in ("food", "department"):
            return word()
        # Words of a real name, such as "guest house", stay beside the invented ones.
        parts = random.choice(known).split()
        new = {0, random.randrange(len(parts)), random.randrange(len(parts))} if random.random() < 0.6 else {0}
        return " ".join(word() if at in new else part for at, part in enumerate(parts))

    def _substitute(self, sample: Sample, random: Random) -> None:
        """Give names new spellings throughout the turn, where the new one could be read off the input."""
        seen = sample.seen
        offered = {(domain, "name"): name for domain, name in seen.offered.items()}
        candidates = {
            spelling_key(value): (pair, value)
            for values in (offered, seen.state, sample.state)
            for pair, value in values.items()
            if pair[1] in _OPEN_SLOTS and is_specific(value) and spelling_key(value)
        }
        for key, (pair, old) in candidates.items():
            pattern = mention_pattern(old)
            carried = any(spelling_key(value) == key for value in (*seen.state.values(), *seen.offered.values()))
            if random.random() < 0.3 or not (carried or pattern.search(" ".join([*seen.history, seen.user]))):
                continue
            new = self._invented(pair, random)
            *seen.history, seen.user = (pattern.sub(lambda _, new=new: new, t) for t in [*seen.history, seen.user])  # type: ignore[misc]
            seen.state, sample.state = _renamed(seen.state, key, new), _renamed(sample.state, key, new)
            seen.offered = _renamed(seen.offered, key, new)


def _renamed(values: dict[Any, str], key: str, new: str) -> dict[Any, str]:
    return {place: new if spelling_key(value) == key else value for place, value in values.items()}
