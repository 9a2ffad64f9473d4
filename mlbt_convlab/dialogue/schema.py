"""The schema: a dataset's domains and slots, and what each one means."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property
from typing import Any

from mlbt_convlab.dialogue.belief import Belief, Pair, spelling_key
from mlbt_convlab.dialogue.text import plain

NAME = "name"
REFERENCE = "ref"
CHOICE = "choice"
BOOKING_PREFIX = "book "
_BOOLEAN_KEYS = {"free": "yes", "true": "yes", "false": "no"}
_NEVER = "(?!)"


class SlotType(StrEnum):
    """What a slot's values look like."""

    TEXT = "text"
    NAME = "name"
    CATEGORY = "category"
    BOOLEAN = "boolean"
    NUMBER = "number"
    AMOUNT = "amount"
    CODE = "code"
    DAY = "day"
    TIME = "time"


class SlotRole(StrEnum):
    """What a slot does in a search or a booking."""

    ATTRIBUTE = "attribute"
    IDENTIFIER = "identifier"
    KIND = "kind"
    CONTACT = "contact"
    ORIGIN = "origin"
    DESTINATION = "destination"
    START = "start"
    END = "end"
    DETAIL = "detail"
    REFERENCE = "reference"
    MATCH_COUNT = "match_count"


@dataclass(frozen=True, kw_only=True)
class SlotSpec:
    """The meaning of a slot, in every domain that has it.

    Attributes:
        type: What its values look like.
        role: What it does in a search or a booking.
        open: Whether users give values that no list holds.
        is_price: Whether it says what an entity costs.
        is_district: Whether it says in which part of town an entity is.
        synonyms: Other names for the slot, such as a table's headers.
        units: For a number, the words that follow it, in the singular.
        value_synonyms: From other spellings of a value to the table's.
        display: From the table's spelling of a value to the one that a reply uses.
        scale: For a category whose values have an order, those values from the least to the greatest.
        capitalised: A pattern for the values that a reply capitalises.
        earliest: For a time, the one before which an hour is taken to be after noon.
        question_cue: A pattern for how the system asks for the slot. Empty means its name.
        request_cue: A pattern for how a user asks for the slot. Empty means its name.
        mention_cue: For a boolean that replies put into words, a pattern for those words.
        value_pattern: A pattern for values that can be found without a table.
    """

    type: SlotType = SlotType.TEXT
    role: SlotRole = SlotRole.ATTRIBUTE
    open: bool = False
    is_price: bool = False
    is_district: bool = False
    synonyms: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    value_synonyms: dict[str, str] = field(default_factory=dict)
    display: dict[str, str] = field(default_factory=dict)
    scale: list[str] = field(default_factory=list)
    capitalised: str = ""
    earliest: str = ""
    question_cue: str = ""
    request_cue: str = ""
    mention_cue: str = ""
    value_pattern: str = ""

    @property
    def is_bound(self) -> bool:
        """Whether a user's value is a bound on the entity's, as the times of a journey are."""
        return self.role in (SlotRole.START, SlotRole.END)

    @property
    def is_place(self) -> bool:
        """Whether it is one end of a journey."""
        return self.role in (SlotRole.ORIGIN, SlotRole.DESTINATION)

    @property
    def counts_people(self) -> bool:
        """Whether it is the size of a party."""
        return "person" in self.units

    @property
    def counts_nights(self) -> bool:
        """Whether it is the length of a stay."""
        return "night" in self.units

    @cached_property
    def _synonym_keys(self) -> dict[str, str]:
        if self.type is SlotType.BOOLEAN:
            return _BOOLEAN_KEYS
        return {spelling_key(other): spelling_key(value) for other, value in self.value_synonyms.items()}

    def key(self, value: str) -> str:
        """What all spellings and synonyms of `value` have in common."""
        key = spelling_key(value if value.isascii() else plain(value))
        return self._synonym_keys.get(key, key)


