"""Comparing entities, where a column of their table can tell."""

import re

from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import SlotRole, SlotType
from mlbt_convlab.dst.cues import is_comparing
from mlbt_convlab.dst.requests import own_slot
from mlbt_convlab.policy.describing import describe, give_facts
from mlbt_convlab.policy.options import price_slot
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_OF_PRICE = re.compile(r"\b(cheap(er|est)|dearer|pricier|(more|less) expensive|costs?)\b")
_AGAINST_THE_LAST = re.compile(r"\b(than|same \w+( \w+)? as|compare\w* (to|with))\b")


def compared_entities(decision: Decision, subjects: list[Mention]) -> list[Mention]:
    """The entities that the turn weighs against each other. Empty if it compares none."""
    state, turn = decision.state, decision.turn
    is_question = not turn.has(Intent.ORDER, Intent.SEARCH) or len(turn.entities) > 1
    if not (turn.has(Intent.COMPARE, Intent.CHEAPEST) or (is_comparing(turn.text) and is_question)):
        return []
    own = state.of(state.domain)
    if len(turn.entities) == 1 and own.focus is not None and _AGAINST_THE_LAST.search(turn.text):
        subjects = list(dict.fromkeys([Mention(state.domain, own.focus), *turn.entities]))
    elif len(subjects) < 2 and turn.has(Intent.COMPARE) and not own.chose:
        discussed = [entity for entity in state.discussed if entity.domain == state.domain]
        subjects = state.options or discussed[-2:]
    return subjects if len(subjects) > 1 else []


def compare(decision: Decision, subjects: list[Mention], slots: list[str]) -> None:
    """Say which is cheaper or has more, or that they are alike, and then give the facts."""
    schema, domain = decision.schema, subjects[0].domain
    slots = [own_slot(schema, domain, slot) for slot in slots] or _slots_in_words(decision, domain)
    is_comparable = bool(slots) and all(entity.domain == domain for entity in subjects)
    if is_comparable and slots[0] in decision.database.columns[domain]:
        _rank(decision, subjects, slots[0])
    for entity in subjects:
        if slots:
            give_facts(decision, entity, slots)
        else:
            describe(decision, entity)
    decision.state.options, decision.state.awaits_choice = subjects, True
    decision.state.of(domain).chosen = None


def _slots_in_words(decision: Decision, domain: str) -> list[str]:
    turn, schema, price = decision.turn, decision.schema, price_slot(decision.database, domain)
    if price and (turn.has(Intent.CHEAPEST) or _OF_PRICE.search(turn.text)):
        return [price]
    attributes = schema.slots_with_role(domain, SlotRole.ATTRIBUTE, SlotRole.KIND)
    return [slot for slot in attributes if any(name in turn.text for name in (slot, *schema.slot(slot).synonyms))]


def _rank(decision: Decision, subjects: list[Mention], slot: str) -> None:
    domain, spec = subjects[0].domain, decision.schema.slot(slot)
    values = {decision.database.tables[domain][entity.row].get(slot) for entity in subjects}
    if None in values or spec.role is SlotRole.CONTACT:
        return
    if len(values) == 1:
        if spec.type is not SlotType.BOOLEAN:
            decision.say(ScriptedAct(Say.LEVEL, domain, slots=(slot,)))
        return
    if not spec.is_price and spec.type is not SlotType.NUMBER:
        return
    magnitudes = decision.database.magnitudes(domain, slot)
    sizes = {entity.row: size for entity in subjects if (size := magnitudes[entity.row]) is not None}
    best = (min if spec.is_price else max)(sizes.values(), default=None)
    winners = tuple(row for row, size in sizes.items() if size == best)
    if len(sizes) == len(subjects) and len(winners) == 1:
        decision.say(ScriptedAct(Say.CHEAPER if spec.is_price else Say.GREATER, domain, rows=winners, slots=(slot,)))
