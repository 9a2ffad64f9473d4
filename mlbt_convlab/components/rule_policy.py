"""ConvLab's rule-based system policy, on ConvLab-3's state and acts."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict
from typing import Any

from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.compat.convlab2 import is_convlab2_state
from mlbt_convlab.compat.rule_focus import Focus
from mlbt_convlab.components.conversation import State
from mlbt_convlab.components.loading import ModelPath
from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Act


class UnifiedRulePolicy(RulePolicy):
    """ConvLab's rule-based system policy, whose facts and bookings are of the entity that it last spoke of."""

    # A pickle names the class through the package, whose import patches ConvLab.
    __module__ = "mlbt_convlab"

    def __init__(self, model: ModelPath = None, device: object = None) -> None:
        """It has no network; `model` and `device` are accepted so that all five classes are built alike."""
        super().__init__(character="sys")
        self.info_dict: dict[str, Any] = {}
        self.init_session()

    def init_session(self, **_: object) -> None:
        """Start a new dialogue."""
        super().init_session()
        self._focus, self._history_length = Focus(), 0

    def predict(self, state: State, **_: object) -> list[Act]:
        """The system's acts, each `[intent, domain, slot, value]`, for a tracker's `state`."""
        # `Environment` starts a dialogue without telling the policy.
        history_length = len(state.get("history", ()))
        if history_length < self._history_length:
            self.init_session()
        self._history_length = history_length
        answer = super().predict(state)
        if is_convlab2_state(state):
            return answer
        searches = getattr(self.policy, "kb_result", {})
        aligned = self._focus.align(
            answer=[DialogueAct(*act) for act in answer],
            user_acts=[DialogueAct(*act) for act in state["user_action"]],
            belief=state["belief_state"],
            matches={domain.lower(): entities for domain, entities in searches.items()},
        )
        return list(map(list, aligned))

    def to_cache(self, *_: object) -> dict[str, Any]:
        """What it remembers, as plain data."""
        return {"focus": asdict(self._focus), "history_length": self._history_length}

    def from_cache(self, saved: Mapping[str, Any]) -> None:
        """Go on from what `to_cache` returned."""
        self._focus, self._history_length = Focus(**deepcopy(saved["focus"])), saved["history_length"]
