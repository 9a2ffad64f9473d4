"""Grounding days, times and counts. Each must be valid, and one that was not plainly stated is in doubt."""

import re

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.bookings import detail_slots, is_valid
from mlbt_convlab.dialogue.clock import MINUTES_A_DAY, clock_time, minutes, standard_time
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import POSSIBLE, SURE, InvalidValue, ValueMention
from mlbt_convlab.dst.arithmetic import is_for_one, worked_out
from mlbt_convlab.dst.bounds import ground_bounds
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.mentions import overlap

_PARSED = (SlotType.NUMBER, SlotType.DAY, SlotType.TIME)
_ABOUT_A_BOOKING = (Intent.ORDER, Intent.CHANGE, Intent.ENQUIRE)
_SAME = re.compile(r"\bsame\b")
_BEFORE_A_PARTY = re.compile(
    r"\b(for( the| just| only)?|party of|we're|we are|make (it|that)|"
    r"(down|up|table|party|numbers|(reduce|increase|cut)( \w+){1,2}) to) $"
)
_OR_BEFORE, _OR_AFTER = re.compile(r"(\d|day|one|two|three) or $"), re.compile(r"( \w+)? or (\d|\w+day|two|three|four)")
_MOVED_TO = re.compile(r"\b(move|push|shift|bring|reschedule)\b[a-z ]* to $")
_MORNING, _EVENING = re.compile(r"morning|breakfast"), re.compile(r"evening|tonight|afternoon|dinner")
_HALF_A_DAY = MINUTES_A_DAY // 2
_EARLIEST_JOURNEY, _EARLIEST_MEAL = 6 * 60, 10 * 60 + 1
_LARGEST_PLAIN_COUNT = 20
_LONGEST_PARAPHRASE = 5


def ground_details(draft: Draft) -> None:
    """Check the new days, times and counts against the parsed ones, and add those that the tracker missed."""
    ground_bounds(draft)
    if draft.domain in draft.schema.tracked:
        _read_as_hour(draft)
    derived = worked_out(draft)
    for pair, value in draft.new_values(*_PARSED).items():
        if pair not in derived:
            _ground_value(draft, pair, value)
    draft.values |= derived
    draft.turn.doubts.update(pair for pair, value in derived.items() if not is_for_one(draft, value))
    _note_invalid(draft)
    is_possible_order = draft.turn.probability(Intent.ORDER) >= POSSIBLE / 2 and not draft.turn.wavers
    if (draft.turn.has(*_ABOUT_A_BOOKING, Intent.SEARCH) or is_possible_order) and not derived:
        _use_spare_values(draft)
        _use_differing_value(draft)
    _doubt_if_unread(draft)
    for mention in draft.turn.mentions:
        if mention.role is ValueRole.ASKED and mention.exact:
            _note_supposed(draft, mention)


def _note_supposed(draft: Draft, mention: ValueMention) -> None:
    pair = slot_for(draft, mention)
    if pair and _is_detail(draft, pair) and is_valid(draft.schema.slot(pair[1]), mention.value):
        draft.turn.supposed[pair] = mention.value


def slot_for(draft: Draft, mention: ValueMention) -> Pair | None:
    """The one slot of the turn's domain that a parsed value can be for."""
    slots = [
        slot for slot in draft.schema.tracked.get(draft.domain, ()) if draft.schema.slot(slot).type is mention.type
    ]
    if mention.type is SlotType.NUMBER:
        slots = [slot for slot in slots if slot == mention.slot or _counts_the_party(draft, mention, slot)]
    elif len(slots) > 1:
        slots = [slot for slot in slots if (draft.domain, slot) in draft.before]
    return (draft.domain, slots[0]) if mention.type in _PARSED and len(slots) == 1 else None


def _counts_the_party(draft: Draft, mention: ValueMention, slot: str) -> bool:
    """A number with no unit, as in "a table for 4", counts people unless another number does."""
    is_counted = any(other.slot == slot and other.is_wish for other in draft.turn.mentions)
    is_bare = not mention.slot and bool(_BEFORE_A_PARTY.search(draft.turn.text, 0, mention.start))
    return is_bare and not is_counted and "person" in draft.schema.slot(slot).units


def _is_detail(draft: Draft, pair: Pair) -> bool:
    return pair[1] in detail_slots(draft.schema, pair[0])


def _is_a_count(draft: Draft, mention: ValueMention) -> bool:
    """One number is not both a count and an hour."""
    return any(draft.evidence(pair, value) == [mention] for pair, value in draft.new_values(SlotType.NUMBER).items())


