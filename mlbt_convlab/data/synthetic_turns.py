"""Made-up user turns of kinds that people type and a corpus lacks, each with its effect on the state."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from mlbt_convlab.data import phrases
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import DONTCARE, Pair, is_specific
from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX
from mlbt_convlab.model.inputs import Observation

_COUNTS = ("book people", "book stay")
_NUMBER_NAMES = {str(number): word for word, number in NUMBER_WORDS.items()}


@dataclass
class Improvised:
    user: str
    changes: dict[Pair, str]
    heard: str | None = None
    """The system turn that it answers, if not the real one."""


def _kind(slot: str) -> str:
    return slot.removeprefix(BOOKING_PREFIX)


class Improviser:
    def __init__(self, values: dict[str, dict[str, list[str]]]) -> None:
        self._values = values
        self._pairs = [
            (domain, slot)
            for domain, slots in values.items()
            for slot in slots
            if slots[slot] and slot not in multiwoz.AMENITIES
        ]
        self._kinds: list[Callable[[Observation, Random], Improvised | None]] = [
            *[self._change_of_mind, self._reference, self._short_answer] * 2,
            self._trip,
            self._off_topic,
        ]

    def __call__(self, seen: Observation, random: Random) -> Improvised | None:
        return random.choice(self._kinds)(seen, random) if self._pairs else None

    def value(self, pair: Pair, random: Random) -> str:
        if pair[1] in _COUNTS:
            return str(random.randint(1, random.choice([8, 8, 20])))
        if pair[1] in multiwoz.TIME_SLOTS:
            return f"{random.randint(8, 23):02}:{random.choice([0, 15, 30, 45, random.randrange(60)]):02}"
        return random.choice(self._values[pair[0]][pair[1]])

    def _said(self, pair: Pair, value: str, random: Random, bare: float) -> str:
        """A value in words: by itself with probability `bare`, else with a hint of its slot."""
        text = _NUMBER_NAMES.get(value, value) if random.random() < 0.4 else multiwoz.READABLE.get(value, value)
        return text if random.random() < bare else random.choice(phrases.WITH_VALUE.get(pair[1], ["{}"])).format(text)

    def _noun(self, domain: str, state: dict[Pair, str], random: Random) -> str:
        kind = state.get((domain, "type"), "")
        return random.choice(
            [f"the {domain}", *phrases.DOMAIN_NOUNS.get(domain, ()), *[f"the {kind}"] * 2 * is_specific(kind)]
        )

    def _change_of_mind(self, seen: Observation, random: Random) -> Improvised | None:
        pairs = [pair for pair in self._pairs if pair[0] == seen.domain and is_specific(seen.state.get(pair, ""))]
        if not pairs:
            return None
        pair = random.choice(pairs)
        old, new = seen.state[pair], self.value(pair, random)
        heard = random.choice([None, random.choice(phrases.CONFIRMATIONS).format(self._said(pair, old, random, 0.2))])
        if random.random() < 0.2 and not pair[1].startswith(BOOKING_PREFIX) and pair[1] not in multiwoz.TAXI_PLACES:
            slot = random.choice(phrases.SLOT_NOUNS.get(_kind(pair[1]), [pair[1]]))
            return Improvised(random.choice(phrases.INDIFFERENCE).format(old=old, slot=slot), {pair: DONTCARE}, heard)
        # A bare value is ambiguous when another slot of the domain could take it too.
        alike = [other for other in pairs if re.sub(r"\d+", "", seen.state[other]) == re.sub(r"\d+", "", old)]
        bare = 0.5 if len(alike) == 1 and pair[1] not in multiwoz.TAXI_PLACES else 0
        text = random.choice(phrases.NEW_MINDS).format(new=self._said(pair, new, random, bare), old=old)
        return Improvised(text, {pair: new}, heard)

    def _short_answer(self, seen: Observation, random: Random) -> Improvised | None:
        pairs = [
            pair for pair in self._pairs if pair[0] == seen.domain and pair not in seen.state and pair[1] != "name"
        ]
        if not pairs:
            return None
        pair = random.choice(pairs)
        value = self.value(pair, random)
        question = random.choice(phrases.QUESTIONS.get(pair[1], [f"what {_kind(pair[1])} would you like?"]))
        return Improvised(
            random.choice(phrases.ANSWERS).format(self._said(pair, value, random, 0.8)), {pair: value}, question
        )

    def _reference(self, seen: Observation, random: Random) -> Improvised | None:
        """ "The same day as the hotel", for one or two slots."""
        shared = [
            (target, source)
            for source, value in seen.state.items()
            for target in self._pairs
            if _kind(target[1]) == _kind(source[1]) and _kind(source[1]) in phrases.SAME_AS
            if target[0] != source[0] and target not in seen.state and is_specific(value)
        ]
        if not shared:
            return None
        first = random.choice(shared)
        (domain, slot), (other, _) = first
        noun = self._noun(other, seen.state, random)
        more = [one for one in shared if (one[0][0], one[1][0]) == (domain, other) and one != first]
        chosen = [first, *random.sample(more, random.randint(0, min(len(more), 1)))]
        if len(chosen) == 2 and random.random() < 0.6:
            names = [random.choice(phrases.SLOT_NOUNS[_kind(target[1])]) for target, _ in chosen]
            text = f"the same {names[0]} and {names[1]} as {noun}"
        else:
            text = " and ".join(random.choice(phrases.SAME_AS[_kind(target[1])]).format(noun) for target, _ in chosen)
        changes = {target: seen.state[source] for target, source in chosen}
        if domain == seen.domain and random.random() < 0.7:
            return Improvised(
                random.choice(phrases.ANSWERS).format(text), changes, random.choice(phrases.QUESTIONS.get(slot, [""]))
            )
        wish = random.choice(phrases.WISHES).format(random.choice(phrases.WANTED.get(domain, [f"a {domain}"])))
        return Improvised(f"{wish}{random.choice([', ', ' ', '. '])}{text}", changes)

    def _trip(self, seen: Observation, random: Random) -> Improvised | None:
        """A taxi between two venues that the user refers to without naming them."""
        venues = seen.offered | {domain: value for (domain, slot), value in seen.state.items() if slot == "name"}
        domains = [domain for domain, name in venues.items() if is_specific(name)]
        pairs = [(multiwoz.TAXI, slot) for slot in multiwoz.TAXI_PLACES]
        if len(domains) < 2 or not set(pairs) <= set(self._pairs) or set(pairs) & set(seen.state):
            return None
        ends = random.sample(domains, 2)
        start, end = (self._noun(domain, seen.state, random) for domain in ends)
        text = random.choice(phrases.TRIPS).format(start=start, end=end)
        changes = {pair: venues[domain].removeprefix("the ") for pair, domain in zip(pairs, ends, strict=True)}
        if random.random() < 0.3:
            return Improvised(text, changes, "where would you like the taxi to pick you up and take you?")
        return Improvised(
            f"{random.choice(phrases.WISHES).format(random.choice(phrases.WANTED[multiwoz.TAXI]))} {text}", changes
        )

    def _off_topic(self, seen: Observation, random: Random) -> Improvised:
        """Talk that mentions values and asks for nothing."""

        def filler(found: re.Match[str]) -> str:
            pairs = [pair for pair in self._pairs if _kind(pair[1]) == found[1]]
            return self.value(random.choice(pairs), random) if pairs else "that"

        text = re.sub(r"\{(\w+)\}", filler, random.choice(phrases.OFF_TOPIC))
        return Improvised(text + random.choice(["", "", "", *phrases.AFTERTHOUGHTS]), {})
