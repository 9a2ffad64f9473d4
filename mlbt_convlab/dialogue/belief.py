"""Belief states in ConvLab's shape, and how their values are compared."""

import re
from collections.abc import Mapping
from functools import lru_cache

Pair = tuple[str, str]
"""A domain and one of its slots."""
Belief = dict[str, dict[str, str]]
"""By domain and slot, the user's values."""
Act = list[str]
"""`[intent, domain, slot, value]`, as ConvLab's components pass an act."""

DONTCARE = "dontcare"
_DONTCARE_KEYS = {"dontcare", "donotcare", "notmentioned"}
_NOT_ALPHANUMERIC = re.compile(r"^the\s|[\W_]+")


@lru_cache(1 << 14)
def spelling_key(value: str) -> str:
    """What two spellings of one value share: no case, spaces, punctuation or leading article."""
    return _NOT_ALPHANUMERIC.sub("", value.strip().lower())


def is_specific(value: str) -> bool:
    """Whether a state value narrows a search."""
    return bool(value) and spelling_key(value) not in _DONTCARE_KEYS


def filled(belief: Mapping[str, Mapping[str, str]]) -> dict[Pair, str]:
    """The values of `belief` that are not empty, by domain and slot."""
    values = {}
    for domain, slots in belief.items():
        for slot, value in slots.items():
            if value:
                values[domain, slot] = value
    return values


def nested(values: Mapping[Pair, str]) -> Belief:
    """The inverse of `filled`."""
    belief: Belief = {}
    for (domain, slot), value in values.items():
        if value:
            belief.setdefault(domain, {})[slot] = value
    return belief


def changed_pairs(before: Mapping[Pair, str], after: Mapping[Pair, str]) -> list[Pair]:
    """The slots that gained, changed or lost a value."""
    return [pair for pair in {**after, **before} if before.get(pair, "") != after.get(pair, "")]