def _evidence_and_rivals(draft: Draft, pair: Pair, value: str) -> tuple[list[ValueMention], list[ValueMention]]:
    """The mentions that support `value`, and the unused ones that `pair` could have instead."""
    spec, evidence = draft.schema.slot(pair[1]), draft.evidence(pair, value)
    if spec.type is SlotType.TIME:
        evidence = [mention for mention in evidence if not _is_a_count(draft, mention)]
    if spec.is_bound and not evidence:
        return [], [mention for mention in draft.unused() if mention.type is SlotType.TIME]
    rivals = [mention for mention in draft.unused() if slot_for(draft, mention) == pair]
    lacks_unit = any(rival.slot for rival in rivals) and not any(mention.slot for mention in evidence)
    is_outranked = lacks_unit or (rivals and not any(mention.is_wish for mention in evidence))
    return [] if is_outranked else evidence, rivals


def _ground_value(draft: Draft, pair: Pair, value: str) -> None:
    spec, (evidence, rivals) = draft.schema.slot(pair[1]), _evidence_and_rivals(draft, pair, value)
    if (_is_detail(draft, pair) or spec.type is not SlotType.NUMBER) and not is_valid(spec, value):
        draft.revert(pair)
    elif evidence:
        _ground_stated(draft, pair, max(evidence, key=lambda mention: mention.is_wish))
    elif not _is_same_as_elsewhere(draft, pair, value):
        marked = [one.value for one in draft.unused() if one.type is SlotType.TEXT]
        has_words = "person" in spec.units and any(len(words.split()) <= _LONGEST_PARAPHRASE for words in marked)
        if rivals or draft.turn.invalid or not (has_words or _is_reference(draft, pair, value)):
            draft.revert(pair)
        else:
            draft.turn.doubts.add(pair)
        for mention in rivals[-1:]:
            _take(draft, pair, mention)


def _is_reference(draft: Draft, pair: Pair, value: str) -> bool:
    """Whether another slot of the kind, or the system's last turn, has the value."""
    slot_type, system_utterance = draft.schema.slot(pair[1]).type, "".join(draft.state.utterances[-1:])
    others = [one for (_, slot), one in draft.before.items() if draft.schema.slot(slot).type is slot_type]
    earlier = " ".join(draft.state.utterances[-4:]) if slot_type is not SlotType.NUMBER else system_utterance
    return value in others or bool(re.search(rf"(?<![\w:]){re.escape(value)}(?![\w:])", earlier))


def _take(draft: Draft, pair: Pair, mention: ValueMention) -> None:
    if is_valid(draft.schema.slot(pair[1]), mention.value) or not _is_detail(draft, pair):
        draft.values[pair] = mention.value
        _ground_stated(draft, pair, mention)


def _ground_stated(draft: Draft, pair: Pair, mention: ValueMention) -> None:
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
    is_unmeant = not mention.is_wish and (pair in draft.before or mention.role is not ValueRole.NONE)
    if not is_plain or is_unmeant or _has_alternative(turn.text, mention) or (is_bare_change and has_rival_slot):
        turn.doubts.add(pair)
    if spec.type is SlotType.DAY and not mention.exact and not turn.has(*_ABOUT_A_BOOKING, Intent.SEARCH):
        draft.revert(pair)


def _has_alternative(text: str, mention: ValueMention) -> bool:
    """Such as "5 or 6 people"."""
    has_or = _OR_BEFORE.search(text, 0, mention.start) or _OR_AFTER.match(text, mention.end)
    return bool(has_or) or mention.role is ValueRole.EITHER


def _read_as_hour(draft: Draft) -> None:
    """A booking is moved to a time, and never to a number of people, as in "move it to 8"."""
    times = [(draft.domain, slot) for slot in detail_slots(draft.schema, draft.domain)]
    times = [pair for pair in times if pair in draft.before and draft.schema.slot(pair[1]).type is SlotType.TIME]
    for mention in draft.turn.mentions if len(times) == 1 and draft.turn.has(Intent.CHANGE) else ():
        is_bare = mention.type is SlotType.NUMBER and not mention.slot
        if is_bare and _MOVED_TO.search(draft.turn.text, 0, mention.start):
            for pair in draft.new_values(SlotType.NUMBER):
                draft.revert(pair)
            draft.values[times[0]] = standard_time(mention.value)


