"""The systems that `mlbt simulate` can run."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from convlab.dialog_agent import PipelineAgent
from convlab.dst.rule.multiwoz import RuleDST
from convlab.nlg.template.multiwoz import TemplateNLG

from mlbt_convlab.components.agent import MLBTAgent
from mlbt_convlab.components.loading import ModelPath
from mlbt_convlab.components.nlu import MLBTNLU
from mlbt_convlab.components.policy import MLBTPolicy
from mlbt_convlab.components.rule_policy import UnifiedRulePolicy
from mlbt_convlab.components.tracker import MLBTTracker
from mlbt_convlab.errors import MLBTError


def _pipeline(nlu: Any, tracker: Any, policy: Any) -> Any:
    voice = TemplateNLG(is_user=False)
    voice.info_dict = {}
    return PipelineAgent(nlu, tracker, policy, voice, "sys")


SYSTEMS: dict[str, Callable[[ModelPath, object], Any]] = {
    "agent": MLBTAgent,
    "tracker-rule": lambda model, device: _pipeline(None, MLBTTracker(model, device), UnifiedRulePolicy()),
    "tracker-policy": lambda model, device: _pipeline(None, MLBTTracker(model, device), MLBTPolicy(model, device)),
    "rule": lambda *_: _pipeline(MLBTNLU(), RuleDST(), UnifiedRulePolicy()),
    "damd": lambda *_: import_module("mlbt_convlab.compat.damd").DamdAgent(),
}


def _users_own(name: str) -> Any:
    module, _, factory = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        system = getattr(import_module(module), factory)()
    except Exception as error:
        raise MLBTError(f"Cannot build the system {name}: {type(error).__name__}: {error}") from error
    if not all(hasattr(system, method) for method in ("response", "init_session")):
        raise MLBTError(f"{name} must return an agent with the methods `response` and `init_session`")
    return system


def build_system(name: str, model: ModelPath = None, device: object = None) -> Any:
    """One of `SYSTEMS`, or what a user's `module:factory` returns."""
    if ":" in name:
        return _users_own(name)
    if name not in SYSTEMS:
        raise MLBTError(f"There is no system '{name}'; choose {', '.join(SYSTEMS)} or module:factory")
    return SYSTEMS[name](model, device)
