"""Choosing among the matches: lists, picks by place, and the first, last, next or cheapest."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import Understanding
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.describing import describe
from mlbt_convlab.policy.query import search_constraints
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_LIST_LENGTH = 5
_SAME_WORDS = 85
_THE_OTHER = re.compile(r"\bthe other\b(?! (ones|\w+s)\b)")
_THE_REST = re.compile(r"\bthe (rest|others|(other|remaining) (ones|\d+|two|three|four|five))\b")
_THE_CHEAPER = re.compile(r"\b(book|reserve|take|with|for|have) the cheaper\b")
_CHEAPER = re.compile(r"\b(a|any\w*|something|somewhere) (\w+ ){0,2}cheaper\b")
_PLACES = {
    r"first|1st|former|top|(?:number|option) (?:1|one)": 0,
    r"second|2nd|(?:number|option) (?:2|two)": 1,
    r"third|3rd|(?:number|option) (?:3|three)": 2,
    r"fourth|4th|(?:number|option) (?:4|four)": 3,
    r"fifth|5th|(?:number|option) (?:5|five)": 4,
    r"last|latter|final|bottom": -1,
}
_RANKINGS = (Intent.FIRST, Intent.LAST, Intent.CHEAPEST)
_BY_TIME = (Intent.FIRST, Intent.LAST, Intent.LATER, Intent.EARLIER)


def price_slot(database: Database, domain: str) -> str | None:
    """The column that says what an entity costs."""
    slot = database.schema.price_slot(domain)
    return slot if slot in database.columns.get(domain, ()) else None


def offer_choice(decision: Decision, entities: list[Mention]) -> None:
    """Ask which of the `entities` that one name could mean the user does mean."""
    domain = entities[0].domain
    rows = tuple(entity.row for entity in entities if entity.domain == domain)[:_LIST_LENGTH]
    _put_on_offer(decision, domain, rows)
    decision.ask(ScriptedAct(Say.WHICH_OF, domain, rows=rows))


def _put_on_offer(decision: Decision, domain: str, rows: tuple[int, ...]) -> None:
    decision.state.options = [Mention(domain, row) for row in rows]
    decision.state.awaits_choice = True
    decision.state.of(domain).chosen = None


def _choose(decision: Decision, entity: Mention) -> None:
    own, turn = decision.state.of(entity.domain), decision.turn
    own.chosen, own.chose = entity.row, True
    decision.state.domain, decision.state.awaits_choice = entity.domain, False
    goes_on = own.open_requests or turn.requests or own.ordered or turn.has(Intent.ORDER, Intent.CHANGE, Intent.ABOUT)
    if not goes_on or (decision.schema.bounds(entity.domain) and not turn.has(Intent.ORDER, Intent.CHANGE)):
        describe(decision, entity)


def follow_choice(decision: Decision) -> None:
    """Act on a turn that chooses among the options or the matches, or that asks for more of them."""
    state, turn = decision.state, decision.turn
    context = decision.context(state.domain)
    _carry_ranking(turn, context)
    picked = _picked(decision, context)
    is_settled = context.result.row is None or decision.script.question is not None
    if picked:
        _choose(decision, picked)
    elif not (turn.entities or turn.unknown_name or is_settled or turn.has(Intent.CANCEL, Intent.RECAP)):
        _choose_among_matches(decision, context)


def _choose_among_matches(decision: Decision, context: DomainContext) -> None:
    turn = decision.turn
    if context.schema.slots_with_role(context.domain, SlotRole.START) and turn.has(*_BY_TIME, Intent.ANOTHER):
        _choose_by_time(decision, context)
    elif _wants_cheaper(decision, context):
        _choose_cheaper(decision, context)
    elif turn.has(Intent.CHEAPEST):
        _choose_cheapest(decision, context)
    elif _calls_for_a_list(decision, context):
        _list(decision, context)
    elif turn.has(Intent.ANOTHER) and context.result.row in context.state.rejected and not turn.constraints:
        decision.say(ScriptedAct(Say.NO_OTHER, context.domain))
    elif any(context.schema.slot(one.slot).is_bound for one in turn.constraints.get(context.domain, ())):
        _choose(decision, Mention(context.domain, context.result.row or 0))


def _carry_ranking(turn: Understanding, context: DomainContext) -> None:
    """A wish for the first, last or cheapest waits while the agent asks for the rest of the search."""
    own, wished = context.state, [intent for intent in _RANKINGS if turn.has(intent)]
    if context.result.awaited:
        own.ranking = wished[0] if wished else own.ranking
    elif own.ranking:
        turn.intents |= {} if wished else {own.ranking: 1.0}
        own.ranking = None


def _calls_for_a_list(decision: Decision, context: DomainContext) -> bool:
    """The corpus has no words for a search with alternatives, bounds or exclusions, so its matches are listed."""
    turn, own = decision.turn, context.state
    has_alternatives = any("|" in context.belief.get(slot, "") for slot in own.changed)
    refined = [one for one in turn.constraints.get(context.domain, ()) if one.slot != NAME]
    is_refined = (has_alternatives or bool(refined)) and turn.has_only(Intent.SEARCH, Intent.GREET, Intent.CHAT)
    is_refined &= not context.schema.bounds(context.domain) and not own.ordered
    wants_more = (turn.has(Intent.ANOTHER) or bool(_THE_REST.search(turn.text))) and decision.state.awaits_choice
    return turn.has(Intent.LIST) or wants_more or is_refined or _is_stalled(decision, context)


def _is_stalled(decision: Decision, context: DomainContext) -> bool:
    """Whether the user has made the same search twice, and has been shown nothing."""
    state, result = decision.state, context.result
    last_turn = "".join(state.utterances[-3:-2])
    is_repeated = decision.turn.has(Intent.SEARCH) and fuzz.ratio(last_turn, decision.turn.text) >= _SAME_WORDS
    return is_repeated and not context.state.changed and not result.named and not result.unstated


def _picked(decision: Decision, context: DomainContext) -> Mention | None:
    options, turn = decision.state.options, decision.turn
    if len(options) == 1 and decision.state.awaits_choice and turn.has(Intent.AGREE):
        return options[0]
    discussed = [entity for entity in decision.state.discussed if entity.domain == decision.state.domain]
    options = options or (discussed if len(discussed) > 1 else [])
    if not options and context.result.named and len(context.result.matches) == 2:
        rows = sorted(context.result.matches, key=lambda row: row != context.result.row)
        options = [Mention(context.domain, row) for row in rows if not context.schema.bounds(context.domain)]
    others = [entity for entity in options if entity.row != decision.state.of(entity.domain).focus]
    if len(options) == 2 and len(others) == 1 and _THE_OTHER.search(turn.text) and not turn.entities:
        return others[0]
    if len(options) > 1 and not turn.entities and _THE_CHEAPER.search(turn.text) and not turn.has(Intent.COMPARE):
        return _cheapest_of(decision, options)
    if turn.entities or not options or not turn.has(Intent.PICK):
        return None
    places = [place for cue, place in _PLACES.items() if re.search(rf"\b(?:{cue})\b", turn.text)]
    if turn.text.strip(".!").isdecimal():
        places = [int(turn.text.strip(".!")) - 1]
    return options[places[0]] if len(places) == 1 and places[0] < len(options) else None


def _cheapest_of(decision: Decision, options: list[Mention]) -> Mention | None:
    """If no one of `options` costs least, the user is asked which they mean."""
    database, domain = decision.database, options[0].domain
    slot = price_slot(database, domain)
    prices = [database.magnitudes(domain, slot)[entity.row] if slot else None for entity in options]
    known = [price for price in prices if price is not None]
    if len(known) == len(options) and known.count(min(known)) == 1:
        return options[known.index(min(known))]
    offer_choice(decision, options)
    return None


def _matches(decision: Decision, context: DomainContext, without: Sequence[str] = ()) -> list[int]:
    """The search's matches, whatever the user has picked or named, and `without` the constraints on those slots."""
    constraints = search_constraints(decision.database, context.domain, context.belief, context.state)
    return decision.database.search(context.domain, [one for one in constraints if one.slot not in (NAME, *without)])


