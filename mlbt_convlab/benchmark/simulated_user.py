"""The simulated user as ConvLab's session sees it: ConvLab's rule user, or anyone's.

ConvLab must be patched before this module is imported.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from convlab.dialog_agent import PipelineAgent
from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.benchmark.transcripts import Utterance, plain_data
from mlbt_convlab.components.nlu import MLBTNLU
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.errors import MLBTError


def rule_user(nlu: Any = None) -> PipelineAgent:
    """ConvLab's agenda-based user, which speaks in templates and hears through `nlu`, or else `MLBTNLU`."""
    return PipelineAgent(nlu or MLBTNLU(), None, RulePolicy(character="usr"), TemplateNLG(is_user=True), "user")


class SimulatedUser:
    """Stands between ConvLab's session and a user, which may hear and speak either text or acts.

    Attributes:
        name: The speaker's name in the session.
        policy: Where the session looks for the goal.
        needs_acts: Whether the user cannot read text.
    """

    name = "user"

    def __init__(self, user: Any) -> None:
        """Wrap `user`, an agent such as `rule_user` returns."""
        self._user = user
        self._goal: Any = None
        self.policy = SimpleNamespace(get_goal=lambda: self._goal.domain_goals)
        self.needs_acts = isinstance(user, PipelineAgent) and user.nlu is None

    def init_session(self, goal: Any) -> None:
        """Start a dialogue with `goal`, one of ConvLab's `Goal` objects."""
        self._goal = goal
        self._user.init_session(goal=goal)
        # ConvLab's agents add to this list at every turn, and never empty it.
        getattr(self._user, "agent_saves", []).clear()
        own_goal = getattr(getattr(self._user, "policy", None), "get_goal", lambda: None)()
        if own_goal is not None and set(own_goal) != set(goal.domain_goals):
            raise MLBTError("The user must pursue the goal that `init_session(goal=...)` gives it, and it drew its own")

    def response(self, observation: Utterance) -> str:
        """The user's next words. Those of a user with no NLG come from ConvLab's templates."""
        with self._hearing(observation):
            said = self._user.response(observation)
        return said if isinstance(said, str) else self._templates.generate(self.get_out_da())

    @contextmanager
    def _hearing(self, observation: Utterance) -> Iterator[None]:
        """Acts go past the user's NLU."""
        nlu = getattr(self._user, "nlu", None)
        if isinstance(observation, str) or nlu is None:
            yield
            return
        self._user.nlu = None
        try:
            yield
        finally:
            self._user.nlu = nlu

    @cached_property
    def _templates(self) -> TemplateNLG:
        return TemplateNLG(is_user=True)

    def get_in_da(self) -> list[Act]:
        """What the user understood of the last reply. The evaluator scores this."""
        return plain_data(self._user.get_in_da())

    get_in_da_eval = get_in_da

    def get_out_da(self) -> list[Act]:
        """The acts of the user's last turn."""
        return plain_data(self._user.get_out_da())

    def is_terminated(self) -> bool:
        """Whether the user has ended the dialogue."""
        return bool(self._user.is_terminated())

    def get_response_type(self) -> str:
        """Tells ConvLab's master to pass the user nothing but the reply."""
        return "default"

    def believes_goal_met(self) -> bool | None:
        """The verdict of the goal that the user's policy keeps. None if it keeps none."""
        policy = getattr(self._user, "policy", None)
        goal = getattr(getattr(policy, "policy", policy), "goal", None)
        return bool(goal.task_complete()) if goal is not None and hasattr(goal, "task_complete") else None
