"""Translation between unified act names and ConvLab-2's, which ConvLab's rule components use."""

from collections.abc import Iterable, Mapping
from itertools import chain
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


def _by_unified_name() -> dict[str, str]:
    short_names: dict[str, str] = {}
    for short, slots in _SHORT_NAMES.items():
        short_names |= dict.fromkeys(slots, short)
    return short_names


reverse_da_slot_name_map: dict[str, Any] = _by_unified_name() | {"taxi": {"type": "Car", "phone": "Phone"}}


def _convlab2_label(intent: str, domain: str) -> str:
    if domain == "general":
        return f"general-{intent}"
    return f"{domain.capitalize()}-{_INTENTS.get(intent) or intent.capitalize()}"


def _convlab2_slot(domain: str, slot: str) -> str:
    short = reverse_da_slot_name_map.get(slot) or reverse_da_slot_name_map.get(domain, {}).get(slot)
    return short or slot.capitalize() or "none"


def reverse_da(dialogue_acts: Mapping[str, Iterable[Mapping[str, str]]]) -> dict[str, list[list[str]]]:
    """From a unified turn's groups of acts to `{"Hotel-Inform": [["Price", "cheap"]]}`."""
    by_label: dict[str, list[list[str]]] = {}
    for act in chain.from_iterable(dialogue_acts.values()):
        label = _convlab2_label(act["intent"], act["domain"])
        slot = _convlab2_slot(act["domain"], act["slot"])
        value = act.get("value") or ("?" if act["intent"] == "request" else "none")
        by_label.setdefault(label, []).append([slot, value])
    return by_label


def normalize_domain_slot_value(domain: str, slot: str, value: str) -> tuple[str, str, str]:
    """From ConvLab-2's names to unified ones. Raises ValueError for a slot that the domain lacks."""
    domain, slot, value = domain.lower(), slot.lower(), value.strip()
    for name in (slot, *_MEANINGS.get(slot, ())):
        if domain in SLOTS and (name in SLOTS[domain] or name == "none"):
            return domain, "" if name == "none" else name, _VALUES.get(value, value)
    raise ValueError(f"The domain {domain} has no slot {slot}")
