"""Where a schema comes from: MultiWOZ's file, or inference from another dataset's slot names and values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter

from mlbt_convlab.dialogue.belief import is_specific
from mlbt_convlab.dialogue.cells import is_readable, is_unknown
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, DomainSpec, Lexicon, Schema, SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.text import DAYS

MULTIWOZ_FILE = Path(__file__).with_name("multiwoz21.yaml")
_BOOLEANS = {"yes", "no", "true", "false"}
_MOST_CATEGORIES = 50
_PARSED_TYPES = (SlotType.BOOLEAN, SlotType.DAY, SlotType.NUMBER, SlotType.TIME)

SlotValues = Mapping[str, Collection[str]]
"""By slot name, values that the slot is known to take."""


@dataclass(frozen=True, kw_only=True)
class TableRepair:
    """What one of a corpus's own tables lacks.

    Attributes:
        landmark: A value that only the corpus's own table holds.
        defaults: The values of columns that its rows leave out.
        respelt: From misspelt values to the right ones.
        parts: For a file that lists the parts of values instead of rows, those lists.
    """

    landmark: str = ""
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


def repaired_table(domain: str, rows: Any) -> Any:
    """One of MultiWOZ's own tables, as parsed from JSON, with the columns that it lacks and its values respelt."""
    repair = multiwoz_table_repairs().get(domain)
    if repair is None or not isinstance(rows, list):
        return rows
    repaired = []
    for row in rows:
        misspelt = {column: value for column, value in row.items() if str(value) in repair.respelt}
        respelt = {column: repair.respelt[value] for column, value in misspelt.items()}
        repaired.append(repair.defaults | row | respelt)
    return repaired


def rows_from_parts(domain: str, table: object) -> list[dict[str, str]]:
    """One row for each combination, if `table` lists the parts of values as one of MultiWOZ's does; else none."""
    if not isinstance(table, Mapping):
        return []
    names = multiwoz_table_repairs().get(domain, TableRepair()).parts
    lists: list[Any] = [table.get(name) for name in names]
    if not lists or not all(isinstance(parts, list) for parts in lists):
        return []
    (kind,) = multiwoz_schema().slots_with_role(domain, SlotRole.KIND)
    return [{kind: " ".join(map(str, parts))} for parts in product(*lists)]


def is_multiwoz(schema: Schema) -> bool:
    """Whether `schema` tracks every slot that MultiWOZ does."""
    return set(multiwoz_schema().pairs) <= set(schema.pairs)


def _domain_specs(schema: Schema) -> dict[str, DomainSpec]:
    """MultiWOZ's, for the domains that have the same name and track the same places."""
    multiwoz, specs = multiwoz_schema(), {}
    for domain, spec in multiwoz.domain_specs.items():
        if domain in schema.slots and set(multiwoz.places(domain)) <= set(schema.tracked.get(domain, ())):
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


def _inferred_spec(slot: str, values: Collection[str], cells: Collection[str]) -> SlotSpec:
    """The type of the dataset's values if the table's cells can be read as it, else the type of both together."""
    role = SlotRole.DETAIL if slot.startswith(BOOKING_PREFIX) else SlotRole.ATTRIBUTE
    spec = SlotSpec(type=_inferred_type(values), role=role)
    if spec.type in _PARSED_TYPES and all(is_readable(cell, slot, spec) for cell in cells):
        return spec
    known = [cell for cell in cells if not is_unknown(cell, SlotSpec())]
    spec = replace(spec, type=_inferred_type([*values, *known]))
    return spec if all(is_readable(cell, slot, spec) for cell in cells) else replace(spec, type=SlotType.TEXT)


def _is_contradicted(slot: str, spec: SlotSpec, values: Collection[str]) -> bool:
    """Whether most of a searchable slot's values are not of the type that MultiWOZ gives a slot of its name."""
    if spec.role is not SlotRole.ATTRIBUTE or spec.type not in _PARSED_TYPES:
        return False
    specific = [value for value in values if is_specific(value)]
    unreadable = [value for value in specific if not is_readable(value, slot, spec)]
    return len(unreadable) > len(specific) / 2


def _slot_specs(schema: Schema, values: SlotValues, cells: SlotValues) -> dict[str, SlotSpec]:
    """MultiWOZ's for a slot of the same name, in its order, and then the inferred ones."""
    names = []
    for slots in schema.slots.values():
        names += slots
    specs = {}
    for slot, spec in multiwoz_schema().slot_specs.items():
        if slot in names and not _is_contradicted(slot, spec, values.get(slot, ())):
            specs[slot] = spec
    for slot in names:
        if slot not in specs:
            specs[slot] = _inferred_spec(slot, values.get(slot, ()), cells.get(slot, ()))
    return specs


def with_multiwoz_conventions(schema: Schema) -> Schema:
    """`schema` with all of MultiWOZ's meanings and words, and nothing inferred. Models of format 1 have these."""
    multiwoz = multiwoz_schema()
    slot_specs = multiwoz.slot_specs | _slot_specs(schema, {}, {})
    return replace(schema, slot_specs=slot_specs, domain_specs=_domain_specs(schema), lexicon=multiwoz.lexicon)


def infer_schema(schema: Schema, values: SlotValues, cells: SlotValues | None = None) -> Schema:
    """Fill in what a schema's slots mean.

    A slot or domain that is named as in MultiWOZ means the same, unless its values say otherwise. Any other slot
    gets its type from its values. Only MultiWOZ itself gets MultiWOZ's lexicon.

    Args:
        schema: A schema that has at least its `slots` and `tracked`.
        values: Values of the slots, from the ontology or the dialogues' states.
        cells: The texts in the tables' columns, which may spell those values in other ways.

    Returns:
        The schema with its slot specs, domain specs and lexicon.
    """
    if is_multiwoz(schema):
        return with_multiwoz_conventions(schema)
    nouns = [domain.lower() for domain in schema.domains]
    lexicon = Lexicon(name_endings=nouns, entity_nouns=nouns)
    slot_specs = _slot_specs(schema, values, cells or {})
    return replace(schema, slot_specs=slot_specs, domain_specs=_domain_specs(schema), lexicon=lexicon)
