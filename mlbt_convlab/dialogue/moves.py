"""Moves: the domain-free system acts that the policy plans and the generator expresses.

A placeholder is a move of its own. `[area]` is a fact about the entity in focus, and
`[wanted area]` repeats the user's constraint. The other moves are expressed in words.
"""

import re
from collections.abc import Iterable

NO_OFFER = "nooffer"
NO_BOOK = "nobook"
BOOKED = "booked"
OFFER_BOOK = "offerbook"
UNKNOWN = "unknown"
RECOMMEND = "recommend"
QUESTION = "question"
MORE = "reqmore"
BYE = "bye"
WELCOME = "welcome"
CHOICE = "[choice]"
PLURAL = "-s"
TERSE = "terse"
"""Marks the training replies that are short for what they say. No plan has it, so the agent writes in full."""

GENERAL = (MORE, BYE, WELCOME)
_ASSERTING = (NO_OFFER, NO_BOOK, BOOKED, UNKNOWN)
_WORD = re.compile(r"\[[^\]]+\]|(?<=\])-s|\w+(?:'\w+)?|[^\w\s]")
_DOMAIN_TAG = re.compile(r"(?<=\[)[^\]:]+:")


def fact(slot: str) -> str:
    return f"[{slot}]"


def wanted(slot: str) -> str:
    return f"[wanted {slot}]"


def request(slot: str) -> str:
    return f"request {slot}"


def amenity(slot: str, present: bool) -> str:
    return f"{'has' if present else 'lacks'} {slot}"


def wanted_amenity(slot: str) -> str:
    return f"with {slot}"


def is_placeholder(word: str) -> bool:
    return len(word) > 2 and word[0] == "["


def is_assertion(move: str) -> bool:
    """Whether a move says something that can be false."""
    return is_placeholder(move) or move in _ASSERTING or move.startswith(("has ", "lacks ", "with "))


def tagged(domain: str, slot: str) -> str:
    """A placeholder that carries its domain, as the MLBT paper's do."""
    return f"[{domain}:{slot}]"


def untagged(word: str) -> str:
    return _DOMAIN_TAG.sub("", word) if ":" in word else word


def slot_of(placeholder: str) -> str:
    return untagged(placeholder)[1:-1].removeprefix("wanted ")


def split_words(template: str) -> list[str]:
    return _WORD.findall(template)


def sentences(words: Iterable[str]) -> list[list[str]]:
    found: list[list[str]] = [[]]
    for word in words:
        if found[-1] or word not in ".?!,":
            found[-1].append(word)
            if word in (".", "?", "!"):
                found.append([])
    return [sentence for sentence in found if sentence]
