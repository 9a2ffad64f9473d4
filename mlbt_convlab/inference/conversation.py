"""The engine behind a state in ConvLab's shape. Everything about a dialogue is in that one dictionary."""

from typing import Any

from mlbt_convlab.dialogue.acts import applied, checked_acts, in_words
from mlbt_convlab.dialogue.booking import BookingFunction
from mlbt_convlab.dialogue.memory import Memory
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import Act, filled, nested
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.inference.engine import Engine, Given
from mlbt_convlab.inference.replying import Reply
from mlbt_convlab.inference.tracking import Reading

State = dict[str, Any]
MEMORY, _READ = "mlbt_memory", "mlbt_read"
_SYSTEM = ("sys", "system")
_LOOK_BACK = 4


def new_state(schema: Schema) -> State:
    return {
        "belief_state": schema.full_belief({}),
        "user_action": [],
        "system_action": [],
        "request_state": {},
        "booked": {},
        "terminated": False,
        "history": [],
    }


def last_said(state: State, by_system: bool) -> tuple[int, Any]:
    """Where a speaker's latest turn is in the history, and the turn; -1 and None if it is not recent."""
    history = state.get("history", [])
    for at in range(len(history) - 1, max(len(history) - _LOOK_BACK, 0) - 1, -1):
        if (history[at][0] in _SYSTEM) == by_system:
            return at, history[at][1]
    return -1, None


def system_text(said: Any) -> str:
    if isinstance(said, list | tuple):
        return in_words([[str(part).lower() for part in act] for act in said], by_user=False)
    return said if isinstance(said, str) and said != "null" else ""


def _unread(state: State, by_system: bool) -> Any:
    at, said = last_said(state, by_system)
    return None if [at, said] in state.get(_READ, ()) else said


def _parse(state: State, turn: object, use_history: bool) -> tuple[str | None, list[Act] | None]:
    """The turn's text and its acts, as far as they are known."""
    if not isinstance(turn, list | tuple):
        return check_turn(turn), None
    text = _unread(state, by_system=False) if use_history else None
    return check_turn(text) if isinstance(text, str) else None, checked_acts(turn)


def _track(engine: Engine, state: State, text: str | None, acts: list[Act] | None) -> tuple[Memory, Reading]:
    """Leaves `state` as it is. Its belief counts, whoever wrote it."""
    memory = Memory.load(state[MEMORY]) if MEMORY in state else Memory()
    memory.belief = nested(filled(state["belief_state"]))
    heard, given = system_text(_unread(state, by_system=True)), Given()
    if text is None:
        text, given = in_words(acts or [], by_user=True), Given(applied(memory.belief, acts or [], engine.schema), acts)
    return memory, engine.track([memory], [heard], [text], [given])


def _store(engine: Engine, state: State, memory: Memory, turn: object, acts: list[Act] | None) -> None:
    history = state["history"]
    if _unread(state, by_system=False) is None or history[-1][0] in _SYSTEM:
        history.append(["user", turn])
    state[_READ] = [list(last_said(state, by_system)) for by_system in (True, False)]
    state[MEMORY] = memory.dump()
    state["belief_state"] = engine.schema.full_belief(memory.belief)
    state["user_action"] = [list(act) for act in acts or memory.user_acts]
    for intent, domain, slot, _ in state["user_action"]:
        if intent == "request":
            state["request_state"].setdefault(domain, {})[slot] = 0


def update(engine: Engine, state: State, turn: object) -> None:
    """Track a turn. Given acts, the text is read from the history; the acts are applied if it has none."""
    text, acts = _parse(state, turn, use_history=True)
    _store(engine, state, _track(engine, state, text, acts)[0], turn, acts)


def respond(engine: Engine, state: State, turn: object, book: BookingFunction | None = None) -> Reply:
    """Track a turn and reply to it. If anything raises, `state` is as it was."""
    responder = engine.require_replies()
    text, acts = _parse(state, turn, use_history=False)
    memory, reading = _track(engine, state, text, acts)
    reply = responder.reply([memory], reading, book)[0]
    _store(engine, state, memory, turn, acts)
    state["history"].append(["sys", reply.text])
    state["system_action"] = reply.acts
    for intent, domain, _, _ in reply.acts:
        if intent == "book":
            state["booked"].setdefault(domain, []).append(dict(memory.topic(domain).booked["receipt"]))
    return reply
