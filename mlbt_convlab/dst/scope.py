"""Keeping a turn to the domains that are on offer. The network knows them all."""

from mlbt_convlab.dialogue.belief import changed_pairs
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import NAME
from mlbt_convlab.dst.cues import is_indifferent
from mlbt_convlab.dst.draft import Draft


def keep_to_offered_domains(draft: Draft) -> None:
    """Note a wish for another domain, and give any other turn that the network placed there to one on offer."""
    offered, turn = draft.database.domains, draft.turn
    strays = {pair: value for pair, value in draft.new_values().items() if pair[0] not in offered}
    draft.values = {pair: value for pair, value in draft.values.items() if pair[0] in offered}
    called = [domain for domain in turn.domains if domain in offered]
    others, turn.domains = [domain for domain in turn.domains if domain not in offered], called
    if draft.domain in offered:
        wished = [domain for domain in others if any(pair[0] == domain for pair in strays)]
        turn.unoffered_domain = wished[0] if wished else ""
        return
    linked = [target.domain for mention in turn.mentions for target in mention.targets]
    is_a_wish = turn.has(Intent.SEARCH, Intent.ORDER) and not (called or linked or draft.state.domain)
    if draft.domain in others or is_a_wish:
        turn.unoffered_domain = draft.domain
    draft.domain = [*called, *linked, *filter(None, [draft.state.domain]), *offered][0]
    if turn.unoffered_domain and not called:
        turn.intents, turn.mentions, turn.requests = dict.fromkeys(turn.intents, 0.0), [], []
        return
    for (_, slot), value in strays.items():
        if slot in draft.schema.tracked.get(draft.domain, ()) and not turn.unoffered_domain:
            draft.values[draft.domain, slot] = value


def _is_one_place(draft: Draft, domain: str) -> bool:
    return bool(domain) and NAME not in draft.schema.tracked.get(domain, ()) and not draft.schema.receipt_slots(domain)


def stay_at_one_place(draft: Draft) -> None:
    """The tracker saw few turns about a place such as a hospital. It leaves one only on a sign of another domain."""
    called = [domain for domain in draft.turn.domains if _is_one_place(draft, domain)]
    is_unfounded = draft.domain not in {*draft.turn.domains, *draft.state.domains} and not draft.new_values()
    if len(called) == 1 and (_is_one_place(draft, draft.domain) or is_unfounded):
        draft.domain = called[0]
    here, turn = draft.domain if _is_one_place(draft, draft.domain) else draft.state.domain, draft.turn
    if not _is_one_place(draft, here) or turn.has(Intent.ORDER, Intent.CHANGE, Intent.CANCEL):
        return
    signalled = {*turn.domains, *(target.domain for mention in turn.mentions for target in mention.targets)}
    if turn.has(Intent.SEARCH) and here not in signalled and not is_indifferent(turn.text):
        return
    for pair in changed_pairs(draft.before, draft.values):
        if pair[0] not in {here, *signalled}:
            draft.revert(pair)
    draft.domain = draft.domain if draft.domain in signalled else here
