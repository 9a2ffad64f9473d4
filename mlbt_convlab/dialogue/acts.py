"""Turns that arrive as acts: checking them, applying them, and putting them into words for the encoder."""

from collections.abc import Sequence

from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import DONTCARE, Act, Belief, filled, is_specific, nested
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.errors import TurnError

_NO_VALUE = ("", "none", "?")
_PHRASES = {
    "bye": "goodbye.", "thank": "thank you.", "welcome": "you are welcome.", "greet": "hello.",
    "reqmore": "is there anything else?", "offerbook": "shall i book it?", "book": "the booking was successful.",
    "nobook": "the booking was unsuccessful.", "nooffer": "sorry, there is no such {domain}.",
}  # fmt: skip


def checked_acts(turn: Sequence[object]) -> list[Act]:
    acts = []
    for act in turn:
        if not isinstance(act, list | tuple) or len(act) != 4 or not all(isinstance(p, str | int) for p in act):
            raise TurnError(f"An act must be [intent, domain, slot, value], not {str(act)[:60]}")
        intent, domain, slot, value = map(str, act)
        acts.append([intent.lower(), domain.lower(), slot if slot == "NotBook" else slot.lower(), value])
    check_turn("".join(part for act in acts for part in act))
    return acts


def applied(belief: Belief, acts: Sequence[Act], schema: Schema) -> Belief:
    """`belief` with the values that the acts inform."""
    stated = {
        (domain, slot): value.strip().lower() if is_specific(value) else DONTCARE
        for intent, domain, slot, value in acts
        if intent == "inform" and slot in schema.tracked.get(domain, ()) and value not in _NO_VALUE
    }
    return nested(filled(belief) | stated)


def _in_words(act: Act, by_user: bool) -> str:
    intent, domain, slot, value = act
    name = slot.removeprefix("book ")
    if intent in _PHRASES:
        return _PHRASES[intent].format(domain=domain)
    if intent == "request":
        return f"what is the {name} of the {domain}?" if by_user else f"what {name} would you like for the {domain}?"
    if slot == "NotBook":
        return "i do not need to book."
    if value in _NO_VALUE:
        return f"i need a {domain}." if by_user else ""
    if by_user:
        return f"for the {domain}, the {name} should be {value}."
    return f"i recommend {value}." if slot == "name" else f"the {name} of the {domain} is {value}."


def in_words(acts: Sequence[Act], by_user: bool) -> str:
    return " ".join(dict.fromkeys(_in_words(act, by_user) for act in acts))
