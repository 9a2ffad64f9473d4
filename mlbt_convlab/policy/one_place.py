"""Domains that are one place, such as a police station, or the parts of one, such as a hospital's departments."""

import re

from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import SlotRole
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.describing import give_facts
from mlbt_convlab.policy.options import offer_choice
from mlbt_convlab.policy.ordering import ask_for
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_MAIN = re.compile(r"\b(main|general|switchboard|reception)\b")


def is_common(context: DomainContext, slot: str) -> bool:
    """Whether every entity of the table has the same value, as a hospital's departments have its address."""
    return len(context.result.database.columns[context.domain][slot].rows) == 1


def answer_for_whole_place(decision: Decision, context: DomainContext, slots: list[str]) -> list[str]:
    """Give those of `slots` that all the parts share. Returns the others, which only a part has."""
    result = context.result
    shared = [slot for slot in slots if slot in result.entity and is_common(context, slot)]
    if shared:
        decision.say(ScriptedAct(Say.SHARED_FACTS, context.domain, rows=(result.row or 0,), slots=tuple(shared)))
        context.state.open_requests = [slot for slot in context.state.open_requests if slot not in shared]
    others = [slot for slot in slots if slot not in shared]
    part = context.name.slot
    is_unspecified = len(result.matches) > 1 and part not in context.belief and part not in context.state.asked
    if others and (is_unspecified or _MAIN.search(decision.turn.text)):
        decision.say(ScriptedAct(Say.ONLY_PARTS, context.domain, slots=tuple(others)))
    if others and is_unspecified:
        ask_for(decision, context, [part])
        return []
    return others


def find_part(decision: Decision) -> None:
    """For a part that the table lacks, offer those whose names begin alike, or say that it was not found."""
    if not decision.schema.has_parts(decision.state.domain):
        return
    context = decision.context(decision.state.domain)
    words = context.belief.get(context.name.slot, "")
    if not (context.result.is_empty and words):
        return
    column, stem = decision.database.columns[context.domain][context.name.slot], spelling_key(words.split()[0])
    alike = [Mention(context.domain, min(rows)) for key, rows in column.rows.items() if key.startswith(stem)]
    del decision.state.belief[context.domain][context.name.slot]
    if alike:
        offer_choice(decision, alike)
    else:
        decision.say(ScriptedAct(Say.NOT_FOUND, context.domain, value=words))
        context.state.open_requests = []
    decision.turn.requests = []


def introduce(decision: Decision) -> None:
    """Say how to find or reach the place that the user wants. The corpus has too few such replies to learn from."""
    state, schema = decision.state, decision.schema
    is_alone = len(decision.database.tables.get(state.domain, ())) == 1 and not schema.tracked.get(state.domain)
    if not (schema.has_parts(state.domain) or is_alone):
        return
    context = decision.context(state.domain)
    result = context.result
    is_raised = context.domain in decision.turn.domains or any(act.domain == context.domain for act in state.user_acts)
    is_new = is_raised and state.domain != state.previous_domain and not decision.turn.has(Intent.HELP)
    is_wanted = context.state.changed or is_new or decision.turn.has(Intent.SEARCH)
    if not is_wanted or result.row is None or context.domain in decision.script.settled:
        return
    contacts = [
        slot for slot in context.schema.slots_with_role(context.domain, SlotRole.CONTACT) if slot in result.entity
    ]
    common = sorted(slot for slot in contacts if is_common(context, slot))
    if len(result.matches) == 1:
        own = [slot for slot in contacts if slot not in common] or common
        give_facts(decision, Mention(context.domain, result.row), own or [context.name.slot])
    elif context.name.slot in context.state.asked:
        decision.ask(ScriptedAct(Say.MORE))
    elif context.name.slot not in context.belief:
        decision.say(ScriptedAct(Say.SHARED_FACTS, context.domain, rows=(result.row,), slots=tuple(common[:1])))
        ask_for(decision, context, [context.name.slot])
