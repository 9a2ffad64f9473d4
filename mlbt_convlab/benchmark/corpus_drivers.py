"""Taking a ConvLab tracker or agent through a corpus's turns. It is given their text, and never a label."""

from collections.abc import Mapping, MutableMapping
from typing import Any, Protocol

from convlab.dst import DST
from convlab.dst.rule.multiwoz import RuleDST

from mlbt_convlab.benchmark.corpus_predictor import TurnRecord, exchange_text
from mlbt_convlab.benchmark.corpus_replies import ReplyDelexicaliser, act_domains, reported_acts
from mlbt_convlab.benchmark.corpus_system import SystemFollower
from mlbt_convlab.components.conversation import DIALOGUE_STATE
from mlbt_convlab.components.nlu import MLBTNLU
from mlbt_convlab.components.tracker import MLBTTracker
from mlbt_convlab.data.dataset import Dataset
from mlbt_convlab.data.original_format import flat_slots
from mlbt_convlab.dialogue.belief import Belief
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.errors import MLBTError

_OPENING = "null"
"""What `PipelineAgent` records as the system's turn before the first."""
_NLU_NOTE = "RuleDST reads acts, so it was given those that MLBTNLU finds in the user's text."
_OWN_CONTEXT_NOTE = "The agent has no `history` of [speaker, text] pairs, so it never heard the corpus's system."
_ACTS_NOTE = "The agent replies with acts, so only its states are scored."
_DELEXICALISED_NOTE = "The agent gives no `info_dict['template']`, so the values in its replies were found by matching."


class Driver(Protocol):
    """Runs one system.

    Attributes:
        notes: What the reader of its scores should know about how it was run.
    """

    notes: set[str]

    def start(self) -> None:
        """Start a dialogue."""

    def take_turn(self, system_utterance: str, user: str) -> TurnRecord:
        """The system's outputs for what the `user` said after the corpus's `system_utterance`."""


def _belief(state: object) -> Belief | None:
    """A copy of the filled slots in a ConvLab state, or None if it has no belief state."""
    belief = state.get("belief_state") if isinstance(state, Mapping) else None
    if not isinstance(belief, Mapping):
        return None
    copy: dict[str, Any] = {}
    for domain, slots in belief.items():
        if isinstance(slots, Mapping):
            slots = {slot: value for slot, value in flat_slots(slots).items() if value}
        if slots:
            copy[domain] = slots
    return copy


class TrackerDriver:
    """Calls a `DST` as `PipelineAgent` does, with the corpus's system turns in its history."""

    def __init__(self, tracker: Any) -> None:
        """Run `tracker`."""
        self._tracker = tracker
        reads_acts = isinstance(tracker, RuleDST)
        self._nlu = MLBTNLU() if reads_acts else None
        self._has_update = hasattr(tracker, "update") and getattr(type(tracker), "update", None) is not DST.update
        self._said: list[str] = []
        self.notes = {_NLU_NOTE} if reads_acts else set()

    def start(self) -> None:
        """Start a dialogue."""
        self._tracker.init_session()
        self._said = []

    def take_turn(self, system_utterance: str, user: str) -> TurnRecord:
        """The belief state after the exchange."""
        if self._has_update:
            returned = self._update(system_utterance, user)
        else:
            returned = self._update_turn(system_utterance, user)
        for state in (returned, getattr(self._tracker, "state", None)):
            if (belief := _belief(state)) is not None:
                return {"state": belief}
        raise MLBTError("neither what the tracker returned nor its `state` has a 'belief_state'")

    def _update_turn(self, system_utterance: str, user: str) -> object:
        """The trackers of DSTC9, whose method this is, return the bare belief state."""
        returned = self._tracker.update_turn(system_utterance or None, user)
        is_bare = isinstance(returned, Mapping) and "belief_state" not in returned
        return {"belief_state": returned} if is_bare else returned

    def _update(self, system_utterance: str, user: str) -> object:
        if system_utterance:
            self._said.append(system_utterance)
        heard = self._nlu.predict(user, self._said) if self._nlu else user
        self._said.append(user)
        state = getattr(self._tracker, "state", None)
        if isinstance(state, MutableMapping):
            state.setdefault("history", []).extend([["sys", system_utterance or _OPENING], ["user", user]])
            state["user_action"] = heard
        return self._tracker.update(heard)


