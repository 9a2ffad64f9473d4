"""Typed constraints: what a search asks of one column."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from mlbt_convlab.dialogue.belief import is_specific
from mlbt_convlab.dialogue.schema import Schema, SlotRole


class Operator(StrEnum):
    """How an entity's value must relate to a constraint's. Bounds are inclusive."""

    ONE_OF = "one of"
    NONE_OF = "none of"
    AT_LEAST = "at least"
    AT_MOST = "at most"


_OPERATORS = {SlotRole.START: Operator.AT_LEAST, SlotRole.END: Operator.AT_MOST}


@dataclass(frozen=True)
class Constraint:
    """A condition on one slot. A bound has one value."""

    slot: str
    operator: Operator
    values: tuple[str, ...]

    @property
    def is_bound(self) -> bool:
        """Whether it compares times or numbers."""
        return self.operator in (Operator.AT_LEAST, Operator.AT_MOST)


def default_operator(schema: Schema, slot: str) -> Operator:
    """What a plain value in `slot` means: a journey starts after its start time and ends by its end time."""
    return _OPERATORS.get(schema.slot(slot).role, Operator.ONE_OF)


def constraints_of(schema: Schema, values: Mapping[str, str]) -> list[Constraint]:
    """The constraints behind one domain's part of a belief state, in which `|` parts alternatives."""
    return [
        Constraint(slot, default_operator(schema, slot), tuple(value.split("|")))
        for slot, value in values.items()
        if is_specific(value)
    ]
