"""What was understood of the user's latest turn, beyond its belief state."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.constraints import Constraint
from mlbt_convlab.dialogue.intents import WISHES, Intent, ValueRole
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import SlotType

POSSIBLE, LIKELY, SURE = 0.2, 0.5, 0.9
"""Probabilities of an intent. The agent acts on a booking only when it is sure, and reads back what is less."""
CLEAR = 0.7
"""The probability from which a value's role outranks the tracker."""


class Target(NamedTuple):
    """A value in a table. `key` is the value's key in its column."""

    domain: str
    slot: str
    key: str


@dataclass(frozen=True, kw_only=True)
class ValueMention:
    """A span of the normalised turn that is a value: linked to the tables, parsed, or marked by the role head.

    Attributes:
        start: Its first character.
        end: The character after its last.
        type: What kind of value it is. `TEXT` is for words that only the role head marked.
        value: The value in its standard form, or the words.
        role: What the user means by it.
        confidence: The probability of that role.
        targets: The table values that it matches.
        slot: The slot that its unit or its cue names, if any.
        exact: False if the value had to be corrected, worked out or guessed.
        is_capitalised: Whether the user wrote it as a proper name.
    """

    start: int
    end: int
    type: SlotType
    value: str
    role: ValueRole = ValueRole.WANTED
    confidence: float = 1.0
    targets: tuple[Target, ...] = ()
    slot: str = ""
    exact: bool = True
    is_capitalised: bool = False

    @property
    def is_wish(self) -> bool:
        """Whether the user wants it, in any way."""
        return self.role in WISHES


class InvalidValue(NamedTuple):
    """Words that were meant as a value of `type` and cannot be one."""

    type: SlotType
    words: str


class Superlative(NamedTuple):
    """A wish for the entity with the least, or else the greatest, value in a column."""

    slot: str
    is_least: bool


@dataclass(kw_only=True)
class Understanding:
    """It lasts for one turn, and is never saved.

    Attributes:
        text: The normalised turn.
        intents: The probability of each intent.
        wavers: Whether it has a word of hesitation or retraction. Then no intent is sure, whatever the head says.
        mentions: The values in the turn.
        proper_names: The runs of words that the user capitalised as a name.
        capitalised_place: The capitalised words that follow "in".
        unlisted_names: The runs of words that it introduces as a name, and that begin with no known word.
        domains: The domains that it calls by a noun.
        entities: The entities that it names and is about.
        candidates: The entities that a name in it could equally mean.
        unknown_name: A name in it that is in no table.
        unknown_place: A place that it searches in, and that is in no table.
        landmark: The venue whose district it searches in, because it wants something near that.
        unoffered_domain: A domain that it wants, and that is not on offer.
        requests: The slots that it asks about, in its domain.
        superlative: The column by which it wants the best match.
        constraints: By domain, its exclusions, and its bounds that differ from their slot's usual meaning.
        stated: The values that it spelt out plainly, whether they are new or not.
        supposed: The details that it only asks about, as in "would Saturday be possible?".
        doubts: The values that it set without stating them plainly.
        invalid: The values in it that cannot be.
    """

    text: str = ""
    intents: dict[Intent, float] = field(default_factory=dict)
    wavers: bool = False
    mentions: list[ValueMention] = field(default_factory=list)
    proper_names: list[str] = field(default_factory=list)
    capitalised_place: str = ""
    unlisted_names: list[str] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    entities: list[Mention] = field(default_factory=list)
    candidates: list[Mention] = field(default_factory=list)
    unknown_name: str = ""
    unknown_place: str = ""
    landmark: str = ""
    unoffered_domain: str = ""
    requests: list[str] = field(default_factory=list)
    superlative: Superlative | None = None
    constraints: dict[str, list[Constraint]] = field(default_factory=dict)
    stated: set[Pair] = field(default_factory=set)
    supposed: dict[Pair, str] = field(default_factory=dict)
    doubts: set[Pair] = field(default_factory=set)
    invalid: list[InvalidValue] = field(default_factory=list)

    def probability(self, *intents: Intent) -> float:
        """That of the likeliest of `intents`."""
        return max(self.intents.get(intent, 0.0) for intent in intents)

    def has(self, *intents: Intent) -> bool:
        """Whether any of `intents` is likely."""
        return self.probability(*intents) >= LIKELY

    def is_sure(self, intent: Intent) -> bool:
        """Whether the agent may act on `intent` without reading it back."""
        return self.probability(intent) >= SURE and not self.is_hedged

    @property
    def is_hedged(self) -> bool:
        """Whether anything suggests that the user is only asking, or is holding back."""
        return self.wavers or self.probability(Intent.ENQUIRE, Intent.DECLINE) >= POSSIBLE

    def has_only(self, *intents: Intent) -> bool:
        """Whether one of `intents` is likely, and no other intent or request is."""
        likely = {intent for intent, probability in self.intents.items() if probability >= LIKELY}
        return bool(likely) and likely <= set(intents) and not self.requests
