"""The engine behind a state in ConvLab's shape. Everything about a dialogue is in that one dictionary."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from mlbt_convlab.components.history import UnreadTurn, bookmark, unread
from mlbt_convlab.components.uncertainty import confidences
from mlbt_convlab.dialogue.acts import REQUEST, DialogueAct, applied, checked_acts
from mlbt_convlab.dialogue.belief import filled, nested
from mlbt_convlab.dialogue.bookings import BookingService
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.dst.act_text import in_words
from mlbt_convlab.engine import SIMULATED, Engine, Exchange
from mlbt_convlab.nlg.generation import Reply

State = dict[str, Any]
DIALOGUE_STATE, _BOOKMARK = "mlbt_memory", "mlbt_read"


def new_state(schema: Schema) -> State:
    """The state at the start of a dialogue."""
    return {
        "belief_state": schema.full_belief({}),
        **confidences(schema, {}, DialogueState()),
        "user_action": [],
        "system_action": [],
        "request_state": {},
        "booked": {},
        "terminated": False,
        "history": [],
    }


@dataclass(kw_only=True)
class _Turn:
    """A turn in progress. It works on a copy, so that `state` stays as it was if anything raises."""

    engine: Engine
    dialogue: DialogueState
    requests: dict[str, dict[str, int]]

    @classmethod
    def begin(cls, engine: Engine, state: State) -> "_Turn":
        """The belief in `state` counts, whoever wrote it."""
        dialogue = DialogueState.load(state[DIALOGUE_STATE]) if DIALOGUE_STATE in state else DialogueState()
        dialogue.belief = nested(filled(state["belief_state"]))
        requests = {domain: dict(slots) for domain, slots in state["request_state"].items()}
        return cls(engine=engine, dialogue=dialogue, requests=requests)

    def exchange(self, turn: UnreadTurn, today: date | None = None) -> Exchange:
        if not isinstance(turn.user, list | tuple):
            return Exchange(turn.system, check_turn(turn.user), today=today)
        acts = checked_acts(turn.user)
        belief = applied(self.dialogue.belief, acts, self.engine.schema)
        return Exchange(turn.system, in_words(acts, by_user=True), belief, acts, is_paraphrase=True)

    def track(self, turns: list[UnreadTurn]) -> None:
        for turn in turns:
            self.engine.track([self.dialogue], [self.exchange(turn)])
            self._note_requests(self.dialogue.user_acts)

    def _note_requests(self, acts: list[DialogueAct]) -> None:
        for act in acts:
            if act.intent == REQUEST:
                self.requests.setdefault(act.domain, {})[act.slot] = 0

    def store(self, state: State, given: object) -> None:
        """Acts that the caller gave stand as the turn's `user_action`."""
        acts = checked_acts(given) if given and isinstance(given, list | tuple) else self.dialogue.user_acts
        state.update(self.tracked(acts))
        state[_BOOKMARK] = bookmark(state["history"])
        state[DIALOGUE_STATE] = self.dialogue.dump()

    def tracked(self, acts: list[DialogueAct]) -> State:
        """The keys of ConvLab's state that a tracker writes, after a turn with `acts`."""
        self._note_requests(acts)
        schema = self.engine.schema
        return {
            "belief_state": schema.full_belief(self.dialogue.belief),
            **confidences(schema, self.engine.spec.calibration, self.dialogue),
            "user_action": list(map(list, acts)),
            "request_state": {domain: dict(slots) for domain, slots in self.requests.items()},
        }


def _with_given(state: State, given: object) -> tuple[list[UnreadTurn], bool]:
    """The unread turns, ending with `given`, and whether the history still lacks that one."""
    pending = unread(state["history"], state.get(_BOOKMARK))
    if pending.system is not None or not pending.turns:
        return [*pending.turns, UnreadTurn(pending.system or "", given)], True
    *earlier, last = pending.turns
    if isinstance(given, list | tuple) and isinstance(last.user, str):
        checked_acts(given)
        return pending.turns, False
    return [*earlier, last._replace(user=given)], False


def update(engine: Engine, state: State, given: object = None) -> None:
    """Track every turn of the history that is still unread, and then the user's latest.

    Args:
        engine: The model.
        state: The dialogue, which is changed in place.
        given: The latest turn. Given acts, its text is read from the history, and they are applied if it has none.
            None or "" means that it is in the history.
    """
    pending = unread(state["history"], state.get(_BOOKMARK))
    is_implied = given is None or (given == "" and bool(pending.turns))
    turns, is_new = (pending.turns, False) if is_implied else _with_given(state, given)
    if not turns:
        return
    # A caller who hands over whole histories may hand over another dialogue's. A window opens with the system.
    starts_again = pending.lost_place and (len(turns) > 1 or (is_implied and not turns[0].system))
    turn = _Turn.begin(engine, new_state(engine.schema) if starts_again else state)
    turn.track(turns)
    if is_new:
        state["history"].append(["user", given])
    turn.store(state, given)


def track_batch(engine: Engine, histories: Sequence[Sequence[Any]]) -> list[list[State]]:
    """For each of `histories`, what is tracked after each of the user's turns. The dialogues run in step."""
    turns = [unread(history, None).turns for history in histories]
    dialogues = [_Turn.begin(engine, new_state(engine.schema)) for _ in histories]
    tracked: list[list[State]] = [[] for _ in histories]
    for index in range(max(map(len, turns), default=0)):
        going = [at for at, own in enumerate(turns) if index < len(own)]
        exchanges = [dialogues[at].exchange(turns[at][index]) for at in going]
        engine.track([dialogues[at].dialogue for at in going], exchanges)
        for at in going:
            tracked[at].append(dialogues[at].tracked(dialogues[at].dialogue.user_acts))
    return tracked


def respond(
    engine: Engine, state: State, given: object, service: BookingService = SIMULATED, today: date | None = None
) -> Reply:
    """Track the user's turn `given` and reply to it.

    If anything raises, `state` is as it was, except that it has what the service did before that.

    Args:
        engine: The model.
        state: The dialogue, which is changed in place.
        given: The turn, as text or acts.
        service: What makes and cancels bookings.
        today: The day that dates count from; None for the real one.
    """
    (*earlier, latest), is_new = _with_given(state, given)
    turn = _Turn.begin(engine, state)
    turn.track(earlier)
    exchange, statuses = turn.exchange(latest, today or date.today()), turn.dialogue.statuses()
    try:
        (reply,) = engine.respond([turn.dialogue], [exchange], service)
    except BaseException:
        if turn.dialogue.statuses() != statuses:
            unchanged = _Turn.begin(engine, state).dialogue
            unchanged.adopt_bookings(turn.dialogue)
            _store_bookings(state, unchanged)
        raise
    if is_new:
        state["history"].append(["user", given])
    turn.store(state, given)
    state["history"].append(["sys", reply.text])
    state["system_action"] = list(map(list, reply.acts))
    if turn.dialogue.statuses() != statuses:
        _store_bookings(state, turn.dialogue)
    return reply


def _store_bookings(state: State, dialogue: DialogueState) -> None:
    """ConvLab's `booked` lists the receipts of the bookings that stand."""
    state[DIALOGUE_STATE], state["booked"] = dialogue.dump(), {}
    for booking in dialogue.standing():
        state["booked"].setdefault(booking.domain, []).append(dict(booking.receipt))
