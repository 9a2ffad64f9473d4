"""Turns that settle what is on offer and then ask for something that would displace it.

In "yes, book it, and we come back at six", the return journey would overwrite the outward one. So the agent takes such
a turn as two.
"""

import re

from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.text import plain
from mlbt_convlab.dst.cues import speaks_of_returning
from mlbt_convlab.dst.intent_cues import asks_for_recap

_BREAK = re.compile(r"(?<=[.!?;,]) +(?:(?:and|also|then|plus),? +)*| +(?:and|then|plus) +(?:then +)?", re.IGNORECASE)
_ACCEPTS = re.compile(r"^(ye[sap]?h?|yup|sure|go ahead)\b|\b(book|reserve|take) (it|that|this|\w+ (tickets?|seats?))\b")
_OBJECTS = re.compile(r"n't|\b(no|not|but|before|if|wait)\b")


def split_compound(state: DialogueState, text: str) -> tuple[str, str]:
    """The part of `text` that accepts an offer, and the request after it. For any other turn, `text` and nothing."""
    own = state.domains.get(state.domain)
    if not (state.proposal or (own and own.named)) or not _is_a_sequel(plain(text)):
        return text, ""
    for found in reversed(list(_BREAK.finditer(text))):
        first, rest = plain(text[: found.start()]), text[found.end() :]
        if _is_a_sequel(plain(rest)) and not _is_a_sequel(first):
            is_accepted = _ACCEPTS.search(first) and not _OBJECTS.search(first)
            return (text[: found.start()], rest) if is_accepted else (text, "")
    return text, ""


def _is_a_sequel(text: str) -> bool:
    return speaks_of_returning(text) or asks_for_recap(text)
