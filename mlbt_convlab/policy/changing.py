"""Changes to a booking that stands. A change is one call of the service, with `replaces` set."""

import re

from mlbt_convlab.dialogue.bookings import Booking, Proposal
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.understanding import POSSIBLE
from mlbt_convlab.policy import ledger
from mlbt_convlab.policy.cancelling import meant_bookings
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.ordering import given_details, goes_nowhere, is_searching
from mlbt_convlab.policy.script import Decision, Say

_AS_WELL = re.compile(r"day (too|also|as well)\b")
_TO_THAT = re.compile(
    r"\b(to|take|have|for) (that|this)( one| \w+)?( instead| then| please)*([,.!]|\W*$)|\b(that|this) one instead\b"
)
_SWITCH = re.compile(r"\b(switch|swap|move|change) (me|us|it|(my|our|the) \w+) to\b")
_ADDITIONAL = re.compile(r"\b(too|also|as well|another|second|additional|separate)\b")


def booking_to_change(decision: Decision, context: DomainContext) -> Booking | None:
    """The standing booking of the domain that the turn names or describes, else its latest."""
    standing = decision.state.standing(context.domain)
    named = [booking for booking in standing if (booking.domain, booking.row) in decision.turn.entities]
    return next(reversed(named or meant_bookings(decision, standing) or standing), None)


def _has_new_entity(decision: Decision, context: DomainContext, booking: Booking) -> bool:
    points_to_it = context.result.named and bool(_TO_THAT.search(decision.turn.text))
    return (context.state.chose or is_searching(context) or points_to_it) and context.result.row != booking.row


def is_change(decision: Decision, context: DomainContext, booking: Booking) -> bool:
    """Whether the turn is about `booking`, and not about a further one."""
    turn, given = decision.turn, given_details(context)
    is_another_day = any(context.schema.slot(slot).type is SlotType.DAY for slot in context.state.changed)
    if is_another_day and _AS_WELL.search(turn.text):
        return False
    is_likelier = turn.probability(Intent.CHANGE) >= turn.probability(Intent.ORDER)
    if (turn.has(Intent.CHANGE) and is_likelier) or _SWITCH.search(turn.text):
        return True
    if context.state.changing and (given or is_searching(context)):
        return True
    if context.state.ordered or _has_new_entity(decision, context, booking) or turn.has(Intent.RETURN, Intent.CHAT):
        return False
    differing = [slot for slot in given if context.details.get(slot) != booking.details.get(slot)]
    if not differing or (turn.has(Intent.ORDER) and _ADDITIONAL.search(turn.text)):
        return False
    # A whole order for another day or another journey is a further booking.
    specs = map(context.schema.slot, differing)
    is_elsewhen = any(spec.type is SlotType.DAY or spec.is_place for spec in specs)
    is_whole = len(given) >= len(booking.details) and turn.probability(Intent.CHANGE) < POSSIBLE
    return not (is_whole and is_elsewhen)


def changed(decision: Decision, context: DomainContext, booking: Booking, values: dict[str, str]) -> Proposal:
    """`booking` with the new `values`. A journey that is given one of its two times loses the other."""
    details, bounds = dict(booking.details), context.schema.bounds(context.domain)
    if values.keys() & set(bounds):
        details = {slot: value for slot, value in details.items() if slot not in bounds}
    row = context.result.row if _has_new_entity(decision, context, booking) else booking.row
    return Proposal(domain=context.domain, row=row, details=details | values, replaces=decision.state.place_of(booking))


def follow_change(decision: Decision, context: DomainContext, booking: Booking, amends: Proposal | None = None) -> None:
    """Change `booking`, read the change back, or ask what it is. `amends` is a read-back that the turn corrects."""
    own, turn = context.state, decision.turn
    if (
        turn.unknown_name
        or turn.candidates
        or (_has_new_entity(decision, context, booking) and context.result.row is None)
    ):
        own.changing = True
        return
    values = {slot: context.details[slot] for slot in given_details(context) if slot in context.details}
    proposal = changed(decision, context, booking, (amends.details if amends else {}) | values)
    if amends and not _has_new_entity(decision, context, booking):
        proposal.row = amends.row
    if (proposal.row, proposal.details) == (booking.row, booking.details) or goes_nowhere(context, proposal.details):
        own.changing = True
        ledger.restore_details(decision, booking)
        decision.say(ledger.about(Say.STANDS, booking))
        decision.ask(ledger.about(Say.ASK_CHANGE, booking))
        return
    is_answer = own.changing and turn.has(Intent.CHANGE, Intent.ORDER) and not turn.is_hedged
    is_sure = turn.is_sure(Intent.CHANGE) or is_answer
    is_only_one = len(decision.state.standing(context.domain)) == 1 or bool(turn.entities)
    in_doubt = any((context.domain, slot) in turn.doubts for slot in values) or proposal.row != booking.row
    if is_sure and is_only_one and not in_doubt and not amends and not turn.has(Intent.ENQUIRE, Intent.CANCEL):
        ledger.book(decision, proposal)
    else:
        ledger.read_back(decision, proposal)
