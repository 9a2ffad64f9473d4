"""Keeping a turn to the domains that are on offer. The network knows them all."""

from mlbt_convlab.dialogue.intents import Intent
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
