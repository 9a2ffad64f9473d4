"""The many spellings of a dataset's domains, slots and placeholders in other people's predictions."""

from functools import cache

from mlbt_convlab.benchmark.text_metrics import placeholder_class
from mlbt_convlab.dialogue.belief import Pair, spelling_key
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, Schema

_ACT_DOMAINS = ("general", "booking")
"""MultiWOZ's acts have these, so some systems name them as active. No goal has them."""


def _short_names(schema: Schema, domain: str) -> dict[str, str]:
    """By spelling key, the words and synonyms that only one tracked slot has, such as `leave` and `people`."""
    meanings: dict[str, set[str]] = {}
    for slot in schema.tracked.get(domain, ()):
        for name in (*slot.removeprefix(BOOKING_PREFIX).split(), *schema.slot(slot).synonyms):
            meanings.setdefault(spelling_key(name), set()).add(slot)
    return {key: slots.pop() for key, slots in meanings.items() if len(slots) == 1}


class NameReader:
    """Reads names as a dataset's own.

    MultiWOZ's names are known on every dataset, since a MultiWOZ model may be scored on another one.
    """

    def __init__(self, schema: Schema) -> None:
        """Know the names in `schema`."""
        self._domains = {domain: domain for domain in _ACT_DOMAINS}
        self._slots: dict[str, dict[str, str]] = {}
        self._slot_keys: set[str] = set()
        for known in (multiwoz_schema(), schema):
            for domain, slots in known.slots.items():
                own = {spelling_key(slot): slot for slot in slots}
                self._domains[spelling_key(domain)] = domain
                self._slots[domain] = self._slots.get(domain, {}) | _short_names(known, domain) | own
                self._slot_keys.update(own)
        self.slot = cache(self._slot)

    def domain(self, name: str) -> str | None:
        """The domain that `name` spells, if any."""
        return self._domains.get(spelling_key(name))

    def _slot(self, domain: str, name: str) -> str | None:
        """The slot of `domain` that `name` spells, with or without the domain in front, if any."""
        slots, key = self._slots.get(domain, {}), spelling_key(name)
        slot = slots.get(key) or slots.get(key.removeprefix(spelling_key(domain)))
        # A short name may lead to MultiWOZ's spelling of a slot that the dataset spells its own way.
        return slots[spelling_key(slot)] if slot else None

    def pair(self, name: str) -> Pair | None:
        """The domain and slot that a name such as `hotel-area` spells, if any."""
        for key, domain in self._domains.items():
            if spelling_key(name).startswith(key) and (slot := self.slot(domain, name)):
                return domain, slot
        return None

    def is_placeholder(self, name: str) -> bool:
        """Whether `[name]` has a class in the standard scorer, or is one of the dataset's other slots."""
        return bool(placeholder_class(name)) or spelling_key(name) in self._slot_keys
