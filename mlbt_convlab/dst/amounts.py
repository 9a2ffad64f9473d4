"""Changes to a booking by an amount, as in "an hour later" or "two have dropped out"."""

import re
from typing import NamedTuple

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.clock import MINUTES_A_DAY, NUMBER_WORDS, clock_time, minutes
from mlbt_convlab.dialogue.intents import ValueRole
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.text import DAYS
from mlbt_convlab.dialogue.understanding import CLEAR
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.party import head_count

_AMOUNTS = NUMBER_WORDS | {"a": 1, "an": 1, "another": 1, "a couple of": 2, "thirty": 30, "forty": 40, "forty five": 45}
AMOUNT = rf"\b(?P<amount>\d{{1,3}}|{'|'.join(sorted(_AMOUNTS, key=len, reverse=True))})"
_DURATION = re.compile(
    r"(?P<half>half (?:an )?hour)|(?P<quarter>quarter of an hour)"
    rf"|{AMOUNT} ?(?:(?P<hours>hours?|hrs?)(?P<and_a_half> and a half)?|min(?:ute)?s?)\b"
)
_DAYS_APART = re.compile(rf"{AMOUNT} days?\b")
_OF_THE_LAST_DAY = re.compile(
    r"\b(leav\w+|check(ing)?[ -]?out|home|extend\w*|short\w*|longer|more|extra|another|add)\b"
)
_NIGHTS = re.compile(r"\b(nights?|nites?|nts?|days?|(?P<week>weeks?))\b")
_LATER, _EARLIER = re.compile(r"\b(later|back|delay|postpone|late)\b"), re.compile(r"\b(earlier|sooner|forward)\b")
_COMPARATIVE = re.compile(
    rf"(?P<words>{AMOUNT} (?:\w+ )?(?:more|extra|additional|further|(?P<down>fewer|less))\b(?: \w+)?)"
)
_BY_AN_AMOUNT = re.compile(
    rf"\b(?:(?:extend|increase|up)\b|(?P<down>shorten|reduce|cut|down)\b)[a-z ]* by (?P<words>{AMOUNT}\b(?: \w+)?)"
)
_UNIT_FOLLOWS = re.compile(r"(?: (?:more|extra|additional))? (?:nights?|nites?|days?|weeks?|hours?|min\w*)\b")
_DOWN = re.compile(r"\b((dropp|pull|back)\w* out|fewer|less|remove|(can't|cannot|not) (come|coming|make it))\b")
_UP = re.compile(r"\b(join\w*|add\w*|extra|more|another)\b")
_SIGNS = {ValueRole.MORE: 1, ValueRole.LESS: -1}


class _Shift(NamedTuple):
    """The words for an amount, and 1 or -1 for its direction."""

    words: str
    sign: int


def amount_of(words: str) -> int:
    """The number that a match of `AMOUNT` stands for."""
    return _AMOUNTS[words] if words in _AMOUNTS else int(words)


def changed_by_an_amount(draft: Draft, pair: Pair) -> str | None:
    """The new value of `pair`, if the turn moves its old one up or down."""
    spec, old = draft.schema.slot(pair[1]), draft.before[pair]
    if spec.type is SlotType.NUMBER:
        return _count_changed(draft, pair) if old.isdecimal() else None
    sign = _direction_in_time(draft)
    if not sign or any(mention.type is spec.type and mention.is_wish for mention in draft.turn.mentions):
        return None
    duration, apart = _DURATION.search(draft.turn.text), _DAYS_APART.search(draft.turn.text)
    if spec.type is SlotType.TIME and duration and (time := minutes(old)) is not None:
        time += sign * _minutes_in(duration)
        return clock_time(time) if 0 <= time < MINUTES_A_DAY else None
    if old in DAYS and apart and _moves_the_day(draft):
        return DAYS[(DAYS.index(old) + sign * amount_of(apart["amount"])) % len(DAYS)]
    return None


