"""Giving one parsed day, time or count to a slot, and noting whether it was plainly stated."""

import re

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.bookings import detail_slots, is_valid
from mlbt_convlab.dialogue.clock import MINUTES_A_DAY, clock_time, minutes, standard_time
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import SlotSpec, SlotType
from mlbt_convlab.dialogue.understanding import CLEAR, SURE, ValueMention
from mlbt_convlab.dst.bounds import end_of_journey
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.mentions import overlap

PARSED = (SlotType.NUMBER, SlotType.DAY, SlotType.TIME)
ABOUT_A_BOOKING = (Intent.ORDER, Intent.CHANGE, Intent.ENQUIRE)
_BEFORE_A_PARTY = re.compile(
    r"\b(for( the| just| only| all)?|(party|family|group) of|we're|we are|make (it|that)|"
    r"(down|up|table|party|numbers|(reduce|increase|cut|amend|update)( \w+){1,2}) to) $"
)
_HOUR_CUE = re.compile(r"\b(at|by|around|after|before) $")
_WE_ARE = re.compile(r"\b(we|there)('ll be| will be|'s| are| is)( now| only| just)? $")
_PLURAL_NOUN = re.compile(r" (?!star|rooms|tables|pounds|hours|minutes|mins|weeks|pls|thanks)[a-z]{3,}s\b")
_OR_BEFORE, _OR_AFTER = re.compile(r"(\d|day|one|two|three) or $"), re.compile(r"( \w+)? or (\d|\w+day|two|three|four)")
_MORNING, _EVENING = re.compile(r"morning|breakfast"), re.compile(r"evening|tonight|afternoon|dinner")
_HALF_A_DAY = MINUTES_A_DAY // 2
_EARLIEST_JOURNEY, _EARLIEST_MEAL = 6 * 60, 10 * 60 + 1
_LARGEST_PLAIN_COUNT = 20


def slot_for(draft: Draft, mention: ValueMention) -> Pair | None:
    """The one slot of the turn's domain that a parsed value can be for."""
    slots = [
        slot for slot in draft.schema.tracked.get(draft.domain, ()) if draft.schema.slot(slot).type is mention.type
    ]
    if mention.type is SlotType.NUMBER:
        slots = [slot for slot in slots if slot == mention.slot or _counts_the_party(draft, mention, slot)]
    elif mention.type is SlotType.TIME and (end := end_of_journey(draft, mention)):
        return end
    elif len(slots) > 1:
        slots = [slot for slot in slots if (draft.domain, slot) in draft.before]
    return (draft.domain, slots[0]) if mention.type in PARSED and len(slots) == 1 else None


def _counts_the_party(draft: Draft, mention: ValueMention, slot: str) -> bool:
    """A number with no unit, as in "a table for 4", counts people unless another number does."""
    is_counted = any(other.slot == slot and other.is_wish for other in draft.turn.mentions)
    text = draft.turn.text
    is_sure = (
        mention.role is ValueRole.WANTED and mention.confidence >= SURE and not _HOUR_CUE.search(text, 0, mention.start)
    )
    has_cue = _BEFORE_A_PARTY.search(text, 0, mention.start) or (is_sure and _PLURAL_NOUN.match(text, mention.end))
    is_a_count = bool(has_cue) or _can_only_count(draft, mention)
    return is_a_count and not mention.slot and not is_counted and draft.schema.slot(slot).counts_people


def _can_only_count(draft: Draft, mention: ValueMention) -> bool:
    """Whether a wanted number in a change is no hour, and the booking has only one count."""
    counts = [
        slot for slot in detail_slots(draft.schema, draft.domain) if draft.schema.slot(slot).type is SlotType.NUMBER
    ]
    if len(counts) != 1 or mention.role is not ValueRole.WANTED or not draft.turn.has(Intent.CHANGE):
        return False
    has_time = any(other.type is SlotType.TIME and other.is_wish for other in draft.turn.mentions)
    before = draft.turn.text[: mention.start]
    return not _HOUR_CUE.search(before) and (has_time or bool(_WE_ARE.search(before)))


def is_detail(draft: Draft, pair: Pair) -> bool:
    """Whether `pair` is part of a booking."""
    return pair[1] in detail_slots(draft.schema, pair[0])


def is_taken_as(draft: Draft, mention: ValueMention, slot_type: SlotType) -> bool:
    """Whether a new value of `slot_type` rests on `mention` alone. One number is not both a count and an hour."""
    new = {pair: value for pair, value in draft.new_values(slot_type).items() if pair[0] == draft.domain}
    return any(draft.evidence(pair, value) == [mention] for pair, value in new.items())


