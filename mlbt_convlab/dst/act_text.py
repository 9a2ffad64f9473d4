"""Putting acts into words, so that the encoder can read a turn that arrived without text."""

from collections.abc import Sequence

from mlbt_convlab.dialogue.acts import NO_VALUE, NOT_BOOK, REQUEST, DialogueAct
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, NAME

_PHRASES = {
    "bye": "goodbye.",
    "thank": "thank you.",
    "welcome": "you are welcome.",
    "greet": "hello.",
    "reqmore": "is there anything else?",
    "offerbook": "shall i book it?",
    "book": "the booking was successful.",
    "nobook": "the booking was unsuccessful.",
    "nooffer": "sorry, there is no such {domain}.",
}


def _user_words(act: DialogueAct) -> str:
    slot = act.slot.removeprefix(BOOKING_PREFIX)
    if act.intent == REQUEST:
        return f"what is the {slot} of the {act.domain}?"
    if act.slot == NOT_BOOK:
        return "i do not need to book."
    if act.value in NO_VALUE:
        return f"i need a {act.domain}."
    return f"for the {act.domain}, the {slot} should be {act.value}."


def _system_words(act: DialogueAct) -> str:
    slot = act.slot.removeprefix(BOOKING_PREFIX)
    if act.intent == REQUEST:
        return f"what {slot} would you like for the {act.domain}?"
    if act.value in NO_VALUE:
        return ""
    return f"i recommend {act.value}." if slot == NAME else f"the {slot} of the {act.domain} is {act.value}."


def in_words(acts: Sequence[DialogueAct], by_user: bool) -> str:
    """One plain sentence for each of a speaker's `acts`."""
    sentences = []
    for act in acts:
        if act.intent in _PHRASES:
            sentences.append(_PHRASES[act.intent].format(domain=act.domain))
        else:
            sentences.append(_user_words(act) if by_user else _system_words(act))
    return " ".join(dict.fromkeys(sentences))
