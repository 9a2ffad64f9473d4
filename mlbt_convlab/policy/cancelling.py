"""Finding the booking that a turn means, and cancelling it."""

import re

from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.bookings import Booking, Proposal
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import NAME, SlotType
from mlbt_convlab.dialogue.understanding import SURE, ValueMention
from mlbt_convlab.policy import ledger
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_EVERY = re.compile(r"\b(both|all|everything|every|bookings|reservations|them)\b")
_KEEP = re.compile(r"\b(keep|except|but not|leave the)\b")
_IDENTIFYING = (SlotType.NAME, SlotType.CODE, SlotType.DAY, SlotType.TIME, SlotType.NUMBER)


def _fits(decision: Decision, mention: ValueMention, booking: Booking) -> bool:
    """Whether `mention` is the entity of `booking`, or one of its details."""
    entity = {} if booking.row is None else decision.database.tables[booking.domain][booking.row]
    if mention.type is SlotType.NUMBER and mention.slot:
        return booking.details.get(mention.slot) == mention.value
    keys = {spelling_key(mention.value), *(target.key for target in mention.targets)}
    return any(
        spelling_key(value) in keys
        for value in [*entity.values(), *booking.details.values(), *booking.receipt.values()]
    )


def _clues(decision: Decision) -> list[ValueMention]:
    """The values that can tell bookings apart. In a turn that also orders or changes, the wanted ones are the news."""
    turn = decision.turn
    clues = [mention for mention in turn.mentions if mention.type in _IDENTIFYING and mention.value != "1"]
    return [
        mention for mention in clues if not mention.is_wish or not turn.has(Intent.ORDER, Intent.CHANGE, Intent.SEARCH)
    ]


def meant_bookings(decision: Decision, bookings: list[Booking]) -> list[Booking]:
    """Those of `bookings` that fit the turn's nouns and values best, oldest first."""
    domains = decision.turn.domains
    bookings = [booking for booking in bookings if booking.domain in domains] if domains else bookings
    clues, scores = _clues(decision), []
    for booking in bookings:
        fitting = [mention for mention in clues if _fits(decision, mention, booking)]
        # A venue's name means its own booking before a taxi to it.
        is_named = booking.row is not None and any(mention.type is SlotType.NAME for mention in fitting)
        scores.append((is_named, len(fitting)))
    return [booking for booking, score in zip(bookings, scores, strict=True) if score == max(scores)]


def _names_another(decision: Decision, booking: Booking) -> bool:
    names = [mention for mention in _clues(decision) if any(target.slot == NAME for target in mention.targets)]
    return bool(names) and not any(_fits(decision, mention, booking) for mention in names)


def _is_plain(decision: Decision, meant: list[Booking]) -> bool:
    """Whether the turn surely cancels just this booking, and nothing in it speaks of another."""
    turn = decision.turn
    if len(meant) > 1 or turn.probability(Intent.CANCEL) < SURE or turn.has(Intent.ENQUIRE, Intent.CHANGE):
        return False
    has_other_words = any(mention.type is SlotType.TEXT for mention in turn.mentions)
    may_mean_another = len(decision.state.standing()) > 1 and _KEEP.search(turn.text)
    fits = all(_fits(decision, mention, meant[0]) for mention in _clues(decision))
    return fits and not has_other_words and not may_mean_another


def follow_cancellation(decision: Decision) -> None:
    """Cancel the one booking that the user plainly means, and read back anything less."""
    state, turn = decision.state, decision.turn
    meant = [one for one in meant_bookings(decision, state.standing()) if not _names_another(decision, one)]
    if not meant and turn.has(Intent.ORDER, Intent.SEARCH):
        meant = state.standing()[-1:] if not _clues(decision) else []
    if not meant:
        state.of(state.domain).ordered = False
        decision.say(ScriptedAct(Say.NO_BOOKING))
        return
    decision.script.settled.update(() if turn.has(Intent.SEARCH) else [state.domain])
    is_plain = _is_plain(decision, meant)
    if not _EVERY.search(turn.text) and len(turn.domains) < 2:
        meant = [one for one in meant if one.domain == state.domain][-1:] or meant[-1:]
    proposal = Proposal(domain=meant[-1].domain, cancels=list(map(state.place_of, meant)))
    if not decision.service.can_cancel:
        decision.say(ledger.about(Say.CANNOT_CANCEL, meant[-1]))
    elif is_plain:
        ledger.carry_out(decision, proposal)
    else:
        ledger.read_back(decision, proposal)
