"""Translation between unified act names and the older ones that ConvLab's rule components use."""

from collections.abc import Iterable, Mapping
from typing import Any

_CONTACT = ("address", "phone", "postcode")
_TRIP = ("departure", "destination", "leave at", "arrive by")
SLOTS = {
    "attraction": (*_CONTACT, "area", "name", "type", "entrance fee", "open hours", "choice"),
    "hotel": (*_CONTACT, "area", "name", "type", "price range", "stars", "internet", "parking", "choice", "ref",
              "book day", "book people", "book stay"),
    "restaurant": (*_CONTACT, "area", "name", "food", "price range", "choice", "ref", "book day", "book people",
                   "book time"),
    "taxi": (*_TRIP, "phone", "type"),
    "train": (*_TRIP, "day", "duration", "price", "train id", "choice", "ref", "book people"),
    "police": (*_CONTACT, "name"),
    "hospital": (*_CONTACT, "department"),
    "general": (),
}  # fmt: skip
_SHORT_NAMES = {
    "Addr": ["address"], "Post": ["postcode"], "Price": ["price range"], "Arrive": ["arrive by"], "Leave": ["leave at"],
    "Depart": ["departure"], "Dest": ["destination"], "Fee": ["entrance fee"], "Open": ["open hours"],
    "Ticket": ["price"], "Id": ["train id"], "People": ["book people"], "Stay": ["book stay"], "Day": ["book day"],
    "Time": ["book time", "duration"],
}  # fmt: skip
_MEANINGS = {short.lower(): slots for short, slots in _SHORT_NAMES.items()} | {
    "price": ["price range", "entrance fee"], "car": ["type"], "car type": ["type"], "pricerange": ["price range"],
    "arriveby": ["arrive by"], "leaveat": ["leave at"], "trainid": ["train id"],
}  # fmt: skip
_INTENTS = {"nooffer": "NoOffer", "nobook": "NoBook", "offerbook": "OfferBook"}
_VALUES = {"?": "", "none": "", "not mentioned": "", "do nt care": "dontcare", "do n't care": "dontcare"}

reverse_da_slot_name_map: dict[str, Any] = {slot: short for short, slots in _SHORT_NAMES.items() for slot in slots}
reverse_da_slot_name_map["taxi"] = {"type": "Car", "phone": "Phone"}


def reverse_da(dialogue_acts: Mapping[str, Iterable[Mapping[str, str]]]) -> dict[str, list[list[str]]]:
    """From unified acts to `{"Hotel-Inform": [["Price", "cheap"]]}`."""
    older: dict[str, list[list[str]]] = {}
    for act in (act for group in dialogue_acts.values() for act in group):
        intent, domain, slot = act["intent"], act["domain"], act["slot"]
        key = f"{domain.capitalize()}-{_INTENTS.get(intent) or intent.capitalize()}"
        short = reverse_da_slot_name_map.get(slot) or reverse_da_slot_name_map.get(domain, {}).get(slot)
        value = act.get("value") or ("?" if intent == "request" else "none")
        older.setdefault(f"general-{intent}" if domain == "general" else key, []).append(
            [short or slot.capitalize() or "none", value]
        )
    return older


def normalize_domain_slot_value(domain: str, slot: str, value: str) -> tuple[str, str, str]:
    """From older names to unified ones. Raises for a slot that the domain lacks."""
    domain, slot, value = domain.lower(), slot.lower(), value.strip()
    for name in (slot, *_MEANINGS.get(slot, ())):
        if domain in SLOTS and (name in SLOTS[domain] or name == "none"):
            return domain, "" if name == "none" else name, _VALUES.get(value, value)
    raise ValueError(f"The domain {domain} has no slot {slot}")
