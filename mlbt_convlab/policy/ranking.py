"""Choosing a match by a column: the first, last or next journey, the cheapest, or the best by any number."""

import re

from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import Superlative
from mlbt_convlab.policy.answers import asks_of_each
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.options import (
    LIST_LENGTH,
    all_matches,
    choose,
    price_slot,
    put_on_offer,
    rows_in_view,
)
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_CHEAPER = re.compile(r"\b(a|any\w*|something|somewhere) (\w+ ){0,2}(cheaper|less (expensive|pricey))\b")
_IN_TIME = re.compile(r"\b(still|[io]n time)\b")
BY_TIME = (Intent.FIRST, Intent.LAST, Intent.LATER, Intent.EARLIER)


def choose_by_time(decision: Decision, context: DomainContext) -> None:
    """Choose the first or the last journey, or the one after or before the focus."""
    turn, own, domain = decision.turn, context.state, context.domain
    start = context.schema.slots_with_role(domain, SlotRole.START)[0]
    if start not in decision.database.columns[domain]:
        return
    intent = max(BY_TIME, key=turn.probability) if turn.has(*BY_TIME) else Intent.LATER
    has_new_time = any(context.schema.slot(slot).is_bound for slot in own.changed)
    is_step = intent in (Intent.LATER, Intent.EARLIER)
    if is_step and has_new_time:
        return
    magnitudes = decision.database.magnitudes(domain, start)
    # A step leaves the bounds of the search behind, unless the user holds to a time.
    is_held = any(one.type in (SlotType.TIME, SlotType.NUMBER) and one.value != "1" for one in turn.mentions)
    is_held |= bool(_IN_TIME.search(turn.text))
    rows = all_matches(decision, context, without=context.schema.bounds(domain) if is_step and not is_held else ())
    times = {row: time for row in rows if (time := magnitudes[row]) is not None}
    current = times.get(own.focus if own.focus in times else context.result.row)  # type: ignore[arg-type]
    if is_step and current is not None:
        times = {
            row: time for row, time in times.items() if (time > current if intent is Intent.LATER else time < current)
        }
    if not times:
        decision.say(ScriptedAct(Say.NO_OTHER, domain))
        return
    pick = min if intent in (Intent.FIRST, Intent.LATER) else max
    choose(decision, Mention(domain, pick(times, key=times.__getitem__)))


def choose_best(decision: Decision, context: DomainContext, superlative: Superlative) -> None:
    """Say which of the entities in view has the least or the greatest value, and what that value is."""
    domain, slot, turn = context.domain, superlative.slot, decision.turn
    magnitudes, rows = decision.database.magnitudes(domain, slot), rows_in_view(decision, context)
    known = {row: magnitude for row in rows if (magnitude := magnitudes[row]) is not None}
    if not known:
        decision.say(ScriptedAct(Say.NONE_KNOWN, domain, slots=(slot,)))
        turn.requests, context.state.open_requests = [], []
        return
    best = (min if superlative.is_least else max)(known.values())
    winners = tuple(row for row, magnitude in known.items() if magnitude == best)
    kind = Say.LEAST if superlative.is_least else Say.GREATEST
    if context.schema.bounds(domain):
        decision.say(ScriptedAct(kind, domain, slots=(slot,)))
    if context.schema.bounds(domain) or len(winners) > LIST_LENGTH or len(rows) == 1:
        turn.requests = [*turn.requests, slot]
        choose(decision, Mention(domain, winners[0]))
        return
    decision.say(ScriptedAct(kind, domain, rows=winners, slots=(slot,)))
    if len(known) < len(rows):
        decision.say(ScriptedAct(Say.SOME_UNKNOWN, domain, slots=(slot,), count=len(rows) - len(known)))
    _offer_winners(decision, context, winners, slot)


def _offer_winners(decision: Decision, context: DomainContext, winners: tuple[int, ...], slot: str) -> None:
    """The reply has given their value in `slot`, and has ranked all that there was to compare."""
    turn, own = decision.turn, context.state
    turn.superlative = None
    turn.intents |= {Intent.COMPARE: 0.0, Intent.CHEAPEST: 0.0}
    turn.requests = [*turn.requests, slot]
    if not asks_of_each(decision):
        turn.requests = [one for one in turn.requests if one != slot]
        own.open_requests = [one for one in own.open_requests if one != slot]
    if len(winners) > 1:
        put_on_offer(decision, context.domain, winners)
    else:
        choose(decision, Mention(context.domain, winners[0]), is_described=True)


def wants_cheaper(decision: Decision, context: DomainContext) -> bool:
    """Whether the user wants something cheaper, and the search still ends at the same entity."""
    is_stuck = context.state.ever_named and context.result.row == context.state.focus
    return is_stuck and bool(_CHEAPER.search(decision.turn.text))


def choose_cheaper(decision: Decision, context: DomainContext) -> None:
    """The dearest of the matches that cost less than the focus, whatever price the user searched with."""
    database, domain, focus = decision.database, context.domain, context.result.row or 0
    slot = price_slot(database, domain)
    magnitudes = database.magnitudes(domain, slot) if slot else []
    if not slot or (limit := magnitudes[focus]) is None:
        decision.say(ScriptedAct(Say.DONT_KNOW, domain))
        return
    prices = {row: magnitudes[row] for row in all_matches(decision, context, without=[slot])}
    lower = {row: price for row, price in prices.items() if price is not None and price < limit}
    decision.turn.requests, context.state.open_requests = [], []
    if lower:
        choose(decision, Mention(domain, max(lower, key=lower.__getitem__)))
    else:
        decision.say(ScriptedAct(Say.NONE_CHEAPER, domain, rows=(focus,), slots=(slot,)))
