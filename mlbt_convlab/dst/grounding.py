"""Grounding: a value enters the state only with evidence, and only as what the user meant by it."""

import math
import re
from dataclasses import replace

from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import CLEAR, LIKELY, ValueMention
from mlbt_convlab.dst.categories import ground_categories
from mlbt_convlab.dst.corrections import follow_corrections
from mlbt_convlab.dst.cues import is_about_the_focus
from mlbt_convlab.dst.details import ground_details
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.entities import ground_entities
from mlbt_convlab.dst.places import ground_places
from mlbt_convlab.dst.refinements import add_bounds, add_exclusions, add_price_limit
from mlbt_convlab.dst.retargeting import follow_change_of_booking
from mlbt_convlab.dst.same_details import take_same_details
from mlbt_convlab.dst.town import drop_town_name, note_unknown_place
from mlbt_convlab.dst.vicinity import search_in_the_vicinity

_YES_OR_NO_QUESTION = re.compile(r"(is|does|has) (?!there)")
_IS_THERE = re.compile(r"\b(is|are) there ((an?|any) (\w+ )?|(some|any)where (\w+ ){1,6})$")
_CHANGE_NOTHING = (Intent.CHAT, Intent.CANCEL, Intent.RECAP, Intent.REPEAT, Intent.HELP, Intent.UNKNOWN)


def ground(draft: Draft) -> None:
    """Hold each of the tracker's new values to the turn's evidence, and add what the evidence shows that it missed."""
    if draft.turn.has(Intent.RESTART):
        said = {
            pair: value
            for pair, value in draft.values.items()
            if any(one.is_wish for one in draft.evidence(pair, value))
        }
        draft.before, draft.values = {}, said
    _read_as_search(draft)
    _read_as_question(draft)
    _read_as_question_about_a_name(draft)
    follow_change_of_booking(draft)
    follow_corrections(draft)
    _drop_unmeant(draft)
    drop_town_name(draft)
    ground_categories(draft)
    ground_places(draft)
    ground_entities(draft)
    search_in_the_vicinity(draft)
    ground_details(draft)
    take_same_details(draft)
    add_exclusions(draft)
    add_bounds(draft)
    add_price_limit(draft)
    note_unknown_place(draft)
    _note_stated(draft)


def _read_as_search(draft: Draft) -> None:
    """With no entity in focus, "is there a park?" searches for that kind."""
    turn, own = draft.turn, draft.state.domains.get(draft.domain)
    if (own and own.named) or turn.has(Intent.SEARCH) or any(one.type is SlotType.NAME for one in turn.mentions):
        return
    kinds = draft.schema.slots_with_role(draft.domain, SlotRole.KIND)
    for at, one in enumerate(turn.mentions):
        is_a_kind = any(target.domain == draft.domain and target.slot in kinds for target in one.targets)
        opens_the_turn = one.start == 0 and one.role is ValueRole.WANTED
        if is_a_kind and (opens_the_turn or _IS_THERE.search(turn.text, 0, one.start)) and not turn.proper_names:
            turn.mentions[at] = replace(one, role=ValueRole.WANTED, confidence=CLEAR)
            turn.intents |= {Intent.SEARCH: 1.0, Intent.CHECK: 0.0, Intent.UNKNOWN: 0.0}


def _read_as_question(draft: Draft) -> None:
    """In a turn that only checks a fact, a value that the role head is unsure of is the one that is asked about."""
    turn, own = draft.turn, draft.state.domains.get(draft.domain)
    if own and own.named and is_about_the_focus(turn.text) and any(one.targets for one in turn.mentions):
        turn.intents |= {Intent.CHECK: 1.0, Intent.SEARCH: 0.0} if turn.has_only(Intent.SEARCH) else {}
    if turn.has(Intent.CHECK) and not turn.has(Intent.SEARCH, Intent.ORDER, Intent.CHANGE, Intent.ENQUIRE):
        for at, one in enumerate(turn.mentions):
            is_attribute = one.type in (SlotType.CATEGORY, SlotType.BOOLEAN) or one.slot
            is_unsure = one.confidence < CLEAR or is_about_the_focus(turn.text)
            if is_attribute and one.role is ValueRole.WANTED and is_unsure:
                turn.mentions[at] = replace(one, role=ValueRole.ASKED, confidence=CLEAR)


