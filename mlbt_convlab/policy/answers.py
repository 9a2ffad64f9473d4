"""Answering questions about entities. Each fact is given with the name of the entity that it belongs to."""

import re

from mlbt_convlab.dialogue.constraints import Constraint, Operator
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import NAME, SlotType
from mlbt_convlab.dst.cues import asks_for_total
from mlbt_convlab.policy.comparing import compare, compared_entities
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.describing import describe, give_facts_of_each
from mlbt_convlab.policy.one_place import answer_for_whole_place
from mlbt_convlab.policy.options import all_matches, list_matches, offer_choice, rows_in_view
from mlbt_convlab.policy.ordering import ask_for
from mlbt_convlab.policy.query import open_bound
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct
from mlbt_convlab.policy.totals import give_total

_OTHERS = r"the others|the (other|remaining) (\w+ )?(ones|\w+s|two|three|four|five)|the rest"
_OF_EACH = re.compile(
    rf"\b({_OTHERS}|(of|for|at|do|does|are|is) (each|every)\b(?! (ticket|person|night|way))"
    r"|(for|of|do|are|is) all (of )?(them|those|these|the \w+s|two|three|four|five|six|\d)(?! of us)"
    r"|they (all|both)|both of them|names (and|\+|&|with))(?!\w)"
)
_MOST_AT_ONCE = 10
_NEGATIVE_QUESTION = re.compile(r"n't|\b(no|not|without|or|least|most|more|less)\b")


def asks_of_each(decision: Decision) -> bool:
    """Whether the turn asks for a fact of every match, as in "what do the others charge?"."""
    turn = decision.turn
    return bool(turn.requests and not turn.entities and not turn.superlative and _OF_EACH.search(turn.text))


def answer_questions(decision: Decision) -> None:
    """Answer what the turn asks, unless it is a plain request in a search, which the network answers."""
    turn, context = decision.turn, decision.context(decision.state.domain)
    own = context.state
    if turn.unknown_name:
        _say_not_found(decision, context)
    if turn.candidates:
        offer_choice(decision, turn.candidates)
        return
    receipt = context.schema.receipt_slots(context.domain)
    slots = [slot for slot in dict.fromkeys(own.open_requests + turn.requests) if slot not in receipt]
    subjects = _subjects(decision, context)
    if turn.unknown_name and not turn.entities:
        own.open_requests = []
    elif compared := compared_entities(decision, subjects):
        compare(decision, compared, slots)
    elif slots and not (context.schema.has_parts(context.domain) and decision.script.question):
        _answer_requests(decision, context, subjects, slots)
    elif turn.has(Intent.ABOUT) and not turn.has(Intent.ORDER) and subjects and (turn.entities or not own.changed):
        for entity in subjects:
            describe(decision, entity, with_contacts=True)
    give_total(decision, context)
    _admit_ignorance(decision, context, subjects, slots)


def _say_not_found(decision: Decision, context: DomainContext) -> None:
    """If the name is another domain's, the rest of the turn is still answered."""
    turn = decision.turn
    named = [domain for domain, other in decision.state.domains.items() if NAME in other.changed]
    if context.state.changed and named and context.domain not in named:
        decision.script.statements.insert(0, ScriptedAct(Say.NOT_FOUND, named[0], value=turn.unknown_name))
        decision.script.settled.add(named[0])
        turn.unknown_name = ""
    else:
        decision.say(ScriptedAct(Say.NOT_FOUND, context.domain, value=turn.unknown_name))


def _admit_ignorance(decision: Decision, context: DomainContext, subjects: list[Mention], slots: list[str]) -> None:
    if not _is_beyond_the_tables(decision, context, slots):
        return
    rows = tuple(entity.row for entity in subjects if entity.domain == context.domain)
    decision.say(ScriptedAct(Say.DONT_KNOW_OF if rows else Say.DONT_KNOW, context.domain, rows=rows))
    if rows:
        context.state.name(rows[0])


def _is_beyond_the_tables(decision: Decision, context: DomainContext, slots: list[str]) -> bool:
    turn = decision.turn
    if turn.unknown_name and not turn.entities:
        return False
    is_unanswered = not slots and context.domain not in decision.script.settled and not turn.has(Intent.SEARCH)
    return turn.has(Intent.UNKNOWN) or (turn.has_only(Intent.CHECK) and is_unanswered)


