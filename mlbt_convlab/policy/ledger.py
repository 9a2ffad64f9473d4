"""Carrying out a booking, a change or a cancellation, and telling the user. No other code calls the service."""

from mlbt_convlab.dialogue.bookings import (
    Booking,
    BookingRequest,
    BookingService,
    BookingStatus,
    Proposal,
    is_refusal,
    read_receipt,
    simulated_booking,
)
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct


def place_booking(
    database: Database, state: DialogueState, proposal: Proposal, service: BookingService
) -> Booking | None:
    """Call the service once, and enter what it made in `state` before anything else can fail. None is a refusal."""
    domain, row = proposal.domain, proposal.row
    replaced = None if proposal.replaces is None else state.bookings[proposal.replaces]
    entity = {} if row is None else dict(database.tables[domain][row])
    request = BookingRequest(domain, row, entity, dict(proposal.details), replaced.result if replaced else None)
    result = service.book(request) if service.book else simulated_booking(database, request)
    if is_refusal(result):
        return None
    booking = Booking(domain=domain, row=row, details=dict(proposal.details), receipt={}, result=result)
    state.bookings.append(booking)
    if replaced:
        replaced.status, booking.is_change = BookingStatus.REPLACED, True
    booking.receipt = read_receipt(database.schema, domain, result)
    return booking


def about(kind: Say, booking: Booking | Proposal) -> ScriptedAct:
    """The act of that `kind` about `booking`, with its entity and every detail."""
    rows = () if booking.row is None else (booking.row,)
    receipt = booking.receipt if isinstance(booking, Booking) else {}
    return ScriptedAct(kind, booking.domain, rows=rows, details=booking.details, receipt=receipt)


def announce(decision: Decision) -> None:
    """Tell the user of every booking and cancellation that no reply has yet."""
    for booking in decision.state.bookings:
        if booking.told:
            continue
        booking.told = True
        if booking.status is BookingStatus.CANCELLED:
            decision.say(about(Say.CANCELLED, booking))
        elif booking.status is BookingStatus.MADE:
            decision.say(about(Say.CHANGED if booking.is_change else Say.BOOKED, booking))
            _close_order(decision, booking)


def _close_order(decision: Decision, booking: Booking) -> None:
    """The details stay in the belief state. For a further booking, they must be stated or confirmed again."""
    own, receipt = decision.state.of(booking.domain), decision.schema.receipt_slots(booking.domain)
    own.ordered = own.enquired = own.changing = own.booking_declined = own.booking_offered = False
    own.doubtful, own.asked = list(booking.details), []
    own.open_requests = [slot for slot in own.open_requests if slot not in receipt]
    if booking.row is not None:
        own.name(booking.row)


def restore_details(decision: Decision, booking: Booking) -> None:
    """Put the details of `booking` back into the belief state, after a change that did not happen."""
    values = decision.state.belief.setdefault(booking.domain, {})
    current = decision.context(booking.domain).details
    values |= {slot: value for slot, value in booking.details.items() if current.get(slot) != value}


def book(decision: Decision, proposal: Proposal) -> None:
    """Make or change a booking, and say how that went."""
    own = decision.state.of(proposal.domain)
    if booking := place_booking(decision.database, decision.state, proposal, decision.service):
        restore_details(decision, booking)
        announce(decision)
        return
    decision.say(about(Say.REFUSED, proposal))
    own.doubtful, own.open_requests = [], []
    if proposal.replaces is None:
        own.ordered = True
    else:
        own.changing = True
        restore_details(decision, decision.state.bookings[proposal.replaces])
        decision.say(about(Say.STANDS, decision.state.bookings[proposal.replaces]))


def cancel(decision: Decision, booking: Booking) -> None:
    """Cancel a booking, and say how that went."""
    service = decision.service
    if service.cancel and not service.cancel(booking.result):
        decision.say(about(Say.NOT_CANCELLED, booking))
        return
    booking.status, booking.told = BookingStatus.CANCELLED, False
    own, values = decision.state.of(booking.domain), decision.state.belief.get(booking.domain, {})
    own.ordered = own.changing = False
    for slot in set(own.doubtful) & booking.details.keys():
        values.pop(slot, None)
    announce(decision)


def carry_out(decision: Decision, proposal: Proposal) -> None:
    """Do what `proposal` says."""
    for place in proposal.cancels:
        cancel(decision, decision.state.bookings[place])
    if not proposal.cancels:
        book(decision, proposal)


def read_back(decision: Decision, proposal: Proposal) -> None:
    """Ask whether to do what `proposal` says. A reply has room for one question."""
    if decision.script.question:
        return
    decision.state.proposal = proposal
    if not proposal.cancels:
        decision.ask(about(Say.READ_BACK if proposal.replaces is None else Say.READ_BACK_CHANGE, proposal))
        if proposal.row is not None:
            decision.state.of(proposal.domain).name(proposal.row)
        return
    bookings = [decision.state.bookings[place] for place in proposal.cancels]
    if len(bookings) == 1:
        decision.ask(about(Say.READ_BACK_CANCEL, bookings[0]))
        return
    for booking in bookings:
        decision.say(about(Say.TO_CANCEL, booking))
    decision.ask(ScriptedAct(Say.READ_BACK_CANCEL_ALL))
