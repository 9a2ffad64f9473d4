"""Multi-head attention, and stacks of residual blocks that attend to named sources."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlbt_convlab.config import NetworkConfig

MASKED = -1e4
"""The attention bias of a position that must not be seen."""

Source = tuple[Tensor, Tensor]
"""Features `[batch, length, width]` and their attention bias `[batch, 1, 1, length]`."""


def mask_bias(visible: Tensor) -> Tensor:
    """From `[batch, length]` booleans to an attention bias."""
    return ((~visible).float() * MASKED)[:, None, None, :]


def unmasked(features: Tensor) -> Source:
    return features, torch.zeros_like(features[:, None, None, :, 0], dtype=torch.float)


class Attention(nn.Module):
    """Equations 1 and 2 of the MLBT paper."""

    fused = False
    """Whether to use torch's fused kernel on a CPU too, where its backward pass is slow."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))
        self.softmax = nn.Softmax(-1)

    def _by_head(self, features: Tensor) -> Tensor:
        return features.reshape(features.size(0), -1, self.heads, self.head_width).transpose(1, 2)

    def keys_values(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Each `[batch, heads, length, head width]`."""
        return self._by_head(self.key(source)), self._by_head(self.value(source))

    def forward(self, features: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
        queries = self._by_head(self.query(features))
        if self.fused or queries.is_cuda:
            mask = None if bias is None else bias.to(queries.dtype)
            mixed = functional.scaled_dot_product_attention(queries, keys, values, mask)
        else:
            scores = queries @ keys.transpose(2, 3) * self.head_width**-0.5
            mixed = self.softmax(scores if bias is None else scores + bias.to(scores.dtype)) @ values
        return self.output(mixed.transpose(1, 2).reshape(features.size(0), -1, self.heads * self.head_width))


class Block(nn.Module):
    """Attention to one source, then perhaps a feed-forward layer, each normalised and residual."""

    def __init__(self, config: NetworkConfig, source: str, feed_forward: bool) -> None:
        super().__init__()
        self.source = source
        self.norm = nn.LayerNorm(config.width)
        self.attention = Attention(config.width, config.heads)
        self.dropout = nn.Dropout(config.dropout)
        self.feed_forward = None
        if feed_forward:
            self.feed_forward = nn.Sequential(
                nn.LayerNorm(config.width),
                nn.Linear(config.width, config.feed_forward_width),
                nn.ReLU(),
                nn.Linear(config.feed_forward_width, config.width),
                nn.Dropout(config.dropout),
            )

    def forward(self, features: Tensor, normed: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
        features = features + self.dropout(self.attention(normed, keys, values, bias))
        return features if self.feed_forward is None else features + self.feed_forward(features)


class Stack(nn.Module):
    """`layers` identical layers, each with one block for each of `sources`."""

    def __init__(self, config: NetworkConfig, layers: int, sources: Sequence[str]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            Block(config, source, config.feed_forward_per_block or at == len(sources) - 1)
            for _ in range(layers)
            for at, source in enumerate(sources)
        )
        self.norm = nn.LayerNorm(config.width)

    def each_block(self) -> list[Block]:
        return [block for block in self.blocks if isinstance(block, Block)]

    def project_sources(self, sources: Mapping[str, Source]) -> list[Tensor]:
        """The keys, values and bias of each block that attends to a source."""
        return [
            tensor
            for block in self.each_block()
            if block.source != "self"
            for tensor in (*block.attention.keys_values(sources[block.source][0]), sources[block.source][1])
        ]

    def forward(
        self, features: Tensor, remembered: Sequence[Tensor], bias: Tensor | None = None, cache: Sequence[Tensor] = ()
    ) -> tuple[Tensor, list[Tensor]]:
        """Returns the output, and the self-attention keys and values that are the next `cache`.

        `features` may have a batch size of one, and is then broadcast when it first meets a source.
        """
        others, past = iter(remembered), iter(cache)
        grown: list[Tensor] = []
        for block in self.each_block():
            if block.source == "self":
                normed = block.norm(features)
                keys, values = block.attention.keys_values(normed)
                if cache:
                    keys, values = torch.cat([next(past), keys], 2), torch.cat([next(past), values], 2)
                grown += [keys, values]
                features = block(features, normed, keys, values, bias)
            else:
                keys, values = next(others), next(others)
                if features.size(0) != keys.size(0):
                    features = features.expand(keys.size(0), -1, -1)
                features = block(features, block.norm(features), keys, values, next(others))
        return self.norm(features), grown
