"""The options that a user chooses among: the matches, a list of them, and the one that is chosen."""

import re
from collections.abc import Sequence

from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import NAME, SlotRole
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.describing import describe
from mlbt_convlab.policy.query import search_constraints
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

LIST_LENGTH = 5
_OF_THE_LIST = re.compile(r"\b(those|these|them|they|the two|both|each|either)\b")


def price_slot(database: Database, domain: str) -> str | None:
    """The column that says what an entity costs."""
    slot = database.schema.price_slot(domain)
    return slot if slot in database.columns.get(domain, ()) else None


def offer_choice(decision: Decision, entities: list[Mention]) -> None:
    """Ask which of the `entities` that one name could mean the user does mean."""
    domain = entities[0].domain
    rows = tuple(entity.row for entity in entities if entity.domain == domain)[:LIST_LENGTH]
    put_on_offer(decision, domain, rows)
    decision.ask(ScriptedAct(Say.WHICH_OF, domain, rows=rows))


def put_on_offer(decision: Decision, domain: str, rows: tuple[int, ...]) -> None:
    """Note that the user has `rows` to choose among."""
    decision.state.options = [Mention(domain, row) for row in rows]
    decision.state.awaits_choice = True
    decision.state.of(domain).chosen = None


def choose(decision: Decision, entity: Mention, is_described: bool = False) -> None:
    """Make `entity` the user's choice. Unless it `is_described`, or the turn goes on to use it, say what it is."""
    own, turn = decision.state.of(entity.domain), decision.turn
    own.chosen, own.chose = entity.row, True
    decision.state.domain, decision.state.awaits_choice = entity.domain, False
    goes_on = own.open_requests or turn.requests or own.ordered or turn.has(Intent.ORDER, Intent.CHANGE, Intent.ABOUT)
    if is_described:
        own.name(entity.row)
    elif not goes_on or (decision.schema.bounds(entity.domain) and not turn.has(Intent.ORDER, Intent.CHANGE)):
        describe(decision, entity)


def all_matches(decision: Decision, context: DomainContext, without: Sequence[str] = ()) -> list[int]:
    """The search's matches, whatever the user has picked or named, and `without` the constraints on those slots."""
    constraints = search_constraints(decision.database, context.domain, context.belief, context.state)
    return decision.database.search(context.domain, [one for one in constraints if one.slot not in (NAME, *without)])


def rows_in_view(decision: Decision, context: DomainContext) -> list[int]:
    """The entities that the user has set side by side or points to in a list, and otherwise all the matches."""
    state = decision.state
    options = [entity for entity in state.options if entity.domain == context.domain]
    are_own = all(entity in state.discussed for entity in options)
    if len(options) > 1 and (are_own or _OF_THE_LIST.search(decision.turn.text)):
        return [entity.row for entity in options]
    return all_matches(decision, context)


def _kind(context: DomainContext) -> str:
    """The one kind of entity that the user searches for, if any, as a reply writes it."""
    if context.schema.has_parts(context.domain):
        return context.name.slot
    for slot in context.schema.slots_with_role(context.domain, SlotRole.KIND):
        spec, kind = context.schema.slot(slot), context.result.entity.get(slot, "")
        if slot in context.result.constrained_slots and spec.key(context.belief.get(slot, "")) == spec.key(kind):
            return spec.display.get(kind, kind)
    return ""


def list_matches(decision: Decision, context: DomainContext) -> None:
    """Five at a time. Asked again with the same search, the list goes on."""
    matches, domain = all_matches(decision, context), context.domain
    last = decision.state.options[-1] if decision.state.options else None
    goes_on = last is not None and last.domain == domain and last.row in matches
    start = matches.index(last.row) + 1 if last and goes_on else 0
    rows = tuple(matches[start : start + LIST_LENGTH])
    if not rows:
        decision.say(ScriptedAct(Say.NO_OTHER, domain))
    elif len(matches) == 1:
        choose(decision, Mention(domain, rows[0]))
    else:
        put_on_offer(decision, domain, rows)
        kind = Say.LIST if len(rows) == len(matches) else Say.LIST_REST if start else Say.LIST_PART
        decision.say(ScriptedAct(kind, domain, rows=rows, count=len(matches), kind=_kind(context)))
