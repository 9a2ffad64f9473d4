"""The simulated user as ConvLab's session sees it: ConvLab's rule user, or anyone's.

ConvLab must be patched before this module is imported.
"""

from types import SimpleNamespace
from typing import Any

from convlab.dialog_agent import PipelineAgent
from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.benchmark.guarded_system import forget_saves
from mlbt_convlab.benchmark.transcripts import Utterance, plain_data
from mlbt_convlab.benchmark.utterances import are_acts, declared_input, lacks_nlu, voiced
from mlbt_convlab.components.nlu import MLBTNLU
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.errors import MLBTError


def rule_user(nlu: Any = None) -> PipelineAgent:
    """ConvLab's agenda-based user, which speaks in templates and hears through `nlu`, or else `MLBTNLU`."""
    return PipelineAgent(nlu or MLBTNLU(), None, RulePolicy(character="usr"), TemplateNLG(is_user=True), "user")


class SimulatedUser:
    """Stands between ConvLab's session and a user. `MLBTNLU` and ConvLab's templates supply what the user lacks.

    Attributes:
        name: The speaker's name in the session.
        policy: Where the session looks for the goal.
        takes_acts: Whether the user can be given a system's acts.
    """

    name = "user"

    def __init__(self, user: Any) -> None:
        """Wrap `user`, an agent with `init_session(goal=...)`, `response` and `is_terminated`."""
        self._user, self._nlu = user, MLBTNLU()
        declared = declared_input(user)
        self._takes_text = declared == "text" if declared else not lacks_nlu(user)
        self.takes_acts = declared == "acts" if declared else isinstance(user, PipelineAgent)
        self._context: list[str] = []
        self._heard: list[Act] = []
        self._said: list[Act] = []
        self.policy = SimpleNamespace()

    def init_session(self, goal: Any) -> None:
        """Start a dialogue with `goal`, one of ConvLab's `Goal` objects."""
        self._context = []
        self.policy.get_goal = lambda: goal.domain_goals
        self._user.init_session(goal=goal)
        forget_saves(self._user)
        own_goal = getattr(getattr(self._user, "policy", None), "get_goal", lambda: None)()
        if isinstance(own_goal, dict) and own_goal.keys() != goal.domain_goals.keys():
            raise MLBTError("The user must pursue the goal that `init_session(goal=...)` gives it, and it drew its own")

    def response(self, observation: Utterance) -> str:
        """The user's next words."""
        text = observation if isinstance(observation, str) else ""
        if isinstance(observation, str) and self._takes_text:
            said = self._user.response(text)
            self._heard = self._own_acts("get_in_da", text)
        else:
            self._heard = self._nlu.predict(text, self._context) if isinstance(observation, str) else observation
            said = self._response_to_acts(plain_data(self._heard))
        self._context.append(text)
        if isinstance(said, str):
            self._said = self._own_acts("get_out_da", said)
        elif are_acts(said):
            self._said = plain_data(said)
            said = voiced(self._said, is_user=True)
        else:
            raise MLBTError(f"The user replied with {type(said).__name__}, not text or acts of four parts")
        self._context.append(said)
        return said

    def _response_to_acts(self, acts: list[Act]) -> object:
        """Acts go past a pipeline's NLU."""
        nlu = getattr(self._user, "nlu", None)
        if nlu is None:
            return self._user.response(acts)
        self._user.nlu = None
        try:
            return self._user.response(acts)
        finally:
            self._user.nlu = nlu

    def _own_acts(self, method: str, text: str) -> list[Act]:
        """The acts of `text` as the user reports them, or else as `MLBTNLU` reads them."""
        acts = getattr(self._user, method, lambda: None)()
        return plain_data(acts) if are_acts(acts) else self._nlu.predict(text, self._context)

    def get_in_da(self) -> list[Act]:
        """What the user understood of the last reply. The evaluator scores this."""
        return self._heard

    get_in_da_eval = get_in_da

    def get_out_da(self) -> list[Act]:
        """The acts of the user's last turn."""
        return self._said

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
