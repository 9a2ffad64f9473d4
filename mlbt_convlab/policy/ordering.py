"""New bookings. One is made only on a sure order whose entity and details are all stated and valid."""

from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.bookings import Proposal, detail_slots
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import CHOICE, NAME
from mlbt_convlab.dialogue.understanding import LIKELY, POSSIBLE, SURE
from mlbt_convlab.dst.cues import is_indifferent, leaves_choice, names_a_booking, points_to_an_offer, speaks_of_booking
from mlbt_convlab.policy import ledger
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct


def given_details(context: DomainContext) -> list[str]:
    """The booking details that the user's latest turn changed or stated."""
    own = context.state
    return [slot for slot in detail_slots(context.schema, context.domain) if slot in own.changed + own.stated]


def is_searching(context: DomainContext) -> bool:
    """Whether the user's latest turn changed the search."""
    return bool(set(context.state.changed) - set(detail_slots(context.schema, context.domain)))


def asks_for_receipt(context: DomainContext) -> bool:
    """Whether the user is waiting for what only a booking can tell them."""
    return any(act.slot in context.state.open_requests for act in context.receipt)


def is_entity_settled(decision: Decision, context: DomainContext) -> bool:
    """Whether the user knows, or has fixed, the entity that a booking would be of."""
    own, result, schema = context.state, context.result, context.schema
    if schema.domain(context.domain).on_demand:
        return True
    if result.row is None or (decision.state.awaits_choice and own.chosen is None):
        return False
    was_offered = own.focus == result.row and result.entity.get(NAME, "").lower() == decision.state.offered.get(
        context.domain
    )
    has_bound = any(schema.slot(slot).is_bound for slot in result.constrained_slots) and not result.unstated
    text = decision.turn.text
    has_no_preference = CHOICE in own.mentioned or leaves_choice(text) or is_indifferent(text)
    is_left_to_us = has_no_preference and bool(result.constraints)
    return (
        result.named
        or len(result.matches) == 1
        or has_bound
        or is_left_to_us
        or (was_offered and not is_searching(context))
    )


def _strength(decision: Decision, context: DomainContext) -> float:
    """How sure it is that the user wants the booking made."""
    own, turn = context.state, decision.turn
    strength = turn.probability(Intent.ORDER)
    if own.booking_offered and context.domain == decision.state.previous_domain:
        strength = max(strength, turn.probability(Intent.AGREE))
    is_answer = bool(set(own.answered) & set(given_details(context)))
    goes_on = own.changed or own.stated or own.chose or asks_for_receipt(context) or turn.has(Intent.AGREE)
    if own.ordered and goes_on and not turn.has(Intent.CHAT, Intent.CHECK, Intent.UNKNOWN):
        # An order that has waited through a search is read back.
        return 1.0 if given_details(context) or own.answered else max(strength, LIKELY)
    if is_answer and strength >= LIKELY:
        return LIKELY if own.enquired and not names_a_booking(turn.text) else 1.0
    if (set(own.changed) & set(given_details(context)) or asks_for_receipt(context)) and not turn.has(Intent.CHAT):
        return max(strength, POSSIBLE)
    return max(strength, LIKELY) if _is_worth_offering(decision, context) else strength


def _is_worth_offering(decision: Decision, context: DomainContext) -> bool:
    """Whether nothing is lacking, and the user has picked the entity, said yes to it or asked the way back."""
    own, turn = context.state, decision.turn
    if not context.can_book or turn.requests or turn.wavers or turn.has(Intent.ABOUT, Intent.CHECK, Intent.COMPARE):
        return False
    is_accepted = turn.has_only(Intent.AGREE) and context.result.named and "?" not in decision.state.last_reply
    return is_accepted or (own.chose and not context.booking) or turn.has(Intent.RETURN)


def _missing(context: DomainContext) -> list[str]:
    """A journey from a place to itself lacks its destination."""
    return context.missing or (
        context.schema.places(context.domain)[1:] if goes_nowhere(context, context.details) else []
    )


def goes_nowhere(context: DomainContext, details: dict[str, str]) -> bool:
    """Whether `details` are of a journey from a place to itself."""
    places = [details.get(slot, "") for slot in context.schema.places(context.domain)]
    return len(places) == 2 and all(places) and spelling_key(places[0]) == spelling_key(places[1])


def ask_for(decision: Decision, context: DomainContext, slots: list[str]) -> None:
    """Ask for `slots`, and note that."""
    context.state.asked = sorted({*context.state.asked, *slots})
    decision.ask(ScriptedAct(Say.ASK, context.domain, slots=tuple(slots)))


