"""The value decoder: a GRU that starts from a slot's features, with or without a pointer to the input."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.model.attention import MASKED
from mlbt_convlab.model.dropout import Dropout


class Mixture(NamedTuple):
    """The distribution of the next token, in two parts that add up to one.

    Attributes:
        generated: `[rows, steps, value tokens]`, already scaled by the probability of generating.
        copied: `[rows, steps, input length]`, already scaled by the probability of copying. None without a pointer.
        hidden: The GRU's state after the last step, `[rows, width]`.
    """

    generated: Tensor
    copied: Tensor | None
    hidden: Tensor


class ValueDecoder(nn.Module):
    """Writes slot values in the encoder's tokens. Each row of a batch is one slot of one turn."""

    tokens: Tensor
    """`[value tokens]`: the token of each column of the output."""
    columns: Tensor
    """`[tokens]`: the column of each token, and one past the last for those that can only be copied."""

    def __init__(self, config: NetworkConfig, value_tokens: Sequence[int], token_count: int) -> None:
        """`value_tokens` are those that it can generate, of the encoder's `token_count`."""
        super().__init__()
        width = config.width
        self.copies = config.copy_values
        self.token_count = token_count
        columns = torch.full((token_count,), len(value_tokens))
        columns[list(value_tokens)] = torch.arange(len(value_tokens))
        self.register_buffer("tokens", torch.tensor(value_tokens), persistent=False)
        self.register_buffer("columns", columns, persistent=False)
        self.embedding = nn.Embedding(len(value_tokens) + 1, width)
        self.dropout = Dropout(config.dropout)
        self.recurrence = nn.GRU(width, width, batch_first=True)
        self.output = nn.Linear(width, len(value_tokens))
        if self.copies:
            self.read = nn.Linear(width, width)
            self.query = nn.Linear(width, width)
            self.combine = nn.Linear(2 * width, width)
            self.switch = nn.Linear(width, 1)

    def forward(
        self, slot: Tensor, hidden: Tensor, previous: Tensor, rows: Tensor, memory: Tensor, source: Tensor
    ) -> Mixture:
        """Predict the token after each of `previous`.

        Args:
            slot: The tracker's features of each row's slot, `[rows, width]`.
            hidden: The GRU's state, `[rows, width]`. Before the first step it is `slot`.
            previous: The token before each step, `[rows, steps]`.
            rows: The turn that each row belongs to, `[rows]`.
            memory: The encoded turns, `[turns, length, width]`.
            source: Their tokens, `[turns, length]`.
        """
        inputs = self.embedding(self.columns[previous])
        if self.copies:
            memory, source = memory[rows], source[rows]
            # Reading where the last token stands in the input lets the pointer walk along a new name.
            places = (previous.unsqueeze(2) == source.unsqueeze(1)).to(memory.dtype)
            at_places = places / places.sum(2, keepdim=True).clamp(min=1) @ memory
            inputs = inputs + slot.unsqueeze(1) + self.read(at_places)
        # cuDNN would keep the state in 16 bits too. A CPU uses them only for the products.
        with torch.autocast("cuda", enabled=False):
            states, hidden = self.recurrence(self.dropout(inputs).float(), hidden.float().unsqueeze(0).contiguous())
        if not self.copies:
            return Mixture(self.output(states).float().softmax(2), None, hidden[0])
        scores = self.query(states) @ memory.transpose(1, 2) * self.query.in_features**-0.5
        padding_bias = (source == 0).unsqueeze(1).float() * MASKED
        attention = (scores.float() + padding_bias).softmax(2)
        context = attention.to(memory.dtype) @ memory
        features = self.dropout(self.combine(torch.cat([states, context], 2)).tanh())
        generating = self.switch(features).float().sigmoid()
        generated = generating * self.output(features).float().softmax(2)
        return Mixture(generated, (1 - generating) * attention, hidden[0])

    def probability(self, mixture: Mixture, targets: Tensor, source: Tensor) -> Tensor:
        """The probability `[rows, steps]` of `targets` `[rows, steps]`, given each row's `source` `[rows, length]`."""
        by_column = nn.functional.pad(mixture.generated, (0, 1))
        generated = by_column.gather(2, self.columns[targets].unsqueeze(2)).squeeze(2)
        if mixture.copied is None:
            return generated
        is_target = targets.unsqueeze(2) == source.unsqueeze(1)
        return generated + (mixture.copied * is_target).sum(2)

    def likeliest(self, mixture: Mixture, source: Tensor) -> tuple[Tensor, Tensor]:
        """The best token of a one-step `mixture` and its probability, both `[rows]`. `source` is `[rows, length]`."""
        best_generated, column = mixture.generated[:, 0].max(1)
        if mixture.copied is None:
            return self.tokens[column], best_generated
        # A token of the input can be generated too, and copied from every place where it stands.
        generated = nn.functional.pad(mixture.generated[:, 0], (0, 1)).gather(1, self.columns[source])
        same_token = (source.unsqueeze(2) == source.unsqueeze(1)).float()
        best_in_source, place = (generated + (mixture.copied @ same_token)[:, 0]).max(1)
        source_token = source.gather(1, place.unsqueeze(1))[:, 0]
        token = torch.where(best_in_source >= best_generated, source_token, self.tokens[column])
        return token, torch.maximum(best_in_source, best_generated)
