"""Synthetic user turns of kinds that people type and a corpus lacks, each with its effect on the state."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from random import Random

from mlbt_convlab.data.phrases import phrases
from mlbt_convlab.data.values import ValueSource
from mlbt_convlab.dialogue.belief import DONTCARE, Pair, is_specific
from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, NAME, SlotRole
from mlbt_convlab.model.inputs import Observation

_NUMBER_NAMES = {str(number): word for word, number in NUMBER_WORDS.items()}


@dataclass(frozen=True)
class SyntheticTurn:
    """A turn, the values that it sets, and the system turn that it answers if that is not the real one."""

    user: str
    changes: dict[Pair, str]
    system_utterance: str | None = None


def _kind(pair: Pair) -> str:
    return pair[1].removeprefix(BOOKING_PREFIX)


def _shape(value: str) -> str:
    return re.sub(r"\d+", "", value)


class TurnSynthesiser:
    """Makes changes of mind, short answers, references to other domains, and small talk."""

    def __init__(self, values: ValueSource) -> None:
        """Draw the turns' values from `values`."""
        self._values, self._schema, self._phrases = values, values.schema, phrases()
        common = [self._change_of_mind, self._reference, self._short_answer]
        self._makers: list[Callable[[Observation, Random], SyntheticTurn | None]] = [
            *common,
            *common,
            self._trip,
            self._off_topic,
        ]

    def __call__(self, seen: Observation, random: Random) -> SyntheticTurn | None:
        """A turn that fits the context `seen`, or None if the kind that was drawn does not."""
        return random.choice(self._makers)(seen, random) if self._values.pairs else None

    def _said(self, pair: Pair, value: str, random: Random, bare: float) -> str:
        """A value in words: by itself with probability `bare`, else with a hint of its slot."""
        _, slot = pair
        spellings = _NUMBER_NAMES if random.random() < 0.4 else self._schema.slot(slot).display
        text = spellings.get(value, value)
        return (
            text if random.random() < bare else random.choice(self._phrases.with_value.get(slot, ["{}"])).format(text)
        )

    def _noun(self, domain: str, state: dict[Pair, str], random: Random) -> str:
        nouns = [f"the {domain}", *self._phrases.domain_nouns.get(domain, ())]
        for slot in self._schema.slots_with_role(domain, SlotRole.KIND):
            if is_specific(kind := state.get((domain, slot), "")):
                nouns += [f"the {kind}", f"the {kind}"]
        return random.choice(nouns)

    def _wish(self, domain: str, random: Random) -> str:
        wanted = random.choice(self._phrases.wanted.get(domain, [f"a {domain}"]))
        return random.choice(self._phrases.wishes).format(wanted)

    def _change_of_mind(self, seen: Observation, random: Random) -> SyntheticTurn | None:
        pairs = [
            pair for pair in self._values.pairs if pair[0] == seen.domain and is_specific(seen.state.get(pair, ""))
        ]
        if not pairs:
            return None
        pair = random.choice(pairs)
        spec, old, new = self._schema.slot(pair[1]), seen.state[pair], self._values.draw(pair, random)
        check = random.choice(self._phrases.confirmations).format(self._said(pair, old, random, 0.2))
        system_utterance = random.choice([None, check])
        if random.random() < 0.2 and spec.role is not SlotRole.DETAIL and not spec.is_place:
            noun = random.choice(self._phrases.slot_nouns.get(_kind(pair), [pair[1]]))
            text = random.choice(self._phrases.indifference).format(old=old, slot=noun)
            return SyntheticTurn(text, {pair: DONTCARE}, system_utterance)
        # A bare value is ambiguous when another slot of the domain could take it too.
        alike = [other for other in pairs if _shape(seen.state[other]) == _shape(old)]
        bare = 0.5 if len(alike) == 1 and not spec.is_place else 0
        text = random.choice(self._phrases.new_minds).format(new=self._said(pair, new, random, bare), old=old)
        return SyntheticTurn(text, {pair: new}, system_utterance)

    def _short_answer(self, seen: Observation, random: Random) -> SyntheticTurn | None:
        pairs = [pair for pair in self._values.pairs if pair[0] == seen.domain and pair not in seen.state]
        pairs = [pair for pair in pairs if pair[1] != NAME]
        if not pairs:
            return None
        pair = random.choice(pairs)
        value = self._values.draw(pair, random)
        question = random.choice(self._phrases.questions.get(pair[1], [f"what {_kind(pair)} would you like?"]))
        answer = random.choice(self._phrases.answers).format(self._said(pair, value, random, 0.8))
        return SyntheticTurn(answer, {pair: value}, question)

    def _sharable(self, seen: Observation) -> dict[tuple[str, str], dict[Pair, Pair]]:
        """By two domains, the empty slots of the first that can take a value from the second."""
        found: dict[tuple[str, str], dict[Pair, Pair]] = {}
        for target, source in product(self._values.pairs, seen.state):
            is_alike = _kind(target) == _kind(source) and _kind(source) in self._phrases.same_as
            if is_alike and target[0] != source[0] and target not in seen.state and is_specific(seen.state[source]):
                found.setdefault((target[0], source[0]), {})[target] = source
        return found

    def _reference(self, seen: Observation, random: Random) -> SyntheticTurn | None:
        """Such as "the same day as the hotel", for one or two slots."""
        sharable = self._sharable(seen)
        if not sharable:
            return None
        (domain, other), sources = random.choice(list(sharable.items()))
        noun = self._noun(other, seen.state, random)
        targets = random.sample(list(sources), random.randint(1, min(len(sources), 2)))
        if len(targets) == 2 and random.random() < 0.6:
            first, second = (random.choice(self._phrases.slot_nouns[_kind(target)]) for target in targets)
            text = f"the same {first} and {second} as {noun}"
        else:
            text = " and ".join(random.choice(self._phrases.same_as[_kind(target)]).format(noun) for target in targets)
        changes = {target: seen.state[sources[target]] for target in targets}
        if domain == seen.domain and random.random() < 0.7:
            question = random.choice(self._phrases.questions.get(targets[0][1], [""]))
            return SyntheticTurn(random.choice(self._phrases.answers).format(text), changes, question)
        return SyntheticTurn(self._wish(domain, random) + random.choice([", ", " ", ". "]) + text, changes)

    def _trip(self, seen: Observation, random: Random) -> SyntheticTurn | None:
        """A journey between two venues that the user refers to without naming them."""
        venues = seen.offered | {domain: value for (domain, slot), value in seen.state.items() if slot == NAME}
        visited = [domain for domain, name in venues.items() if is_specific(name)]
        service = next((domain for domain in self._schema.domains if self._schema.domain(domain).on_demand), "")
        pairs = [(service, slot) for slot in self._schema.places(service)]
        if len(visited) < 2 or not pairs or seen.state.keys() & set(pairs):
            return None
        ends = random.sample(visited, 2)
        start, end = (self._noun(domain, seen.state, random) for domain in ends)
        text = random.choice(self._phrases.trips).format(start=start, end=end)
        changes = {pair: venues[domain].removeprefix("the ") for pair, domain in zip(pairs, ends, strict=True)}
        if random.random() < 0.3:
            return SyntheticTurn(text, changes, f"where would you like the {service} to pick you up and take you?")
        return SyntheticTurn(f"{self._wish(service, random)} {text}", changes)

    def _off_topic(self, seen: Observation, random: Random) -> SyntheticTurn:
        """Talk that mentions values and asks for nothing."""

        def filler(found: re.Match[str]) -> str:
            pairs = [pair for pair in self._values.pairs if _kind(pair) == found[1]]
            return self._values.draw(random.choice(pairs), random) if pairs else "that"

        text = re.sub(r"\{(\w+)\}", filler, random.choice(self._phrases.off_topic))
        return SyntheticTurn(text + random.choice(["", "", "", *self._phrases.afterthoughts]), {})
