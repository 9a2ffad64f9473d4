"""Places after "in". The tracker knows only the corpus's town, and takes any other for a venue or a station."""

import re

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import NAME, SlotType
from mlbt_convlab.dialogue.understanding import ValueMention
from mlbt_convlab.dst.draft import Draft

_INSIDE = re.compile(r"(?<!interested )\bin (the )?$")
_ARRIVING = re.compile(r"\b(arriv\w+|be|gets?|getting|lands?|am|i'm|we're|are)( \w+)? in $")


def drop_town_name(draft: Draft) -> None:
    """A name after "in" only says where the user is, if it is a station's or is unknown and in no slot's table."""
    for pair, value in draft.new_values(SlotType.NAME, SlotType.CATEGORY).items():
        evidence = draft.evidence(pair, value)
        if evidence and all(_is_the_town(draft, pair, mention) for mention in evidence):
            draft.revert(pair)
            draft.turn.mentions = [one for one in draft.turn.mentions if one not in evidence]


def note_unknown_place(draft: Draft) -> None:
    """A search "in Chelsea" that no slot took up must not pass as if it had been limited to Chelsea."""
    turn, place = draft.turn, draft.turn.capitalised_place
    is_used = any(place in value for value in draft.values.values()) or any(
        place in one.value for one in turn.mentions if one.targets
    )
    is_searched = NAME in draft.schema.tracked.get(draft.domain, ()) and turn.has(Intent.SEARCH)
    if place and is_searched and not is_used and place not in draft.schema.lexicon.proper_nouns:
        turn.unknown_place = place


def _is_the_town(draft: Draft, pair: Pair, mention: ValueMention) -> bool:
    domain, slot = pair
    before, schema = draft.turn.text[: mention.start], draft.schema
    inside = _INSIDE.search(before)
    if not inside or any(target.slot == slot and not schema.slot(slot).is_place for target in mention.targets):
        return False
    if schema.slot(slot).is_place:
        is_travelling = domain in draft.turn.domains or domain in draft.state.domains
        return not is_travelling and not _ARRIVING.search(before)
    is_a_station = any(schema.slot(target.slot).is_place for target in mention.targets)
    return is_a_station or (slot == NAME and not inside[1] and " " not in mention.value and not mention.targets)
