"""Writing a turn into the dialogue state. Training, scoring and serving all do it here."""

import re

from mlbt_convlab.dialogue.acts import INFORM, NOT_BOOK, REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import Belief, changed_pairs, filled
from mlbt_convlab.dialogue.constraints import Operator
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import NAME, Schema, SlotRole
from mlbt_convlab.dialogue.state import DialogueState, DomainState
from mlbt_convlab.dialogue.understanding import LIKELY, Understanding
from mlbt_convlab.dst.cues import will_see_to_it

_KEPT_UTTERANCES = 44
_WANTS_ANOTHER = re.compile(
    r"\b(another|a different|any other|some other) (one|options?|places?|suggestions?|choices?|recommendations?)\b"
    r"|\b(suggest|recommend) (something else|another)\b|\b(don't|do not) (like|want) (that|this)\b"
)
DECLINES_BOOKING = re.compile(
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
    state: DialogueState, schema: Schema, *, turn: Understanding, belief: Belief, acts: list[DialogueAct], domain: str
) -> None:
    """Note a user's turn.

    Args:
        state: The state to change.
        schema: What the slots mean.
        turn: What was understood of it. A corpus's turn has only its text.
        belief: The belief state after it.
        acts: Its acts.
        domain: Its domain, or "" if no domain has come up yet.
    """
    if turn.has(Intent.RESTART):
        state.belief, state.domains, state.offered, state.proposal = {}, {}, {}, None
    _note_slots(state, turn, belief, acts)
    state.utterances = [*state.utterances[-_KEPT_UTTERANCES:], turn.text]
    state.belief, state.user_acts, state.turn = belief, acts, turn
    state.previous_domain, state.domain = state.domain, domain
    if domain != state.previous_domain or turn.has(Intent.RESTART, Intent.RETURN):
        state.deferred, state.before_deferred = "", {}
    refused = state.of(domain).focus if domain and _wants_another(state, turn) else None
    for name in dict.fromkeys([*state.domains, *turn.constraints]):
        own = state.of(name)
        _follow_constraints(own, turn, name)
        _follow_search(own, schema, has_new_constraints=name in turn.constraints)
    if domain:
        _follow_wishes(state.of(domain), schema, turn, refused)
        _follow_entities(state, schema, turn)


def _note_slots(state: DialogueState, turn: Understanding, belief: Belief, acts: list[DialogueAct]) -> None:
    for own in state.domains.values():
        own.changed, own.mentioned, own.stated, own.chose = [], [], [], False
    for domain, slot in changed_pairs(filled(state.belief), filled(belief)):
        state.of(domain).changed.append(slot)
    for domain, slot in sorted(turn.stated):
        state.of(domain).stated.append(slot)
    for act in acts:
        if act.intent == REQUEST and act.slot not in state.of(act.domain).open_requests:
            state.of(act.domain).open_requests.append(act.slot)
        elif act.intent == INFORM and act.slot:
            state.of(act.domain).mentioned.append(act.slot)


def _wants_another(state: DialogueState, turn: Understanding) -> bool:
    is_asked = turn.has(Intent.ANOTHER) if Intent.ANOTHER in turn.intents else _WANTS_ANOTHER.search(turn.text)
    is_checking = turn.requests and turn.probability(Intent.CHECK) >= LIKELY and not _WANTS_ANOTHER.search(turn.text)
    return bool(is_asked) and not is_checking and state.of(state.domain).named and not turn.entities


def _follow_constraints(own: DomainState, turn: Understanding, domain: str) -> None:
    """A new value ends its slot's doubts and bounds. Exclusions add up, until the user wants a value of the slot."""
    new = turn.constraints.get(domain, [])
    renewed = {*own.changed, *own.stated, *(one.slot for one in new if one.operator is not Operator.NONE_OF)}
    excluding = {constraint.slot for constraint in new if constraint.operator is Operator.NONE_OF}
    kept = [
        constraint
        for constraint in own.constraints
        if constraint.slot not in renewed or (constraint.slot in excluding and constraint.operator is Operator.NONE_OF)
    ]
    own.constraints = kept + new
    doubts = {slot for where, slot in turn.doubts if where == domain}
    own.doubtful = sorted((set(own.doubtful) - renewed) | doubts)


def _follow_search(own: DomainState, schema: Schema, has_new_constraints: bool) -> None:
    own.answered = [slot for slot in own.asked if slot in own.changed + own.stated]
    own.asked = [slot for slot in own.asked if slot not in own.changed]
    search = {slot for slot in own.changed if schema.slot(slot).role is not SlotRole.DETAIL}
    if NAME in search or search - set(own.open_requests) or has_new_constraints:
        own.by_name = NAME in search
    if search or has_new_constraints:
        own.chosen = None
    if search - {NAME} or has_new_constraints:
        own.named, own.rejected = False, []
    if any(schema.slot(slot).is_bound for slot in search):
        own.focus = None


def _follow_wishes(own: DomainState, schema: Schema, turn: Understanding, refused: int | None) -> None:
    if any(schema.slot(slot).role is SlotRole.DETAIL for slot in own.changed + own.mentioned):
        own.booking_declined = False
    if NOT_BOOK in own.mentioned or DECLINES_BOOKING.search(turn.text) or will_see_to_it(turn.text):
        own.booking_declined = True
    if refused is not None:
        own.rejected.append(refused)
        own.chosen, own.named, own.by_name = None, False, False


def _follow_entities(state: DialogueState, schema: Schema, turn: Understanding) -> None:
    """An entity that the user names is the one that they mean, whatever the search. Two leave the choice open."""
    own = state.of(state.domain)
    searched = [slot for slot in own.changed if schema.slot(slot).role is not SlotRole.DETAIL]
    has_moved_on = turn.has(Intent.RESTART) or state.domain != state.previous_domain
    if searched or turn.constraints or has_moved_on:
        # A user who narrows a list wants the shorter list.
        is_listed = state.awaits_choice and len(state.options) > 2 and not has_moved_on
        if is_listed and turn.has_only(Intent.SEARCH):
            turn.intents[Intent.LIST] = LIKELY
        state.options, state.awaits_choice = [], False
    entities = list(dict.fromkeys(turn.entities))
    state.discussed = list(dict.fromkeys(state.discussed + entities))[-_KEPT_UTTERANCES:]
    for domain, row in reversed(entities):
        chooser = state.of(domain)
        chooser.chosen, chooser.chose, chooser.by_name = row, True, True
        chooser.rejected = [other for other in chooser.rejected if other != row]
        state.awaits_choice = False
    rivals = [entity for entity in entities if entity.domain == state.domain]
    if len(rivals) > 1:
        state.options, state.awaits_choice, own.chosen = rivals, True, None
