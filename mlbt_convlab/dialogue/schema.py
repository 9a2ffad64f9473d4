"""The domains, slots and user acts that a model knows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.state import Belief, Pair

REFERENCE = "ref"
BOOKING_PREFIX = "book "


@dataclass(frozen=True)
class Schema:
    slots: dict[str, list[str]]
    """Every slot of each domain."""
    tracked: dict[str, list[str]]
    """The slots that the belief state holds."""
    requestable: dict[str, list[str]]
    user_acts: list[list[str]]
    """`[intent, domain, slot]` of the user acts that neither set a tracked slot nor request one."""

    @cached_property
    def domains(self) -> list[str]:
        return list(self.slots)

    @cached_property
    def pairs(self) -> list[Pair]:
        return [(domain, slot) for domain, slots in self.tracked.items() for slot in slots]

    @cached_property
    def request_pairs(self) -> list[Pair]:
        return [(domain, slot) for domain, slots in self.requestable.items() for slot in slots]

    @cached_property
    def slot_tokens(self) -> list[str]:
        """The slot names that domains share, with tracked and requested ones apart."""
        names = [f"inform {slot}" for _, slot in self.pairs] + [f"request {slot}" for _, slot in self.request_pairs]
        return list(dict.fromkeys(names))

    def full_belief(self, belief: Belief) -> Belief:
        """`belief` with every tracked slot present, as ConvLab's policies need it."""
        return {
            domain: {slot: belief.get(domain, {}).get(slot, "") for slot in slots}
            for domain, slots in self.tracked.items()
        }

    def ontology(self) -> dict[str, Any]:
        """As much of a unified dataset's ontology as the schema holds."""
        slots: dict[str, list[str]] = self.slots | {"general": []}
        domains: dict[str, Any] = {
            domain: {"slots": {slot: {"possible_values": []} for slot in slots[domain]}} for domain in slots
        }
        return {"domains": domains, "state": self.full_belief({})}

    def name_slot(self, domain: str) -> str:
        special = multiwoz.NAME_SLOTS.get(domain, "")
        return special if special in self.slots[domain] else "name"

    def booking_slots(self, domain: str) -> list[str]:
        return [slot for slot in self.tracked.get(domain, ()) if slot.startswith(BOOKING_PREFIX)]

    def is_taxi(self, domain: str) -> bool:
        return domain == multiwoz.TAXI and {*multiwoz.TAXI_PLACES} <= {*self.tracked.get(domain, ())}

    def receipt_slots(self, domain: str) -> tuple[str, ...]:
        """What only a booking can tell the user. Empty for a domain that takes none."""
        if self.is_taxi(domain):
            return multiwoz.TAXI_RECEIPT
        return (REFERENCE,) if self.booking_slots(domain) else ()
