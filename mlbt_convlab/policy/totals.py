"""What several tickets or nights come to. A table gives the price of one."""

import re
from typing import NamedTuple

from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dst.cues import asks_for_total
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.options import price_slot
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_AMOUNT = re.compile(r"(\D*)(\d+(?:\.\d+)?)(\D*)")
_BOTH_OF_US = re.compile(r"\bboth of us\b|\bus both\b")


class _Item(NamedTuple):
    """An entity's row, and how many times its price is due."""

    row: int
    times: int


def _stated_count(decision: Decision, of_nights: bool) -> int | None:
    """The number of nights, or else of people, that the turn itself gives."""
    for mention in decision.turn.mentions:
        spec = decision.schema.slot(mention.slot)
        fits = spec.counts_nights if of_nights else spec.counts_people or (not mention.slot and mention.value != "1")
        if mention.type is SlotType.NUMBER and mention.value.isdecimal() and fits:
            return int(mention.value)
    return 2 if not of_nights and _BOTH_OF_US.search(decision.turn.text) else None


def _items(decision: Decision, context: DomainContext, of_nights: bool) -> list[_Item]:
    """The entity in focus, as often as the turn says. Else each booking that stands, or the focus with its details."""
    schema, row = context.schema, context.result.row
    if row is not None and (stated := _stated_count(decision, of_nights)):
        return [_Item(row, stated)]
    specs = {slot: schema.slot(slot) for slot in schema.booking_slots(context.domain)}
    slot = next((slot for slot, spec in specs.items() if (spec.counts_nights if of_nights else spec.counts_people)), "")
    wanted = [(booking.row, booking.details) for booking in decision.state.standing(context.domain)]
    if row not in [booked for booked, _ in wanted] or of_nights:
        wanted = [(row, context.details)]
    counts = [(booked, details.get(slot, "")) for booked, details in wanted]
    return [_Item(booked, int(count)) for booked, count in counts if booked is not None and count.isdecimal()]


def _sum(decision: Decision, domain: str, slot: str, items: list[_Item]) -> str | None:
    """The total as the table writes its prices. None unless every price is known, and all are in one currency."""
    table = decision.database.tables[domain]
    prices = [price for item in items if (price := _AMOUNT.fullmatch(table[item.row].get(slot, "")))]
    currencies = {(price[1], price[3].removesuffix("s")) for price in prices}
    if sum(item.times for item in items) < 2 or len(prices) < len(items) or len(currencies) != 1:
        return None
    total = sum(float(price[2]) * item.times for price, item in zip(prices, items, strict=True))
    decimals = 2 if any("." in price[2] for price in prices) else 0
    unit = prices[0][3] + ("s" if prices[0][2] == "1" and prices[0][3][-1:].islower() else "")
    return f"{prices[0][1]}{total:.{decimals}f}{unit}"


def give_total(decision: Decision, context: DomainContext) -> None:
    """Add up the fares, the fees or the nights, if the turn asks for that."""
    turn, schema, domain = decision.turn, context.schema, context.domain
    is_question = "?" in turn.text or turn.requests or turn.has(Intent.ENQUIRE)
    if not is_question or not asks_for_total(turn.text) or len(turn.entities) > 1:
        return
    of_nights = any(schema.slot(slot).counts_nights for slot in schema.booking_slots(domain))
    slots = [slot for slot in turn.requests if slot in decision.database.extra_columns(domain)]
    if not of_nights:
        own = price_slot(decision.database, domain)
        slots = [own] if own and schema.slot(own).type is SlotType.AMOUNT else []
    items = _items(decision, context, of_nights)
    count = sum(item.times for item in items)
    for slot in slots:
        if total := _sum(decision, domain, slot, items):
            kind = Say.TOTAL_OF_NIGHTS if of_nights else Say.TOTAL
            decision.say(ScriptedAct(kind, domain, slots=(slot,), value=total, count=count))