def _choose_by_time(decision: Decision, context: DomainContext) -> None:
    turn, own, domain = decision.turn, context.state, context.domain
    start = context.schema.slots_with_role(domain, SlotRole.START)[0]
    if start not in decision.database.columns[domain]:
        return
    intent = max(_BY_TIME, key=turn.probability) if turn.has(*_BY_TIME) else Intent.LATER
    has_new_time = any(context.schema.slot(slot).is_bound for slot in own.changed)
    is_step = intent in (Intent.LATER, Intent.EARLIER)
    if is_step and has_new_time:
        return
    magnitudes = decision.database.magnitudes(domain, start)
    # A step leaves the bounds of the search behind, unless the user holds to a time.
    is_held = any(one.type in (SlotType.TIME, SlotType.NUMBER) and one.value != "1" for one in turn.mentions)
    rows = _matches(decision, context, without=context.schema.bounds(domain) if is_step and not is_held else ())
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
    _choose(decision, Mention(domain, pick(times, key=times.__getitem__)))


def _choose_cheapest(decision: Decision, context: DomainContext) -> None:
    slot = price_slot(decision.database, context.domain)
    if slot is None:
        decision.say(ScriptedAct(Say.DONT_KNOW, context.domain))
        return
    magnitudes = decision.database.magnitudes(context.domain, slot)
    rows = (
        [entity.row for entity in decision.state.options]
        if decision.state.awaits_choice
        else _matches(decision, context)
    )
    prices = {row: price for row in rows if (price := magnitudes[row]) is not None}
    # Two options, or several at the lowest price, are compared instead.
    is_tied = list(prices.values()).count(min(prices.values(), default=0)) > 1
    if prices and not (decision.state.awaits_choice and (is_tied or len(rows) == 2)):
        decision.turn.requests = [*decision.turn.requests, slot]
        _choose(decision, Mention(context.domain, min(prices, key=prices.__getitem__)))