def take(draft: Draft, pair: Pair, mention: ValueMention) -> None:
    """Give `pair` the value of `mention`, unless that is an invalid detail."""
    if is_valid(draft.schema.slot(pair[1]), mention.value) or not is_detail(draft, pair):
        draft.values[pair] = mention.value
        ground_stated(draft, pair, mention)


def ground_stated(draft: Draft, pair: Pair, mention: ValueMention) -> None:
    """Put the value of `pair` in doubt unless `mention` states it plainly."""
    turn, spec = draft.turn, draft.schema.slot(pair[1])
    is_plain = mention.exact
    if spec.type is SlotType.TIME and not (mention.exact and mention.type is SlotType.TIME):
        is_plain = _choose_half_of_day(draft, pair, mention)
    elif spec.type is SlotType.NUMBER:
        is_part = any(one.type is SlotType.TEXT and overlap(one, mention) for one in turn.mentions) and not mention.slot
        is_plain &= mention.value.isdecimal() and int(mention.value) <= _LARGEST_PLAIN_COUNT and not is_part
    # In "move it to 8", the number could be a time as well as a count.
    is_bare_change = mention.type is SlotType.NUMBER and not mention.slot and pair in draft.before
    has_rival_slot = len(detail_slots(draft.schema, pair[0])) > 1
    is_plain &= pair not in draft.before or not turn.has(Intent.CHANGE) or mention.confidence >= CLEAR
    is_unmeant = not mention.is_wish and (pair in draft.before or mention.role is not ValueRole.NONE)
    if not is_plain or is_unmeant or _has_alternative(turn.text, mention) or (is_bare_change and has_rival_slot):
        turn.doubts.add(pair)
    if spec.type is SlotType.DAY and not mention.exact and not turn.has(*ABOUT_A_BOOKING, Intent.SEARCH):
        draft.revert(pair)


def _has_alternative(text: str, mention: ValueMention) -> bool:
    """Such as "5 or 6 people"."""
    has_or = _OR_BEFORE.search(text, 0, mention.start) or _OR_AFTER.match(text, mention.end)
    return bool(has_or) or mention.role is ValueRole.EITHER


def _has_late_booking(draft: Draft) -> bool:
    """Whether something is booked for after noon, which makes a ride in the morning unlikely."""
    times = [minutes(value) for booking in draft.state.standing() for value in booking.details.values() if ":" in value]
    return any(time is not None and time >= _HALF_A_DAY for time in times)


def _was_offered(draft: Draft, spec: SlotSpec, time: int) -> bool:
    """Whether the agent has lately given `time` as that of a journey."""
    return spec.is_bound and any(clock_time(time) in text for text in draft.state.utterances[-1:-6:-2])


def _choose_half_of_day(draft: Draft, pair: Pair, mention: ValueMention) -> bool:
    """Set a time that was given on a twelve-hour clock. Returns whether only one half of the day makes sense."""
    spec, text = draft.schema.slot(pair[1]), draft.turn.text
    said = minutes(standard_time(mention.value)) or 0
    if mention.type is SlotType.NUMBER and int(mention.value) > 12:
        return True
    morning = said % _HALF_A_DAY
    heard = [time for time in (morning, morning + _HALF_A_DAY) if _was_offered(draft, spec, time)]
    if len(heard) == 1 and not _EVENING.search(text) and not _MORNING.search(text):
        is_afternoon, is_plain = heard[0] != morning, True
    elif _MORNING.search(text) or _EVENING.search(text):
        is_afternoon, is_plain = not _MORNING.search(text), True
    elif (old := minutes(draft.before.get(pair, ""))) is not None and is_detail(draft, pair):
        is_afternoon, is_plain = abs(morning + _HALF_A_DAY - old) < abs(morning - old), True
    elif spec.earliest:
        is_afternoon, is_plain = morning < _EARLIEST_MEAL, morning < (minutes(spec.earliest) or 0)
    elif said >= _HALF_A_DAY or mention.type is SlotType.NUMBER:
        is_afternoon, is_plain = said >= _HALF_A_DAY, False
    elif draft.schema.domain(pair[0]).on_demand and _has_late_booking(draft):
        is_afternoon, is_plain = morning < _EARLIEST_MEAL, False
    else:
        return morning >= _EARLIEST_JOURNEY
    draft.values[pair] = clock_time(morning + _HALF_A_DAY if is_afternoon else morning)
    return is_plain