class AgentDriver:
    """Calls an `Agent`. The user answers the corpus's system, so that system's turns replace the agent's own."""

    def __init__(self, agent: Any, dataset: Dataset) -> None:
        """Run `agent` on dialogues of `dataset`."""
        self._agent, self._delexicaliser = agent, ReplyDelexicaliser(dataset)
        tracker = getattr(agent, "dst", None)
        self._follower = SystemFollower(tracker.engine.database) if isinstance(tracker, MLBTTracker) else None
        self._has_replied = False
        self.notes: set[str] = set()
        if isinstance(tracker, RuleDST) and getattr(agent, "nlu", True) is None:
            raise MLBTError(
                "A corpus gives text, and this pipeline's RuleDST reads acts; give it an NLU, such as MLBTNLU"
            )

    @property
    def _state(self) -> Any:
        return getattr(getattr(self._agent, "dst", None), "state", None)

    def start(self) -> None:
        """Start a dialogue."""
        self._agent.init_session()
        self._has_replied = False

    def take_turn(self, system_utterance: str, user: str) -> TurnRecord:
        """The agent's belief state and its delexicalised reply, as far as it shows them."""
        if self._has_replied:
            self._replace_last_reply(system_utterance)
            self._follow(system_utterance)
        reply = self._agent.response(user)
        self._has_replied = True
        belief = _belief(self._state)
        if isinstance(reply, str):
            record = self._reply_record(reply, belief or {})
            record.update(TurnRecord(stateless=True) if belief is None else TurnRecord(state=belief))
            return record
        if not isinstance(reply, list | tuple):
            raise MLBTError(f"it replied with {type(reply).__name__}, not text or acts")
        if belief is None:
            raise MLBTError("it replies with acts and has no `dst.state['belief_state']`, so there is nothing to score")
        self.notes.add(_ACTS_NOTE)
        return {"state": belief}

    def _replace_last_reply(self, system_utterance: str) -> None:
        histories = [getattr(self._agent, "history", None)]
        if isinstance(self._state, Mapping):
            histories.append(self._state.get("history"))
        replaced: list[Any] = [history for history in histories if self._ends_with_reply(history)]
        for history in replaced:
            history[-1] = [history[-1][0], system_utterance]
        if not replaced:
            self.notes.add(_OWN_CONTEXT_NOTE)

    def _ends_with_reply(self, history: Any) -> bool:
        last = history[-1] if isinstance(history, list) and history else None
        speakers = ("sys", "system", "assistant", getattr(self._agent, "name", "sys"))
        return isinstance(last, list | tuple) and len(last) == 2 and last[0] in speakers

    def _follow(self, system_utterance: str) -> None:
        """Our engine also remembers what it offered and booked, which the corpus's system may not have."""
        if self._follower and DIALOGUE_STATE in self._state:
            dialogue = DialogueState.load(self._state[DIALOGUE_STATE])
            self._follower.follow(dialogue, system_utterance)
            self._state[DIALOGUE_STATE] = dialogue.dump()

    def _reply_record(self, reply: str, belief: Belief) -> TurnRecord:
        info = getattr(self._agent, "info_dict", None)
        info = info if isinstance(info, Mapping) else {}
        acts, record = reported_acts(self._agent), TurnRecord()
        if isinstance(info.get("template"), str):
            record["response"] = exchange_text(info["template"]) if self._follower else info["template"]
        else:
            self.notes.add(_DELEXICALISED_NOTE)
            record["response"] = self._delexicaliser.template(reply, acts, belief)
        if isinstance(info.get("overruled"), bool):
            record["overruled"] = info["overruled"]
        if acts:
            record["active_domains"] = act_domains(acts)
        return record
