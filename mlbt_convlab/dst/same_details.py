"""Details that the user takes over from another booking, as in "that day, same people"."""

import re

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import SlotRole, SlotSpec, SlotType
from mlbt_convlab.dst.draft import Draft

_SAME_DAY = re.compile(r"\b((that|same|first|arrival) (day|night|evening|afternoon|morning)|same (dates?|details))\b")
_SAME_TIME = re.compile(r"\bsame ((day|date)(,| and) )?(time|details)\b")
_SAME_PARTY = re.compile(r"\bsame (people|party|group|numbers?|guests|details|amount)\b")
_SAME_STAY = re.compile(r"\bsame (dates|nights|details)\b")


def _cue(spec: SlotSpec) -> re.Pattern[str] | None:
    if spec.type is SlotType.DAY:
        return _SAME_DAY
    if spec.type is SlotType.TIME and spec.role is SlotRole.DETAIL:
        return _SAME_TIME
    return _SAME_PARTY if spec.counts_people else _SAME_STAY if spec.counts_nights else None


def _known_values(draft: Draft, cue: re.Pattern[str]) -> set[str]:
    """The values of that kind in the state, and in the bookings so far, cancelled ones too."""
    known = [(slot, value) for (_, slot), value in draft.before.items()]
    for booking in draft.state.bookings[-1:]:
        known += booking.details.items()
    return {value for slot, value in known if _cue(draft.schema.slot(slot)) is cue}


def take_same_details(draft: Draft) -> None:
    """Fill an empty slot that the turn points to, if the dialogue has just one value of its kind. It is read back."""
    if not draft.turn.has(Intent.ORDER, Intent.SEARCH):
        return
    for slot in draft.schema.tracked.get(draft.domain, ()):
        pair: Pair = draft.domain, slot
        cue = _cue(draft.schema.slot(slot))
        if cue and pair not in draft.values and cue.search(draft.turn.text):
            known = _known_values(draft, cue)
            if len(known) == 1:
                draft.values[pair] = known.pop()
                draft.turn.doubts.add(pair)
