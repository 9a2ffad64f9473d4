"""Searches by a price that the tracker has no slot for: free, under a limit, or the same as the last."""

import re

from mlbt_convlab.dialogue.clock import COUNT_CUES
from mlbt_convlab.dialogue.constraints import Constraint, Operator
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dst.columns import measured_columns, plain_prices
from mlbt_convlab.dst.draft import Draft

_AT_THE_SAME_PRICE = re.compile(rf"\b(at|for) (the same|that) ({COUNT_CUES['costs']})")
_UNDER = re.compile(
    r"\b((?P<strict>under|below|(less|cheaper) than)|no more than|at most|up to|max(imum)?( of)?|budget (is|of)) "
    r"(?P<sign>[£$€])?(?P<amount>\d{1,6}(\.\d\d?)?)(?![\d:])(?P<currency> ?(pounds?|quid|euros?|dollars?))?"
    r"(?! ?(min|hour|people|of us|guests|nights))"
)
_LEAST_BARE_PRICE, _A_PENNY = 13, 0.01
_FREE = "free"
_FREE_OF_CHARGE = re.compile(
    r"\b(without paying|(are|that's|that is) free\b|free (to (enter|visit|get in)|entry|admission|entrance)"
    r"|\w+thing free\b|(they're|they are|it's|it is) free\b"
    r"|(^|(the|a|any|some|for) )free (?!time|day|evening|afternoon|morning)\w+)"
)


def follow_free_entry(draft: Draft) -> None:
    """A search for free places narrows by the price, which the tracker has no slot for."""
    slot, turn = draft.schema.price_slot(draft.domain), draft.turn
    column = draft.database.columns.get(draft.domain, {}).get(slot or "")
    if not slot or not column or _FREE not in column.rows or slot in draft.schema.tracked[draft.domain]:
        return
    is_an_amenity = any(one.type is SlotType.BOOLEAN for one in turn.mentions)
    is_search = turn.has(Intent.SEARCH, Intent.LIST) and not turn.entities
    if is_search and not is_an_amenity and _FREE_OF_CHARGE.search(turn.text):
        draft.constrain(draft.domain, Constraint(slot, Operator.ONE_OF, (_FREE,)))
        turn.requests = [one for one in turn.requests if one != slot]


def follow_price_limit(draft: Draft) -> None:
    """A search for something "under 50" narrows by the price that the turn names, or else by the lowest."""
    found, turn, own = _UNDER.search(draft.turn.text), draft.turn, draft.schema.price_slot(draft.domain) or ""
    if not found or turn.entities or draft.domain not in draft.database.columns:
        return
    slots = [*measured_columns(draft, of_prices=True), *plain_prices(draft)]
    if draft.schema.slot(own).type is SlotType.AMOUNT and own in draft.database.columns[draft.domain]:
        slots += [own] if found["currency"] or found["sign"] else []
    if slots and (found["currency"] or found["sign"] or float(found["amount"]) >= _LEAST_BARE_PRICE):
        limit = float(found["amount"]) - (_A_PENNY if found["strict"] else 0)
        draft.constrain(draft.domain, Constraint(slots[0], Operator.AT_MOST, (f"{limit:.2f}",)))
        turn.intents |= {Intent.SEARCH: 1.0, Intent.CHECK: 0.0, Intent.UNKNOWN: 0.0, Intent.ENQUIRE: 0.0}
        turn.requests = [slots[0]]
        # The tracker takes a limit for another number, or for a wish for the lowest range.
        for pair, value in draft.new_values(SlotType.NUMBER).items():
            if value == found["amount"]:
                draft.revert(pair)
        if not draft.evidence((draft.domain, own), draft.values.get((draft.domain, own), own)):
            draft.revert((draft.domain, own))


def follow_same_price(draft: Draft) -> None:
    """A search for another "at the same price" narrows by the price of the entity in focus."""
    slot, own = draft.schema.price_slot(draft.domain), draft.state.domains.get(draft.domain)
    if not slot or not own or own.focus is None or slot in draft.schema.tracked[draft.domain] or draft.turn.entities:
        return
    price = draft.database.tables[draft.domain][own.focus].get(slot)
    if price and _AT_THE_SAME_PRICE.search(draft.turn.text):
        draft.constrain(draft.domain, Constraint(slot, Operator.ONE_OF, (price,)))
