"""Keeping the answers of ConvLab's rule bot on one entity in each domain.

The bot recommends a match at random, but takes facts and bookings from the first match, and it makes up another taxi
on every turn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mlbt_convlab.compat.convlab2 import COLUMNS
from mlbt_convlab.compat.resources import Entity
from mlbt_convlab.dialogue.acts import INFORM, REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import Belief
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.schema import REFERENCE

_RECOMMEND, _BOOK = "recommend", "book"
_FACT_INTENTS = (INFORM, _RECOMMEND)
_COLUMNS = COLUMNS | {REFERENCE: "Ref"}


def _column(slot: str) -> str:
    return _COLUMNS.get(slot, slot)


def _with_facts_of(entity: Entity, act: DialogueAct) -> DialogueAct:
    if act.intent not in _FACT_INTENTS or _column(act.slot) not in entity:
        return act
    value = str(entity[_column(act.slot)]).strip()
    return act._replace(value="" if value == "?" else value)


def _recommended(acts: Sequence[DialogueAct], matches: Sequence[Entity]) -> Entity:
    """The first of `matches` that fits what `acts` recommend; the first of all if they recommend nothing."""
    recommending = [act for act in acts if act.intent == _RECOMMEND]
    for entity in matches:
        if all(_with_facts_of(entity, act) == act for act in recommending):
            return entity
    return matches[0]


@dataclass
class Focus:
    """What the bot has spoken of in one dialogue.

    Attributes:
        entities: By domain, the entity that the user last heard of.
        trips: By domain, the journey for which its car was booked.
    """

    entities: dict[str, Entity] = field(default_factory=dict)
    trips: Belief = field(default_factory=dict)

    def align(
        self,
        answer: Sequence[DialogueAct],
        user_acts: Sequence[DialogueAct],
        belief: Belief,
        matches: Mapping[str, list[Entity]],
    ) -> list[DialogueAct]:
        """The bot's answer, with each domain's facts and booking taken from the entity in focus.

        Args:
            answer: What the bot would say.
            user_acts: What it is answering.
            belief: The tracked state.
            matches: By domain, the entities that the bot's search found.
        """
        aligned = []
        for domain in dict.fromkeys(act.domain for act in answer):
            acts = [act for act in answer if act.domain == domain]
            gives_facts = any(act.intent in _FACT_INTENTS for act in acts)
            if gives_facts and multiwoz_schema().domain(domain).on_demand:
                acts = self._about_car(domain, acts, belief[domain])
            elif gives_facts and matches.get(domain):
                is_asked = any(act.intent == REQUEST and act.domain == domain for act in user_acts)
                acts = self._about_entity(domain, acts, matches[domain], is_asked)
            aligned += acts
        return aligned

    def _about_car(self, domain: str, acts: list[DialogueAct], trip: dict[str, str]) -> list[DialogueAct]:
        """A journey keeps its car until the journey changes."""
        if self.trips.get(domain) != trip:
            self.trips[domain] = dict(trip)
            self.entities[domain] = {act.slot: act.value for act in acts if act.intent == INFORM}
        return list(dict.fromkeys(_with_facts_of(self.entities[domain], act) for act in acts))

    def _about_entity(
        self, domain: str, acts: list[DialogueAct], matches: list[Entity], is_asked: bool
    ) -> list[DialogueAct]:
        """A question or a booking is about the last entity, while that still matches. Any other is named."""
        last = self.entities.get(domain)
        is_follow_up = is_asked or any(act.intent == _BOOK for act in acts)
        entity = last if last is not None and is_follow_up and last in matches else _recommended(acts, matches)
        self.entities[domain] = entity
        identifier = multiwoz_schema().identifier(domain)
        if last not in (None, entity) and not any(act.slot == identifier for act in acts):
            acts = [DialogueAct(INFORM, domain, identifier), *acts]
        return [_with_facts_of(entity, act) for act in acts]
