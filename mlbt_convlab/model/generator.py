"""The reply generator: a transformer decoder over delexicalised words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.model.attention import MASKED, Stack
from mlbt_convlab.model.dropout import Dropout
from mlbt_convlab.model.encoders import MAX_POSITIONS, sinusoids, small_table

_PLAN_GAIN = 4
"""A plan has few acts, and unscaled would be faint beside a word's embedding."""


class Generator(nn.Module):
    """With a policy, every step is told the domain, the planned system acts and the placeholders still to come."""

    position_codes: Tensor
    word_acts: Tensor
    """`[words, acts]`: 1 where a word is the placeholder that an act stands for."""

    def __init__(self, config: NetworkConfig, words: Sequence[str], system_acts: Sequence[str]) -> None:
        """`words` is the vocabulary that it writes, and `system_acts` the labels that a plan is made of."""
        super().__init__()
        self.embedding = small_table(len(words), config.width)
        self.norm = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)
        self.stack = Stack(config, config.generator_layers, config.generator_blocks)
        self.output = nn.Linear(config.width, len(words))
        self.register_buffer("position_codes", sinusoids(torch.arange(MAX_POSITIONS), config.width), persistent=False)
        self.planned = self.pending = None
        if config.policy:
            self.planned = nn.Linear(len(system_acts), config.width, bias=False)
            self.pending = nn.Linear(len(system_acts), config.width, bias=False)
            self.register_buffer("word_acts", _placeholder_acts(words, system_acts), persistent=False)

    def inputs(self, words: Tensor, positions: Tensor, domain: Tensor, plan: Tensor, pending: Tensor) -> Tensor:
        """The stack's input `[batch, steps, width]`.

        Args:
            words: Word ids, `[batch, steps]`.
            positions: Their places in the reply, `[batch or 1, steps]`.
            domain: The embedding of the reply's domain, `[batch, width]`.
            plan: The planned acts, multi-hot, `[batch, 1 or steps, acts]`.
            pending: Those of them whose placeholder is not written yet, `[batch, 1 or steps, acts]`.
        """
        embedded = self.embedding(words) * self.embedding.embedding_dim**0.5 + self.position_codes[positions]
        if self.planned is not None and self.pending is not None:
            embedded = embedded + domain.unsqueeze(1) + (self.planned(plan) + self.pending(pending)) * _PLAN_GAIN
        return self.dropout(self.norm(embedded))

    def forward(self, words: Tensor, domain: Tensor, plan: Tensor, projected: Sequence[Tensor]) -> Tensor:
        """Score whole replies at once, for training.

        Args:
            words: Word ids, `[batch, steps]`.
            domain: The embedding of the reply's domain, `[batch, width]`.
            plan: The planned acts, multi-hot, `[batch, acts]`.
            projected: What `stack.project_sources` returned.

        Returns:
            The logits `[batch, steps, words]` of the word after each of `words`.
        """
        steps = torch.arange(words.size(1), device=words.device)
        plan = pending = plan.unsqueeze(1)
        if self.pending is not None:
            to_write = plan * self.word_acts.amax(0)
            written = self.word_acts[words].cumsum(1)
            pending = (to_write - written).clamp(min=0)
        causal = (steps[None] > steps[:, None]).float() * MASKED
        inputs = self.inputs(words, steps.clamp(max=MAX_POSITIONS - 1)[None], domain, plan, pending)
        features, _ = self.stack(inputs, projected, causal[None, None])
        return self.output(features).float()


def _placeholder_acts(words: Sequence[str], system_acts: Sequence[str]) -> Tensor:
    table = torch.zeros(len(words), len(system_acts))
    for column, act in enumerate(system_acts):
        if act.startswith("[") and act in words:
            table[words.index(act), column] = 1
    return table
