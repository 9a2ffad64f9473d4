"""Grounding days, times and counts. Each must be valid, and one that was not plainly stated is in doubt."""

import re

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.bookings import detail_slots, is_valid
from mlbt_convlab.dialogue.clock import standard_time
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.understanding import POSSIBLE, SURE, InvalidValue, ValueMention
from mlbt_convlab.dst.amounts import changed_by_an_amount
from mlbt_convlab.dst.bounds import drop_overtaken_bound, ground_bounds
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.parsed_values import (
    ABOUT_A_BOOKING,
    PARSED,
    ground_stated,
    is_detail,
    is_taken_as,
    slot_for,
    take,
)
from mlbt_convlab.dst.party import described_party, is_alone
from mlbt_convlab.dst.segments import segments
from mlbt_convlab.dst.spare_values import (
    doubt_if_unread,
    drop_borrowed_values,
    use_bare_answer,
    use_differing_value,
    use_spare_values,
)
from mlbt_convlab.dst.stays import described_stay

_SAME = re.compile(r"\b(same|(entire|whole) (party|group)|that day)\b")
_IN_TIME = re.compile(
    r"\b((in|on) time|be late|(by|for|before|at|miss) (the|my|our|that) (\w+ )?(booked|booking|reserv\w+))\b"
)
_MOVED_TO = re.compile(r"\b(move|push|shift|bring|reschedule)\b[a-z ]* to $")
_LONGEST_PARAPHRASE = 5


def ground_details(draft: Draft) -> None:
    """Check the new days, times and counts against the parsed ones, and add those that the tracker missed."""
    ground_bounds(draft)
    _arrive_in_time(draft)
    derived = {}
    if draft.domain in draft.schema.tracked:
        _read_as_hour(draft)
        derived = _worked_out(draft)
    for pair, value in draft.new_values(*PARSED).items():
        if pair not in derived:
            _ground_value(draft, pair, value)
    draft.values |= derived
    draft.turn.doubts.update(pair for pair, value in derived.items() if value != "1" or not is_alone(draft.turn.text))
    _note_invalid(draft)
    is_possible_order = draft.turn.probability(Intent.ORDER) >= POSSIBLE / 2 and not draft.turn.wavers
    is_about_a_journey = bool(draft.turn.requests and draft.schema.bounds(draft.domain))
    if draft.turn.has(*ABOUT_A_BOOKING, Intent.SEARCH) or is_possible_order or is_about_a_journey:
        _add_missed(draft, derived)
    use_bare_answer(draft)
    _drop_faint_days(draft, derived)
    drop_overtaken_bound(draft)
    doubt_if_unread(draft)
    _note_confirmed(draft)
    for mention in draft.turn.mentions:
        if mention.role is ValueRole.ASKED and mention.exact:
            _note_supposed(draft, mention)


def _arrive_in_time(draft: Draft) -> None:
    """A ride "in time for the booking" ends at the booking's time, and does not start then."""
    bounds = [(draft.domain, slot) for slot in draft.schema.bounds(draft.domain)]
    start = draft.new_values().get(bounds[0]) if len(bounds) == 2 else None
    if start and _IN_TIME.search(draft.turn.text) and not draft.evidence(bounds[0], start):
        draft.revert(bounds[0])
        draft.values.setdefault(bounds[1], start)


def _drop_faint_days(draft: Draft, derived: dict[Pair, str]) -> None:
    """Beside a change by an amount, a new day that the role head is unsure of is only the reason for it."""
    for pair, value in draft.new_values(SlotType.DAY).items() if derived and draft.turn.has(Intent.CHANGE) else ():
        is_faint = all(one.confidence < SURE for one in draft.evidence(pair, value))
        if is_faint and pair not in derived and pair in draft.before:
            draft.revert(pair)


def _add_missed(draft: Draft, derived: dict[Pair, str]) -> None:
    for segment in segments(draft):
        if segment is not draft:
            drop_borrowed_values(segment)
        use_spare_values(segment, worked_out=[pair for pair in derived if pair[0] == segment.domain])
    use_differing_value(draft)


def _worked_out(draft: Draft) -> dict[Pair, str]:
    """The details of the turn's domain that follow from its words, and are not among them."""
    found, turn = described_stay(draft), draft.turn
    for slot in detail_slots(draft.schema, draft.domain) if turn.has(*ABOUT_A_BOOKING) else ():
        pair, value = (draft.domain, slot), None
        if turn.probability(Intent.CHANGE) >= POSSIBLE and pair in draft.before:
            value = changed_by_an_amount(draft, pair)
        if draft.schema.slot(slot).counts_people:
            value = value or described_party(draft, slot)
        if value:
            found.setdefault(pair, value)
    return found


