"""A turn as it is being grounded: the tracker's values, and the evidence that each must have."""

from collections.abc import Callable
from dataclasses import dataclass

from mlbt_convlab.dialogue.belief import Pair, changed_pairs, is_specific, spelling_key
from mlbt_convlab.dialogue.clock import MINUTES_A_DAY, minutes, standard_time
from mlbt_convlab.dialogue.constraints import Constraint
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import Schema, SlotType
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.understanding import Understanding, ValueMention


@dataclass(kw_only=True)
class Draft:
    """The grounding steps change `values`, `domain` and `turn` in place.

    Attributes:
        database: The tables in use.
        state: The dialogue before the turn.
        before: Its values.
        predicted: The tracker's values after the turn.
        values: The grounded values after the turn.
        domain: The turn's domain.
        turn: What is understood of it so far.
        spell: Gives a value its usual spelling for a pair.
    """

    database: Database
    state: DialogueState
    before: dict[Pair, str]
    predicted: dict[Pair, str]
    values: dict[Pair, str]
    domain: str
    turn: Understanding
    spell: Callable[[Pair, str], str]

    @property
    def schema(self) -> Schema:
        """What the slots mean."""
        return self.database.schema

    def new_values(self, *types: SlotType) -> dict[Pair, str]:
        """The specific values that the turn has set so far; those of `types` if any are given."""
        new = {}
        for pair in changed_pairs(self.before, self.values):
            if is_specific(self.values.get(pair, "")) and (not types or self.schema.slot(pair[1]).type in types):
                new[pair] = self.values[pair]
        return new

    def revert(self, pair: Pair) -> None:
        """Give `pair` the value that it had before the turn."""
        self.values.pop(pair, None)
        if pair in self.before:
            self.values[pair] = self.before[pair]

    def constrain(self, domain: str, constraint: Constraint) -> None:
        """Add a constraint that the flat belief state cannot hold."""
        self.turn.constraints.setdefault(domain, []).append(constraint)

    def evidence(self, pair: Pair, value: str) -> list[ValueMention]:
        """The mentions that spell `value` of `pair`."""
        return [mention for mention in self.turn.mentions if self._spells(mention, pair, value)]

    def unused(self) -> list[ValueMention]:
        """The wanted mentions that no value of the turn's domain, and no new value, accounts for."""
        held = {pair: value for pair, value in self.values.items() if pair[0] == self.domain} | self.new_values()
        used = [self.evidence(pair, value) for pair, value in held.items()]
        return [one for one in self.turn.mentions if one.is_wish and not any(one in found for found in used)]

    def was_said(self, value: str) -> bool:
        """Whether the turn, an earlier utterance or an earlier value has the words of `value`."""
        key = spelling_key(self.schema.lexicon.without_ending(value))
        texts = [self.turn.text, *reversed(self.state.utterances), *self.before.values(), *self.state.offered.values()]
        listed = spelling_key(self.schema.lexicon.without_ending(self.database.listed_name(value)))
        return any(key in said or listed in said for said in map(spelling_key, texts))

    def _spells(self, mention: ValueMention, pair: Pair, value: str) -> bool:
        _, slot = pair
        spec = self.schema.slot(slot)
        if spec.type is SlotType.TIME:
            return _same_clock_face(mention, value)
        if spec.type is SlotType.BOOLEAN:
            return mention.slot == slot
        if spec.type in (SlotType.NUMBER, SlotType.DAY):
            return mention.type is spec.type and mention.value == value and mention.slot in ("", slot)
        keys = set(map(spec.key, value.split("|")))
        if spec.key(mention.value) in keys or any(target.key in keys for target in mention.targets):
            return True
        return mention.type is SlotType.TEXT and spelling_key(value) in spelling_key(mention.value)


def _same_clock_face(mention: ValueMention, value: str) -> bool:
    is_hour = mention.type is SlotType.NUMBER and not mention.slot and mention.value.isdecimal()
    if not is_hour and mention.type is not SlotType.TIME:
        return False
    said, meant = minutes(standard_time(mention.value)), minutes(value)
    if said is None or meant is None:
        return False
    return said == meant or ((is_hour or not mention.exact) and (said - meant) % (MINUTES_A_DAY // 2) == 0)
