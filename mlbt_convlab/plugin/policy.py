"""Two system policies: the network's own head, and ConvLab's rules."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from convlab.policy import Policy
from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.dialogue.acts import checked_acts, in_words
from mlbt_convlab.dialogue.booking import BookingFunction
from mlbt_convlab.dialogue.memory import Memory
from mlbt_convlab.dialogue.state import Act, filled, nested
from mlbt_convlab.dialogue.tables import TableSource
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.inference.conversation import State, last_said, system_text
from mlbt_convlab.inference.engine import Given
from mlbt_convlab.plugin.loading import EngineUser, ModelPath


class MLBTPolicy(EngineUser, Policy):
    """State in, grounded acts out, behind any tracker. It remembers what it has offered and booked."""

    def __init__(
        self,
        model: ModelPath = None,
        device: object = None,
        tables: Mapping[str, TableSource] | None = None,
        book: BookingFunction | None = None,
    ) -> None:
        super().__init__(model, device, tables)
        self.engine.require_replies()
        self._book = book
        self.init_session()

    def init_session(self, **_: object) -> None:
        self._memory, self._history_length = Memory(), 0

    def predict(self, state: State, **_: object) -> list[Act]:
        # `Environment` starts a dialogue without telling the policy.
        if len(state.get("history", ())) < self._history_length:
            self.init_session()
        said, action = last_said(state, by_system=False)[1], state.get("user_action")
        acts = checked_acts(action) if isinstance(action, list | tuple) else None
        text = (
            said if isinstance(said, str) else action if isinstance(action, str) else in_words(acts or [], by_user=True)
        )
        heard = system_text(last_said(state, by_system=True)[1] or state.get("system_action"))
        memory, given = Memory.load(self._memory.dump()), Given(nested(filled(state["belief_state"])), acts or None)
        reading = self.engine.track([memory], [heard], [check_turn(text)], [given])
        answer = self.engine.require_replies().decide(memory, reading, self._book)
        self._memory, self._history_length = memory, len(state.get("history", ()))
        return answer

    def to_cache(self, *_: object) -> dict[str, Any]:
        return {"memory": deepcopy(self._memory.dump()), "history_length": self._history_length}

    def from_cache(self, saved: Mapping[str, Any]) -> None:
        self._memory, self._history_length = Memory.load(saved["memory"]), saved["history_length"]


class UnifiedRulePolicy(RulePolicy):
    """ConvLab's rule-based system policy, on ConvLab-3's state and acts."""

    def __init__(self, model: ModelPath = None, device: object = None) -> None:
        """It has no network; `model` and `device` are accepted so that all five classes are built alike."""
        super().__init__(character="sys")
        self.info_dict: dict[str, Any] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()
