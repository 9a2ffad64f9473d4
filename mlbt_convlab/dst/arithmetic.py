"""Booking details that must be worked out: sums, spans of days, and changes by an amount. They get read back."""

import re

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.clock import MINUTES_A_DAY, NUMBER_WORDS, clock_time, minutes
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.text import DAYS
from mlbt_convlab.dialogue.understanding import POSSIBLE
from mlbt_convlab.dst.draft import Draft

_AMOUNTS = NUMBER_WORDS | {"a": 1, "an": 1, "another": 1, "a couple of": 2, "thirty": 30, "forty": 40, "forty five": 45}
_AMOUNT = rf"\b(?P<amount>\d{{1,3}}|{'|'.join(sorted(_AMOUNTS, key=len, reverse=True))})"
_DURATION = re.compile(
    rf"(?P<half>half an hour)|(?P<quarter>quarter of an hour)"
    rf"|{_AMOUNT} ?(?:(?P<hours>hours?|hrs?)(?P<and_a_half> and a half)?|min(?:ute)?s?)\b"
)
_DAYS_APART = re.compile(rf"{_AMOUNT} days? (?:later|earlier|sooner)|by {_AMOUNT.replace('amount', 'by')} days?\b")
_LATER, _EARLIER = re.compile(r"\b(later|back|delay|postpone|late)\b"), re.compile(r"\b(earlier|sooner|forward)\b")
_MORE = re.compile(r"\b(more|extra|additional|another|add|extend\w*|longer|join\w*)\b")
_FEWER = re.compile(r"\b(fewer|less|shorter|remove|dropped out|can't (come|make))\b")
_ABSOLUTE = re.compile(r"\b(to|it|that|be|now|are|of|total) $")
_WEEKDAY = f"(?:{'|'.join(DAYS)})"
_DAY_SPAN = re.compile(
    rf"{_WEEKDAY}.{{0,32}}?(?:\b(?:to|until|till|thru|through|leav\w+|out|depart\w*)\b|-)(?: \w+){{0,3}} ?{_WEEKDAY}"
)
_LAST_DAY = re.compile(r"\b(check(ing)?[ -]?out( day| date)?( to| on| is)?|until|till|leave on) (the )?$")
_SELF, _AND = r"(?:me|myself)", r",? (?:and|plus|&|\+) |, "
_COUNT = rf"(?:\d\d?|{'|'.join(NUMBER_WORDS)})"
_COMPANION = rf"(?:(?:my|our|his|her|the) (?:{_COUNT} )?|(?:{_COUNT}|an?) )(?!night|day|table|room)[a-z]+"
_PARTY = re.compile(rf"\b(?:{_SELF}(?:(?:{_AND}){_COMPANION})+|my [a-z]+ and (?:{_SELF}|i))\b(?!')")
_ALONE = re.compile(rf"\b(?:(?:just|only) (?:for )?{_SELF}|on my own|by myself|for myself|alone|solo)\b")
_WEEKS = re.compile(
    rf"(?P<lasting>for )?{_AMOUNT} (?:whole |full )?(?:weeks?|(?P<fortnight>fortnight))\b"
    r"(?(lasting)|(?! (?:from|on|ago|later)))"
)
_JOINED = re.compile(r"^ [a-z]+(?:,| and| plus| with| \+| &) $")


def worked_out(draft: Draft) -> dict[Pair, str]:
    """The details of the turn's domain that follow from its words, and are not among them."""
    if draft.domain in draft.schema.tracked and (stay := _until(draft)):
        return stay
    if draft.domain not in draft.schema.tracked or not draft.turn.has(Intent.ORDER, Intent.CHANGE, Intent.ENQUIRE):
        return {}
    found, may_change = {}, draft.turn.probability(Intent.CHANGE) >= POSSIBLE
    for slot in detail_slots(draft.schema, draft.domain):
        pair = draft.domain, slot
        value = _changed_by_an_amount(draft, pair) if may_change and pair in draft.before else None
        if draft.schema.slot(slot).type is SlotType.NUMBER:
            value = value or _party(draft, slot) or _sum(draft, slot) or _nights(draft, slot)
        elif draft.schema.slot(slot).type is SlotType.DAY and (span := _span_of_days(draft)):
            value = span[0]
        if value:
            found[pair] = value
    return found


def is_for_one(draft: Draft, count: str) -> bool:
    """Whether `count` is the 1 of "just me", which is as plain as the number."""
    return count == "1" and bool(_ALONE.search(draft.turn.text)) and not _PARTY.search(draft.turn.text)


def _amount(words: str) -> int:
    return _AMOUNTS[words] if words in _AMOUNTS else int(words)


def _sign(text: str, up: re.Pattern[str], down: re.Pattern[str]) -> int:
    """1 or -1 if the text has a word for just one direction, else 0."""
    if up.search(text):
        return 0 if down.search(text) else 1
    return -1 if down.search(text) else 0


def _changed_by_an_amount(draft: Draft, pair: Pair) -> str | None:
    spec, old, text = draft.schema.slot(pair[1]), draft.before[pair], draft.turn.text
    if spec.type is SlotType.NUMBER:
        return _count_changed(draft, pair)
    sign = _sign(text, _LATER, _EARLIER)
    if not sign or any(mention.type is spec.type and mention.is_wish for mention in draft.turn.mentions):
        return None
    if spec.type is SlotType.TIME and (time := minutes(old)) is not None and (duration := _DURATION.search(text)):
        time += sign * _minutes_in(duration)
        return clock_time(time) if 0 <= time < MINUTES_A_DAY else None
    if old in DAYS and (apart := _DAYS_APART.search(text)):
        return DAYS[(DAYS.index(old) + sign * _amount(apart["amount"] or apart["by"])) % len(DAYS)]
    return None


