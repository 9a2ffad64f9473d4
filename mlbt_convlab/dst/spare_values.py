"""The days, times and counts that the user wants and the tracker left unused."""

from collections.abc import Collection
from dataclasses import replace

from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.understanding import LIKELY, POSSIBLE, SURE
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.mentions import overlap
from mlbt_convlab.dst.parsed_values import PARSED, is_detail, is_taken_as, slot_for, take


def use_spare_values(draft: Draft, worked_out: Collection[Pair]) -> None:
    """A wanted value that no slot holds fills its slot. If it cannot, the whole order is in doubt.

    The values that were `worked_out` account for all other mentions of their type.
    """
    turn, unused = draft.turn, draft.unused()
    invalid = [value.words for value in turn.invalid]
    parsed = [one for one in turn.mentions if one.type in PARSED and one.is_wish and one.value not in invalid]
    spent = {draft.schema.slot(slot).type for _, slot in worked_out}
    parsed = [one for one in parsed if one.type not in spent]
    pairs = [slot_for(draft, mention) for mention in parsed]
    for mention, pair in zip(parsed, pairs, strict=True):
        is_spare = mention in unused or (
            pair and pair not in draft.values and not is_taken_as(draft, mention, SlotType.TIME)
        )
        if not is_spare:
            continue
        if pair and pair not in draft.new_values() and mention.role in (ValueRole.WANTED, ValueRole.EXACT):
            take(draft, pair, mention)
            is_only_one = pairs.count(pair) == 1 and pair not in draft.before
            if mention.confidence < SURE and not is_only_one:
                turn.doubts.add(pair)
        elif mention.confidence >= (LIKELY if turn.has(Intent.CHANGE) else SURE):
            turn.doubts.update(pair for pair in draft.new_values() if is_detail(draft, pair))


def drop_borrowed_values(segment: Draft) -> None:
    """A value from another domain's clause gives way to the one in the clause of `segment`."""
    own = {slot_for(segment, mention) for mention in segment.turn.mentions if mention.is_wish}
    for pair, value in segment.new_values(*PARSED).items():
        if pair in own and not segment.evidence(pair, value):
            segment.revert(pair)


def use_bare_answer(draft: Draft) -> None:
    """A turn that is only a number answers the one count that the agent asked for."""
    own, mentions = draft.state.domains.get(draft.domain), draft.turn.mentions
    asked = [slot for slot in own.asked if draft.schema.slot(slot).type is SlotType.NUMBER] if own else []
    is_bare = len(mentions) == 1 and mentions[0].type is SlotType.NUMBER and len(draft.turn.text.split()) <= 2
    if is_bare and len(asked) == 1 and mentions[0].slot in ("", asked[0]) and not draft.new_values():
        take(draft, (draft.domain, asked[0]), replace(mentions[0], role=ValueRole.WANTED))
        draft.turn.intents[Intent.ORDER] = max(draft.turn.probability(Intent.ORDER), POSSIBLE)


def use_differing_value(draft: Draft) -> None:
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
        take(draft, pair, mention)
        draft.turn.doubts.add(pair)


def doubt_if_unread(draft: Draft) -> None:
    """Wanted words with a figure in them that nothing could read may have been meant as a detail."""
    unread = [one for one in draft.unused() if one.type is SlotType.TEXT and any(map(str.isdigit, one.value))]
    if any(not any(other.type in PARSED and overlap(one, other) for other in draft.turn.mentions) for one in unread):
        draft.turn.doubts.update(pair for pair in draft.new_values() if is_detail(draft, pair))