def _choose_half_of_day(draft: Draft, pair: Pair, mention: ValueMention) -> bool:
    """Set a time that was given on a twelve-hour clock. Returns whether only one half of the day makes sense."""
    spec, text = draft.schema.slot(pair[1]), draft.turn.text
    said = minutes(standard_time(mention.value)) or 0
    if mention.type is SlotType.NUMBER and int(mention.value) > 12:
        return True
    morning = said % _HALF_A_DAY
    if _MORNING.search(text) or _EVENING.search(text):
        is_afternoon, is_plain = not _MORNING.search(text), True
    elif (old := minutes(draft.before.get(pair, ""))) is not None and _is_detail(draft, pair):
        is_afternoon, is_plain = abs(morning + _HALF_A_DAY - old) < abs(morning - old), True
    elif spec.earliest:
        is_afternoon, is_plain = morning < _EARLIEST_MEAL, morning < (minutes(spec.earliest) or 0)
    elif said >= _HALF_A_DAY or mention.type is SlotType.NUMBER:
        is_afternoon, is_plain = said >= _HALF_A_DAY, False
    else:
        return morning >= _EARLIEST_JOURNEY
    draft.values[pair] = clock_time(morning + _HALF_A_DAY if is_afternoon else morning)
    return is_plain


def _is_same_as_elsewhere(draft: Draft, pair: Pair, value: str) -> bool:
    """Whether the user said "the same", and the other domains have just this one value of the kind."""
    kind = pair[1].removeprefix(BOOKING_PREFIX)
    others = {
        one for other, one in draft.before.items() if other != pair and other[1].removeprefix(BOOKING_PREFIX) == kind
    }
    return others == {value} and bool(_SAME.search(draft.turn.text))


def _note_invalid(draft: Draft) -> None:
    for mention in draft.turn.mentions:
        slots = [slot for slot in draft.schema.tracked.get(draft.domain, ()) if _may_hold(draft, slot, mention)]
        is_meant = mention.role not in (ValueRole.ASIDE, ValueRole.EXCLUDED) and not draft.turn.has(Intent.CHAT)
        if slots and is_meant and not any(is_valid(draft.schema.slot(slot), mention.value) for slot in slots):
            draft.turn.invalid.append(InvalidValue(mention.type, mention.value))
            for slot in slots:
                draft.revert((draft.domain, slot))


def _may_hold(draft: Draft, slot: str, mention: ValueMention) -> bool:
    spec = draft.schema.slot(slot)
    if mention.type is SlotType.NUMBER:
        is_bare = not mention.slot and mention.is_wish and draft.turn.has(Intent.ORDER, Intent.CHANGE)
        is_count = spec.type is SlotType.NUMBER and spec.role is SlotRole.DETAIL
        return is_count and (mention.slot == slot or (is_bare and len(mention.value) < 4))
    return mention.type is SlotType.TIME and spec.type is SlotType.TIME


def _use_spare_values(draft: Draft) -> None:
    """A wanted value that no slot holds fills its slot. If it cannot, the whole order is in doubt."""
    turn, unused = draft.turn, draft.unused()
    invalid = [value.words for value in turn.invalid]
    parsed = [one for one in turn.mentions if one.type in _PARSED and one.is_wish and one.value not in invalid]
    pairs = [slot_for(draft, mention) for mention in parsed]
    for mention, pair in zip(parsed, pairs, strict=True):
        is_spare = mention in unused or (pair and pair not in draft.values and not _is_an_hour(draft, mention))
        if not is_spare:
            continue
        if pair and pair not in draft.new_values() and mention.role in (ValueRole.WANTED, ValueRole.EXACT):
            _take(draft, pair, mention)
            is_only_one = pairs.count(pair) == 1 and pair not in draft.before
            if mention.confidence < SURE and not is_only_one:
                turn.doubts.add(pair)
        elif mention.confidence >= SURE:
            turn.doubts.update(pair for pair in draft.new_values() if _is_detail(draft, pair))


def _use_differing_value(draft: Draft) -> None:
    """A change that names just one value that the booking lacks is read back as a change to that value."""
    if not draft.turn.has(Intent.CHANGE) or draft.new_values():
        return
    differing = {}
    for mention in draft.turn.mentions:
        pair = slot_for(draft, mention)
        if pair and draft.before.get(pair, mention.value) != mention.value and mention.role is not ValueRole.EXCLUDED:
            differing[pair, mention.value] = mention
    if len(differing) == 1:
        ((pair, _), mention), *_ = differing.items()
        _take(draft, pair, mention)
        draft.turn.doubts.add(pair)


def _doubt_if_unread(draft: Draft) -> None:
    """Wanted words with a figure in them that nothing could read may have been meant as a detail."""
    unread = [one for one in draft.unused() if one.type is SlotType.TEXT and any(map(str.isdigit, one.value))]
    if any(not any(other.type in _PARSED and overlap(one, other) for other in draft.turn.mentions) for one in unread):
        draft.turn.doubts.update(pair for pair in draft.new_values() if _is_detail(draft, pair))


def _is_an_hour(draft: Draft, mention: ValueMention) -> bool:
    return any(mention in draft.evidence(pair, value) for pair, value in draft.new_values(SlotType.TIME).items())