def _minutes_in(duration: re.Match[str]) -> int:
    if duration["half"] or duration["quarter"]:
        return 30 if duration["half"] else 15
    amount = _amount(duration["amount"])
    return 60 * amount + (30 if duration["and_a_half"] else 0) if duration["hours"] else amount


def _count_changed(draft: Draft, pair: Pair) -> str | None:
    text, old, units = draft.turn.text, draft.before[pair], "|".join(draft.schema.slot(pair[1]).units)
    units += "|of them" if "person" in units else ""
    sign = _sign(text, _MORE, _FEWER)
    amounts = list(re.finditer(rf"{_AMOUNT} (?:(?:more|extra|additional|fewer|less) )?(?:{units})s?\b", text))
    counts = [slot for slot in detail_slots(draft.schema, pair[0]) if draft.schema.slot(slot).units]
    if not amounts and counts == [pair[1]]:
        amounts = list(re.finditer(rf"{_AMOUNT} (?:more|extra|fewer|less)\b(?! (?:hour|min|day))", text))
    numbers = [mention for mention in draft.turn.mentions if mention.type is SlotType.NUMBER]
    if not (sign and units and old.isdecimal()) or len(amounts) != 1 or len(numbers) > 1:
        return None
    is_relative = re.search("more|extra|additional|fewer|less", amounts[0][0])
    if _ABSOLUTE.search(text[: amounts[0].start()]) and not is_relative:
        return None
    count = int(old) + sign * _amount(amounts[0]["amount"])
    return str(count) if count > 0 else None


def _sum(draft: Draft, slot: str) -> str | None:
    """Such as "2 adults and 2 children"."""
    parts = [one for one in draft.turn.mentions if one.slot == slot and one.value.isdecimal()]
    units = "|".join(draft.schema.slot(slot).units)
    if len(parts) == 1 and re.match(rf" [a-z]+ (?:and|plus|with) an? (?:{units})\b", draft.turn.text[parts[0].end :]):
        return str(int(parts[0].value) + 1) if "person" in units else None
    if len(parts) < 2 or any(part.role is ValueRole.ASIDE for part in parts):
        return None
    gaps = [draft.turn.text[first.end : second.start] for first, second in zip(parts, parts[1:], strict=False)]
    return str(sum(int(part.value) for part in parts)) if all(map(_JOINED.match, gaps)) else None


def _nights(draft: Draft, slot: str) -> str | None:
    """Such as "Friday to Monday" or "a week"."""
    is_stated = any(mention.slot == slot for mention in draft.turn.mentions)
    if "night" not in draft.schema.slot(slot).units or is_stated:
        return None
    if weeks := _WEEKS.search(draft.turn.text):
        return str(_amount(weeks["amount"]) * (14 if weeks["fortnight"] else 7))
    days = _span_of_days(draft)
    return _nights_between(*days) if days else None


def _until(draft: Draft) -> dict[Pair, str]:
    """A day to leave, as in "check out on Friday", changes the nights of a stay and keeps its first day."""
    days = [mention for mention in draft.turn.mentions if mention.type is SlotType.DAY]
    specs = {(draft.domain, slot): draft.schema.slot(slot) for slot in detail_slots(draft.schema, draft.domain)}
    nights = [pair for pair, spec in specs.items() if "night" in spec.units]
    first = [pair for pair, spec in specs.items() if spec.type is SlotType.DAY and draft.before.get(pair) in DAYS]
    if not (nights and first and len(days) == 1 and _LAST_DAY.search(draft.turn.text, 0, days[0].start)):
        return {}
    start = draft.before[first[0]]
    return {first[0]: start, nights[0]: _nights_between(start, days[0].value)}


def _nights_between(first: str, last: str) -> str:
    return str((DAYS.index(last) - DAYS.index(first) - 1) % len(DAYS) + 1)


def _span_of_days(draft: Draft) -> list[str]:
    """The first and the last day of a stay, or nothing."""
    days = [mention.value for mention in draft.turn.mentions if mention.type is SlotType.DAY]
    has_nights = any("night" in draft.schema.slot(slot).units for slot in detail_slots(draft.schema, draft.domain))
    is_span = len(days) == 2 and _DAY_SPAN.search(draft.turn.text) and not draft.turn.has(Intent.CHANGE)
    return days if has_nights and is_span else []


def _party(draft: Draft, slot: str) -> str | None:
    """Such as "just me", or "me, my wife and our two boys"."""
    text = draft.turn.text
    if "person" not in draft.schema.slot(slot).units:
        return None
    party = _PARTY.search(text)
    counts = [one for one in draft.turn.mentions if one.slot == slot]
    if party is None or any(not party.start() <= one.start < party.end() for one in counts):
        return "1" if _ALONE.search(text) and not counts else None
    size = 0
    for member in re.split(_AND, party[0]):
        amount = re.search(rf"{_AMOUNT}\b", member)
        is_plural = member.endswith(("s", "children", "family")) and not member.endswith("ss")
        if amount is None and is_plural and not member.endswith("parents"):
            return None
        unnumbered = 2 if is_plural else 1
        size += _amount(amount["amount"]) if amount else unnumbered
    return str(size)
