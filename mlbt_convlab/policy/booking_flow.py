"""The booking flow: whether a turn orders, changes, cancels or enquires, and how it answers a read-back."""

import re

from mlbt_convlab.dialogue.bookings import BookingStatus, Proposal, is_valid
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import NAME, SlotType
from mlbt_convlab.dialogue.understanding import POSSIBLE, SURE
from mlbt_convlab.dst.cues import points_to_an_offer, wavers
from mlbt_convlab.policy import ledger
from mlbt_convlab.policy.cancelling import follow_cancellation, is_partial
from mlbt_convlab.policy.changing import booking_to_change, changed, follow_change, is_change
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.ordering import (
    ask_for,
    asks_for_receipt,
    follow_order,
    given_details,
    is_entity_settled,
    is_searching,
)
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_YES_AND = re.compile(r"(yes|yeah|yep)(,? please)?[.!,] (and|also|then)\b")
_CLEAR_YES = 0.8
_LONGEST_CHOICE, _LONGEST_YES = 4, 8
_INVALID = {SlotType.NUMBER: Say.INVALID_NUMBER, SlotType.TIME: Say.INVALID_TIME, SlotType.DAY: Say.INVALID_DAY}


def follow_bookings(decision: Decision) -> None:
    """Do what the turn asks of the bookings, and no more."""
    state, turn = decision.state, decision.turn
    proposal, state.proposal = state.proposal, None
    if proposal and _chooses_another_to_cancel(decision, proposal):
        follow_cancellation(decision)
        return
    answered = proposal.domain if proposal and _answer_read_back(decision, proposal) else None
    has_news = any(own.changed for own in state.domains.values())
    rivals = [Intent.ENQUIRE, Intent.CHANGE] if has_news or is_partial(turn.text) else [Intent.ENQUIRE]
    is_cancel = turn.has(Intent.CANCEL) and turn.probability(Intent.CANCEL) >= turn.probability(*rivals)
    is_cancel |= (
        state.awaits_cancellation
        and bool(turn.domains or turn.mentions)
        and not turn.has(Intent.DECLINE, Intent.ORDER, Intent.SEARCH)
    )
    state.awaits_cancellation = False
    if is_cancel and not answered:
        follow_cancellation(decision)
        if not turn.has(Intent.ORDER) or decision.script.question:
            return
    for domain in list(state.domains):
        is_touched = (domain == state.domain and not answered) or state.of(domain).changed or state.of(domain).stated
        if domain != answered and is_touched and domain in decision.schema.tracked:
            _follow_domain(decision, decision.context(domain))
    if proposal and not answered:
        _ask_again(decision, proposal)
    elif not answered:
        _follow_order_left_behind(decision)


def _follow_order_left_behind(decision: Decision) -> None:
    """In "book that one, and I need a room too", the turn's domain is the new one and the order is of the old."""
    state, turn = decision.state, decision.turn
    left, (opening, *_) = state.previous_domain, re.split(r"[.!] |\band\b", turn.text)
    if left in ("", state.domain) or left in decision.script.settled or left not in decision.schema.tracked:
        return
    is_ordered = turn.has(Intent.ORDER) and points_to_an_offer(opening) and not wavers(opening)
    if is_ordered and not decision.schema.domain_noun(state.domain).search(opening):
        context = decision.context(left)
        if context.result.named and context.receipt:
            follow_order(decision, context, amends=True)


def _chooses_another_to_cancel(decision: Decision, proposal: Proposal) -> bool:
    """Such as "no, the restaurant"."""
    turn = decision.turn
    is_elsewhere = bool(turn.domains) and proposal.domain not in turn.domains
    return bool(proposal.cancels) and is_elsewhere and len(turn.text.split()) <= _LONGEST_CHOICE


def _is_amended(decision: Decision, context: DomainContext, proposal: Proposal) -> bool:
    has_other_entity = (context.state.chose or is_searching(context)) and context.result.row != proposal.row
    has_other_details = any(context.details.get(slot) != proposal.details.get(slot) for slot in given_details(context))
    return bool(has_other_entity or has_other_details or decision.turn.invalid or decision.turn.unknown_name)


