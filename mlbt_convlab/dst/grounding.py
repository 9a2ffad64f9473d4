"""Grounding: a value enters the state only with evidence, and only as what the user meant by it."""

import re
from dataclasses import replace

from mlbt_convlab.dialogue.belief import DONTCARE, Pair
from mlbt_convlab.dialogue.constraints import Constraint, Operator, default_operator
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.understanding import ValueMention
from mlbt_convlab.dst.corrections import follow_corrections
from mlbt_convlab.dst.cues import is_indifferent
from mlbt_convlab.dst.details import ground_details
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.entities import ground_entities
from mlbt_convlab.dst.places import ground_places
from mlbt_convlab.dst.retargeting import follow_change_of_booking

_CLEAR_ROLE = 0.7
_CHANGE_NOTHING = (Intent.CHAT, Intent.CANCEL, Intent.RECAP, Intent.REPEAT, Intent.HELP, Intent.UNKNOWN)
_OPERATORS = {
    ValueRole.AT_LEAST: Operator.AT_LEAST,
    ValueRole.AT_MOST: Operator.AT_MOST,
    ValueRole.EXACT: Operator.ONE_OF,
}
_BEFORE_A_TIME = {
    Operator.AT_MOST: re.compile(r"((?<!not )(?<!n't )(?<!n't leave )(?<!not leave )before|no later than) $"),
    Operator.AT_LEAST: re.compile(r"((?<!not )after|no earlier than|not before) $"),
    Operator.ONE_OF: re.compile(r"\bthe $"),
}


def ground(draft: Draft) -> None:
    """Hold each of the tracker's new values to the turn's evidence, and add what the evidence shows that it missed."""
    if draft.turn.has(Intent.RESTART):
        said = {
            pair: value
            for pair, value in draft.values.items()
            if any(one.is_wish for one in draft.evidence(pair, value))
        }
        draft.before, draft.values = {}, said
    _read_as_question(draft)
    follow_change_of_booking(draft)
    follow_corrections(draft)
    _drop_unmeant(draft)
    _ground_categories(draft)
    ground_places(draft)
    ground_entities(draft)
    ground_details(draft)
    _add_exclusions(draft)
    _add_bounds(draft)
    _note_stated(draft)


def _read_as_question(draft: Draft) -> None:
    """In a turn that only checks a fact, a value that the role head is unsure of is the one that is asked about."""
    turn = draft.turn
    if turn.has(Intent.CHECK) and not turn.has(Intent.SEARCH, Intent.ORDER, Intent.CHANGE, Intent.ENQUIRE):
        for at, one in enumerate(turn.mentions):
            is_attribute = one.type in (SlotType.CATEGORY, SlotType.BOOLEAN) or one.slot
            if is_attribute and one.role is ValueRole.WANTED and one.confidence < _CLEAR_ROLE:
                turn.mentions[at] = replace(one, role=ValueRole.ASKED, confidence=_CLEAR_ROLE)


def _note_stated(draft: Draft) -> None:
    domains = {draft.domain, *(domain for domain, _ in draft.new_values())}
    for pair, value in draft.values.items():
        if pair[0] in domains and pair not in draft.turn.doubts and not draft.turn.has_only(*_CHANGE_NOTHING):
            evidence = draft.evidence(pair, value)
            if any(mention.is_wish and mention.type is not SlotType.TEXT for mention in evidence):
                draft.turn.stated.add(pair)


def _is_unmeant(draft: Draft, mention: ValueMention, slot: str, value: str) -> bool:
    is_a_search = mention.role is ValueRole.ASKED and draft.turn.probability(Intent.SEARCH) > draft.turn.probability(
        Intent.CHECK, Intent.ENQUIRE, Intent.UNKNOWN
    )
    if mention.confidence < _CLEAR_ROLE or is_a_search:
        return False
    if mention.type is SlotType.BOOLEAN and value != "yes":
        return mention.role is ValueRole.ASKED
    return mention.role in (ValueRole.ASIDE, ValueRole.EXCLUDED) or (mention.role is ValueRole.ASKED and slot != NAME)


def _drop_unmeant(draft: Draft) -> None:
    """A question is not a constraint, and small talk changes nothing."""
    if draft.turn.has_only(*_CHANGE_NOTHING, Intent.CHECK, Intent.THANKS) and draft.turn.has(*_CHANGE_NOTHING):
        names = {pair: value for pair, value in draft.new_values().items() if pair[1] == NAME}
        draft.values = draft.before | (names if draft.turn.has(Intent.UNKNOWN) else {})
    for pair, value in draft.new_values().items():
        evidence = draft.evidence(pair, value)
        if evidence and all(_is_unmeant(draft, mention, pair[1], value) for mention in evidence):
            draft.revert(pair)


