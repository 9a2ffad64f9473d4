"""A model's output vocabularies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.dialogue.acts import SystemAct
from mlbt_convlab.dialogue.intents import ValueRole

NO_VALUE = "none"
"""What a model without a gate decodes for an empty slot."""


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """What the network's outputs stand for. Nothing in it comes from outside the training split.

    Attributes:
        value_tokens: The tokens that the value decoder can write without copying.
        values: By domain and slot, the usual spellings of its values, commonest first.
        words: The generator's words and placeholders.
        system_acts: The labels of the acts that the policy head scores.
        features: The names of the policy features.
        plans: The sets of acts that the policy chooses among, commonest first.
        value_roles: The classes of the role head, if the model has one.
    """

    value_tokens: list[int]
    values: dict[str, dict[str, list[str]]]
    words: list[str]
    system_acts: list[str]
    features: list[str]
    plans: list[list[str]]
    value_roles: list[ValueRole] = field(default_factory=list)

    @cached_property
    def word_ids(self) -> dict[str, int]:
        """Each word's number."""
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def act_ids(self) -> dict[SystemAct, int]:
        """Each system act's number."""
        return {SystemAct.from_label(label): index for index, label in enumerate(self.system_acts)}

    @cached_property
    def feature_ids(self) -> dict[str, int]:
        """Each policy feature's number."""
        return {feature: index for index, feature in enumerate(self.features)}


def multi_hot(rows: Sequence[Iterable[object]], ids: Mapping[Any, int]) -> NDArray[np.float32]:
    """`[rows, labels]`, with ones for each row's labels. Labels that `ids` lacks are passed over."""
    array = np.zeros((len(rows), max(len(ids), 1)), np.float32)
    for target, labels in zip(array, rows, strict=True):
        target[[ids[label] for label in labels if label in ids]] = 1
    return array
