"""A table's columns that are no slot of its domain. The agent answers them by name."""

import re
from collections.abc import Collection

from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.cells import is_readable, is_unknown, read_cell
from mlbt_convlab.dialogue.headers import header_words
from mlbt_convlab.dialogue.schema import Schema, SlotRole, SlotSpec, SlotType

DETAILS = "details"
"""Ends the name of a column that has a slot's name and other values than that slot."""
_BOOKKEEPING = re.compile(r".?|(\w+ )?(id|uuid)|key|index|unnamed|lat|latitude|lo?ng?|longitude")
_COORDINATES = re.compile(r"-?\d+\.\d+, -?\d+\.\d+")
_BORROWED_ROLES = (SlotRole.ATTRIBUTE, SlotRole.KIND, SlotRole.CONTACT)
_YES_OR_NO = SlotSpec(type=SlotType.BOOLEAN)


class ExtraColumn:
    """How one such column is read.

    Attributes:
        name: What rows call it. Empty for a column that only keeps the table's own books, such as an id.
    """

    def __init__(self, header: str, cells: Collection[str], schema: Schema, domain: str) -> None:
        """A column that another domain has a slot for, such as a restaurant's parking, becomes that slot."""
        known = [cell for cell in cells if not is_unknown(cell, _YES_OR_NO)]
        self.name, self._spec = header_words(header), SlotSpec()
        if _BOOKKEEPING.fullmatch(self.name) or all(map(_COORDINATES.fullmatch, known)):
            self.name = ""
        elif slot := _borrowed_slot(header, known, schema, domain):
            self.name, self._spec = slot, schema.slot(slot)
        elif self.name in schema.slot_specs or self.name in schema.slots[domain]:
            self.name = f"{self.name} {DETAILS}"
        elif any(map(str.isalpha, known)) and all(is_readable(cell, self.name, _YES_OR_NO) for cell in known):
            self._spec = _YES_OR_NO

    def read(self, cell: str) -> str:
        """The clean form of `cell`; empty if it is unknown."""
        return read_cell(cell, self.name, self._spec) if self.name else ""


def _borrowed_slot(header: str, cells: Collection[str], schema: Schema, domain: str) -> str | None:
    key = spelling_key(header)
    others = {slot: spec for slot, spec in schema.slot_specs.items() if slot not in schema.slots[domain]}
    named = [slot for slot in others if spelling_key(slot) == key]
    for slot in named or [slot for slot, spec in others.items() if key in map(spelling_key, spec.synonyms)]:
        spec = others[slot]
        if spec.role in _BORROWED_ROLES and all(is_readable(cell, slot, spec) for cell in cells):
            return slot
    return None
