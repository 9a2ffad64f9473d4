"""Searches near a venue. No table has distances, so such a search is one in the venue's part of town."""

import re

from mlbt_convlab.dialogue.belief import is_specific
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dst.cues import NEARBY, is_nearby
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.name_mentions import meant_entities

_CLOSE_BY = re.compile(r"\b(nearby|near by|close by|(near|around|round|close to) (there|it|that)\b|walking distance)")
_BESIDE = re.compile(rf"(?:{NEARBY}|\bsame (\w+ ){{1,3}}as (the )?)(my |our |that )?(\w+ )??")


def search_in_the_vicinity(draft: Draft) -> None:
    """Give a search near a venue that venue's district, unless the turn names one."""
    turn, slot = draft.turn, draft.schema.district_slot(draft.domain)
    pair = draft.domain, slot or ""
    is_search = turn.has(Intent.SEARCH, Intent.LIST) or bool(draft.new_values())
    if pair not in draft.schema.pairs or not is_search or any(one.domain == draft.domain for one in turn.entities):
        return
    if any(target.slot == slot for mention in turn.mentions for target in mention.targets):
        return
    venue = _venue(draft, pair[1])
    row = draft.database.tables[venue.domain][venue.row] if venue else {}
    if NAME in row and is_specific(row.get(pair[1], "")):
        draft.values[pair] = draft.spell(pair, row[pair[1]].lower())
        turn.landmark = row[NAME] if is_nearby(turn.text) or _CLOSE_BY.search(turn.text) else ""


def _venue(draft: Draft, slot: str) -> Mention | None:
    """The one that is named or called by a noun after "near", or for "nearby" the last that came up."""
    text, state = draft.turn.text, draft.state
    district = draft.schema.slot(slot)
    names = "|".join(map(re.escape, [slot, *district.synonyms]))
    is_close_by = _CLOSE_BY.search(text) or re.search(rf"\bin (that|the same) ({names})\b(?! as)", text)
    beside = _BESIDE.search(text)
    if not beside and not is_close_by:
        return None
    after = beside.end() if beside and not is_close_by else 0
    for mention in draft.turn.mentions:
        is_a_name = mention.type is SlotType.TEXT or any(target.slot == NAME for target in mention.targets)
        if mention.start >= after and is_a_name and len(entities := meant_entities(draft, mention)) == 1:
            return entities[0]
    known = {domain: own.focus for domain, own in state.domains.items() if own.ever_named}
    called = [domain for domain in known if domain != draft.domain and _is_called(draft, domain, text[after:])]
    domain = next(iter(called), "" if after else state.domain)
    row = known.get(domain)
    return None if row is None else Mention(domain, row)


def _is_called(draft: Draft, domain: str, text: str) -> bool:
    """Whether `text` has a noun for the domain, or the kind of its entity in focus."""
    row = draft.state.domains[domain].focus
    kinds = draft.schema.slots_with_role(domain, SlotRole.KIND) if row is not None else []
    nouns = [draft.database.tables[domain][row or 0].get(slot, domain) for slot in kinds]
    return bool(draft.schema.domain_noun(domain).search(text)) or any(noun.lower() in text for noun in nouns)
