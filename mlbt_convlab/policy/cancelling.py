"""Finding the booking that a turn means, and cancelling it."""

import re

from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.bookings import Booking, Proposal
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import NAME, SlotType
from mlbt_convlab.dialogue.understanding import ValueMention
from mlbt_convlab.dst.cues import clauses
from mlbt_convlab.policy import ledger
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct

_EVERY = re.compile(r"\b(both|all|everything|every|bookings|reservations|them)\b")
_PART = re.compile(r"\b(nights?|one of|last|first|extra|part)\b")
_CANCELS = re.compile(r"\b(cancel\w*|scrap|drop|call off|ditch|remove|delete)\b")
_IDENTIFYING = (SlotType.NAME, SlotType.CODE, SlotType.DAY, SlotType.TIME, SlotType.NUMBER)


def is_partial(text: str) -> bool:
    """Whether the turn may mean only a part of a booking, such as its last night."""
    return bool(_PART.search(text))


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


def _scope(decision: Decision) -> list[re.Match[str]]:
    """The clauses that say which booking is meant: not those about what to keep, and first those that say cancel."""
    acting = clauses(decision.turn.text, keeping=False)
    telling = [clause for clause in acting if _CANCELS.search(clause[0])]
    is_for_all = any(_EVERY.search(clause[0]) for clause in telling) and not _clues(decision, acting)
    has_booked_noun = any(decision.state.standing(domain) for domain in _domains(decision, acting))
    is_enough = _domains(decision, telling) or _clues(decision, telling) or (is_for_all and not has_booked_noun)
    return telling if is_enough else acting


def _is_inside(mention: ValueMention, scope: list[re.Match[str]]) -> bool:
    return any(clause.start() <= mention.start < clause.end() for clause in scope)


def _domains(decision: Decision, scope: list[re.Match[str]]) -> list[str]:
    words = " ".join(clause[0] for clause in scope)
    return [domain for domain in decision.turn.domains if decision.schema.domain_noun(domain).search(words)]


def _clues(decision: Decision, scope: list[re.Match[str]]) -> list[ValueMention]:
    """The values that can tell bookings apart. In a turn that also orders or changes, the wanted ones are the news."""
    turn, clues = decision.turn, []
    has_news = turn.has(Intent.ORDER, Intent.CHANGE, Intent.SEARCH)
    for mention in turn.mentions:
        is_clue = mention.type in _IDENTIFYING and mention.value != "1" and not (has_news and mention.is_wish)
        if is_clue and _is_inside(mention, scope):
            clues.append(mention)
    return clues


def meant_bookings(decision: Decision, bookings: list[Booking]) -> list[Booking]:
    """Those of `bookings` that fit the turn's nouns and values best, oldest first."""
    scope = _scope(decision)
    domains, clues, scores = _domains(decision, scope), _clues(decision, scope), []
    bookings = [booking for booking in bookings if booking.domain in domains] if domains else bookings
    for booking in bookings:
        fitting = [mention for mention in clues if _fits(decision, mention, booking)]
        # A venue's name means its own booking before a taxi to it.
        is_named = booking.row is not None and any(mention.type is SlotType.NAME for mention in fitting)
        scores.append((is_named, len(fitting)))
    return [booking for booking, score in zip(bookings, scores, strict=True) if score == max(scores)]


def _names_another(decision: Decision, booking: Booking) -> bool:
    clues = _clues(decision, _scope(decision))
    names = [mention for mention in clues if any(target.slot == NAME for target in mention.targets)]
    return bool(names) and not any(_fits(decision, mention, booking) for mention in names)


def _is_kept(decision: Decision, booking: Booking) -> bool:
    kept = clauses(decision.turn.text, keeping=True)
    names = [mention for mention in _clues(decision, kept) if mention.type is SlotType.NAME]
    is_named = booking.row is not None and any(_fits(decision, mention, booking) for mention in names)
    return is_named or (booking.domain in _domains(decision, kept) and not names)


def _is_plain(decision: Decision, booking: Booking) -> bool:
    """Whether the turn surely cancels just this booking, and nothing in it speaks of another."""
    turn = decision.turn
    if not turn.is_sure(Intent.CANCEL) or turn.has(Intent.CHANGE):
        return False
    scope = [clause for clause in clauses(turn.text, keeping=False) if _CANCELS.search(clause[0])] or _scope(decision)
    marked = [one for one in turn.mentions if one.type is SlotType.TEXT and _is_inside(one, scope)]
    has_other_words = marked or is_partial(turn.text)
    is_own_domain = set(turn.domains) <= {booking.domain}
    fits = all(_fits(decision, mention, booking) for mention in _clues(decision, _scope(decision)))
    return fits and not has_other_words and not clauses(turn.text, keeping=True) and is_own_domain


def _candidates(decision: Decision) -> list[Booking]:
    standing = decision.state.standing()
    if len(standing) > 1:
        standing = [booking for booking in standing if not _is_kept(decision, booking)]
    meant = [one for one in meant_bookings(decision, standing) if not _names_another(decision, one)]
    is_replacing = decision.turn.has(Intent.ORDER, Intent.SEARCH) and not _clues(decision, _scope(decision))
    return meant or (standing[-1:] if is_replacing else [])


def follow_cancellation(decision: Decision) -> None:
    """Cancel the one booking that the user plainly means, read back anything less, or ask which it is."""
    state, turn, meant = decision.state, decision.turn, _candidates(decision)
    if not meant:
        decision.say(ScriptedAct(Say.LEFT_ALONE if state.of(state.domain).ordered else Say.NO_BOOKING))
        state.of(state.domain).ordered = False
        return
    if not turn.has(Intent.SEARCH):
        decision.script.settled.add(state.domain)
    scope = _scope(decision)
    is_several = len(_domains(decision, scope)) > 1 or any(_EVERY.search(clause[0]) for clause in scope)
    chosen = meant if is_several else meant[-1:]
    proposal = Proposal(domain=chosen[-1].domain, cancels=list(map(state.place_of, chosen)))
    if not decision.service.can_cancel:
        decision.say(ledger.about(Say.CANNOT_CANCEL, chosen[-1]))
    elif len(meant) == 1 and _is_plain(decision, meant[0]):
        ledger.carry_out(decision, proposal)
    elif len(meant) > 1 and not is_several and (turn.wavers or meant[-1].domain != state.previous_domain):
        state.awaits_cancellation = True
        decision.script.statements += [ledger.about(Say.STANDS, booking) for booking in meant]
        decision.ask(ScriptedAct(Say.WHICH_TO_CANCEL))
    else:
        ledger.read_back(decision, proposal)