@dataclass(frozen=True, kw_only=True)
class DomainSpec:
    """How a domain is searched and booked.

    Attributes:
        nouns: What else users call the domain, or a booking in it.
        on_demand: Whether a booking is for a journey, with no entity to choose.
        receipt: What a booking tells the user, where that is not a reference.
        needed_to_offer: The slots without which no single entity is worth offering.
        pointer_buckets: The least number of matches in each database pointer bucket after the empty one.
        called_by_kind: The kinds of entity that a reply does not call by the domain's name.
    """

    nouns: list[str] = field(default_factory=list)
    on_demand: bool = False
    receipt: list[str] = field(default_factory=list)
    needed_to_offer: list[str] = field(default_factory=list)
    pointer_buckets: list[int] = field(default_factory=lambda: [1, 2, 3, 4, 5])
    called_by_kind: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Lexicon:
    """The words that are particular to a corpus.

    Attributes:
        name_endings: Endings that speakers leave off an entity's name.
        ordinary_names: Forms of names that are too ordinary to count as a mention.
        entity_nouns: Nouns whose plural means several entities.
        proper_nouns: The names of the corpus's town and service. The generator never writes them.
        landmarks: Places that every town has and no table holds.
        cue_words: Words, other than values, that a misspelt word may be corrected to.
        not_values: A pattern for phrases that only begin like a value.
        reworded: From patterns for stock phrases that no table supports, to what replaces them in training.
        unfounded_words: Pieces of names and descriptions, which a reply may give only through a placeholder.
    """

    name_endings: list[str] = field(default_factory=list)
    ordinary_names: list[str] = field(default_factory=list)
    entity_nouns: list[str] = field(default_factory=list)
    proper_nouns: list[str] = field(default_factory=list)
    landmarks: list[str] = field(default_factory=list)
    cue_words: list[str] = field(default_factory=list)
    not_values: str = _NEVER
    reworded: dict[str, str] = field(default_factory=dict)
    unfounded_words: list[str] = field(default_factory=list)

    @cached_property
    def ending_pattern(self) -> str:
        """A pattern for any one of the name endings, with the space before it."""
        return f" ({'|'.join(map(re.escape, self.name_endings)) or _NEVER})"

    def without_ending(self, name: str) -> str:
        """A lower-case name as speakers shorten it."""
        return re.sub(f"{self.ending_pattern}$", "", name)


_PLAIN_SLOT, _PLAIN_DOMAIN = SlotSpec(), DomainSpec()