def _is_yes(decision: Decision, context: DomainContext, proposal: Proposal) -> bool:
    """A plain yes, or the same order again."""
    turn = decision.turn
    if proposal.cancels:
        objections, is_repeated = [Intent.DECLINE, Intent.CHANGE], turn.is_sure(Intent.CANCEL)
        is_repeated &= not turn.mentions and set(turn.domains) <= {proposal.domain}
    else:
        objections = [Intent.DECLINE, Intent.CANCEL]
        repeating = Intent.ORDER if proposal.replaces is None else Intent.CHANGE
        is_repeated = turn.is_sure(repeating) and decision.state.domain == proposal.domain
        # A user who ordered, hears the details and asks for the receipt has confirmed them.
        receipt = decision.schema.receipt_slots(proposal.domain)
        is_repeated |= context.state.ordered and bool(set(turn.requests) & set(receipt))
        if not given_details(context) and proposal.replaces is None:
            objections.append(Intent.CHANGE)
    if turn.has(*objections, Intent.ENQUIRE):
        return False
    # A booking that the agent itself proposed takes a plain yes, and not one that opens a longer remark.
    is_unordered = not (proposal.cancels or proposal.replaces is not None or context.state.ordered)
    is_remark = is_unordered and len(turn.text.split()) > _LONGEST_YES and not turn.has(Intent.ORDER)
    if _YES_AND.match(turn.text) and decision.state.domain != proposal.domain and not proposal.cancels:
        return not turn.wavers
    return ((turn.probability(Intent.AGREE) >= _CLEAR_YES and not is_remark) or is_repeated) and not turn.wavers


def _names_another_booking(decision: Decision, proposal: Proposal) -> bool:
    """Whether the turn changes a booking that it names, and that is not the one that was read back."""
    state, turn = decision.state, decision.turn
    linked = {target.key for mention in turn.mentions for target in mention.targets if target.slot == NAME}
    for booking in state.standing() if turn.has(Intent.CHANGE) and not proposal.cancels else ():
        name = "" if booking.row is None else decision.database.tables[booking.domain][booking.row].get(NAME, "")
        is_read_back = state.place_of(booking) == proposal.replaces or booking.row == proposal.row
        if decision.schema.slot(NAME).key(name) in linked and not is_read_back:
            return True
    return False


def _answer_read_back(decision: Decision, proposal: Proposal) -> bool:
    """Act on a yes, a correction or a no. Returns False if the turn is none of them."""
    context, turn = decision.context(proposal.domain), decision.turn
    replaced = None if proposal.replaces is None else decision.state.bookings[proposal.replaces]
    if _names_another_booking(decision, proposal):
        return False
    if not proposal.cancels and _is_amended(decision, context, proposal):
        if (
            turn.invalid
            or turn.has(Intent.ENQUIRE, Intent.CHAT)
            or turn.has_only(Intent.SEARCH, Intent.DECLINE, Intent.ANOTHER)
        ):
            return False
        if replaced:
            follow_change(decision, context, replaced, amends=proposal)
        else:
            follow_order(decision, context, amends=True)
    elif _is_yes(decision, context, proposal):
        ledger.carry_out(decision, proposal)
    elif turn.has(Intent.DECLINE, Intent.CHANGE) or (turn.has(Intent.CANCEL) and not proposal.cancels):
        return _drop(decision, context, proposal)
    else:
        return False
    return True


def _drop(decision: Decision, context: DomainContext, proposal: Proposal) -> bool:
    own, turn = context.state, decision.turn
    if proposal.replaces is not None:
        ledger.restore_details(decision, decision.state.bookings[proposal.replaces])
    # "No, the other one" and "no, change it instead" are turns of their own.
    if turn.has(Intent.CANCEL, Intent.CHANGE) and (proposal.cancels or proposal.replaces is not None):
        proposal.repeated = True
        return False
    if turn.has(Intent.CHANGE):
        own.ordered = True
        decision.ask(ledger.about(Say.ASK_CHANGE, proposal))
        return True
    own.ordered = own.changing = False
    own.booking_declined = True
    decision.script.statements.append(ScriptedAct(Say.LEFT_ALONE))
    if turn.has(Intent.CANCEL) and not proposal.cancels:
        decision.script.statements += [ledger.about(Say.STILL_STANDS, one) for one in decision.state.standing()]
    if not turn.has(Intent.SEARCH, Intent.ANOTHER, Intent.THANKS):
        decision.script.settled.add(decision.state.domain)
    return True


def _ask_again(decision: Decision, proposal: Proposal) -> None:
    """A read-back that the user passed over, without changing anything, is asked once more."""
    own, turn = decision.state.of(proposal.domain), decision.turn
    has_moved_on = own.changed or own.chose or turn.has(Intent.DECLINE, Intent.RESTART, Intent.SEARCH, Intent.ANOTHER)
    if not proposal.repeated and not has_moved_on and decision.state.domain == proposal.domain:
        proposal.repeated = True
        ledger.read_back(decision, proposal)
    else:
        _say_what_still_stands(decision, proposal)