def _note_supposed(draft: Draft, mention: ValueMention) -> None:
    pair = slot_for(draft, mention)
    if pair and is_detail(draft, pair) and is_valid(draft.schema.slot(pair[1]), mention.value):
        draft.turn.supposed[pair] = mention.value


def _evidence_and_rivals(draft: Draft, pair: Pair, value: str) -> tuple[list[ValueMention], list[ValueMention]]:
    """The mentions that support `value`, and the unused ones that `pair` could have instead."""
    spec, evidence = draft.schema.slot(pair[1]), draft.evidence(pair, value)
    if spec.type is SlotType.TIME:
        evidence = [mention for mention in evidence if not is_taken_as(draft, mention, SlotType.NUMBER)]
    if spec.is_bound and not evidence:
        return [], [mention for mention in draft.unused() if mention.type is SlotType.TIME]
    rivals = [mention for mention in draft.unused() if slot_for(draft, mention) == pair]
    lacks_unit = any(rival.slot for rival in rivals) and not any(mention.slot for mention in evidence)
    is_outranked = lacks_unit or (rivals and not any(mention.is_wish for mention in evidence))
    return [] if is_outranked else evidence, rivals


def _ground_value(draft: Draft, pair: Pair, value: str) -> None:
    spec, (evidence, rivals) = draft.schema.slot(pair[1]), _evidence_and_rivals(draft, pair, value)
    if (is_detail(draft, pair) or spec.type is not SlotType.NUMBER) and not is_valid(spec, value):
        draft.revert(pair)
    elif evidence:
        ground_stated(draft, pair, max(evidence, key=lambda mention: mention.is_wish))
    elif not _is_same_as_elsewhere(draft, pair, value):
        marked = [one.value for one in draft.unused() if one.type is SlotType.TEXT]
        has_words = spec.counts_people and any(len(words.split()) <= _LONGEST_PARAPHRASE for words in marked)
        if rivals or draft.turn.invalid or not (has_words or _is_reference(draft, pair, value)):
            draft.revert(pair)
        else:
            draft.turn.doubts.add(pair)
        for mention in rivals[-1:]:
            take(draft, pair, mention)


def _is_reference(draft: Draft, pair: Pair, value: str) -> bool:
    """Whether another slot of the kind, or the system's last turn, has the value."""
    slot_type, system_utterance = draft.schema.slot(pair[1]).type, "".join(draft.state.utterances[-1:])
    others = [one for (_, slot), one in draft.before.items() if draft.schema.slot(slot).type is slot_type]
    earlier = " ".join(draft.state.utterances[-4:]) if slot_type is not SlotType.NUMBER else system_utterance
    return value in others or bool(re.search(rf"(?<![\w:]){re.escape(value)}(?![\w:])", earlier))


def _read_as_hour(draft: Draft) -> None:
    """A booking is moved to a time, and never to a number of people, as in "move it to 8"."""
    times = [(draft.domain, slot) for slot in detail_slots(draft.schema, draft.domain)]
    times = [pair for pair in times if pair in draft.before and draft.schema.slot(pair[1]).type is SlotType.TIME]
    for mention in draft.turn.mentions if len(times) == 1 and draft.turn.has(Intent.CHANGE) else ():
        is_bare = mention.type is SlotType.NUMBER and not mention.slot and mention.value.isdecimal()
        if is_bare and _MOVED_TO.search(draft.turn.text, 0, mention.start):
            for pair in draft.new_values(SlotType.NUMBER):
                draft.revert(pair)
            draft.values[times[0]] = standard_time(mention.value)


def _is_same_as_elsewhere(draft: Draft, pair: Pair, value: str) -> bool:
    """Whether the user points to another booking's value, with "the same" or "in time", and there is just one."""
    if draft.schema.slot(pair[1]).role is SlotRole.END:
        times = {one for (_, slot), one in draft.before.items() if _is_booked_time(draft.schema.slot(slot))}
        return times == {value} and bool(_IN_TIME.search(draft.turn.text))
    kind = pair[1].removeprefix(BOOKING_PREFIX)
    others = {
        one for other, one in draft.before.items() if other != pair and other[1].removeprefix(BOOKING_PREFIX) == kind
    }
    return others == {value} and bool(_SAME.search(draft.turn.text))


def _is_booked_time(spec: SlotSpec) -> bool:
    return spec.type is SlotType.TIME and spec.role is SlotRole.DETAIL


def _note_confirmed(draft: Draft) -> None:
    """A value that was only implied is stated once the user points to it."""
    own = draft.state.domains.get(draft.domain)
    for slot in own.doubtful if own and draft.turn.has(Intent.ORDER) and not draft.state.standing(draft.domain) else ():
        pair = draft.domain, slot
        if pair in draft.values and _is_same_as_elsewhere(draft, pair, draft.values[pair]):
            draft.turn.stated.add(pair)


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
