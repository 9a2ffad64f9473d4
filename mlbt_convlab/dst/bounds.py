"""Which end of a journey a time is for. Where the words before it say so plainly, they outrank the tracker."""

import re

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.intents import ValueRole
from mlbt_convlab.dialogue.schema import SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import ValueMention
from mlbt_convlab.dst.draft import Draft

_DIRECTION = re.compile(
    r"\b(?:(?P<start>leav\w+|depart\w*|pick\w*|collect\w*|set off)"
    r"|arriv\w+|reach\w*|(?:get|gets|be)(?: me| us)? (?:to|there|in|into|at))\b"
)
_DEADLINE = re.compile(r"\b(by|before|no later than) (an? )?$")
_LEAVING_AT = re.compile(r"\b(leav|depart)(e|es|s|ing)? (at|after) $")
_ARRIVING_AT = re.compile(r"\b(arriv\w+|get(s|ting)? (in|there)) at $")
_READY_AT = re.compile(r"(('ll|will) be (at|in)|\bland(s|ing)?)\b(?:(?!\bto\b)[a-z ]){0,40} at $")
_IN_TIME_FOR = re.compile(r"\b(by|before|for) the $")


def end_of_journey(draft: Draft, time: ValueMention) -> Pair | None:
    """The slot of the turn's domain that the words around `time` call for, if they are plain."""
    bounds, text = [(draft.domain, slot) for slot in draft.schema.bounds(draft.domain)], draft.turn.text
    if len(bounds) != 2:
        return None
    (start, end), before = bounds, text[: time.start]
    if _READY_AT.search(before):
        return start
    directions = list(_DIRECTION.finditer(before.rpartition(". ")[2]))
    # A service is called by the time that it leaves, as in "the 10:40".
    may_be_arrival = _IN_TIME_FOR.search(before) or text.startswith(" arrival", time.end)
    if (before.endswith("the ") and not may_be_arrival) or _LEAVING_AT.search(before):
        return start
    is_deadline = directions and not directions[-1]["start"] and _DEADLINE.search(before)
    if is_deadline or _ARRIVING_AT.search(before):
        return end
    return start if time.role is ValueRole.EXACT and not may_be_arrival and not directions else None


def ground_bounds(draft: Draft) -> None:
    """Move the turn's one time to the other end if its wording calls for that."""
    bounds, new = [(draft.domain, slot) for slot in draft.schema.bounds(draft.domain)], draft.new_values()
    times = [mention for mention in draft.turn.mentions if mention.type is SlotType.TIME]
    tracked = [pair for pair in bounds if pair in new]
    if bounds and len(times) == 1 and times[0].role is ValueRole.EXACT and times[0].value == _offered_start(draft):
        for pair in tracked:
            draft.revert(pair)
        draft.turn.mentions.remove(times[0])
    elif len(bounds) != 2 or len(tracked) != 1:
        return
    elif len(times) != 1:
        _prefer_deadline(draft, tracked[0], times)
    elif (meant := end_of_journey(draft, times[0])) and meant != tracked[0]:
        draft.values[meant] = new[tracked[0]]
        draft.revert(tracked[0])


def _offered_start(draft: Draft) -> str | None:
    """When the journey that the agent has offered leaves. A user who gives that time means that journey."""
    own = draft.state.domains.get(draft.domain)
    is_same_search = not any(
        pair[1] in draft.schema.domain(draft.domain).needed_to_offer for pair in draft.new_values()
    )
    if not own or not own.named or own.focus is None or not is_same_search:
        return None
    return draft.database.tables[draft.domain][own.focus].get(draft.schema.bounds(draft.domain)[0])


def _prefer_deadline(draft: Draft, pair: Pair, times: list[ValueMention]) -> None:
    """In "it starts at 8, so get us there by 7:45", the time to arrive is the one after "by"."""
    deadlines = [one for one in times if one.is_wish and _DEADLINE.search(draft.turn.text, 0, one.start)]
    is_missed = len(deadlines) == 1 and deadlines[0] not in draft.evidence(pair, draft.values[pair])
    if is_missed and draft.schema.slot(pair[1]).role is SlotRole.END:
        draft.values[pair] = deadlines[0].value
        draft.turn.doubts.add(pair)


def drop_overtaken_bound(draft: Draft) -> None:
    """A new time to leave that is after the old time to arrive takes its place, and the other way round."""
    bounds, new = [(draft.domain, slot) for slot in draft.schema.bounds(draft.domain)], draft.new_values()
    times = [time for pair in bounds if (time := minutes(draft.values.get(pair, ""))) is not None]
    old = [pair for pair in bounds if pair not in new]
    if len(times) == 2 and len(old) == 1 and times[0] >= times[1]:
        del draft.values[old[0]]
