"""Writing a turn into the dialogue state. Training, scoring and serving all do it here."""

import re

from mlbt_convlab.dialogue.acts import INFORM, NOT_BOOK, REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import Belief, changed_pairs, filled
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import NAME, Schema, SlotRole
from mlbt_convlab.dialogue.state import DialogueState, DomainState

_KEPT_UTTERANCES = 44
_WANTS_ANOTHER = re.compile(
    r"\b(another|a different|any other|some other) (one|options?|places?|suggestions?|choices?|recommendations?)\b"
    r"|\b(suggest|recommend) (something else|another)\b|\b(don't|do not) (like|want) (that|this)\b"
)
_DECLINES_BOOKING = re.compile(
    r"(\bno need|(n't|\bnot) (need|want|looking|ready|interested)|\b(do not"
    r"|(?<!why )don't)(?= book)) (\w+ ){0,4}(book|reserv)"
)


def add_system_turn(state: DialogueState, text: str, database: Database) -> None:
    """Note a normalised system turn. The first entity that it names in a domain becomes the focus."""
    state.utterances = [*state.utterances[-_KEPT_UTTERANCES:], text]
    for domain, row in reversed(database.mentions(text)):
        state.offered[domain] = database.tables[domain][row][NAME].lower()
        state.of(domain).focus = row


def add_user_turn(
    state: DialogueState, schema: Schema, *, text: str, belief: Belief, acts: list[DialogueAct], domain: str
) -> None:
    """Note a user's turn.

    Args:
        state: The state to change.
        schema: What the slots mean.
        text: The normalised turn.
        belief: The belief state after it.
        acts: Its acts.
        domain: Its domain, or "" if no domain has come up yet.
    """
    for domain_state in state.domains.values():
        domain_state.changed, domain_state.mentioned = [], []
    for changed_domain, slot in changed_pairs(filled(state.belief), filled(belief)):
        state.of(changed_domain).changed.append(slot)
    for act in acts:
        if act.intent == REQUEST and act.slot not in state.of(act.domain).open_requests:
            state.of(act.domain).open_requests.append(act.slot)
        elif act.intent == INFORM and act.slot:
            state.of(act.domain).mentioned.append(act.slot)
    state.utterances = [*state.utterances[-_KEPT_UTTERANCES:], text]
    state.belief, state.user_acts = belief, acts
    state.previous_domain, state.domain = state.domain, domain
    for domain_state in state.domains.values():
        _follow_search(domain_state, schema)
    if domain:
        _follow_wishes(state.of(domain), schema, text)


def _follow_search(state: DomainState, schema: Schema) -> None:
    state.asked = [slot for slot in state.asked if slot not in state.changed]
    search = {slot for slot in state.changed if schema.slot(slot).role is not SlotRole.DETAIL}
    if NAME in search or search - set(state.open_requests):
        state.by_name = NAME in search
    if search - {NAME}:
        state.named, state.rejected = False, []
    if any(schema.slot(slot).is_bound for slot in search):
        state.focus = None


def _follow_wishes(state: DomainState, schema: Schema, text: str) -> None:
    if any(schema.slot(slot).role is SlotRole.DETAIL for slot in state.changed + state.mentioned):
        state.booking_declined = False
    if NOT_BOOK in state.mentioned or _DECLINES_BOOKING.search(text):
        state.booking_declined = True
    if state.named and state.focus is not None and not state.booking and _WANTS_ANOTHER.search(text):
        state.rejected.append(state.focus)
        state.focus, state.named = None, False