def _subjects(decision: Decision, context: DomainContext) -> list[Mention]:
    """The entities that the turn names, else the options that are on offer, else the one that the user knows of."""
    state, result = decision.state, context.result
    if decision.turn.entities:
        return list(dict.fromkeys(decision.turn.entities))
    if asks_of_each(decision) and NAME in result.entity and (rows := _each(decision, context)):
        return [Mention(context.domain, row) for row in rows]
    if state.awaits_choice:
        return state.options
    is_known = result.named or context.state.chosen is not None or len(result.matches) == 1
    return [Mention(context.domain, result.row)] if result.row is not None and is_known else []


def _each(decision: Decision, context: DomainContext) -> list[int]:
    """The rows in view, or the others than the focus. Too many for one reply are listed first."""
    rows, matches = rows_in_view(decision, context), all_matches(decision, context)
    is_listed = not set(decision.state.options) <= set(decision.state.discussed)
    if is_listed and " all " in decision.turn.text and len(matches) <= _MOST_AT_ONCE:
        rows = matches
    if re.search(_OTHERS, decision.turn.text):
        rows = [row for row in rows if row != context.state.focus]
    if len(rows) > _MOST_AT_ONCE and not decision.state.awaits_choice:
        list_matches(decision, context)
    return rows if len(rows) <= _MOST_AT_ONCE else []


def _answer_requests(decision: Decision, context: DomainContext, subjects: list[Mention], slots: list[str]) -> None:
    turn, result = decision.turn, context.result
    if not result.searchable:
        decision.say(ScriptedAct(Say.DONT_KNOW, context.domain))
        context.state.open_requests = [slot for slot in context.state.open_requests if slot not in slots]
        return
    if result.awaited and result.matches:
        ask_for(decision, context, result.awaited + open_bound(decision.database, context.domain, context.belief))
        return
    if not subjects and _needs_a_name(context):
        decision.ask(ScriptedAct(Say.WHICH, context.domain))
        return
    is_one_place = context.schema.has_parts(context.domain)
    slots = answer_for_whole_place(decision, context, slots) if is_one_place else slots
    if slots and (is_one_place or not _is_routine(decision, context, subjects, slots)):
        subjects = subjects or ([] if result.row is None else [Mention(context.domain, result.row)])
        if len(subjects) == 1 and len(slots) == 1 and turn.has(Intent.CHECK):
            _say_yes_or_no(decision, subjects[0], slots[0])
        give_facts_of_each(decision, subjects, slots)


def _is_routine(decision: Decision, context: DomainContext, subjects: list[Mention], slots: list[str]) -> bool:
    """Whether the requests are of the kind that the corpus teaches the network to answer."""
    turn, result, schema = decision.turn, context.result, context.schema
    is_plain = all(slot in result.entity and slot not in schema.amenities for slot in slots)
    is_learned = all((context.domain, slot) in schema.request_pairs for slot in slots)
    has_twist = turn.entities or turn.has(Intent.CHECK, Intent.UNKNOWN, Intent.ENQUIRE) or len(subjects) > 1
    # The scripted wording of a price says what it is for, where the generator's could pass for a total.
    has_twist = has_twist or asks_for_total(turn.text)
    is_scripted = context.domain in decision.script.settled or decision.script.question
    return is_plain and is_learned and not has_twist and not is_scripted


def _needs_a_name(context: DomainContext) -> bool:
    """Whether a fact of the table's first row would be passed off as the answer."""
    schema, result = context.schema, context.result
    has_names = schema.slot(schema.identifier(context.domain)).type is SlotType.NAME
    return has_names and len(result.matches) > 1 and not context.belief and not result.constraints


def _say_yes_or_no(decision: Decision, entity: Mention, slot: str) -> None:
    """Only where the turn asks, with no twist, whether one slot has one value."""
    turn, spec = decision.turn, decision.schema.slot(slot)
    asked = [mention for mention in turn.mentions if mention.role is ValueRole.ASKED]
    if len(asked) != 1 or _NEGATIVE_QUESTION.search(turn.text) or spec.is_bound:
        return
    keys = [target.key for target in asked[0].targets if target.slot == slot]
    values = keys or ([asked[0].value] if asked[0].slot == slot else [])
    if values and slot in decision.database.tables[entity.domain][entity.row]:
        holds = entity.row in decision.database.search(
            entity.domain, [Constraint(slot, Operator.ONE_OF, tuple(values))]
        )
        decision.say(ScriptedAct(Say.YES if holds else Say.NO, entity.domain))