def _category_links(draft: Draft, domain: str, *roles: ValueRole) -> dict[Pair, list[str]]:
    """By pair, the table's spellings of the linked categories that have one of `roles`."""
    found: dict[Pair, list[str]] = {}
    for mention in draft.turn.mentions:
        if mention.type is not SlotType.CATEGORY or mention.role not in roles or mention.confidence < _CLEAR_ROLE:
            continue
        for target in mention.targets:
            if target.domain == domain and target.slot in draft.schema.tracked.get(domain, ()):
                spelling = draft.database.columns[domain][target.slot].spellings[target.key]
                found.setdefault((domain, target.slot), []).append(spelling.lower())
    return found


def _ground_categories(draft: Draft) -> None:
    """The tables in use decide what a category is, whatever values the network was trained on."""
    for pair, value in draft.new_values(SlotType.CATEGORY).items():
        domain, slot = pair
        spec, column = draft.schema.slot(slot), draft.database.columns.get(domain, {}).get(slot)
        if draft.evidence(pair, value) or (" " in value and value in draft.turn.text):
            continue
        if linked := _category_links(draft, domain, ValueRole.WANTED).get(pair):
            draft.values[pair] = draft.spell(pair, linked[-1])
        elif column and spec.key(value) not in column.rows and value not in spec.scale and not draft.was_said(value):
            _take_words_as_typed(draft, pair)
    is_identified = draft.schema.slot(draft.schema.identifier(draft.domain)).type is SlotType.CATEGORY
    if draft.turn.has(Intent.SEARCH) or (is_identified and draft.turn.requests):
        _add_missed_categories(draft)
    for pair, spellings in _category_links(draft, draft.domain, ValueRole.EITHER).items():
        draft.values[pair] = "|".join(dict.fromkeys(draft.spell(pair, spelling) for spelling in spellings))


def _take_words_as_typed(draft: Draft, pair: Pair) -> None:
    words = [mention.value for mention in draft.unused() if mention.type is SlotType.TEXT]
    if words:
        draft.values[pair] = words[0]
    else:
        draft.revert(pair)


def _add_missed_categories(draft: Draft) -> None:
    unused = draft.unused()
    for pair, spellings in _category_links(draft, draft.domain, ValueRole.WANTED).items():
        is_missed = any(mention in unused for mention in draft.evidence(pair, spellings[-1]))
        # "A hotel" names the domain more often than it names a kind.
        if is_missed and spellings[-1] != draft.domain and pair not in draft.new_values():
            draft.values[pair] = draft.spell(pair, spellings[-1])


def _excluded_values(draft: Draft) -> dict[Pair, list[str]]:
    excluded, domain = _category_links(draft, draft.domain, ValueRole.EXCLUDED), draft.domain
    for mention in draft.turn.mentions:
        if mention.role is not ValueRole.EXCLUDED or mention.confidence < _CLEAR_ROLE:
            continue
        is_waived = draft.values.get((domain, mention.slot)) == DONTCARE or is_indifferent(draft.turn.text)
        if mention.slot in draft.database.columns.get(domain, ()) and not is_waived:
            excluded.setdefault((domain, mention.slot), []).append(mention.value)
        for target in mention.targets:
            if target.slot == NAME:
                name = draft.database.columns[target.domain][NAME].spellings[target.key]
                excluded.setdefault((target.domain, NAME), []).append(name.lower())
    return excluded


def _add_exclusions(draft: Draft) -> None:
    """An excluded value leaves the belief state. If that leaves one kind of entity, the user wants that kind."""
    for (domain, slot), values in _excluded_values(draft).items():
        spec = draft.schema.slot(slot)
        keys = set(map(spec.key, values))
        draft.constrain(domain, Constraint(slot, Operator.NONE_OF, tuple(values)))
        kept = [one for one in draft.values.pop((domain, slot), "").split("|") if one and spec.key(one) not in keys]
        others = [one for key, one in draft.database.columns[domain][slot].spellings.items() if key not in keys]
        if not kept and spec.role is SlotRole.KIND and len(others) == 1:
            kept = [others[0].lower()]
        if kept:
            draft.values[domain, slot] = "|".join(kept)


def _operator(draft: Draft, spec: SlotSpec, mention: ValueMention) -> Operator | None:
    if mention.role in _OPERATORS and mention.confidence >= _CLEAR_ROLE:
        return _OPERATORS[mention.role]
    before = draft.turn.text[: mention.start]
    return next((one for one, cue in _BEFORE_A_TIME.items() if spec.is_bound and cue.search(before)), None)


def _add_bounds(draft: Draft) -> None:
    """The belief state keeps the value of "at least 3 stars" or "leaving before 9"; a constraint says what it is."""
    for (domain, slot), value in list(draft.values.items()):
        spec = draft.schema.slot(slot)
        is_ordered = spec.is_bound or spec.scale or spec.type is SlotType.NUMBER
        if domain != draft.domain or not is_ordered or slot not in draft.database.columns.get(domain, ()):
            continue
        for mention in draft.evidence((domain, slot), value)[-1:]:
            operator = _operator(draft, spec, mention)
            if operator not in (None, default_operator(draft.schema, slot)):
                draft.constrain(domain, Constraint(slot, operator or Operator.ONE_OF, (value,)))