def _say_what_still_stands(decision: Decision, proposal: Proposal) -> None:
    """A user who moves on from the read-back of a cancellation may believe that it was carried out."""
    state = decision.state
    is_open = state.awaits_cancellation or (state.proposal and state.proposal.cancels)
    for place in () if is_open else proposal.cancels:
        if state.bookings[place].status is BookingStatus.MADE and not proposal.repeated:
            decision.script.statements.append(ledger.about(Say.STILL_STANDS, state.bookings[place]))


def _follow_domain(decision: Decision, context: DomainContext) -> None:
    own, turn = context.state, decision.turn
    booking, acting = booking_to_change(decision, context), turn.probability(Intent.ORDER, Intent.CHANGE)
    if not context.receipt:
        if (
            turn.probability(Intent.ORDER) >= SURE
            and context.domain == decision.state.domain
            and not is_searching(context)
        ):
            decision.say(ScriptedAct(Say.NOT_BOOKABLE, context.domain))
    elif turn.invalid and context.domain == decision.state.domain:
        _refuse_invalid(decision, context, has_booking=booking is not None)
    elif turn.has(Intent.ENQUIRE) and turn.probability(Intent.ENQUIRE) > acting - POSSIBLE:
        _follow_enquiry(decision, context)
    elif turn.has(Intent.DECLINE) and not turn.has(Intent.ORDER, Intent.CHANGE):
        own.booking_declined |= own.booking_offered or own.ordered or bool(given_details(context))
        _drop_order(decision, context)
    elif booking and is_change(decision, context, booking):
        follow_change(decision, context, booking)
    elif not turn.has(Intent.RECAP) or turn.has(Intent.ORDER):
        follow_order(decision, context)


def _drop_order(decision: Decision, context: DomainContext) -> None:
    own, turn = context.state, decision.turn
    if own.ordered and turn.has_only(Intent.DECLINE, Intent.CANCEL) and not own.changed:
        decision.say(ScriptedAct(Say.LEFT_ALONE, context.domain))
    own.ordered = own.changing = False


def _refuse_invalid(decision: Decision, context: DomainContext, has_booking: bool) -> None:
    own, turn, invalid = context.state, decision.turn, decision.turn.invalid[0]
    own.changing = has_booking and turn.probability(Intent.CHANGE) > turn.probability(Intent.ORDER)
    own.ordered |= turn.probability(Intent.ORDER) >= SURE and not own.changing
    decision.say(ScriptedAct(_INVALID[invalid.type], context.domain, value=invalid.words))
    alike = [slot for slot in context.askable if context.schema.slot(slot).type is invalid.type]
    alike = [slot for slot in alike if slot not in decision.database.columns.get(context.domain, ())] or alike
    unset = [slot for slot in alike if not is_valid(context.schema.slot(slot), context.belief.get(slot, ""))]
    # What the invalid value was to replace must be stated again, or confirmed.
    own.doubtful = sorted({*own.doubtful, *alike} - set(own.stated))
    if alike:
        ask_for(decision, context, (unset or alike)[:1])


def _follow_enquiry(decision: Decision, context: DomainContext) -> None:
    """A question books nothing. One about availability, which only booking can answer, gets a read-back."""
    own, turn = context.state, decision.turn
    own.enquired, own.ordered = True, False
    booking = booking_to_change(decision, context)
    supposed = {slot: context.details[slot] for slot in given_details(context) if slot in context.details}
    supposed |= {slot: value for (domain, slot), value in turn.supposed.items() if domain == context.domain}
    is_about_booking = booking is not None and not (own.chose or is_searching(context))
    if booking and is_about_booking:
        ledger.restore_details(decision, booking)
    is_open = not turn.requests or asks_for_receipt(context)
    if not is_open or turn.has(Intent.UNKNOWN) or turn.unknown_name or not is_entity_settled(decision, context):
        return
    may_offer = not turn.has(Intent.DECLINE)
    if booking and is_about_booking:
        proposal = changed(decision, context, booking, supposed)
        decision.say(ScriptedAct(Say.NO_AVAILABILITY if supposed else Say.DONT_KNOW, context.domain))
        if may_offer and proposal.details != booking.details:
            ledger.read_back(decision, proposal)
        else:
            decision.say(ledger.about(Say.STANDS, booking))
        return
    if context.missing and is_searching(context) and not turn.entities:
        return
    decision.say(ScriptedAct(Say.NO_AVAILABILITY, context.domain))
    proposal = Proposal(domain=context.domain, row=context.result.row, details=context.details)
    if may_offer and context.missing:
        own.booking_offered = True
        decision.ask(ledger.about(Say.OFFER_BOOK, proposal))
    elif may_offer:
        ledger.read_back(decision, proposal)
