"""The length of a stay that the user gives in other words: "a week", "Friday to Monday" or "until Sunday"."""

import re
from itertools import pairwise

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.text import DAYS
from mlbt_convlab.dst.amounts import AMOUNT, amount_of
from mlbt_convlab.dst.draft import Draft

_WEEKDAY = f"(?:{'|'.join(DAYS)})"
_DAY_SPAN = re.compile(
    rf"{_WEEKDAY}.{{0,32}}?(?:\b(?:to|until|till|thru|through|leav\w+|out|depart\w*)\b|-)(?: \w+){{0,3}} ?{_WEEKDAY}"
)
_LAST_DAY = re.compile(r"\b(check(ing)?[ -]?out( day| date)?( to| on| is)?|until|till|leave on) (the )?$")
_ONE_NIGHT = re.compile(rf"\b(?:(?:just|only) (?:for )?{_WEEKDAY} night|{_WEEKDAY} night only)\b")
_NIGHTS_BY_NAME = re.compile(rf"\b{_WEEKDAY}(?: night)?(?:(?:,| and| &|, and) {_WEEKDAY}(?: nights?)?)+")
_THAT_NIGHT = re.compile(r"\b(that|the same) night\b(?P<next> and the (next|one after|following))?")
_WEEKS = re.compile(
    rf"(?P<lasting>for )?{AMOUNT} (?:whole |full )?(?:weeks?|(?P<fortnight>fortnight))\b"
    r"(?(lasting)|(?! (?:from|on|ago|later)))"
)


def described_stay(draft: Draft) -> dict[Pair, str]:
    """The nights, and the first day where the same words give it. Empty in a domain without stays."""
    specs = {(draft.domain, slot): draft.schema.slot(slot) for slot in detail_slots(draft.schema, draft.domain)}
    nights = next((pair for pair, spec in specs.items() if spec.counts_nights), None)
    first_day = next((pair for pair, spec in specs.items() if spec.type is SlotType.DAY), None)
    if nights is None or first_day is None:
        return {}
    turn = draft.turn
    days = [mention for mention in turn.mentions if mention.type is SlotType.DAY]
    start = draft.before.get(first_day, "")
    if len(days) == 1 and start in DAYS and _LAST_DAY.search(turn.text, 0, days[0].start):
        return {first_day: start, nights: _nights_between(start, days[0].value)}
    if not turn.has(Intent.ORDER, Intent.CHANGE, Intent.ENQUIRE, Intent.SEARCH):
        return {}
    found = {}
    if len(days) == 2 and _DAY_SPAN.search(turn.text) and not turn.has(Intent.CHANGE):
        found = {first_day: days[0].value, nights: _nights_between(days[0].value, days[1].value)}
    if named := _named_nights(draft):
        found = {first_day: named[0], nights: str(len(named))}
    if weeks := _WEEKS.search(turn.text):
        found[nights] = str(amount_of(weeks["amount"]) * (14 if weeks["fortnight"] else 7))
    if any(mention.slot == nights[1] for mention in turn.mentions):
        found.pop(nights, None)
    return found


def _named_nights(draft: Draft) -> list[str]:
    """The weekdays of "just Monday night", "Friday and Saturday night" or "that night and the next"."""
    text = draft.turn.text
    listed = _NIGHTS_BY_NAME.search(text)
    if found := _ONE_NIGHT.search(text) or (listed if listed and "night" in listed[0] else None):
        days = re.findall(_WEEKDAY, found[0])
        return days if all(_nights_between(*pair) == "1" for pair in pairwise(days)) else []
    that = _THAT_NIGHT.search(text)
    known = {value for value in draft.before.values() if value in DAYS}
    if not that or len(known) != 1 or re.search(_WEEKDAY, text):
        return []
    first = DAYS.index(known.pop())
    return [DAYS[(first + later) % len(DAYS)] for later in range(2 if that["next"] else 1)]


def _nights_between(first: str, last: str) -> str:
    return str((DAYS.index(last) - DAYS.index(first) - 1) % len(DAYS) + 1)
