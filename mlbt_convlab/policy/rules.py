"""The rules of a turn, in order. What they leave open, the policy head decides."""

import re

from mlbt_convlab.dialogue.bookings import BookingService, BookingStatus
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.understanding import POSSIBLE, Understanding
from mlbt_convlab.policy import ledger
from mlbt_convlab.policy.answers import answer_questions
from mlbt_convlab.policy.booking_flow import follow_bookings
from mlbt_convlab.policy.cancelling import meant_bookings
from mlbt_convlab.policy.choosing import follow_choice
from mlbt_convlab.policy.one_place import find_part, introduce
from mlbt_convlab.policy.ordering import asks_for_receipt, is_searching
from mlbt_convlab.policy.script import Decision, Say, Script, ScriptedAct

_SEVERAL = re.compile(r"\b(both|all)( of)?( the| my| our)? (booking )?ref|\b(references|refs|reference numbers)\b")
_CONFIRMATIONS = (Say.BOOKED, Say.CHANGED)


def apply_rules(database: Database, state: DialogueState, service: BookingService) -> Script:
    """Act on the latest turn in `state`: book, change or cancel through `service`, and script what must be said."""
    decision = Decision(database, state, service)
    ledger.announce(decision)
    if state.turn.has_only(Intent.REPEAT) and state.last_reply:
        decision.say(ScriptedAct(Say.REPEAT, value=state.last_reply))
        return decision.script
    decision.script.words_to_avoid = "" if state.turn.has(Intent.THANKS) else state.last_reply
    if state.turn.unoffered_domain:
        _refuse_domain(decision)
    if state.domain:
        find_part(decision)
        follow_choice(decision)
        follow_bookings(decision)
        _recap(decision)
        _note_unchecked(decision)
        answer_questions(decision)
        introduce(decision)
        _ask_which_to_book(decision)
    _talk(decision)
    script = decision.script
    is_confirmed = any(act.type in _CONFIRMATIONS for act in script.statements)
    if is_confirmed and state.domain in script.settled and not state.deferred:
        script.question = script.question or ScriptedAct(Say.MORE)
    return script


def _refuse_domain(decision: Decision) -> None:
    """The rest of the turn is still answered, if it is about a domain on offer."""
    decision.script.statements.append(ScriptedAct(Say.NOT_OFFERED, value=decision.turn.unoffered_domain))
    if not decision.turn.domains:
        decision.script.settled.add(decision.state.domain)


def _recap(decision: Decision) -> None:
    """Say what has been booked, when the user asks that or asks for a receipt."""
    state, turn, script = decision.state, decision.turn, decision.script
    context = decision.context(state.domain)
    wants_receipt = asks_for_receipt(context) and context.booking is not None and not context.state.ordered
    if (
        not (turn.has(Intent.RECAP) or wants_receipt)
        or any(act.details for act in script.statements)
        or (script.question and not turn.has_only(Intent.RECAP, Intent.CHECK))
    ):
        return
    known = [booking for booking in state.bookings if booking.status is not BookingStatus.REPLACED]
    own = [booking for booking in known if booking.domain == state.domain and booking.status is BookingStatus.MADE]
    meant = (meant_bookings(decision, known) or known) if turn.has(Intent.RECAP) else own[-1:]
    if not turn.has(Intent.RECAP) and _SEVERAL.search(turn.text):
        meant = state.standing()
    standing = Say.STANDS if turn.has(Intent.RECAP) else Say.RECEIPT
    for booking in meant:
        decision.say(ledger.about(standing if booking.status is BookingStatus.MADE else Say.WAS_CANCELLED, booking))
    if not meant:
        decision.say(ScriptedAct(Say.NOTHING_BOOKED))
    script.settled.add(state.domain)
    receipt = decision.schema.receipt_slots(state.domain)
    context.state.open_requests = [slot for slot in context.state.open_requests if slot not in receipt]
    if not context.result.searchable:
        turn.requests, context.state.open_requests = [], []


def _note_unchecked(decision: Decision) -> None:
    """A new constraint that the table has no column for, or that was waived, is never ignored in silence."""
    context = decision.context(decision.state.domain)
    slots = tuple(slot for slot in context.result.unchecked if slot in context.state.changed)
    if slots:
        decision.script.statements.insert(0, ScriptedAct(Say.UNCHECKED, context.domain, slots=slots))
    if decision.turn.unknown_place and not decision.turn.unknown_name:
        decision.script.statements.insert(0, ScriptedAct(Say.UNKNOWN_PLACE, value=decision.turn.unknown_place))
    if decision.turn.landmark and (district := context.schema.district_slot(context.domain)):
        told = ScriptedAct(Say.SAME_DISTRICT, slots=(district,), value=decision.turn.landmark)
        decision.script.statements.insert(0, told)
    if context.result.waived and is_searching(context) and context.domain not in decision.script.settled:
        decision.ask(ScriptedAct(Say.NONE_WITHOUT, context.domain, slots=tuple(context.result.waived)))


def _ask_which_to_book(decision: Decision) -> None:
    state = decision.state
    is_vague = (
        decision.turn.has(Intent.ORDER, Intent.PICK, Intent.AGREE) and state.domain not in decision.script.settled
    )
    if is_vague and state.awaits_choice and state.options:
        rows = tuple(entity.row for entity in state.options)
        decision.ask(ScriptedAct(Say.WHICH_OF, state.options[0].domain, rows=rows))


def _talk(decision: Decision) -> None:
    """Turns about the conversation itself, small talk, and turns that were not understood."""
    state, turn = decision.state, decision.turn
    has_content = any(own.changed or own.stated or own.chose or own.open_requests for own in state.domains.values())
    if turn.has(Intent.RESTART):
        decision.script.statements.insert(0, ScriptedAct(Say.RESTARTED))
        decision.script.statements += [ledger.about(Say.STANDS, booking) for booking in state.standing()]
        if not has_content:
            decision.ask(ScriptedAct(Say.GREETING))
    if has_content or decision.script.statements:
        return
    has_acts = any(act.domain in turn.domains or act.slot for act in state.user_acts)
    if turn.has(Intent.HELP) and not turn.has(Intent.SEARCH):
        decision.say(ScriptedAct(Say.HELP))
    elif turn.has_only(Intent.CHAT, Intent.GREET) and not has_acts:
        decision.say(ScriptedAct(Say.OUT_OF_SCOPE if turn.has(Intent.CHAT) else Say.GREETING))
    elif not turn.text or (not state.user_acts and _has_no_intent(turn)):
        decision.ask(ScriptedAct(Say.NOT_UNDERSTOOD))


def _has_no_intent(turn: Understanding) -> bool:
    """Whether the intent head, in a model that has one, finds nothing. A faint search is left to the policy head."""
    may_search = turn.probability(Intent.SEARCH) >= POSSIBLE / 2
    return Intent.CHAT in turn.intents and turn.probability(*Intent) < POSSIBLE and not may_search
