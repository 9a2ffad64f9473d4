"""Wishes for the best match by one column, as in "the cheapest family room" or "which is quickest?"."""

import re

from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import Superlative
from mlbt_convlab.dst.columns import measured_columns, plain_prices
from mlbt_convlab.dst.draft import Draft

_CHEAPEST = re.compile(r"\b(cheapest|least (expensive|pricey)|(costs?|charges?)( the)? least|most affordable)\b")
_DEAREST = re.compile(r"\b(dearest|priciest|most (expensive|pricey)|(costs?|charges?)( the)? most)\b")
_QUICKEST = re.compile(r"\b(quickest|fastest|shortest (\w+ )?(journey|trip|time|ride|one))\b")
_SLOWEST = re.compile(r"\b(slowest|longest (\w+ )?(journey|trip|time|ride))\b")
_EXTREME = re.compile(
    r"(?<!at )\b(?:(?P<least>lowest|least|fewest|smallest|worst)|most|highest|best|top|largest|biggest)"
    r"[ -](?P<what>(?:number of )?\w+(?: \w+)?)"
)


def note_superlative(draft: Draft) -> None:
    """Find the column by which the turn ranks the matches. A turn that names one entity ranks none."""
    turn = draft.turn
    if draft.domain not in draft.database.columns or len(turn.entities) == 1 or turn.has(Intent.CANCEL):
        return
    turn.superlative = _by_price(draft) or _by_length_of_journey(draft) or _by_named_column(draft)
    if turn.superlative:
        turn.intents |= dict.fromkeys([Intent.UNKNOWN, Intent.CHAT, Intent.CHECK, Intent.LIST], 0.0)


def _by_price(draft: Draft) -> Superlative | None:
    text, columns = draft.turn.text, draft.database.columns[draft.domain]
    is_dearest = bool(_DEAREST.search(text))
    if not (is_dearest or _CHEAPEST.search(text) or draft.turn.has(Intent.CHEAPEST)):
        return None
    if not is_dearest and not _CHEAPEST.search(text) and (_QUICKEST.search(text) or _by_named_column(draft)):
        return None
    own_prices = [] if is_dearest or draft.turn.entities else plain_prices(draft)
    slots = [*measured_columns(draft, of_prices=True), *own_prices, draft.schema.price_slot(draft.domain)]
    return Superlative(slots[0], not is_dearest) if slots[0] in columns else None


def _by_length_of_journey(draft: Draft) -> Superlative | None:
    text, schema = draft.turn.text, draft.schema
    if not schema.bounds(draft.domain) or not (_QUICKEST.search(text) or _SLOWEST.search(text)):
        return None
    amounts = [slot for slot in draft.database.columns[draft.domain] if schema.slot(slot).type is SlotType.AMOUNT]
    lengths = [slot for slot in amounts if not schema.slot(slot).is_price]
    return Superlative(lengths[0], not _SLOWEST.search(text)) if lengths else None


def _by_named_column(draft: Draft) -> Superlative | None:
    """Such as "the most stars", "the best rated" or "the lowest fare"."""
    found = _EXTREME.search(draft.turn.text)
    if not found:
        return None
    what, slots = found["what"].replace("rated", "rating"), measured_columns(draft, of_prices=False)
    for slot in draft.database.columns[draft.domain]:
        spec = draft.schema.slot(slot)
        is_measured = spec.role is SlotRole.ATTRIBUTE and spec.type in (SlotType.NUMBER, SlotType.AMOUNT)
        names = "|".join(filter(None, [re.escape(slot), spec.question_cue, spec.request_cue]))
        if (is_measured or spec.scale) and re.search(rf"\b(?:{names})\b", what):
            slots.append(slot)
    return Superlative(slots[0], bool(found["least"])) if slots else None
