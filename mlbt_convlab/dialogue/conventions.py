"""Where a schema comes from: MultiWOZ's file, or inference from another dataset's slot names and values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter

from mlbt_convlab.dialogue.belief import is_specific
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, DomainSpec, Lexicon, Schema, SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.text import DAYS

MULTIWOZ_FILE = Path(__file__).with_name("multiwoz21.yaml")
_BOOLEANS = {"yes", "no", "true", "false"}
_MOST_CATEGORIES = 50

SlotValues = Mapping[str, Collection[str]]
"""By slot name, values that the slot is known to take."""


@dataclass(frozen=True, kw_only=True)
class TableRepair:
    """What one of a corpus's own tables lacks.

    Attributes:
        defaults: The values of columns that its rows leave out.
        respelt: From misspelt values to the right ones.
        parts: For a file that lists the parts of values instead of rows, those lists.
    """

    defaults: dict[str, str] = field(default_factory=dict)
    respelt: dict[str, str] = field(default_factory=dict)
    parts: dict[str, list[str]] = field(default_factory=dict)


@cache
def _multiwoz_file() -> dict[str, Any]:
    return yaml.load(MULTIWOZ_FILE.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def multiwoz_schema() -> Schema:
    """MultiWOZ's schema, without the requests and user acts that training counts from the data."""
    return TypeAdapter(Schema).validate_python(_multiwoz_file())


@cache
def multiwoz_table_repairs() -> dict[str, TableRepair]:
    """By domain, what MultiWOZ's own tables lack."""
    return {domain: TableRepair(**repair) for domain, repair in _multiwoz_file()["table_repairs"].items()}


def is_multiwoz(schema: Schema) -> bool:
    """Whether `schema` tracks every slot that MultiWOZ does."""
    return set(multiwoz_schema().pairs) <= set(schema.pairs)


def _domain_specs(schema: Schema) -> dict[str, DomainSpec]:
    """MultiWOZ's, for the domains that have the same name and track the same places."""
    multiwoz, specs = multiwoz_schema(), {}
    for domain, spec in multiwoz.domain_specs.items():
        if domain in schema.tracked and set(multiwoz.places(domain)) <= set(schema.tracked[domain]):
            specs[domain] = spec
    return specs


def _inferred_type(values: Collection[str]) -> SlotType:
    known = {value.lower() for value in values if is_specific(value)}
    if not known:
        return SlotType.TEXT
    if known <= _BOOLEANS:
        return SlotType.BOOLEAN
    if known <= set(DAYS):
        return SlotType.DAY
    if all(value.isdecimal() and not value.startswith("0") for value in known - {"0"}):
        return SlotType.NUMBER
    if all(len(value) <= len("HH:MM") and minutes(value) is not None for value in known):
        return SlotType.TIME
    is_wordy = not any(map(str.isdigit, "".join(known)))
    return SlotType.CATEGORY if is_wordy and len(known) <= _MOST_CATEGORIES else SlotType.TEXT


def _slot_specs(schema: Schema, values: SlotValues) -> dict[str, SlotSpec]:
    """MultiWOZ's for a slot of the same name, in its order, and then the inferred ones."""
    names = []
    for slots in schema.slots.values():
        names += slots
    specs = {slot: spec for slot, spec in multiwoz_schema().slot_specs.items() if slot in names}
    for slot in names:
        if slot not in specs:
            role = SlotRole.DETAIL if slot.startswith(BOOKING_PREFIX) else SlotRole.ATTRIBUTE
            specs[slot] = SlotSpec(type=_inferred_type(values.get(slot, ())), role=role)
    return specs


def with_multiwoz_conventions(schema: Schema) -> Schema:
    """`schema` with all of MultiWOZ's meanings and words, and nothing inferred. Models of format 1 have these."""
    multiwoz = multiwoz_schema()
    slot_specs = multiwoz.slot_specs | _slot_specs(schema, {})
    return replace(schema, slot_specs=slot_specs, domain_specs=_domain_specs(schema), lexicon=multiwoz.lexicon)


def infer_schema(schema: Schema, values: SlotValues) -> Schema:
    """Fill in what a schema's slots mean.

    A slot or domain that is named as in MultiWOZ means the same. Any other slot gets its type from its values.
    Only MultiWOZ itself gets MultiWOZ's lexicon.

    Args:
        schema: A schema that has at least its `slots` and `tracked`.
        values: Values of the slots, from an ontology or from tables.

    Returns:
        The schema with its slot specs, domain specs and lexicon.
    """
    if is_multiwoz(schema):
        return with_multiwoz_conventions(schema)
    nouns = [domain.lower() for domain in schema.domains]
    lexicon = Lexicon(name_endings=nouns, entity_nouns=nouns)
    return replace(schema, slot_specs=_slot_specs(schema, values), domain_specs=_domain_specs(schema), lexicon=lexicon)
