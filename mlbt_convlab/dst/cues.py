"""Cues in a turn's words and acts: for models without the understanding heads, and as a second check on them."""

import re
from collections.abc import Sequence

from mlbt_convlab.dialogue.acts import INFORM, NOT_BOOK, DialogueAct
from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.understanding import LIKELY

_ORDER = re.compile(r"\b(book|reserve)\b")
_NOT_PLAIN = re.compile(r"\b(no|not|never|if|before|later|how|what|when|whether|cancel|might|maybe|did)\b|n't")
_YES = re.compile(r"(yes|yeah|yep|sure|ok|okay|correct|go ahead|please do)(\W+(please|thanks|thank you|go ahead))*\W*")
_WAVERING = re.compile(
    r"\b(?:(?:don't|dont|do not|won't|not)\b(?! (?:really )?(?:care|mind|matter|picky|have a pref|forget|familiar))"
    r"|wait|hold (?:on|off)|hang on|might|maybe|perhaps|probably|never ?mind|ignore|scratch|unless|only if|as long as"
    r"|provided|suppos\w+|thinking (?:of|about)|considering|tempted|before (?:i|we|you)|(?:my|our)sel(?:f|ves)(?! and)\W*$"
    r"|(?:i|we)(?:'ll| will| can) (?:just )?(?:buy|book|reserve|sort|arrange|call|ring|phone|check|think|let you know)"
    r"|(?:already|last (?:time|week|year)|yesterday|ago))\b"
)
_CUES = {
    Intent.DECLINE: re.compile(r"^(no|nope)\b"),
    Intent.CANCEL: re.compile(r"\bcancel\b"),
    Intent.ENQUIRE: re.compile(r"\bhow much\b"),
}


def wavers(text: str) -> bool:
    """A check that is independent of the network. It can only turn an action into a question."""
    return bool(_WAVERING.search(text))


def intents_from_words(text: str) -> dict[Intent, float]:
    """Only a plain "book" or "reserve", and a plain yes, are sure. Anything else gets read back."""
    intents = {intent: LIKELY for intent, cue in _CUES.items() if cue.search(text)}
    if _ORDER.search(text):
        intents[Intent.ORDER] = LIKELY if _NOT_PLAIN.search(text) else 1.0
    if _YES.fullmatch(text):
        intents[Intent.AGREE] = 1.0
    return intents


def intents_from_acts(acts: Sequence[DialogueAct], schema: Schema) -> dict[Intent, float]:
    """In ConvLab's acts, to inform a booking's detail is to order the booking, or to change it."""
    intents = {}
    for act in acts:
        if act.slot == NOT_BOOK:
            intents[Intent.DECLINE] = 1.0
        elif act.intent == INFORM and act.domain in schema.tracked and act.slot in detail_slots(schema, act.domain):
            intents |= {Intent.ORDER: 1.0, Intent.CHANGE: 1.0}
    return intents
