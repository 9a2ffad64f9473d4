"""Multi-head attention, and stacks of residual blocks that attend to named sources."""

from collections.abc import Mapping, Sequence
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.model.dropout import Dropout

MASKED = -1e4
"""The attention bias of a position that must not be seen."""

Source = tuple[Tensor, Tensor]
"""Features `[batch, length, width]` and their attention bias `[batch, 1, 1, length]`."""


def mask_bias(visible: Tensor) -> Tensor:
    """From `[batch, length]` booleans to an attention bias."""
    return ((~visible).float() * MASKED)[:, None, None, :]


def trimmed(features: Tensor, visible: Tensor) -> Source:
    """The positions of `features` `[batch, length, width]` that are `visible`, moved up to the start of each row."""
    longest = max(int(visible.sum(1).max()), 1)
    places = (~visible).argsort(dim=1, stable=True)[:, :longest]
    rows = torch.arange(len(features), device=features.device).unsqueeze(1)
    return features[rows, places], mask_bias(visible[rows, places])


def unmasked(features: Tensor) -> Source:
    """`features` `[batch, length, width]` as a source whose every position can be seen."""
    return features, torch.zeros_like(features[:, None, None, :, 0], dtype=torch.float)


class Attention(nn.Module):
    """Equations 1 and 2 of the MLBT paper."""

    fused = False
    """Whether to use torch's fused kernel on a CPU too, where its backward pass is slow."""

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        """`width` is divided evenly among the `heads`. `dropout` is that of the attention weights."""
        super().__init__()
        self.heads = heads
        self.head_width = width // heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.softmax = nn.Softmax(-1)
        self.dropout = Dropout(dropout)

    def _by_head(self, features: Tensor) -> Tensor:
        return features.reshape(features.size(0), -1, self.heads, self.head_width).transpose(1, 2)

    def keys_values(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """From `source` `[batch, length, width]` to keys and values, each `[batch, heads, length, head width]`."""
        return self._by_head(self.key(source)), self._by_head(self.value(source))

    def forward(self, features: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
        """Mix the values for each query.

        Args:
            features: What asks, `[batch, queries, width]`.
            keys: `[batch, heads, length, head width]`.
            values: The same shape as `keys`.
            bias: Added to the scores `[batch, heads, queries, length]`, to which it is broadcast.

        Returns:
            `[batch, queries, width]`.
        """
        queries = self._by_head(self.query(features))
        if self.fused or queries.is_cuda:
            mask = None if bias is None else bias.to(queries.dtype)
            dropout = self.dropout.share if self.training else 0.0
            mixed = functional.scaled_dot_product_attention(queries, keys, values, mask, dropout)
        else:
            scores = queries @ keys.transpose(2, 3) * self.head_width**-0.5
            if bias is not None:
                scores = scores + bias.to(scores.dtype)
            mixed = self.dropout(self.softmax(scores)) @ values
        return self.output(mixed.transpose(1, 2).reshape(features.size(0), -1, self.heads * self.head_width))


class Block(nn.Module):
    """Attention to one source, then perhaps a feed-forward layer, each normalised and residual."""

    def __init__(self, config: NetworkConfig, source: str, feed_forward: bool) -> None:
        """`source` names what it attends to, and `feed_forward` says whether it has that layer."""
        super().__init__()
        self.source = source
        self.norm = nn.LayerNorm(config.width)
        self.attention = Attention(config.width, config.heads, config.inner_dropout)
        self.dropout = Dropout(config.dropout)
        self.feed_forward = None
        if feed_forward:
            self.feed_forward = nn.Sequential(
                nn.LayerNorm(config.width),
                nn.Linear(config.width, config.feed_forward_width),
                nn.Sequential(nn.ReLU(), Dropout(config.inner_dropout)),
                nn.Linear(config.feed_forward_width, config.width),
                Dropout(config.dropout),
            )

    def forward(self, features: Tensor, normed: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
        """From `features` `[batch, queries, width]` to new ones of that shape.

        `normed` is `self.norm(features)`, which the caller may also need for the keys. The rest is as for `Attention`.
        """
        features = features + self.dropout(self.attention(normed, keys, values, bias))
        return features if self.feed_forward is None else features + self.feed_forward(features)


class Stack(nn.Module):
    """`layers` identical layers, each with one block for each of `sources`."""

    def __init__(self, config: NetworkConfig, layers: int, sources: Sequence[str]) -> None:
        """A layer's last block has a feed-forward layer, and the others do if `config` says so."""
        super().__init__()
        self.blocks = nn.ModuleList()
        for _ in range(layers):
            for number, source in enumerate(sources, 1):
                is_last = number == len(sources)
                self.blocks.append(Block(config, source, feed_forward=config.feed_forward_per_block or is_last))
        self.norm = nn.LayerNorm(config.width)

    def each_block(self) -> list[Block]:
        """The blocks of all layers, in order."""
        return [block for block in self.blocks if isinstance(block, Block)]

    def project_sources(self, sources: Mapping[str, Source]) -> list[Tensor]:
        """Precompute the keys, values and bias of each block that attends to one of `sources`.

        The list is flat, three tensors a block, because an exported graph takes and returns only tensors.
        """
        projected: list[Tensor] = []
        for block in self.each_block():
            if block.source != "self":
                features, bias = sources[block.source]
                keys, values = block.attention.keys_values(features)
                projected += [keys, values, bias]
        return projected

    def forward(
        self, features: Tensor, projected: Sequence[Tensor], bias: Tensor | None = None, cache: Sequence[Tensor] = ()
    ) -> tuple[Tensor, list[Tensor]]:
        """Run every block.

        Args:
            features: `[batch, queries, width]`. A batch of one is broadcast when it first meets a source.
            projected: What `project_sources` returned.
            bias: The bias of self-attention, such as a causal mask `[1, 1, queries, queries]`.
            cache: For each self-attention block, the keys and values `[batch, heads, past, head width]` so far.

        Returns:
            The output `[batch, queries, width]`, and `cache` grown by this call's keys and values.
        """
        precomputed = iter(projected)
        past = iter(cache)
        grown: list[Tensor] = []
        for block in self.each_block():
            if block.source == "self":
                normed = block.norm(features)
                keys, values = block.attention.keys_values(normed)
                if cache:
                    keys = torch.cat([next(past), keys], 2)
                    values = torch.cat([next(past), values], 2)
                grown += [keys, values]
                features = block(features, normed, keys, values, bias)
            else:
                keys, values, source_bias = islice(precomputed, 3)
                if features.size(0) != keys.size(0):
                    features = features.expand(keys.size(0), -1, -1)
                features = block(features, block.norm(features), keys, values, source_bias)
        return self.norm(features), grown
