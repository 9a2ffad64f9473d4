"""Grounding what a turn asks for, in the domain of the entity that it asks about."""

import re

from mlbt_convlab.dialogue.acts import REQUEST, DialogueAct
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import LIKELY, POSSIBLE
from mlbt_convlab.dst.columns import follow_extra_columns
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.prices import follow_free_entry, follow_price_limit, follow_same_price
from mlbt_convlab.dst.reading import Prediction
from mlbt_convlab.dst.superlatives import note_superlative
from mlbt_convlab.model.sequence import request_label

_SEVERAL = re.compile(r"\b(both|each|and|too|also|as well)\b")
_ANOTHER_SUBJECT = re.compile(
    r"(\W*\b(and|what about|how about|same|for|of|the|oops|sorry|no|not|oh|i meant?|actually|then|please)\b)*\W*"
)
_AND_FOR = re.compile(r"(^|[.!,] )((and|same|also)( also| now| then)? (for|of)|(and )?(what|how) about for) (the )?$")
_COSTS_NOTHING = re.compile(r"(?<![\w-])(?<!step )(?<!gluten )(?<!smoke )free( to \w+( in)?| entry)?\W*$")


def asked_slots(prediction: Prediction) -> list[str]:
    """The slots that either head finds a question about. The tracker's head yields to an off-table question."""
    slots = [act.slot for act in prediction.acts if act.intent == REQUEST]
    if prediction.intents is None:
        return list(dict.fromkeys(slots))
    prefix = request_label("")
    asked = {
        label.removeprefix(prefix): chance for label, chance in prediction.intents.items() if label.startswith(prefix)
    }
    if max(prediction.intents[Intent.UNKNOWN], prediction.intents[Intent.CHAT]) >= POSSIBLE:
        slots = []
    return list(dict.fromkeys(slots + [slot for slot, chance in asked.items() if chance >= LIKELY]))


def own_slot(database: Database, domain: str, slot: str) -> str:
    """The slot of `domain` that means `slot`, as an attraction's price is its entrance fee; `slot` if none does."""
    schema = database.schema
    own, names = schema.slots.get(domain, []), {slot, *schema.slot(slot).synonyms}
    if slot in own or slot in database.columns.get(domain, ()):
        return slot
    return next((one for one in own if names & {one, *schema.slot(one).synonyms}), slot)


def _repeated_requests(draft: Draft) -> list[str]:
    """A turn that only puts another name in the place of the last one asks the last question again."""
    turn, rest = draft.turn, draft.turn.text
    for mention in turn.mentions:
        rest = rest.replace(mention.value, "")
    is_elliptical = any(_AND_FOR.search(turn.text, 0, one.start) for one in turn.mentions[:1])
    is_elliptical &= not turn.has(Intent.ORDER, Intent.CHANGE, Intent.CHECK, Intent.ENQUIRE)
    if not turn.entities or not (is_elliptical or _ANOTHER_SUBJECT.fullmatch(rest)) or draft.state.proposal:
        return []
    asked = [act.slot for act in draft.state.user_acts if act.intent == REQUEST]
    asked = [slot for slot in asked if slot not in draft.schema.receipt_slots(draft.domain)]
    if asked:
        turn.intents.pop(Intent.UNKNOWN, None)
    return asked


def _also_named(draft: Draft) -> list[str]:
    """The heads often miss a slot of free text in a list of requests, as in "the hours and the address"."""
    named = []
    for slot in draft.schema.slots_with_role(draft.domain, SlotRole.ATTRIBUTE):
        spec = draft.schema.slot(slot)
        if spec.type is SlotType.TEXT and any(f" {name}" in draft.turn.text for name in (slot, *spec.synonyms)):
            named.append(slot)
    return named


def ground_requests(draft: Draft, prediction: Prediction) -> list[DialogueAct]:
    """Set the turn's requests, and return them as acts. Those for another domain stay there unless it names a venue."""
    turn, domain, schema = draft.turn, draft.domain, draft.schema
    elsewhere = [act for act in prediction.acts if act.intent == REQUEST and act.domain != domain]
    has_come_up = {*draft.state.domains, *turn.domains, *(other for other, _ in draft.values)}
    has_come_up |= {target.domain for mention in turn.mentions for target in mention.targets}
    elsewhere = [act for act in elsewhere if act.domain in has_come_up.intersection(draft.database.domains)]
    if domain != prediction.domain or turn.has(Intent.UNKNOWN, Intent.CHAT) or (turn.entities and not turn.domains):
        elsewhere = []
    # A model without the understanding heads tends to ask for a slot in every domain that has it.
    elsewhere = [act for act in elsewhere if prediction.intents is not None or act.domain in turn.domains]
    own = {act.slot for act in prediction.acts if act.intent == REQUEST and act.domain == domain}
    if turn.domains == [domain] and not _SEVERAL.search(turn.text):
        elsewhere = [act for act in elsewhere if act.slot not in own and turn.mentions]
    slots = [slot for slot in turn.requests if slot in own or slot not in {act.slot for act in elsewhere}]
    for mention in turn.mentions if turn.has(Intent.CHECK) and not turn.has(Intent.UNKNOWN, Intent.ENQUIRE) else ():
        linked = [target.slot for target in mention.targets if target.domain == domain]
        if mention.role is ValueRole.ASKED and (mention.slot or linked):
            slots.append(mention.slot or linked[0])
    is_open = turn.has(Intent.CHECK) and not (slots or turn.has(Intent.UNKNOWN) or schema.receipt_slots(domain))
    if is_open and _COSTS_NOTHING.search(turn.text) and (price := schema.price_slot(domain)):
        slots.append(price)
    slots = [*slots, *_also_named(draft)] if slots else _repeated_requests(draft)
    turn.requests = list(dict.fromkeys(own_slot(draft.database, domain, slot) for slot in slots))
    follow_extra_columns(draft)
    follow_free_entry(draft)
    follow_same_price(draft)
    follow_price_limit(draft)
    note_superlative(draft)
    acts = [DialogueAct(REQUEST, domain, slot, "?") for slot in turn.requests if slot in schema.slots[domain]]
    return elsewhere + acts
