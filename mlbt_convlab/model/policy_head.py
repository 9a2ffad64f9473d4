"""The database pointer, and the policy head that scores the moves of the reply."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.dialogue.database import POINTER_BUCKETS
from mlbt_convlab.model.attention import Source, Stack
from mlbt_convlab.model.encoders import sinusoids


class DatabasePointer(nn.Module):
    """Section 3.3 of the MLBT paper: each domain's one-hot bucket, embedded bit by bit."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.bits = nn.Embedding(2, config.width)
        self.norm = nn.LayerNorm(config.width)

    def forward(self, buckets: Tensor) -> Tensor:
        """From `[batch, domains]` to `[batch, 6 * domains, width]`."""
        bits = (buckets.unsqueeze(2) == torch.arange(POINTER_BUCKETS, device=buckets.device)).long().flatten(1)
        return self.norm(self.bits(bits) + sinusoids(torch.ones_like(bits).cumsum(1) - 1, self.bits.embedding_dim))


class PolicyHead(nn.Module):
    """One query, made of the domain and the facts of its situation, reads the turn and the slots."""

    def __init__(self, config: NetworkConfig, feature_count: int, move_count: int) -> None:
        super().__init__()
        self.features = nn.Linear(feature_count, config.width)
        self.stack = Stack(config.model_copy(update={"feed_forward_per_block": True}), 1, ["context", "slots"])
        self.output = nn.Linear(config.width, move_count)

    def forward(self, domain: Tensor, features: Tensor, sources: Mapping[str, Source]) -> Tensor:
        """From a domain `[batch, width]` and features `[batch, features]` to logits `[batch, moves]`."""
        query = (domain + self.features(features) * 4).unsqueeze(1)
        return self.output(self.stack(query, self.stack.project_sources(sources))[0][:, 0]).float()
