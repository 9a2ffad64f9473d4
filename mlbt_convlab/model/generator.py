"""The reply generator: a transformer decoder over delexicalised words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.model.attention import MASKED, Stack
from mlbt_convlab.model.encoders import MAX_POSITIONS, sinusoids, small_table


class Generator(nn.Module):
    """With a policy, every step is told the domain, the planned moves and the placeholders still to come."""

    position_codes: Tensor
    word_moves: Tensor

    def __init__(self, config: NetworkConfig, words: Sequence[str], moves: Sequence[str]) -> None:
        super().__init__()
        self.embedding = small_table(len(words), config.width)
        self.norm = nn.LayerNorm(config.width)
        self.dropout = nn.Dropout(config.dropout)
        self.stack = Stack(config, config.generator_layers, config.generator_blocks)
        self.output = nn.Linear(config.width, len(words))
        self.register_buffer("position_codes", sinusoids(torch.arange(MAX_POSITIONS), config.width), persistent=False)
        self.planned = self.pending = None
        if config.policy:
            self.planned, self.pending = (nn.Linear(len(moves), config.width, bias=False) for _ in range(2))
            same = [[word == move and word.startswith("[") for move in moves] for word in words]
            self.register_buffer("word_moves", torch.tensor(same, dtype=torch.float), persistent=False)

    def inputs(self, words: Tensor, positions: Tensor, domain: Tensor, plan: Tensor, pending: Tensor) -> Tensor:
        """words, positions: `[batch, steps]`. domain: `[batch, width]`. plan, pending: `[batch, 1 or steps, moves]`."""
        embedded = self.embedding(words) * self.embedding.embedding_dim**0.5 + self.position_codes[positions]
        if self.planned is not None and self.pending is not None:
            embedded = embedded + domain.unsqueeze(1) + (self.planned(plan) + self.pending(pending)) * 4
        return self.dropout(self.norm(embedded))

    def forward(self, words: Tensor, domain: Tensor, plan: Tensor, remembered: Sequence[Tensor]) -> Tensor:
        """The logits `[batch, steps, words]` of the word after each of `words`."""
        steps = torch.arange(words.size(1), device=words.device)
        plan = pending = plan.unsqueeze(1)
        if self.pending is not None:
            pending = (plan * self.word_moves.amax(0) - self.word_moves[words].cumsum(1)).clamp(min=0)
        causal = (steps[None] > steps[:, None]).float() * MASKED
        inputs = self.inputs(words, steps.clamp(max=MAX_POSITIONS - 1)[None], domain, plan, pending)
        return self.output(self.stack(inputs, remembered, causal[None, None])[0]).float()
