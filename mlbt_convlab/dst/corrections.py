"""Slips that the user corrects within a turn, as in "for 4, no wait, 5". The later value holds, and is read back."""

import re
from dataclasses import replace

from mlbt_convlab.dialogue.intents import ValueRole
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.understanding import ValueMention
from mlbt_convlab.dst.draft import Draft

_CORRECTION = re.compile(r"\b(no|wait|hang on|sorry|i meant?|actually|rather|oops|scratch that|make (it|that))\b")
_AFTERTHOUGHT = re.compile(r"\w*\W+(sorry|i mean)\W*$")
_POINTS_BACK = re.compile(r"\b(not|than|of|and|or|on|to|from|by|after|before) (the )?$")
_LONGEST_GAP = 12


def _corrects(text: str, first: ValueMention, second: ValueMention) -> bool:
    gap = text[first.end : second.start]
    if (
        second.slot not in ("", first.slot)
        or second.role in (ValueRole.ASIDE, ValueRole.EXCLUDED)
        or first.value == second.value
    ):
        return False
    if len(gap.split()) > _LONGEST_GAP or _POINTS_BACK.search(gap):
        return False
    return bool(_CORRECTION.search(gap) or _AFTERTHOUGHT.match(text, second.end))


def follow_corrections(draft: Draft) -> None:
    """Put each corrected value in the place of the slip before it."""
    mentions = draft.turn.mentions
    for kind in (SlotType.NUMBER, SlotType.TIME, SlotType.DAY, SlotType.NAME):
        alike = [one for one in mentions if one.type is kind and (one.role is not ValueRole.NONE or one.value != "1")]
        for first, second in zip(alike, alike[1:], strict=False):
            if first in mentions and first.is_wish and _corrects(draft.turn.text, first, second):
                _replace_slip(draft, first, second)


def _replace_slip(draft: Draft, slip: ValueMention, meant: ValueMention) -> None:
    mentions, new = draft.turn.mentions, draft.new_values()
    slipped = [pair for pair, value in new.items() if slip in draft.evidence(pair, value)]
    if slipped and any(meant in draft.evidence(pair, value) for pair, value in new.items()):
        return
    for pair in slipped:
        draft.values[pair] = draft.spell(pair, meant.value)
        draft.turn.doubts.add(pair)
    mentions[mentions.index(slip)] = replace(slip, role=ValueRole.ASIDE, confidence=1.0)
    mentions[mentions.index(meant)] = replace(meant, role=slip.role, slot=slip.slot)
