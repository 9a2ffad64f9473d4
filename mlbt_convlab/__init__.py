"""A jointly trained dialogue state tracker and end-to-end agent for ConvLab.

Importing one of the five classes mends ConvLab in memory; importing the package alone does not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlbt_convlab.errors import MLBTError, TurnError

if TYPE_CHECKING:
    from mlbt_convlab.plugin.agent import MLBTAgent
    from mlbt_convlab.plugin.nlu import MLBTNLU
    from mlbt_convlab.plugin.policy import MLBTPolicy, UnifiedRulePolicy
    from mlbt_convlab.plugin.tracker import MLBTTracker

__version__ = "0.1.0"
__all__ = [
    "MLBTNLU",
    "MLBTAgent",
    "MLBTError",
    "MLBTPolicy",
    "MLBTTracker",
    "TurnError",
    "UnifiedRulePolicy",
    "activate",
]
_MODULES = {
    "MLBTAgent": "agent",
    "MLBTNLU": "nlu",
    "MLBTPolicy": "policy",
    "MLBTTracker": "tracker",
    "UnifiedRulePolicy": "policy",
}


def activate() -> None:
    """Mend ConvLab in memory, whether or not it is already imported. Calling it again does nothing."""
    import_module("mlbt_convlab.plugin.mends").activate()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    activate()
    return getattr(import_module(f"mlbt_convlab.plugin.{_MODULES[name]}"), name)