def _read_as_question_about_a_name(draft: Draft) -> None:
    """In "is the Ashley a four-star?", the value is what the user asks about, and no wish."""
    turn = draft.turn
    has_name = any(one.is_wish and any(target.slot == NAME for target in one.targets) for one in turn.mentions)
    for at, one in enumerate(turn.mentions) if has_name and _YES_OR_NO_QUESTION.match(turn.text) else ():
        slots = {one.slot, *(target.slot for target in one.targets)} - {NAME}
        if one.role is ValueRole.WANTED and slots & set(turn.requests):
            turn.mentions[at] = replace(one, role=ValueRole.ASKED, confidence=CLEAR)
            turn.intents |= {Intent.CHECK: 1.0, Intent.SEARCH: 0.0}


def _note_stated(draft: Draft) -> None:
    domains = {draft.domain, *(domain for domain, _ in draft.new_values())}
    for pair, value in draft.values.items():
        if pair[0] in domains and pair not in draft.turn.doubts and not draft.turn.has_only(*_CHANGE_NOTHING):
            evidence = draft.evidence(pair, value)
            if any(mention.is_wish and mention.type is not SlotType.TEXT for mention in evidence):
                draft.turn.stated.add(pair)


def _least_confidence(draft: Draft, mention: ValueMention, slot: str) -> float:
    """How sure the role head must be to overrule the tracker."""
    if mention.role is ValueRole.ASIDE and draft.turn.has(Intent.CHANGE):
        return LIKELY
    is_lacking = slot in draft.schema.domain(draft.domain).needed_to_offer and (draft.domain, slot) not in draft.before
    is_needed = is_lacking and (draft.turn.has(Intent.SEARCH) or bool(draft.turn.requests))
    return math.inf if is_needed and mention.role is not ValueRole.EXCLUDED else CLEAR


def _is_unmeant(draft: Draft, mention: ValueMention, slot: str, value: str) -> bool:
    is_a_search = mention.role is ValueRole.ASKED and draft.turn.probability(Intent.SEARCH) > draft.turn.probability(
        Intent.CHECK, Intent.ENQUIRE, Intent.UNKNOWN
    )
    if mention.confidence < _least_confidence(draft, mention, slot) or is_a_search:
        return False
    if mention.role is ValueRole.ASIDE and _is_awaited(draft, slot):
        return False
    if mention.type is SlotType.BOOLEAN and value != "yes":
        return mention.role is ValueRole.ASKED
    if mention.role in (ValueRole.MORE, ValueRole.LESS):
        return draft.turn.has(Intent.CHANGE)
    return mention.role in (ValueRole.ASIDE, ValueRole.EXCLUDED) or (mention.role is ValueRole.ASKED and slot != NAME)


def _is_awaited(draft: Draft, slot: str) -> bool:
    """Whether an order waits for `slot`. A value of it that seems to come in passing is then read back."""
    own = draft.state.domains.get(draft.domain)
    return bool(own and own.ordered and slot in own.asked) and not draft.turn.has(Intent.CHAT, Intent.DECLINE)


def _drop_unmeant(draft: Draft) -> None:
    """A question is not a constraint, and small talk changes nothing."""
    if draft.turn.has_only(*_CHANGE_NOTHING, Intent.CHECK, Intent.THANKS) and draft.turn.has(*_CHANGE_NOTHING):
        names = {pair: value for pair, value in draft.new_values().items() if pair[1] == NAME}
        draft.values = draft.before | (names if draft.turn.has(Intent.UNKNOWN) else {})
    for pair, value in draft.new_values().items():
        evidence = draft.evidence(pair, value)
        if evidence and all(_is_unmeant(draft, mention, pair[1], value) for mention in evidence):
            draft.revert(pair)
