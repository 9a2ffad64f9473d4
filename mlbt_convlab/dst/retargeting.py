"""Finding the domain of a change. The tracker learnt from dialogues that never go back to an earlier booking."""

from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import NAME
from mlbt_convlab.dst.cues import clauses
from mlbt_convlab.dst.draft import Draft


def follow_change_of_booking(draft: Draft) -> None:
    """Move a turn that changes a booking to that booking's domain, and drop what the tracker set elsewhere."""
    turn, proposal = draft.turn, draft.state.proposal
    booked = [booking.domain for booking in draft.state.standing()] + ([proposal.domain] if proposal else [])
    if not booked or not turn.has(Intent.CHANGE) or turn.probability(Intent.ORDER) > turn.probability(Intent.CHANGE):
        return
    domain = _named_domain(draft, booked) or _implied_domain(draft, booked)
    if domain is None:
        return
    draft.domain = domain
    for pair in draft.new_values():
        if pair[0] != domain:
            draft.revert(pair)


def _named_domain(draft: Draft, booked: list[str]) -> str | None:
    """The one domain that the turn calls by a noun, outside its clauses about what to keep, if that has a booking."""
    words = " ".join(clause[0] for clause in clauses(draft.turn.text, keeping=False))
    named = [domain for domain in draft.turn.domains if draft.schema.domain_noun(domain).search(words)]
    return named[0] if len(named) == 1 and named[0] in booked else None


def _implied_domain(draft: Draft, booked: list[str]) -> str | None:
    """That of a read-back that the turn corrects, else of the latest booking that can take the turn's values."""
    proposal = draft.state.proposal
    is_a_correction = draft.turn.has(Intent.DECLINE) and not draft.turn.domains
    if proposal and is_a_correction and _can_take_values(draft, proposal.domain):
        return proposal.domain
    is_open = draft.schema.receipt_slots(draft.domain) and draft.domain in draft.state.belief
    if draft.domain in booked or is_open or draft.turn.domains or draft.turn.has(Intent.SEARCH):
        return None
    return next((domain for domain in reversed(booked) if _can_take_values(draft, domain)), None)


def _can_take_values(draft: Draft, domain: str) -> bool:
    slots = detail_slots(draft.schema, domain)
    types = {draft.schema.slot(slot).type for slot in slots}
    for mention in draft.turn.mentions:
        is_own_name = any(target.domain == domain and target.slot == NAME for target in mention.targets)
        fits = mention.slot in slots if mention.slot else mention.type in types or is_own_name
        if mention.is_wish and not fits:
            return False
    return True
