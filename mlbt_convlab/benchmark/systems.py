"""The systems that a simulation can run. ConvLab is imported only when one is built."""

import os
import sys
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from mlbt_convlab.errors import MLBTError

_WITH_A_MODEL = ("agent", "tracker-rule", "tracker-policy")
SYSTEMS = (*_WITH_A_MODEL, "rule", "damd")
LEVELS = ("text", "acts")
GOALS = ("generated", "corpus")
_USER_METHODS = ("init_session", "response", "is_terminated")


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What is simulated.

    Attributes:
        system: One of `SYSTEMS`, or a user's `module:factory`.
        user: A `module:factory` for the simulated user, in place of ConvLab's rule user.
        level: One of `LEVELS`: what the user gets of each reply. None is "text" if the system speaks text.
        goals: One of `GOALS`: where the user's goals come from.
        noise: The chance that the system mishears a word, or an act.
        model: A bundle's folder or a paper's model by its name, in place of the bundled model.
        device: The torch device that the model runs on.
    """

    system: str = "agent"
    user: str | None = None
    level: str | None = None
    goals: str = "generated"
    noise: float = 0.0
    model: str | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        """Refuse what cannot be run, and what would be ignored."""
        self._check_names()
        if self.level not in (None, *LEVELS):
            raise MLBTError(f"There is no level '{self.level}'; choose {' or '.join(LEVELS)}")
        if self.goals not in GOALS:
            raise MLBTError(f"There are no goals '{self.goals}'; choose {' or '.join(GOALS)}")
        if not isinstance(self.noise, int | float) or not 0 <= self.noise <= 1:
            raise MLBTError(f"--noise must be a rate from 0 to 1, such as 0.1, not {self.noise!r}")
        for option, value in (("--model", self.model), ("--device", self.device)):
            if value is not None and self.system not in _WITH_A_MODEL:
                raise MLBTError(f"{option} has no effect on {self.system}; it is for {', '.join(_WITH_A_MODEL)}")

    def _check_names(self) -> None:
        if self.system not in SYSTEMS and ":" not in self.system:
            raise MLBTError(f"There is no system '{self.system}'; choose {', '.join(SYSTEMS)} or module:factory")
        if self.user is not None and ":" not in self.user:
            raise MLBTError(f"--user must be module:factory, not '{self.user}'")
        for name in (self.system, self.user or ""):
            if name.startswith("__main__:"):
                raise MLBTError(f"Workers cannot import {name}; move it to a module, and give that module's name")


def build_system(setting: Setting) -> Any:
    """The agent that `setting` names. ConvLab must be patched first."""
    if ":" in setting.system:
        return _users_own(setting.system)
    if setting.system == "agent":
        from mlbt_convlab.components.agent import MLBTAgent

        return MLBTAgent(setting.model, setting.device)
    if setting.system == "damd":
        from mlbt_convlab.compat.damd import DamdAgent

        return DamdAgent()
    return _pipeline(setting)


def _pipeline(setting: Setting) -> Any:
    from convlab.dialog_agent import PipelineAgent
    from convlab.dst.rule.multiwoz import RuleDST
    from convlab.nlg.template.multiwoz import TemplateNLG

    from mlbt_convlab.components.nlu import MLBTNLU
    from mlbt_convlab.components.policy import MLBTPolicy
    from mlbt_convlab.components.rule_policy import UnifiedRulePolicy
    from mlbt_convlab.components.tracker import MLBTTracker

    if setting.system == "rule":
        nlu, tracker = MLBTNLU(), RuleDST()
    else:
        nlu, tracker = None, MLBTTracker(setting.model, setting.device)
    policy = MLBTPolicy(setting.model, setting.device) if setting.system == "tracker-policy" else UnifiedRulePolicy()
    nlg = TemplateNLG(is_user=False)
    nlg.info_dict = {}
    return PipelineAgent(nlu, tracker, policy, nlg, "sys")


def call_factory(name: str, role: str = "system") -> Any:
    """What the factory in `module:factory` returns. An error calls it the `role`."""
    module, _, factory = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return getattr(import_module(module), factory)()
    except (Exception, SystemExit) as error:
        raise MLBTError(f"Cannot build the {role} {name}: {type(error).__name__}: {error}") from error


def _users_own(name: str) -> Any:
    system = call_factory(name)
    if not all(hasattr(system, method) for method in ("response", "init_session")):
        raise MLBTError(f"{name} must return an agent with the methods `response` and `init_session`")
    return system


def build_user(name: str) -> Any:
    """The simulated user that `module:factory` returns. ConvLab must be patched first."""
    user = call_factory(name, "user")
    if missing := [method for method in _USER_METHODS if not hasattr(user, method)]:
        raise MLBTError(f"{name} must return a simulated user, and it lacks `{'` and `'.join(missing)}`")
    return user
