"""The network's four inference steps, as modules with flat tensor inputs and outputs.

The torch runtime calls them, and the ONNX runtime runs their exports.
"""

import torch
from torch import Tensor, nn

from mlbt_convlab.model.network import Network
from mlbt_convlab.model.sequence import USER
from mlbt_convlab.model.tracker import progress

_ARRAYS_A_SOURCE = 3
"""Its keys, its values and its bias."""


class Graph(nn.Module):
    """One step of inference."""

    def __init__(self, network: Network) -> None:
        """The step uses the weights of `network`."""
        super().__init__()
        self.network = network


class Read(Graph):
    """Encodes a turn, and runs the tracker's heads and the understanding heads."""

    def forward(
        self, tokens: Tensor, segments: Tensor, positions: Tensor, links: Tensor, previous_gate: Tensor
    ) -> tuple[Tensor, ...]:
        """From ids `[batch, length]` and the last gate `[batch, tracked pairs, 3]` to a `TrackerOutput`'s arrays."""
        network, config = self.network, self.network.config
        memory, tracked = network.read(tokens, segments, positions, links)
        gate = tracked.gate
        if config.gate == "progressive":
            gate = progress(previous_gate, gate, config.previous_gate)
        understood = () if network.understanding is None else network.understanding(memory, segments == USER)
        return memory, tracked.slots, gate, tracked.requests, tracked.user_acts, tracked.domain, *understood


class Value(Graph):
    """Writes the next token of each value."""

    def forward(
        self, previous: Tensor, slot: Tensor, hidden: Tensor, rows: Tensor, memory: Tensor, source: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The next tokens and their probabilities, both `[rows]`, and the hidden states `[rows, width]`.

        `ValueDecoder.forward` has the arguments.
        """
        mixture = self.network.values(slot, hidden, previous.unsqueeze(1), rows, memory, source)
        return *self.network.values.likeliest(mixture, source[rows]), mixture.hidden


class Plan(Graph):
    """Gives each system act's probability, then the keys and values that the generator attends to."""

    def forward(
        self, memory: Tensor, segments: Tensor, slots: Tensor, buckets: Tensor, domain: Tensor, features: Tensor
    ) -> tuple[Tensor, ...]:
        """`Network.reply_sources` has the first four; `domain` is `[batch]` and `features` `[batch, features]`."""
        network = self.network
        sources = network.reply_sources(memory, segments, slots, buckets)
        projected = network.generator.stack.project_sources(sources)
        if network.policy is None:
            # No scores are needed, but an export would drop an input that nothing reads.
            return (features * 0).sigmoid(), *projected
        logits = network.policy(network.domains(domain), features, sources)
        return logits.sigmoid(), *projected


class Write(Graph):
    """Gives the log-probabilities of the next word, then the grown self-attention cache."""

    def forward(
        self, word: Tensor, position: Tensor, domain: Tensor, plan: Tensor, pending: Tensor, *kept: Tensor
    ) -> tuple[Tensor, ...]:
        """Take one step.

        Args:
            word: The last word, `[batch]`.
            position: Its position, `[batch]`.
            domain: `[batch]`.
            plan: The acts to express, `[batch, system acts]`.
            pending: The placeholders among them that are still to come, in the same shape.
            kept: The keys and values that `Plan` precomputed, followed by the cache.
        """
        generator = self.network.generator
        source_blocks = [block for block in generator.stack.each_block() if block.source != "self"]
        cache_start = _ARRAYS_A_SOURCE * len(source_blocks)
        projected, cache = kept[:cache_start], kept[cache_start:]
        inputs = generator.inputs(
            word.unsqueeze(1),
            position.unsqueeze(1),
            self.network.domains(domain),
            plan.unsqueeze(1),
            pending.unsqueeze(1),
        )
        features, grown = generator.stack(inputs, projected, None, cache)
        return torch.log_softmax(generator.output(features.squeeze(1)), 1), *grown


def graphs(network: Network) -> dict[str, nn.Module]:
    """By name, the steps that `network` has the parts for."""
    steps: dict[str, nn.Module] = {"read": Read(network), "value": Value(network)}
    if network.config.generator_layers:
        steps |= {"plan": Plan(network), "write": Write(network)}
    return steps
