"""ConvLab's rule-based system policy, on ConvLab-3's state and acts."""

from typing import Any

from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.components.loading import ModelPath


class UnifiedRulePolicy(RulePolicy):
    """ConvLab's rule-based system policy, on ConvLab-3's state and acts."""

    def __init__(self, model: ModelPath = None, device: object = None) -> None:
        """It has no network; `model` and `device` are accepted so that all five classes are built alike."""
        super().__init__(character="sys")
        self.info_dict: dict[str, Any] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Pickle it as a new instance."""
        return type(self), ()
