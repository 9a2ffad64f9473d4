"""Varying the training turns, so that the tracker copies what it reads and repairs what it carries."""

import re
import string
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random

from mlbt_convlab.config import AugmentationConfig
from mlbt_convlab.data.examples import Example
from mlbt_convlab.data.inputs import Observation
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.state import Pair, changed_pairs, filled, is_specific, spelling_key

_OPEN_SLOTS = ("name", "food", *multiwoz.TAXI_PLACES)
_ONSETS = "b c d f g h j k l m n p r s t v w z br ch cl cr gr sh st th tr".split()
_VOWELS = "a e i o u a e i o ea oo ou y".split()
_CODAS = ["", "", "", "", *"n r l s m ck ng rd ton ley ford wick ham by field".split()]
_NEW_MINDS = (
    "actually , make it {new}", "sorry , i meant {new}", "change that to {new}", "{new} instead of {old}",
    "not {old} , {new}", "{new} , not {old}", "on second thought i would rather have {new}",
    "scratch that . {new} please", "wait , can we do {new} instead ?", "i changed my mind , {new} would be better",
    "forget {old} , let's go with {new}", "i said {old} but i need {new}", "no , {new}", "switch it from {old} to {new}",
)  # fmt: skip
_PHRASES = {
    "book people": "{} people", "book stay": "{} nights", "stars": "{} stars", "departure": "from {}",
    "destination": "to {}", multiwoz.LEAVE: "leaving after {}", multiwoz.ARRIVE: "arriving by {}", "area": "the {}",
}  # fmt: skip


@dataclass
class Sample:
    """An example with its context, as the network is shown it."""

    seen: Observation
    state: dict[Pair, str]
    example: Example


def sample_of(dialogue: list[Example], index: int) -> Sample:
    example, last = dialogue[index], dialogue[index - 1] if index else None
    history = [text for earlier in dialogue[:index] for text in (earlier.heard, earlier.user)] + [example.heard]
    requests = [(domain, slot) for intent, domain, slot in (last.acts if last else ()) if intent == "request"]
    state, domain = (filled(last.state), last.domain) if last else ({}, "")
    seen = Observation(state, requests, example.offered, domain, history, example.user)
    return Sample(seen, filled(example.state), example)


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

    def __call__(self, dialogue: list[Example], index: int, random: Random) -> Sample:
        sample = sample_of(dialogue, index)
        sample.seen.history = sample.seen.history[-self._history :] if self._history else sample.seen.history
        if random.random() < self._config.change_of_mind and index:
            sample = self._change_mind(sample, random)
        elif random.random() < self._config.stale_state and index:
            self._make_stale(sample, filled(dialogue[index - 2].state) if index > 1 else {}, random)
        if random.random() < self._config.substitution:
            self._substitute(sample, random)
        elif random.random() < self._config.typos:
            sample.seen.user = re.sub(
                r"\b[a-z]{4,}\b", lambda m: _misspelt(m[0], random) if random.random() < 0.25 else m[0], sample.seen.user
            )
        return sample

    def _change_mind(self, sample: Sample, random: Random) -> Sample:
        before, domain = sample.seen.state, sample.seen.domain
        pairs = [p for p in before if p[0] == domain and is_specific(before[p]) and p[1] not in multiwoz.AMENITIES]
        if not pairs:
            return sample
        pair = random.choice(pairs)
        value = random.choice(self._values[domain][pair[1]] or [before[pair]])
        phrase = _PHRASES.get(pair[1], "{}")
        text = random.choice(_NEW_MINDS).format(new=phrase.format(value), old=before[pair])
        example = replace(sample.example, acts=[["inform", *pair]], domain=domain, plan=None, sentences=[])
        return Sample(replace(sample.seen, user=text), before | {pair: value}, example)

    def _make_stale(self, sample: Sample, older: dict[Pair, str], random: Random) -> None:
        """Undo one of the last turn's updates, as if the tracker had missed it, if it can still be read."""
        seen = sample.seen
        visible = " ".join([*seen.history, *seen.offered.values()])
        missed = [
            pair
            for pair in changed_pairs(older, seen.state)
            if pair in seen.state and mention_pattern(seen.state[pair]).search(visible)
        ]
        if missed:
            pair = random.choice(missed)
            seen.state = {key: value for key, value in (seen.state | {pair: older.get(pair, "")}).items() if value}

    def _invented(self, pair: Pair, random: Random) -> str:
        def word() -> str:
            if self._words and random.random() < 0.6:
                return random.choice(self._words)
            syllables = [random.choice(_ONSETS) + random.choice(_VOWELS) for _ in range(random.randint(1, 3))]
            return "".join(syllables) + random.choice(_CODAS)

        known = self._values.get(pair[0], {}).get(pair[1]) or [word()]
        if random.random() < 0.2:
            return random.choice(known)
        if pair[1] == "food":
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


def _renamed(values: dict, key: str, new: str) -> dict:  # type: ignore[type-arg]
    return {place: new if spelling_key(value) == key else value for place, value in values.items()}
