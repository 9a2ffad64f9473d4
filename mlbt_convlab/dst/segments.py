"""Splitting a turn that speaks of several domains, so that each value goes to the domain of its own clause."""

import re
from dataclasses import replace

from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import NAME
from mlbt_convlab.dst.draft import Draft

_BREAK = re.compile(r"[.;?!] |\b(?:and|also|then|plus)\b")
_AS_A_LANDMARK = re.compile(
    r"\b(from|to|as|for|at|of|near|after|before|leav\w+|between|with) (the|my|our|that) (\w+ )?$"
    r"|\b(from|near|close to|next to) $"
)


def is_a_landmark(text: str, start: int) -> bool:
    """Whether what begins at `start` only places something else, as the hotel does in "from the hotel"."""
    return bool(_AS_A_LANDMARK.search(text, 0, start))


def segments(draft: Draft) -> list[Draft]:
    """A view of `draft` for each domain of the turn, with that domain's mentions alone. They share its values."""
    text, found = draft.turn.text, []
    starts: dict[str, int] = {}
    after = 0
    for at, domain in _subjects(draft):
        breaks = [one.end() for one in _BREAK.finditer(text, after, at)]
        if domain not in starts and (breaks or not starts):
            starts[domain] = breaks[-1] if starts else 0
        after = at
    if len(starts) < 2 or draft.domain not in starts:
        return [draft]
    for (domain, start), end in zip(starts.items(), [*list(starts.values())[1:], len(text)], strict=True):
        mentions = [one for one in draft.turn.mentions if start <= one.start < end]
        if domain == draft.domain or draft.turn.has(Intent.ORDER):
            found.append(replace(draft, domain=domain, turn=replace(draft.turn, mentions=mentions)))
    return found


def _subjects(draft: Draft) -> list[tuple[int, str]]:
    """Where the turn calls a tracked domain by a noun or names one of its entities, other than as a landmark."""
    text, new, found = draft.turn.text, draft.new_values(), []
    for domain in draft.turn.domains:
        nouns = draft.schema.domain_noun(domain).finditer(text)
        found += [(noun.start(), domain) for noun in nouns if not is_a_landmark(text, noun.start())]
    for entity in draft.turn.entities:
        pair = entity.domain, NAME
        found += [(mention.start, entity.domain) for mention in draft.evidence(pair, new.get(pair, "?"))]
    return sorted(subject for subject in found if subject[1] in draft.schema.tracked)
