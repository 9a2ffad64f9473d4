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


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What is simulated.

    Attributes:
        system: One of `SYSTEMS`, or a user's `module:factory`.
        level: One of `LEVELS`: what the user gets of each reply.
        model: A bundle's folder, in place of the bundled model.
        device: The torch device that the model runs on.
    """

    system: str = "agent"
    level: str = "text"
    model: str | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        """Refuse what cannot be run, and what would be ignored."""
        if self.system not in SYSTEMS and ":" not in self.system:
            raise MLBTError(f"There is no system '{self.system}'; choose {', '.join(SYSTEMS)} or module:factory")
        if self.system.startswith("__main__:"):
            raise MLBTError(f"Workers cannot import {self.system}; move it to a module, and give that module's name")
        if self.level not in LEVELS:
            raise MLBTError(f"There is no level '{self.level}'; choose {' or '.join(LEVELS)}")
        for option, value in (("--model", self.model), ("--device", self.device)):
            if value is not None and self.system not in _WITH_A_MODEL:
                raise MLBTError(f"{option} has no effect on {self.system}; it is for {', '.join(_WITH_A_MODEL)}")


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