def _wants_cheaper(decision: Decision, context: DomainContext) -> bool:
    """Whether the user wants something cheaper, and the search still ends at the entity that they were told of."""
    is_stuck = context.state.ever_named and context.result.row == context.state.focus
    return is_stuck and bool(_CHEAPER.search(decision.turn.text))


def _choose_cheaper(decision: Decision, context: DomainContext) -> None:
    """The dearest of the matches that cost less than the focus, whatever price the user searched with."""
    database, domain, focus = decision.database, context.domain, context.result.row or 0
    slot = price_slot(database, domain)
    magnitudes = database.magnitudes(domain, slot) if slot else []
    if not slot or (limit := magnitudes[focus]) is None:
        decision.say(ScriptedAct(Say.DONT_KNOW, domain))
        return
    prices = {row: magnitudes[row] for row in _matches(decision, context, without=[slot])}
    lower = {row: price for row, price in prices.items() if price is not None and price < limit}
    decision.turn.requests, context.state.open_requests = [], []
    if lower:
        _choose(decision, Mention(domain, max(lower, key=lower.__getitem__)))
    else:
        decision.say(ScriptedAct(Say.NONE_CHEAPER, domain, rows=(focus,), slots=(slot,)))


def _list(decision: Decision, context: DomainContext) -> None:
    """Five at a time. Asked again with the same search, the list goes on."""
    matches, domain = _matches(decision, context), context.domain
    last = decision.state.options[-1] if decision.state.options else None
    goes_on = last is not None and last.domain == domain and last.row in matches
    start = matches.index(last.row) + 1 if last and goes_on else 0
    rows = tuple(matches[start : start + _LIST_LENGTH])
    if not rows:
        decision.say(ScriptedAct(Say.NO_OTHER, domain))
    elif len(matches) == 1:
        _choose(decision, Mention(domain, rows[0]))
    else:
        _put_on_offer(decision, domain, rows)
        kind = Say.LIST if len(rows) == len(matches) else Say.LIST_REST if start else Say.LIST_PART
        decision.say(ScriptedAct(kind, domain, rows=rows, value=str(len(matches))))
