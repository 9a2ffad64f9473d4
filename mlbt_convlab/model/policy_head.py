"""The database pointer, and the policy head that scores the system acts of the reply."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.dialogue.database import POINTER_BUCKETS
from mlbt_convlab.model.attention import Source, Stack
from mlbt_convlab.model.encoders import sinusoids

_FEATURE_GAIN = 4
"""Few features hold at once, and unscaled they would be faint beside the domain's embedding."""


class DatabasePointer(nn.Module):
    """Section 3.3 of the MLBT paper: each domain's one-hot bucket, embedded bit by bit."""

    def __init__(self, config: NetworkConfig) -> None:
        """A bit's embedding has the width in `config`."""
        super().__init__()
        self.bits = nn.Embedding(2, config.width)
        self.norm = nn.LayerNorm(config.width)

    def forward(self, buckets: Tensor) -> Tensor:
        """From `[batch, domains]` to `[batch, 6 * domains, width]`."""
        one_hot = buckets.unsqueeze(2) == torch.arange(POINTER_BUCKETS, device=buckets.device)
        bits = one_hot.long().flatten(1)
        positions = torch.ones_like(bits).cumsum(1) - 1
        return self.norm(self.bits(bits) + sinusoids(positions, self.bits.embedding_dim))


class PolicyHead(nn.Module):
    """One query, made of the domain and the policy features, reads the turn and the slots."""

    def __init__(self, config: NetworkConfig, feature_count: int, act_count: int) -> None:
        """It reads `feature_count` policy features, and scores `act_count` system acts."""
        super().__init__()
        self.features = nn.Linear(feature_count, config.width)
        self.stack = Stack(config.model_copy(update={"feed_forward_per_block": True}), 1, ["context", "slots"])
        self.output = nn.Linear(config.width, act_count)

    def forward(self, domain: Tensor, features: Tensor, sources: Mapping[str, Source]) -> Tensor:
        """Score each system act.

        Args:
            domain: The embedding of the reply's domain, `[batch, width]`.
            features: The policy features, multi-hot, `[batch, features]`.
            sources: The encoded turn under "context", and the tracker's slot features under "slots".

        Returns:
            Logits `[batch, acts]`.
        """
        query = (domain + self.features(features) * _FEATURE_GAIN).unsqueeze(1)
        attended, _ = self.stack(query, self.stack.project_sources(sources))
        return self.output(attended[:, 0]).float()
