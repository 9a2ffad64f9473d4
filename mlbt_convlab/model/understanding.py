"""The two heads that understand a turn: what it does, and what each value in it is."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.model.attention import MASKED

_RARE_LOGIT = -3.0


class Understood(NamedTuple):
    """The heads' logits.

    Attributes:
        intents: `[batch, intent labels]`. Each is a yes or a no of its own.
        roles: `[batch, length, value roles]`. Only those of the user's tokens mean anything.
    """

    intents: Tensor
    roles: Tensor


def _head(input_width: int, width: int, classes: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_width, width), nn.GELU(), nn.Dropout(dropout), nn.Linear(width, classes))


class UnderstandingHeads(nn.Module):
    """Both read the encoder's output for the user's turn, which has seen its context."""

    def __init__(self, config: NetworkConfig, intent_count: int, role_count: int) -> None:
        """`intent_count` and `role_count` are the numbers of intent labels and of value roles."""
        super().__init__()
        self.intents = _head(2 * config.width, 2 * config.width, intent_count, config.dropout)
        self.roles = _head(config.width, config.width, role_count, config.dropout)
        nn.init.constant_(self.intents.get_parameter("3.bias"), _RARE_LOGIT)

    def forward(self, memory: Tensor, is_user: Tensor) -> Understood:
        """Classify the turn and its tokens.

        Args:
            memory: The encoder's output, `[batch, length, width]`.
            is_user: Which tokens are the user's turn, `[batch, length]`.
        """
        weights = is_user.unsqueeze(2).to(memory.dtype)
        mean = (memory * weights).sum(1) / weights.sum(1)
        largest = (memory + (1 - weights) * MASKED).amax(1)
        return Understood(self.intents(torch.cat([mean, largest], 1)).float(), self.roles(memory).float())
