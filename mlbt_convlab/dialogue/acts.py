"""Typed dialogue acts: the user's, in ConvLab's shape, and the system's, which are free of any domain."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from mlbt_convlab.dialogue.belief import DONTCARE, Belief, filled, is_specific, nested
from mlbt_convlab.dialogue.schema import CHOICE, Schema
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.errors import TurnError

INFORM, REQUEST = "inform", "request"
NOT_BOOK = "NotBook"
"""The slot by which ConvLab's simulated user declines a booking."""
NO_VALUE = ("", "none", "?")


class DialogueAct(NamedTuple):
    """An act as ConvLab's components pass it. A user's acts have this type throughout."""

    intent: str
    domain: str
    slot: str = ""
    value: str = ""


class ActType(StrEnum):
    """What a system act does. Each value is the act's label in a bundle's vocabulary, with `{}` for the slot."""

    ECHO = "[wanted {}]"
    """Repeats the user's constraint."""
    INFORM = "[{}]"
    """Gives a fact of the entity in focus, or of its booking."""
    REQUEST = "request {}"
    HAS = "has {}"
    LACKS = "lacks {}"
    WITH = "with {}"
    """Repeats the user's wish for an amenity."""
    NO_OFFER = "nooffer"
    NO_BOOK = "nobook"
    BOOKED = "booked"
    OFFER_BOOK = "offerbook"
    UNKNOWN = "unknown"
    RECOMMEND = "recommend"
    QUESTION = "question"
    MORE = "reqmore"
    BYE = "bye"
    WELCOME = "welcome"
    TERSE = "terse"
    """Marks the training replies that are short for what they say. No plan has it, so the agent writes in full."""


_PLACEHOLDER_TYPES = frozenset({ActType.INFORM, ActType.ECHO})
_AMENITY_TYPES = frozenset({ActType.HAS, ActType.LACKS, ActType.WITH})
_OUTCOME_TYPES = frozenset({ActType.NO_OFFER, ActType.NO_BOOK, ActType.BOOKED, ActType.UNKNOWN})


class SystemAct(NamedTuple):
    """One thing that a reply does. The plan that holds it knows its domain and its entity."""

    type: ActType
    slot: str = ""

    @property
    def label(self) -> str:
        """Its name in a vocabulary. For a placeholder, that is also the word that the generator writes."""
        return self.type.format(self.slot)

    @property
    def is_placeholder(self) -> bool:
        """Whether a reply makes it with a value instead of words."""
        return self.type in _PLACEHOLDER_TYPES

    @property
    def is_assertion(self) -> bool:
        """Whether it says something that can be false."""
        return self.is_placeholder or self.type in _AMENITY_TYPES or self.type in _OUTCOME_TYPES

    @classmethod
    def from_label(cls, label: str) -> "SystemAct":
        """The inverse of `label`. Raises ValueError for any other text."""
        for act_type in ActType:
            prefix, takes_slot, suffix = act_type.partition("{}")
            if takes_slot and label.startswith(prefix) and label.endswith(suffix):
                return cls(act_type, label.removeprefix(prefix).removesuffix(suffix))
        return cls(ActType(label))


NO_OFFER = SystemAct(ActType.NO_OFFER)
NO_BOOK = SystemAct(ActType.NO_BOOK)
BOOKED = SystemAct(ActType.BOOKED)
OFFER_BOOK = SystemAct(ActType.OFFER_BOOK)
UNKNOWN = SystemAct(ActType.UNKNOWN)
RECOMMEND = SystemAct(ActType.RECOMMEND)
QUESTION = SystemAct(ActType.QUESTION)
MORE = SystemAct(ActType.MORE)
BYE = SystemAct(ActType.BYE)
WELCOME = SystemAct(ActType.WELCOME)
TERSE = SystemAct(ActType.TERSE)
MATCH_COUNT = SystemAct(ActType.INFORM, CHOICE)
GENERAL = (MORE, BYE, WELCOME)


def inform(slot: str) -> SystemAct:
    """The act that gives the entity's value of `slot`."""
    return SystemAct(ActType.INFORM, slot)


def echo(slot: str) -> SystemAct:
    """The act that repeats the user's value of `slot`."""
    return SystemAct(ActType.ECHO, slot)


def request(slot: str) -> SystemAct:
    """The act that asks the user for `slot`."""
    return SystemAct(ActType.REQUEST, slot)


def amenity(slot: str, present: bool) -> SystemAct:
    """The act that says whether the entity has the amenity `slot`."""
    return SystemAct(ActType.HAS if present else ActType.LACKS, slot)


def echo_amenity(slot: str) -> SystemAct:
    """The act that repeats the user's wish for the amenity `slot`."""
    return SystemAct(ActType.WITH, slot)


def in_order(acts: Iterable[SystemAct]) -> list[SystemAct]:
    """`acts` sorted by their labels, so that no result depends on the order of a set."""
    return sorted(acts, key=lambda act: act.label)


def labels(acts: Iterable[SystemAct]) -> list[str]:
    """The sorted labels of `acts`."""
    return sorted(act.label for act in acts)


def checked_acts(turn: Sequence[object]) -> list[DialogueAct]:
    """A turn that arrived as a list of acts. Raises TurnError if it is anything else."""
    acts = []
    for act in turn:
        if not isinstance(act, list | tuple) or len(act) != 4 or not all(isinstance(part, str | int) for part in act):
            raise TurnError(f"An act must be [intent, domain, slot, value], not {str(act)[:60]}")
        intent, domain, slot, value = map(str, act)
        acts.append(DialogueAct(intent.lower(), domain.lower(), slot if slot == NOT_BOOK else slot.lower(), value))
    check_turn("".join(map("".join, acts)))
    return acts


def applied(belief: Belief, acts: Sequence[DialogueAct], schema: Schema) -> Belief:
    """`belief` with the values that `acts` inform."""
    values = filled(belief)
    for intent, domain, slot, value in acts:
        if intent == INFORM and slot in schema.tracked.get(domain, ()) and value not in NO_VALUE:
            values[domain, slot] = value.strip().lower() if is_specific(value) else DONTCARE
    return nested(values)
