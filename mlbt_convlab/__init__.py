"""A jointly trained dialogue state tracker and end-to-end agent for ConvLab.

Importing one of the five classes patches ConvLab in memory; importing the package alone does not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlbt_convlab.errors import MLBTError, TurnError

if TYPE_CHECKING:
    from mlbt_convlab.benchmark.comparison import compare
    from mlbt_convlab.benchmark.evaluation import evaluate
    from mlbt_convlab.benchmark.references import booking_reference
    from mlbt_convlab.benchmark.simulation import simulate
    from mlbt_convlab.components.agent import MLBTAgent
    from mlbt_convlab.components.nlu import MLBTNLU
    from mlbt_convlab.components.policy import MLBTPolicy
    from mlbt_convlab.components.rule_policy import UnifiedRulePolicy
    from mlbt_convlab.components.tracker import MLBTTracker
    from mlbt_convlab.dialogue.bookings import BookingRequest
    from mlbt_convlab.training.run import train

__version__ = "0.2.0"
__all__ = [
    "MLBTNLU",
    "BookingRequest",
    "MLBTAgent",
    "MLBTError",
    "MLBTPolicy",
    "MLBTTracker",
    "TurnError",
    "UnifiedRulePolicy",
    "activate",
    "booking_reference",
    "compare",
    "evaluate",
    "simulate",
    "train",
]
_MODULES = {
    "MLBTAgent": "components.agent",
    "MLBTNLU": "components.nlu",
    "MLBTPolicy": "components.policy",
    "MLBTTracker": "components.tracker",
    "UnifiedRulePolicy": "components.rule_policy",
    "BookingRequest": "dialogue.bookings",
    "compare": "benchmark.comparison",
    "evaluate": "benchmark.evaluation",
    "booking_reference": "benchmark.references",
    "simulate": "benchmark.simulation",
    "train": "training.run",
}


def activate() -> None:
    """Patch ConvLab in memory, whether or not it is already imported. Calling it again does nothing."""
    import_module("mlbt_convlab.compat.patches").activate()


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used, so that importing the package is quick."""
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    if _MODULES[name].startswith("components."):
        activate()
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