def follow_order(decision: Decision, context: DomainContext, amends: bool = False) -> None:
    """Book, read back, or ask for what is missing. `amends` is for a turn that corrects a read-back."""
    own, turn = context.state, decision.turn
    strength = LIKELY if amends else _strength(decision, context)
    # Details that come with a question, and with no word for a booking, may only explain the question.
    is_asking = bool(turn.requests) and not (own.ordered or asks_for_receipt(context) or speaks_of_booking(turn.text))
    # Details that come with a search, and with no word for a booking, may only describe the trip.
    is_describing = (
        is_searching(context) and not own.ordered and not own.booking_offered and bool(given_details(context))
    )
    is_describing &= context.result.searchable and not names_a_booking(turn.text)
    own.enquired |= is_describing
    is_unordered = own.enquired and not own.ordered and not names_a_booking(turn.text) and not turn.has(Intent.AGREE)
    if turn.is_hedged or is_asking or is_describing or is_unordered:
        strength = min(strength, LIKELY)
    if strength < POSSIBLE:
        return
    if context.is_booked and context.booking:
        if turn.has(Intent.ORDER) and not turn.has(Intent.SEARCH) and context.domain not in decision.script.settled:
            decision.say(ledger.about(Say.STANDS, context.booking))
        return
    own.ordered |= strength >= SURE
    _take_next_step(decision, context, strength)


def _take_next_step(decision: Decision, context: DomainContext, strength: float) -> None:
    own, result, turn = context.state, context.result, decision.turn
    if result.is_empty and strength >= LIKELY and not turn.unknown_name:
        decision.say(ScriptedAct(Say.NOTHING_TO_BOOK, context.domain))
    has_entity = not result.searchable or (result.row is not None and not turn.unknown_name and not turn.candidates)
    is_settled = is_entity_settled(decision, context)
    if not has_entity or (not is_settled and (decision.state.awaits_choice or not result.constraints)):
        return
    missing = _missing(context)
    if missing and set(missing) <= set(own.asked) and is_indifferent(turn.text) and not given_details(context):
        own.ordered, own.booking_declined = False, True
        decision.script.statements.append(ScriptedAct(Say.NEEDS_DETAILS))
    elif missing:
        wants_it = (strength >= LIKELY and not turn.wavers) or given_details(context)
        own.booking_declined |= turn.wavers and not wants_it
        if wants_it and (not is_searching(context) or (is_settled and turn.has(Intent.ORDER))):
            ask_for(decision, context, missing)
    elif strength >= LIKELY or not context.booking or given_details(context):
        _book_or_read_back(decision, context, is_sure=strength >= SURE and is_settled)


def _off_the_search(context: DomainContext) -> list[str]:
    """The slots in which a journey that the user picked by its number has another day or route than they gave."""
    result = context.result
    given = [slot for slot in context.schema.domain(context.domain).needed_to_offer if slot in context.belief]
    return [
        slot for slot in given if result.row not in result.database.query(context.domain, {slot: context.belief[slot]})
    ]


def _book_or_read_back(decision: Decision, context: DomainContext, is_sure: bool) -> None:
    proposal = Proposal(domain=context.domain, row=context.result.row, details=context.details)
    for booking in decision.state.standing(context.domain):
        if (booking.row, booking.details) == (proposal.row, proposal.details):
            decision.say(ledger.about(Say.STANDS, booking))
            return
    # A search's constraints no longer matter once the user orders a venue that was named, but a journey's do.
    is_named_venue = context.result.named and NAME in context.result.entity
    searched = [] if is_named_venue else context.result.constrained_slots
    in_doubt = set(context.state.doubtful) & {*context.details, *searched, NAME}
    is_assumed = bool(context.result.unstated) and not context.result.named
    # "Book it" means what was offered, and a turn that also changes the search ends at something else.
    has_moved = is_searching(context) and context.state.ever_named and context.state.focus != proposal.row
    is_assumed |= has_moved and points_to_an_offer(decision.turn.text)
    differing = _off_the_search(context)
    if differing and proposal.row is not None:
        decision.say(ScriptedAct(Say.FACTS, context.domain, rows=(proposal.row,), slots=tuple(differing)))
    if is_sure and not in_doubt and not is_assumed and not differing and not context.result.unchecked:
        ledger.book(decision, proposal)
    else:
        ledger.read_back(decision, proposal)
