"""Grounding categories, such as an area or a kind of food, in the tables in use."""

import re
from dataclasses import replace

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import NAME, SlotType
from mlbt_convlab.dialogue.understanding import CLEAR, LIKELY
from mlbt_convlab.dst.draft import Draft

_OWNER = re.compile(r"\b(?:for|of) the ([a-z' ]+ (?:ward|unit|clinic))\b")


def category_links(draft: Draft, domain: str, *roles: ValueRole) -> dict[Pair, list[str]]:
    """By pair, the table's spellings of the linked categories that have one of `roles`."""
    found: dict[Pair, list[str]] = {}
    for mention in draft.turn.mentions:
        least = LIKELY if mention.role is ValueRole.WANTED else CLEAR
        if mention.type is not SlotType.CATEGORY or mention.role not in roles or mention.confidence < least:
            continue
        for target in mention.targets:
            if target.domain == domain and target.slot in draft.schema.tracked.get(domain, ()):
                spelling = draft.database.columns[domain][target.slot].spellings[target.key]
                found.setdefault((domain, target.slot), []).append(spelling.lower())
    return found


def ground_categories(draft: Draft) -> None:
    """The tables in use decide what a category is, whatever values the network was trained on."""
    for pair, value in draft.new_values(SlotType.CATEGORY).items():
        _ground_category(draft, pair, value)
    is_in_focus = bool(draft.turn.requests) or draft.state.domain == draft.domain
    is_about_a_part = draft.schema.has_parts(draft.domain) and is_in_focus
    if is_about_a_part:
        _take_as_subject(draft, draft.schema.identifier(draft.domain))
    if draft.turn.has(Intent.SEARCH) or is_about_a_part:
        _add_missed_categories(draft)
        _replace_failed_category(draft)
        _narrow_alternatives(draft)
    for pair, spellings in category_links(draft, draft.domain, ValueRole.EITHER).items():
        draft.values[pair] = "|".join(dict.fromkeys(draft.spell(pair, spelling) for spelling in spellings))


def _ground_category(draft: Draft, pair: Pair, value: str) -> None:
    domain, slot = pair
    spec, column = draft.schema.slot(slot), draft.database.columns.get(domain, {}).get(slot)
    linked = category_links(draft, domain, ValueRole.WANTED).get(pair)
    is_unlisted = bool(column and not spec.open and "|" not in value and spec.key(value) not in column.rows)
    is_spelt = draft.evidence(pair, value) or (" " in value and value in draft.turn.text)
    if is_spelt and not (is_unlisted and linked):
        return
    if linked:
        draft.values[pair] = draft.spell(pair, linked[-1])
    elif is_unlisted and value in draft.before.values():
        _take_from_named_venue(draft, pair)
    elif column and spec.key(value) not in column.rows and value not in spec.scale and not draft.was_said(value):
        _take_words_as_typed(draft, pair)


def _take_as_subject(draft: Draft, slot: str) -> None:
    """The turn is about the part of a place, such as a department, that the turn names, in whatever role."""
    for at, one in enumerate(draft.turn.mentions):
        # In "no, emergencies", the "no" rejects the last reply.
        is_excluded = one.role is ValueRole.EXCLUDED and draft.turn.text[: one.start].strip(", ") != "no"
        if not is_excluded and any(target.slot == slot for target in one.targets):
            draft.turn.mentions[at] = replace(one, role=ValueRole.WANTED, confidence=CLEAR)
    column, value = draft.database.columns.get(draft.domain, {}).get(slot), draft.new_values().get((draft.domain, slot))
    owner = _OWNER.search(draft.turn.text) if draft.turn.requests and not draft.turn.domains else None
    if owner and not value and not draft.turn.mentions:
        value = draft.values[draft.domain, slot] = owner[1]
    longer = [one.lower() for one in column.spellings.values() if value in one.lower()] if column and value else []
    if len(longer) == 1:
        draft.values[draft.domain, slot] = longer[0]


def _take_from_named_venue(draft: Draft, pair: Pair) -> None:
    """The tracker copied another slot's value. "The same area" is that of a venue in another domain, if any."""
    draft.revert(pair)
    for (domain, slot), name in draft.before.items() if "same" in draft.turn.text else ():
        rows = draft.database.query(domain, {NAME: name}) if slot == NAME and domain != pair[0] else []
        if len(rows) == 1 and (value := draft.database.tables[domain][rows[0]].get(pair[1])):
            draft.values[pair] = draft.spell(pair, value.lower())


def _take_words_as_typed(draft: Draft, pair: Pair) -> None:
    words = [mention.value for mention in draft.unused() if mention.type is SlotType.TEXT]
    if words:
        draft.values[pair] = words[0]
    else:
        draft.revert(pair)


def _add_missed_categories(draft: Draft) -> None:
    mentions = draft.turn.mentions
    # The role head can overlook a value that it never saw in training, such as the area in "in Soho".
    for at, one in enumerate(mentions):
        if (
            one.type is SlotType.CATEGORY
            and one.role is ValueRole.NONE
            and draft.turn.text.endswith(" in ", 0, one.start)
        ):
            mentions[at] = replace(one, role=ValueRole.WANTED, confidence=CLEAR)
    # The "north" of "North Indian" is part of another value.
    spelt = [value for value in draft.new_values().values() if " " in value and value in draft.turn.text]
    unused = [one for one in draft.unused() if not any(one.value in value for value in spelt)]
    for pair, spellings in category_links(draft, draft.domain, ValueRole.WANTED).items():
        is_missed = any(mention in unused for mention in draft.evidence(pair, spellings[-1]))
        # "A hotel" names the domain more often than it names a kind.
        is_a_noun = draft.schema.domain_noun(draft.domain).fullmatch(spellings[-1])
        may_be_elsewhere = pair in draft.before and bool(set(draft.turn.domains) - {draft.domain})
        if is_missed and not is_a_noun and not may_be_elsewhere and pair not in draft.new_values():
            draft.values[pair] = draft.spell(pair, spellings[-1])


def _replace_failed_category(draft: Draft) -> None:
    """After a search that found nothing, another value of one of its slots takes the old one's place."""
    domain, database = draft.domain, draft.database
    held = {slot: value for (own, slot), value in draft.before.items() if own == domain}
    others = [one for one in draft.turn.mentions if one.type is SlotType.CATEGORY and one.value != domain]
    if not others or domain not in database.tables or database.query(domain, held):
        return
    for mention in [one for one in others if one.role in (ValueRole.WANTED, ValueRole.NONE)]:
        for target in mention.targets:
            pair = domain, target.slot
            is_kept = target.domain == domain and target.slot in held and pair not in draft.new_values()
            if is_kept and not draft.evidence(pair, held[target.slot]):
                draft.values[pair] = draft.spell(
                    pair, database.columns[domain][target.slot].spellings[target.key].lower()
                )


def _narrow_alternatives(draft: Draft) -> None:
    """After a search for Thai or Korean, "the Thai ones" drops the other."""
    for pair, held in draft.before.items():
        if pair[0] == draft.domain and "|" in held and draft.values.get(pair) == held:
            said = [one for one in draft.evidence(pair, held) if one.role in (ValueRole.WANTED, ValueRole.NONE)]
            named = [value for value in held.split("|") if any(one in said for one in draft.evidence(pair, value))]
            draft.values[pair] = "|".join(named) or held
