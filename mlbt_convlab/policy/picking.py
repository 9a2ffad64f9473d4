"""Which option a turn picks: by its place in the list, by a word of its name, or as the cheaper."""

import re

from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.text import plain
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.options import (
    all_matches,
    offer_choice,
    price_slot,
)
from mlbt_convlab.policy.script import Decision

_THE_OTHER = re.compile(r"\bthe other\b(?! (ones|\w+s)\b)")
_THE_CHEAPER = re.compile(r"\b(book|reserve|take|with|for|have) the cheaper\b")
_PLACES = {
    r"first|1st|former|top|(?:number|option) (?:1|one)": 0,
    r"second|2nd|(?:number|option) (?:2|two)": 1,
    r"third|3rd|(?:number|option) (?:3|three)": 2,
    r"fourth|4th|(?:number|option) (?:4|four)": 3,
    r"fifth|5th|(?:number|option) (?:5|five)": 4,
    r"last|latter|final|bottom": -1,
}
_A_CERTAIN_ONE = re.compile(r"\b(?:the|an?|any|that) (\w{4,}) ones?\b")
_ONLY_A_WORD = re.compile(r"(?:(?:ok|okay|yes|just|the)\W+)*(\w{4,})(?:\W+(?:please|then|thanks))*\W*")


def picked_option(decision: Decision, context: DomainContext) -> Mention | None:
    """The entity that the turn picks without naming it, if any."""
    options, turn = decision.state.options, decision.turn
    if len(options) == 1 and decision.state.awaits_choice and turn.has(Intent.AGREE):
        return options[0]
    if by_word := _picked_by_a_word(decision, context):
        return by_word
    discussed = [entity for entity in decision.state.discussed if entity.domain == decision.state.domain]
    options = options or (discussed if len(discussed) > 1 else [])
    if not options and context.result.named and len(context.result.matches) == 2:
        rows = sorted(context.result.matches, key=lambda row: row != context.result.row)
        options = [Mention(context.domain, row) for row in rows if not context.schema.bounds(context.domain)]
    others = [entity for entity in options if entity.row != decision.state.of(entity.domain).focus]
    if len(options) == 2 and len(others) == 1 and _THE_OTHER.search(turn.text) and not turn.entities:
        return others[0]
    if len(options) > 1 and not turn.entities and _THE_CHEAPER.search(turn.text) and not turn.has(Intent.COMPARE):
        return _cheapest_of(decision, options)
    if turn.entities or not options or not turn.has(Intent.PICK):
        return None
    places = [place for cue, place in _PLACES.items() if re.search(rf"\b(?:{cue})\b", turn.text)]
    if turn.text.strip(".!").isdecimal():
        places = [int(turn.text.strip(".!")) - 1]
    return options[places[0]] if len(places) == 1 and places[0] < len(options) else None


def _cheapest_of(decision: Decision, options: list[Mention]) -> Mention | None:
    """If no one of `options` costs least, the user is asked which they mean."""
    database, domain = decision.database, options[0].domain
    slot = price_slot(database, domain)
    prices = [database.magnitudes(domain, slot)[entity.row] if slot else None for entity in options]
    known = [price for price in prices if price is not None]
    if len(known) == len(options) and known.count(min(known)) == 1:
        return options[known.index(min(known))]
    offer_choice(decision, options)
    return None


def _picked_by_a_word(decision: Decision, context: DomainContext) -> Mention | None:
    """The only entity in view whose name has the word in "the outdoor one", or in the bare answer "the clinic"."""
    state, text = decision.state, decision.turn.text
    found = _A_CERTAIN_ONE.search(text) or (_ONLY_A_WORD.fullmatch(text) if state.awaits_choice else None)
    is_a_value = found and any(one.targets and one.start <= found.start(1) < one.end for one in decision.turn.mentions)
    is_a_place = found and any(re.fullmatch(cue, found[1]) for cue in _PLACES)
    if not found or is_a_value or is_a_place or decision.turn.entities or not context.result.searchable:
        return None
    table = decision.database.tables[context.domain]
    offered = [entity.row for entity in state.options if entity.domain == context.domain]
    for rows in (offered, all_matches(decision, context)):
        fitting = [row for row in rows if found[1] in plain(table[row].get(context.name.slot, "")).split()]
        if len(fitting) == 1:
            return Mention(context.domain, fitting[0])
    return None
