"""The network's four inference steps, as modules with flat tensor inputs and outputs.

The plain runtime calls them, and the fast one runs their exports.
"""

import torch
from torch import Tensor, nn

from mlbt_convlab.model.network import Network
from mlbt_convlab.model.tracker import progress


class Graph(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network


class Read(Graph):
    """Encodes a turn and runs the tracker's heads."""

    def forward(self, tokens: Tensor, segments: Tensor, positions: Tensor, previous_gate: Tensor) -> tuple[Tensor, ...]:
        memory, tracked = self.network.read(tokens, segments, positions)
        config = self.network.config
        gate = (
            progress(previous_gate, tracked.gate, config.previous_gate)
            if config.gate == "progressive"
            else tracked.gate
        )
        return memory, tracked.slots, gate, tracked.requests, tracked.user_acts, tracked.domain


class Value(Graph):
    """Writes the next token of each value."""

    def forward(
        self, previous: Tensor, slot: Tensor, hidden: Tensor, rows: Tensor, memory: Tensor, source: Tensor
    ) -> tuple[Tensor, Tensor]:
        mixture = self.network.values(slot, hidden, previous.unsqueeze(1), rows, memory, source)
        return self.network.values.likeliest(mixture, source[rows]), mixture.hidden


class Plan(Graph):
    """Gives each move's probability, then the keys and values that the generator attends to."""

    def forward(
        self, memory: Tensor, segments: Tensor, slots: Tensor, buckets: Tensor, domain: Tensor, features: Tensor
    ) -> tuple[Tensor, ...]:
        network = self.network
        sources = network.reply_sources(memory, segments, slots, buckets)
        logits = features * 0 if network.policy is None else network.policy(network.domains(domain), features, sources)
        return logits.sigmoid(), *network.generator.stack.project_sources(sources)


class Write(Graph):
    """Gives the log-probabilities of the next word, then the grown self-attention cache."""

    def forward(
        self, word: Tensor, position: Tensor, domain: Tensor, plan: Tensor, pending: Tensor, *kept: Tensor
    ) -> tuple[Tensor, ...]:
        """`kept` is what `Plan` remembered, followed by the cache."""
        generator = self.network.generator
        split = 3 * sum(block.source != "self" for block in generator.stack.each_block())
        inputs = generator.inputs(
            word.unsqueeze(1),
            position.unsqueeze(1),
            self.network.domains(domain),
            plan.unsqueeze(1),
            pending.unsqueeze(1),
        )
        features, cache = generator.stack(inputs, kept[:split], None, kept[split:])
        return torch.log_softmax(generator.output(features.squeeze(1)), 1), *cache


def graphs(network: Network) -> dict[str, nn.Module]:
    kinds = {"read": Read, "value": Value} | ({"plan": Plan, "write": Write} if network.config.generator_layers else {})
    return {name: kind(network) for name, kind in kinds.items()}
