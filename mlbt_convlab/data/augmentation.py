"""Varying the training turns, so that the tracker copies what it reads and repairs what it carries."""

import re
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import TypeVar

from mlbt_convlab.config import AugmentationConfig
from mlbt_convlab.data.phrases import phrases
from mlbt_convlab.data.samples import Sample
from mlbt_convlab.data.synthetic_turns import TurnSynthesiser
from mlbt_convlab.data.values import ValueSource, misspelt
from mlbt_convlab.dialogue.acts import INFORM, DialogueAct
from mlbt_convlab.dialogue.belief import Pair, is_specific, spelling_key
from mlbt_convlab.dialogue.schema import NAME, Schema, SlotRole, SlotType
from mlbt_convlab.dialogue.text import normalise
from mlbt_convlab.model.sequence import link_label

_FORGETTING_DOMAIN = 0.1
_CORRECTED = 0.15
_RENAMED_OPEN, _RENAMED_CLOSED = 0.7, 0.25
_IN_A_TABLE = 0.6
"""The share of invented values that get a link, as if the user's own tables held them."""

Key = TypeVar("Key")


def note_invented(sample: Sample, pair: Pair, value: str, schema: Schema, random: Random) -> None:
    """Decide whether the tables are taken to hold the invented `value` of `pair`. Only an open slot's may be absent."""
    domain, slot = pair
    if schema.slot(slot).open and random.random() > _IN_A_TABLE:
        return
    if schema.domain(domain).on_demand:
        venues = [one for one, tracked in schema.pairs if tracked == NAME] or [domain]
        domain, slot = random.choice(venues), NAME
    elif schema.slot(slot).is_place:
        slot = next(one for one in schema.slots[domain] if schema.slot(one).is_place)
    is_shared = slot != NAME and sum(slot in slots for slots in schema.tracked.values()) > 1
    sample.invented[value] = link_label("" if is_shared and not schema.slot(slot).is_place else domain, slot)


def _renamed(values: dict[Key, str], key: str, new: str) -> dict[Key, str]:
    return {place: new if spelling_key(value) == key else value for place, value in values.items()}


class Augmenter:
    """Changes samples in place, and keeps their labels true."""

    def __init__(self, config: AugmentationConfig, values: ValueSource, history: int | None) -> None:
        """`history` is how many utterances the encoder reads."""
        self._config, self._values, self._schema, self._history = config, values, values.schema, history
        self._synthesiser = TurnSynthesiser(values)
        self._mention_pattern = lru_cache(8192)(self._compile_mention)

    def __call__(self, sample: Sample, random: Random) -> None:
        """Apply each augmentation to `sample`, with the probability that the configuration gives it."""
        config, seen = self._config, sample.seen
        if self._history:
            seen.history = seen.history[-self._history :]
        if random.random() < config.improvised:
            self._synthesise(sample, random)
        elif random.random() < config.substitution:
            self._swap_stated(sample, random)
        # A state that someone else wrote comes without the last turn's domain.
        if config.improvised and random.random() < _FORGETTING_DOMAIN:
            seen.domain = ""
        if random.random() < config.substitution:
            self._rename(sample, random)
        elif random.random() < config.typos:
            seen.user = misspelt(seen.user, 0.25, random)

    def _synthesise(self, sample: Sample, random: Random) -> None:
        """Put a synthetic turn in the real one's place. It teaches nothing about replies or intents."""
        seen = sample.seen
        turn = self._synthesiser(seen, random)
        if turn is None:
            return
        seen.user, sample.state, sample.intents = normalise(turn.user), seen.state | turn.changes, {}
        if turn.system_utterance is not None:
            seen.history[-1] = turn.system_utterance
        acts = [DialogueAct(INFORM, *pair) for pair in turn.changes]
        domain = acts[0].domain if acts else seen.domain or sample.example.domain
        sample.example = replace(sample.example, acts=acts, domain=domain, plan=None, sentences=[])

    def _stated_once(self, sample: Sample) -> dict[Pair, re.Match[str]]:
        """The new values that the user's turn alone spells, once and for one slot."""
        seen, values, stated = sample.seen, list(sample.state.values()), {}
        for pair, value in sample.state.items():
            is_swappable = pair in self._values.pairs and pair[1] != NAME
            if not is_swappable or self._schema.slot(pair[1]).role is SlotRole.KIND or value == seen.state.get(pair):
                continue
            places = list(re.finditer(rf"(?<![\w:]){re.escape(value)}(?![\w:])", seen.user))
            if len(places) == 1 and values.count(value) == 1 and value not in seen.history[-1]:
                stated[pair] = places[0]
        return stated

    def _swap_stated(self, sample: Sample, random: Random) -> None:
        """Give a day, a time or the like that the user states another value, at times as a corrected slip."""
        seen, stated = sample.seen, self._stated_once(sample)
        if not stated:
            return
        pair, place = random.choice(list(stated.items()))
        other = self._values.draw(pair, random)
        seen.user = seen.user[: place.start()] + other + seen.user[place.end() :]
        numbers = [found for found in stated.values() if found[0].isdigit()]
        is_unambiguous = not self._schema.slot(pair[1]).is_place and len(numbers) < 2
        if is_unambiguous and random.random() < _CORRECTED:
            correction = random.choice(phrases().corrections).format(place[0])
            seen.user = seen.user.rstrip(".?! ") + random.choice([", ", "... ", ". "]) + correction
        else:
            sample.state[pair] = other

    def _compile_mention(self, value: str) -> re.Pattern[str]:
        """Matches a value whatever its spaces and apostrophes, with or without an ending such as "hotel"."""
        lexicon = self._schema.lexicon
        short = lexicon.without_ending(value)
        stem = "[ '-]{0,3}".join(map(re.escape, spelling_key(value if short in lexicon.ordinary_names else short)))
        ending = lexicon.ending_pattern if short != value else ""
        return re.compile(rf"\b{stem}(?:'?s)?(?:{ending})?\b")

    def _renaming_rate(self, slot: str) -> float:
        """Another town has other names, and other areas too."""
        spec = self._schema.slot(slot)
        if spec.open:
            return _RENAMED_OPEN
        is_local = spec.type is SlotType.CATEGORY and spec.role is SlotRole.ATTRIBUTE and not spec.scale
        return _RENAMED_CLOSED if is_local else 0

    def _rename(self, sample: Sample, random: Random) -> None:
        """Give values new spellings throughout the turn, where the new one could be read off the input."""
        seen = sample.seen
        offered = {(domain, NAME): name for domain, name in seen.offered.items()}
        candidates: dict[str, tuple[Pair, str]] = {}
        for pair, value in [*offered.items(), *seen.state.items(), *sample.state.items()]:
            if is_specific(value) and spelling_key(value):
                candidates.setdefault(spelling_key(value), (pair, value))
        carried = set(map(spelling_key, [*seen.state.values(), *seen.offered.values()]))
        for key, (pair, old) in candidates.items():
            if random.random() >= self._renaming_rate(pair[1]):
                continue
            pattern = self._mention_pattern(old)
            if key in carried or pattern.search(" ".join([*seen.history, seen.user])):
                new = self._values.invent(pair, random)
                literal = new.replace("\\", "")
                seen.history = [pattern.sub(literal, text) for text in seen.history]
                seen.user, seen.offered = pattern.sub(literal, seen.user), _renamed(seen.offered, key, new)
                seen.state, sample.state = _renamed(seen.state, key, new), _renamed(sample.state, key, new)
                note_invented(sample, pair, new, self._schema, random)
