"""The three encoders, and the embedding tables that they share."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.model.attention import Attention, mask_bias
from mlbt_convlab.model.dropout import Dropout
from mlbt_convlab.model.sequence import PADDING, USER

MAX_POSITIONS = 512


class TableSizes(NamedTuple):
    """The rows of each embedding table. An encoder without link features has 0 `links`."""

    words: int
    markers: int
    links: int


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """The sine and cosine position code of Vaswani et al., from `[...]` to `[..., width]`."""
    rates = torch.exp(torch.arange(0, width, 2, device=positions.device) * (-math.log(10000.0) / width))
    angles = positions.unsqueeze(-1).float() * rates
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)


def small_table(rows: int, width: int) -> nn.Embedding:
    """To be scaled by the square root of its width, as in Vaswani et al., so that it learns as fast as the layers."""
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=width**-0.5)
    return table


class Encoder(nn.Module):
    """Maps token, segment, position and link ids, each `[batch, length]`, to features `[batch, length, width]`."""

    def __init__(self, sizes: TableSizes, table_width: int, pretrained: bool = False) -> None:
        """The tables that all parts of the input share. `pretrained` words need no scaling."""
        super().__init__()
        self.word_count, self.scale = sizes.words, 1 if pretrained else table_width**0.5
        self.words, self.markers = small_table(sizes.words, table_width), small_table(sizes.markers, table_width)
        self.links = None
        if sizes.links:
            # Zeros, so that a model that was trained without links starts as it was.
            self.links = nn.Embedding.from_pretrained(torch.zeros(sizes.links, table_width), False, padding_idx=0)

    def embed(self, tokens: Tensor, links: Tensor) -> Tensor:
        """From ids `[batch, length]` to `[batch, length, table width]`."""
        words = self.words(tokens.clamp(max=self.word_count - 1))
        markers = self.markers((tokens - self.word_count).clamp(min=0))
        embedded = torch.where((tokens < self.word_count).unsqueeze(-1), words, markers)
        if self.links is not None:
            embedded = embedded + self.links(links)
        return embedded * self.scale

    def marker_features(self) -> Tensor:
        """Every marker as a query, `[markers, width]`."""
        return functional.layer_norm(self.markers.weight, (self.markers.embedding_dim,))


class EmbeddingEncoder(Encoder):
    """Section 3.1 of the MLBT paper: embeddings, position codes and layer normalisation."""

    def __init__(self, config: NetworkConfig, sizes: TableSizes) -> None:
        """Build it at the network's width."""
        super().__init__(sizes, config.width)
        self.norm = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, tokens: Tensor, segments: Tensor, positions: Tensor, links: Tensor) -> Tensor:
        """From ids `[batch, length]` to `[batch, length, width]`."""
        return self.dropout(self.norm(self.embed(tokens, links) + sinusoids(positions, self.words.embedding_dim)))


class BidirectionalGRU(nn.Module):
    """The backward pass starts at each row's last token, so padding changes nothing."""

    def __init__(self, input_width: int, width: int) -> None:
        """`width` is that of each direction."""
        super().__init__()
        self.onward, self.backward = (nn.GRU(input_width, width, batch_first=True) for _ in range(2))

    def forward(self, features: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Both directions' states, each `[batch, length, width]`.

        Args:
            features: `[batch, length, input width]`.
            present: `[batch, length]`, true before the padding.
        """
        mirror = (present.long().sum(1, keepdim=True) - present.long().cumsum(1)).unsqueeze(-1)
        # cuDNN would keep the state in 16 bits too. A CPU uses them only for the products.
        with torch.autocast("cuda", enabled=False):
            onward = self.onward(features.float())[0]
            backward = self.backward(features.float().gather(1, mirror.expand_as(features)))[0]
        if torch.compiler.is_exporting():
            # The exporter takes a GRU's output to be as long as its example, until it is indexed.
            onward = onward.index_select(1, torch.arange(features.size(1)))
        return onward, backward.gather(1, mirror.expand(-1, -1, backward.size(2)))


class RecurrentEncoder(Encoder):
    """PRO-DST's encoder: one bidirectional GRU, whose two directions are added."""

    def __init__(self, config: NetworkConfig, sizes: TableSizes) -> None:
        """Build it at the network's width."""
        super().__init__(sizes, config.width)
        self.segments = nn.Embedding(USER + 1, config.width)
        self.recurrence = BidirectionalGRU(config.width, config.width)
        self.norm = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, tokens: Tensor, segments: Tensor, positions: Tensor, links: Tensor) -> Tensor:
        """From ids `[batch, length]` to `[batch, length, width]`."""
        embedded = self.dropout(self.embed(tokens, links) + self.segments(segments))
        onward, backward = self.recurrence(embedded, segments != PADDING)
        return self.dropout(self.norm(onward + backward))


class BertLayer(nn.Module):
    """Self-attention and a feed-forward layer, each normalised after its residual."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        """The feed-forward layer is four times `width`."""
        super().__init__()
        self.attention = Attention(width, heads)
        self.expand, self.contract = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.attention_norm, self.output_norm = (nn.LayerNorm(width, eps=1e-12) for _ in range(2))
        self.dropout = Dropout(dropout)

    def forward(self, features: Tensor, bias: Tensor) -> Tensor:
        """From `[batch, length, width]`, with the attention `bias` `[batch, 1, 1, length]`, to the same shape."""
        attended = self.attention(features, *self.attention.keys_values(features), bias)
        features = self.attention_norm(features + self.dropout(attended))
        return self.output_norm(features + self.dropout(self.contract(functional.gelu(self.expand(features)))))


class TransformerEncoder(Encoder):
    """BERT's architecture, projected to the network's width. Pretrained word embeddings stay frozen."""

    def __init__(self, config: NetworkConfig, sizes: TableSizes) -> None:
        """Build it at the `encoder_...` sizes of `config`."""
        width = config.encoder_width
        super().__init__(sizes, width, bool(config.pretrained))
        self.words.requires_grad_(not config.pretrained)
        self.positions, self.segments = nn.Embedding(MAX_POSITIONS, width), nn.Embedding(USER + 1, width)
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(
            BertLayer(width, config.encoder_heads, config.dropout) for _ in range(config.encoder_layers)
        )
        self.projection = nn.Sequential(nn.Linear(width, config.width), nn.LayerNorm(config.width))

    def marker_features(self) -> Tensor:
        """Every marker as a query, `[markers, width]`."""
        return self.projection(super().marker_features())

    def forward(self, tokens: Tensor, segments: Tensor, positions: Tensor, links: Tensor) -> Tensor:
        """From ids `[batch, length]` to `[batch, length, width]`."""
        embedded = self.embed(tokens, links) + self.positions(positions.clamp(max=MAX_POSITIONS - 1))
        features = self.dropout(self.norm(embedded + self.segments(segments)))
        bias = mask_bias(segments != PADDING)
        for layer in self.layers:
            features = layer(features, bias)
        return self.projection(features)


ENCODERS = {"transformer": TransformerEncoder, "embedding": EmbeddingEncoder, "recurrent": RecurrentEncoder}
