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
_OF_THE_TWO = re.compile(r"\bwhich (one )?of (the|these|those) two\b")
_AGAINST_THE_LAST = re.compile(r"\b(than|same \w+( \w+)? as|compare\w* (to|with))\b")


def compared_entities(decision: Decision, subjects: list[Mention]) -> list[Mention]:
    """The entities that the turn weighs against each other. Empty if it compares none."""
    state, turn = decision.state, decision.turn
    is_question = not turn.has(Intent.ORDER, Intent.SEARCH) or len(turn.entities) > 1
    if turn.superlative and not turn.entities and len(state.options) != 2:
        return []
    is_of_two = bool(_OF_THE_TWO.search(turn.text))
    is_ranked = turn.has(Intent.COMPARE, Intent.CHEAPEST) or turn.superlative
    if not (is_ranked or is_of_two or (is_comparing(turn.text) and is_question)):
        return []
    own = state.of(state.domain)
    if len(turn.entities) == 1 and own.focus is not None and _AGAINST_THE_LAST.search(turn.text):
        subjects = list(dict.fromkeys([Mention(state.domain, own.focus), *turn.entities]))
    elif len(subjects) < 2 and (turn.has(Intent.COMPARE) or is_of_two) and not own.chose:
        discussed = [entity for entity in state.discussed if entity.domain == state.domain]
        subjects = state.options or discussed[-2:]
    return subjects if len(subjects) > 1 else []


def compare(decision: Decision, subjects: list[Mention], slots: list[str]) -> None:
    """Say which is cheaper or has more, or that they are alike, and then give the facts."""
    domain = subjects[0].domain
    ranked = [decision.turn.superlative.slot] if decision.turn.superlative else []
    slots = list(dict.fromkeys(ranked + [own_slot(decision.database, domain, slot) for slot in slots]))
    slots = slots or _slots_in_words(decision, domain)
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
    text, superlative = decision.turn.text, decision.turn.superlative
    is_price = spec.is_price or (slot in decision.database.extra_columns(domain) and bool(_OF_PRICE.search(text)))
    if not (is_price or superlative or spec.type is SlotType.NUMBER):
        return
    magnitudes = decision.database.magnitudes(domain, slot)
    sizes = {entity.row: size for entity in subjects if (size := magnitudes[entity.row]) is not None}
    is_least = superlative.is_least if superlative and not is_price else is_price
    best = (min if is_least else max)(sizes.values(), default=None)
    winners = tuple(row for row, size in sizes.items() if size == best)
    kind = Say.CHEAPER if is_price else Say.LESSER if is_least else Say.GREATER
    if len(sizes) == len(subjects) and len(winners) == 1:
        decision.say(ScriptedAct(kind, domain, rows=winners, slots=(slot,)))