def _shifts(draft: Draft) -> list[_Shift]:
    """The amounts that the role head marks, or else one that comes with "more" or "by"."""
    text, shifts, covered = draft.turn.text, [], 0
    for mention in sorted(draft.turn.mentions, key=lambda one: (one.start, -one.end)):
        is_clear = mention.confidence >= CLEAR or mention.type is not SlotType.TEXT or re.match(AMOUNT, mention.value)
        if mention.role in _SIGNS and mention.start >= covered and is_clear:
            unit = _UNIT_FOLLOWS.match(text, mention.end)
            covered = unit.end() if unit else mention.end
            shifts.append(_Shift(text[mention.start : covered], _SIGNS[mention.role]))
    if len(shifts) > 1 and " so " in text and len({shift.sign for shift in shifts}) == 1:
        # In "one has dropped out, so take one off", the second amount repeats the first.
        shifts = shifts[-1:] if _are_of_one_kind(shifts) else shifts
    is_down, is_up = bool(_DOWN.search(text)), bool(_UP.search(text))
    if is_down != is_up and len(shifts) == 1 and not _DURATION.search(shifts[0].words):
        shifts = [shifts[0]._replace(sign=-1 if is_down else 1)]
    found = None if shifts else _COMPARATIVE.search(text) or _BY_AN_AMOUNT.search(text)
    return [_Shift(found["words"], -1 if found["down"] else 1)] if found else shifts


def _are_of_one_kind(shifts: list[_Shift]) -> bool:
    return len({(bool(_NIGHTS.search(one.words)), bool(_DURATION.search(one.words))) for one in shifts}) == 1


def _direction_in_time(draft: Draft) -> int:
    """1 for later, -1 for earlier, and 0 if neither the words nor the role head can tell."""
    is_later, is_earlier = bool(_LATER.search(draft.turn.text)), bool(_EARLIER.search(draft.turn.text))
    if is_later != is_earlier:
        return 1 if is_later else -1
    signs = [shift.sign for shift in _shifts(draft) if _DURATION.search(shift.words)]
    return signs[0] if signs else 0


def _minutes_in(duration: re.Match[str]) -> int:
    if duration["half"] or duration["quarter"]:
        return 30 if duration["half"] else 15
    amount = amount_of(duration["amount"])
    return 60 * amount + (30 if duration["and_a_half"] else 0) if duration["hours"] else amount


def _moves_the_day(draft: Draft) -> bool:
    """In a stay, "a day later" moves its start, unless the user speaks of its end."""
    has_nights = any(draft.schema.slot(slot).counts_nights for slot in detail_slots(draft.schema, draft.domain))
    return not has_nights or not _OF_THE_LAST_DAY.search(draft.turn.text)


def _count_changed(draft: Draft, pair: Pair) -> str | None:
    """A total that the user states beside the amount holds instead."""
    spec, shifts = draft.schema.slot(pair[1]), _shifts(draft)
    numbers = [one for one in draft.turn.mentions if one.type is SlotType.NUMBER and one.is_wish]
    totals = [one for one in numbers if one.slot in ("", pair[1])]
    if any(not any(draft.turn.text[one.start : one.end] in shift.words for shift in shifts) for one in totals):
        return None
    changes = []
    for words, sign in shifts:
        size = _nights_in(draft, words) if spec.counts_nights else _people_in(words)
        changes += [sign * size] if size else []
    count = int(draft.before[pair]) + sum(changes)
    return str(count) if changes and count > 0 else None


def _nights_in(draft: Draft, words: str) -> int | None:
    unit, amount = _NIGHTS.search(words), re.search(rf"{AMOUNT}\b", words)
    if unit is None or (unit[0].startswith("day") and _moves_the_day(draft) and _direction_in_time(draft)):
        return None
    return (amount_of(amount["amount"]) if amount else 1) * (len(DAYS) if unit["week"] else 1)


def _people_in(words: str) -> int | None:
    return None if _NIGHTS.search(words) or _DURATION.search(words) else head_count(words)
