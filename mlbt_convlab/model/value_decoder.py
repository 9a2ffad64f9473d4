"""The value decoder: a GRU that starts from a slot's features, with or without a pointer to the input."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.model.attention import MASKED


class Mixture(NamedTuple):
    generated: Tensor
    """`[rows, steps, value tokens]`, already scaled by the probability of generating."""
    copied: Tensor | None
    """`[rows, steps, input length]`, already scaled by the probability of copying."""
    hidden: Tensor


class ValueDecoder(nn.Module):
    tokens: Tensor
    columns: Tensor

    def __init__(self, config: NetworkConfig, value_tokens: Sequence[int], token_count: int) -> None:
        super().__init__()
        width, self.copies, self.token_count = config.width, config.copy_values, token_count
        columns = torch.full((token_count,), len(value_tokens))
        columns[list(value_tokens)] = torch.arange(len(value_tokens))
        self.register_buffer("tokens", torch.tensor(value_tokens), persistent=False)
        self.register_buffer("columns", columns, persistent=False)
        self.embedding = nn.Embedding(len(value_tokens) + 1, width)
        self.dropout = nn.Dropout(config.dropout)
        self.recurrence = nn.GRU(width, width, batch_first=True)
        self.output = nn.Linear(width, len(value_tokens))
        if self.copies:
            self.read, self.query = nn.Linear(width, width), nn.Linear(width, width)
            self.combine, self.switch = nn.Linear(2 * width, width), nn.Linear(width, 1)

    def forward(
        self, slot: Tensor, hidden: Tensor, previous: Tensor, rows: Tensor, memory: Tensor, source: Tensor
    ) -> Mixture:
        """
        slot, hidden: `[rows, width]`, which are the same before the first step.
        previous: `[rows, steps]`, the token before each step.
        rows: the turn that each row belongs to, in `memory` and its tokens `source`.
        """
        inputs = self.embedding(self.columns[previous])
        if self.copies:
            memory, source = memory[rows], source[rows]
            # Reading where the last token stands in the input lets the pointer walk along a new name.
            places = (previous.unsqueeze(2) == source.unsqueeze(1)).to(memory.dtype)
            inputs = inputs + slot.unsqueeze(1) + self.read(places / places.sum(2, keepdim=True).clamp(min=1) @ memory)
        with torch.autocast(slot.device.type, enabled=False):
            states, hidden = self.recurrence(self.dropout(inputs).float(), hidden.float().unsqueeze(0).contiguous())
        if not self.copies:
            return Mixture(self.output(states).float().softmax(2), None, hidden[0])
        scores = self.query(states) @ memory.transpose(1, 2) * self.query.in_features**-0.5
        attention = (scores.float() + (source == 0).unsqueeze(1).float() * MASKED).softmax(2)
        features = self.dropout(self.combine(torch.cat([states, attention.to(memory.dtype) @ memory], 2)).tanh())
        generating = self.switch(features).float().sigmoid()
        return Mixture(generating * self.output(features).float().softmax(2), (1 - generating) * attention, hidden[0])

    def probability(self, mixture: Mixture, targets: Tensor, source: Tensor) -> Tensor:
        """Of `targets` `[rows, steps]`, given each row's input tokens."""
        generated = (
            nn.functional.pad(mixture.generated, (0, 1)).gather(2, self.columns[targets].unsqueeze(2)).squeeze(2)
        )
        if mixture.copied is None:
            return generated
        return generated + (mixture.copied * (targets.unsqueeze(2) == source.unsqueeze(1))).sum(2)

    def likeliest(self, mixture: Mixture, source: Tensor) -> Tensor:
        """The best token `[rows]` of a one-step mixture."""
        best, column = mixture.generated[:, 0].max(1)
        if mixture.copied is None:
            return self.tokens[column]
        generated = nn.functional.pad(mixture.generated[:, 0], (0, 1)).gather(1, self.columns[source])
        same = (source.unsqueeze(2) == source.unsqueeze(1)).float()
        best_copy, place = (generated + (mixture.copied @ same)[:, 0]).max(1)
        return torch.where(best_copy >= best, source.gather(1, place.unsqueeze(1))[:, 0], self.tokens[column])
