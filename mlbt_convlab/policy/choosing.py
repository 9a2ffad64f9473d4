"""Whether a turn picks an option, ranks the matches or wants a list of them."""

import re

from rapidfuzz import fuzz

from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import NAME, SlotRole
from mlbt_convlab.dialogue.understanding import Superlative, Understanding
from mlbt_convlab.policy.answers import asks_of_each
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.options import (
    choose,
    list_matches,
    price_slot,
)
from mlbt_convlab.policy.picking import picked_option
from mlbt_convlab.policy.ranking import BY_TIME, choose_best, choose_by_time, choose_cheaper, wants_cheaper
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_SAME_WORDS = 85
_THE_REST = re.compile(r"\bthe (rest|others|(other|remaining) (ones|\d+|two|three|four|five))\b")
_RANKINGS = (Intent.FIRST, Intent.LAST, Intent.CHEAPEST)


def follow_choice(decision: Decision) -> None:
    """Act on a turn that chooses among the options or the matches, or that asks for more of them."""
    state, turn = decision.state, decision.turn
    context = decision.context(state.domain)
    _carry_ranking(turn, context)
    picked = picked_option(decision, context)
    is_settled = context.result.row is None or decision.script.question is not None
    if picked:
        choose(decision, picked)
    elif not (turn.entities or turn.unknown_name or is_settled or turn.has(Intent.CANCEL, Intent.RECAP)):
        _choose_among_matches(decision, context)


def _choose_among_matches(decision: Decision, context: DomainContext) -> None:
    turn = decision.turn
    if context.schema.slots_with_role(context.domain, SlotRole.START) and turn.has(*BY_TIME, Intent.ANOTHER):
        choose_by_time(decision, context)
    elif wants_cheaper(decision, context):
        choose_cheaper(decision, context)
    elif turn.superlative and _is_open_to_ranking(decision):
        choose_best(decision, context, turn.superlative)
    elif turn.has(Intent.CHEAPEST) and not (turn.superlative or price_slot(decision.database, context.domain)):
        decision.say(ScriptedAct(Say.DONT_KNOW, context.domain))
    elif _calls_for_a_list(decision, context):
        list_matches(decision, context)
    elif turn.has(Intent.ANOTHER) and context.result.row in context.state.rejected and not turn.constraints:
        decision.say(ScriptedAct(Say.NO_OTHER, context.domain))
    elif _needs_describing(decision, context):
        choose(decision, Mention(context.domain, context.result.row or 0))


def _is_open_to_ranking(decision: Decision) -> bool:
    """Two options are compared instead."""
    return not (decision.state.awaits_choice and len(decision.state.options) == 2)


def _needs_describing(decision: Decision, context: DomainContext) -> bool:
    """The generator has no words for a time that is turned round, or for a town that has two stations."""
    new = decision.turn.constraints.get(context.domain, ())
    has_open_place = any(context.schema.slot(one.slot).is_place for one in context.state.constraints)
    is_first_offer = has_open_place and not context.result.named and context.state.chosen is None
    return is_first_offer or any(context.schema.slot(one.slot).is_bound for one in new)


def _carry_ranking(turn: Understanding, context: DomainContext) -> None:
    """A wish for the first, last or cheapest waits while the agent asks for the rest of the search."""
    own, wished = context.state, [intent for intent in _RANKINGS if turn.has(intent)]
    if context.result.awaited:
        own.ranking = wished[0] if wished else own.ranking
    elif own.ranking:
        turn.intents |= {} if wished else {own.ranking: 1.0}
        price = price_slot(context.result.database, context.domain)
        if own.ranking is Intent.CHEAPEST and price and not wished:
            turn.superlative = turn.superlative or Superlative(price, is_least=True)
        own.ranking = None


def _calls_for_a_list(decision: Decision, context: DomainContext) -> bool:
    """The corpus has no words for a search with alternatives, bounds or exclusions, so its matches are listed."""
    turn, own = decision.turn, context.state
    has_alternatives = any("|" in context.belief.get(slot, "") for slot in own.changed)
    refined = [one for one in turn.constraints.get(context.domain, ()) if one.slot != NAME]
    is_refined = (has_alternatives or bool(refined)) and turn.has_only(Intent.SEARCH, Intent.GREET, Intent.CHAT)
    is_refined |= any(one.is_bound and one.slot in turn.requests for one in refined)
    is_refined &= not context.schema.bounds(context.domain) and not own.ordered
    wants_more = turn.has(Intent.ANOTHER) and decision.state.awaits_choice
    wants_more |= bool(_THE_REST.search(turn.text)) and len(context.result.matches) > 1 and not own.changed
    if asks_of_each(decision):
        return False
    return turn.has(Intent.LIST) or wants_more or is_refined or _is_stalled(decision, context)


def _is_stalled(decision: Decision, context: DomainContext) -> bool:
    """Whether the user has made the same search twice, and has been shown nothing."""
    state, result = decision.state, context.result
    last_turn = "".join(state.utterances[-3:-2])
    is_repeated = decision.turn.has(Intent.SEARCH) and fuzz.ratio(last_turn, decision.turn.text) >= _SAME_WORDS
    return is_repeated and not context.state.changed and not result.named and not result.unstated
