"""What several tickets come to. A table gives the price of one."""

import re

from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.options import price_slot
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_TOTAL = re.compile(r"\b(total\b(?! travel| dur| time| of)|altogether|in all|comes? to|for (both|all)|per person)")
_AMOUNT = re.compile(r"(\D*)(\d+(?:\.\d+)?)(\D*)")


def asks_for_total(text: str) -> bool:
    """Whether the turn asks what everything costs together."""
    return bool(_TOTAL.search(text))


def _tickets(decision: Decision, context: DomainContext) -> list[tuple[int, int]]:
    """The row and the number of tickets of each booking that stands, or else of the entity in focus."""
    schema, domain = context.schema, context.domain
    party = next((slot for slot in schema.booking_slots(domain) if schema.slot(slot).counts_people), "")
    wanted = [(booking.row, booking.details) for booking in decision.state.standing(domain)]
    if context.result.row not in [row for row, _ in wanted]:
        wanted = [(context.result.row, context.details)]
    counts = [(row, details.get(party, "")) for row, details in wanted]
    return [(row, int(count)) for row, count in counts if row is not None and count.isdecimal()]


def give_total(decision: Decision, context: DomainContext) -> None:
    """Add up the journeys' fares, if the turn asks for that and all are in one currency."""
    turn, slot = decision.turn, price_slot(decision.database, context.domain)
    if not asks_for_total(turn.text) or not ("?" in turn.text or turn.requests):
        return
    if not slot or context.schema.slot(slot).type is not SlotType.AMOUNT or not context.schema.bounds(context.domain):
        return
    tickets, table = _tickets(decision, context), decision.database.tables[context.domain]
    fares = [fare for row, _ in tickets if (fare := _AMOUNT.fullmatch(table[row].get(slot, "")))]
    count = sum(count for _, count in tickets)
    if count < 2 or len(fares) < len(tickets) or len({(fare[1], fare[3]) for fare in fares}) != 1:
        return
    total = sum(float(fare[2]) * count for fare, (_, count) in zip(fares, tickets, strict=True))
    words = f"{fares[0][1]}{total:.2f}{fares[0][3]}"
    decision.say(ScriptedAct(Say.TOTAL, context.domain, value=f"{count} tickets come to {words}"))