@dataclass(frozen=True, kw_only=True)
class Schema:
    """All that a model knows of its dataset's structure. A bundle stores it.

    Attributes:
        slots: Every slot of each domain.
        tracked: The slots that the belief state holds.
        requestable: The slots that users ask for.
        user_acts: `[intent, domain, slot]` of the user acts that neither set a tracked slot nor request one.
        slot_specs: The meaning of each slot, by its name.
        domain_specs: How the domains that differ from the default are searched and booked.
        lexicon: The corpus's own words.
    """

    slots: dict[str, list[str]]
    tracked: dict[str, list[str]]
    requestable: dict[str, list[str]] = field(default_factory=dict)
    user_acts: list[list[str]] = field(default_factory=list)
    slot_specs: dict[str, SlotSpec] = field(default_factory=dict)
    domain_specs: dict[str, DomainSpec] = field(default_factory=dict)
    lexicon: Lexicon = field(default_factory=Lexicon)

    @cached_property
    def domains(self) -> list[str]:
        """The domains, in the order that the network numbers them."""
        return list(self.slots)

    @cached_property
    def pairs(self) -> list[Pair]:
        """The tracked slots with their domains, in the order that the network numbers them."""
        return _pairs(self.tracked)

    @cached_property
    def request_pairs(self) -> list[Pair]:
        """The requestable slots with their domains, in the order that the network numbers them."""
        return _pairs(self.requestable)

    @cached_property
    def slot_tokens(self) -> list[str]:
        """The slot names that domains share, with tracked and requested ones apart."""
        informed = [f"inform {slot}" for _, slot in self.pairs]
        requested = [f"request {slot}" for _, slot in self.request_pairs]
        return list(dict.fromkeys(informed + requested))

    @cached_property
    def amenities(self) -> dict[str, str]:
        """The boolean slots that replies put into words instead of placeholders, with the pattern for those words."""
        return {slot: spec.mention_cue for slot, spec in self.slot_specs.items() if spec.mention_cue}

    def slot(self, slot: str) -> SlotSpec:
        """The meaning of `slot`; plain text if the schema does not describe it."""
        return self.slot_specs.get(slot, _PLAIN_SLOT)

    def domain(self, domain: str) -> DomainSpec:
        """How `domain` is searched and booked."""
        return self.domain_specs.get(domain, _PLAIN_DOMAIN)

    def domain_noun(self, domain: str) -> re.Pattern[str]:
        """Matches what users call `domain`."""
        return _noun_pattern(domain, *self.domain(domain).nouns)

    @cached_property
    def _by_role(self) -> dict[tuple[str, SlotRole], list[str]]:
        found: dict[tuple[str, SlotRole], list[str]] = {}
        for domain, slot in _pairs(self.slots):
            found.setdefault((domain, self.slot(slot).role), []).append(slot)
        return found

    def slots_with_role(self, domain: str, *roles: SlotRole) -> list[str]:
        """The domain's slots that have one of `roles`, in the order of the roles."""
        found: list[str] = []
        for role in roles:
            found += self._by_role.get((domain, role), ())
        return found

    def identifier(self, domain: str) -> str:
        """The slot that a reply names an entity by."""
        identifiers = self.slots_with_role(domain, SlotRole.IDENTIFIER)
        return identifiers[0] if identifiers and NAME not in identifiers else NAME

    def places(self, domain: str) -> list[str]:
        """The origin and the destination, in a domain of journeys."""
        return self.slots_with_role(domain, SlotRole.ORIGIN, SlotRole.DESTINATION)

    def bounds(self, domain: str) -> list[str]:
        """The start time and the end time, in a domain of journeys."""
        return self.slots_with_role(domain, SlotRole.START, SlotRole.END)

    def price_slot(self, domain: str) -> str | None:
        """The slot that says what the domain's entities cost."""
        return next((slot for slot in self.slots.get(domain, ()) if self.slot(slot).is_price), None)

    def district_slot(self, domain: str) -> str | None:
        """The slot that says in which part of town the domain's entities are."""
        return next((slot for slot in self.slots.get(domain, ()) if self.slot(slot).is_district), None)

    def has_parts(self, domain: str) -> bool:
        """Whether the domain's entities are the parts of one place, and have no names of their own."""
        return self.slot(self.identifier(domain)).type is SlotType.CATEGORY

    def booking_slots(self, domain: str) -> list[str]:
        """The tracked slots that are a booking's details and narrow no search."""
        return [slot for slot in self.tracked.get(domain, ()) if self.slot(slot).role is SlotRole.DETAIL]

    def receipt_slots(self, domain: str) -> list[str]:
        """What only a booking can tell the user. Empty for a domain that takes none."""
        return self.domain(domain).receipt or ([REFERENCE] if self.booking_slots(domain) else [])

    def full_belief(self, belief: Belief) -> Belief:
        """`belief` with every tracked slot present, as ConvLab's policies need it."""
        full: Belief = {}
        for domain, slots in self.tracked.items():
            values = belief.get(domain, {})
            full[domain] = {slot: values.get(slot, "") for slot in slots}
        return full

    def ontology(self) -> dict[str, Any]:
        """As much of a unified dataset's ontology as the schema holds."""
        domains: dict[str, Any] = {}
        for domain, slots in self.slots.items():
            domains[domain] = {"slots": {slot: {"possible_values": []} for slot in slots}}
        return {"domains": domains | {"general": {"slots": {}}}, "state": self.full_belief({})}


def _pairs(slots_by_domain: dict[str, list[str]]) -> list[Pair]:
    pairs = []
    for domain, slots in slots_by_domain.items():
        pairs += [(domain, slot) for slot in slots]
    return pairs


@cache
def _noun_pattern(*nouns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, nouns))})s?\b")
