"""The one summed loss. Each part is a log-likelihood, summed over a turn and averaged over the batch."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from mlbt_convlab.config import TrainingConfig
from mlbt_convlab.data.batches import Batch
from mlbt_convlab.data.targets import ReplyTargets, UnderstandingTargets
from mlbt_convlab.model.attention import Source
from mlbt_convlab.model.network import Network
from mlbt_convlab.model.sequence import PAD_WORD, USER
from mlbt_convlab.model.tracker import Tracked, progress_through
from mlbt_convlab.model.understanding import Understood

_SMALLEST_PROBABILITY = 1e-9
_ONE_WORD_VALUE = 3
"""The tokens of a value of one word, with its start and its end."""


class Loss(NamedTuple):
    """The weighted sum, and its parts by name before weighting. All are scalars."""

    total: Tensor
    parts: dict[str, Tensor]


def _binary(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits.float(), targets, weights.expand_as(targets), reduction="sum")


def _categorical(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits.float().flatten(0, -2), targets.flatten(), reduction="sum")


def _understanding(understood: Understood, targets: UnderstandingTargets) -> dict[str, Tensor]:
    return {
        "intents": _binary(understood.intents, targets.intents, targets.known),
        "roles": _categorical(understood.roles, targets.roles),
    }


class Objective(nn.Module):
    """Runs a network on a batch, with teacher forcing."""

    def __init__(self, network: Network, config: TrainingConfig) -> None:
        """Weight the parts of the loss as `config` says."""
        super().__init__()
        self.network, self._config = network, config

    def forward(self, batch: Batch) -> Loss:
        """The loss a turn, for a `batch` whose arrays are on the network's device."""
        network, segments = self.network, batch.inputs.segments
        memory, tracked = network.read(*batch.inputs)
        parts = self._tracking(batch, memory, tracked)
        if network.understanding is not None and batch.understanding is not None:
            parts |= _understanding(network.understanding(memory, segments == USER), batch.understanding)
        if batch.reply is not None:
            sources = network.reply_sources(memory, segments, tracked.slots, batch.reply.pointer)
            parts |= self._replying(batch.reply, sources)
        total = torch.stack([getattr(self._config.loss_weights, name) * loss for name, loss in parts.items()]).sum()
        return Loss(total / batch.turn_count, {name: loss.detach() / batch.turn_count for name, loss in parts.items()})

    def _tracking(self, batch: Batch, memory: Tensor, tracked: Tracked) -> dict[str, Tensor]:
        config, targets = self.network.config, batch.tracking
        user_acts = _binary(tracked.user_acts, targets.user_acts, targets.known)
        parts = {
            "requests": _binary(tracked.requests, targets.requests, targets.known),
            "user_acts": user_acts + _categorical(tracked.domain, targets.domain),
        }
        if config.gate == "progressive":
            gate = progress_through(tracked.gate, batch.turn_numbers, config.previous_gate)
            parts["gate"] = _categorical(gate, targets.gate)
        elif config.gate == "change":
            parts["gate"] = _categorical(tracked.gate, targets.gate)
        if len(targets.value_rows):
            parts["values"] = self._values(batch, memory, tracked)
        return parts

    def _values(self, batch: Batch, memory: Tensor, tracked: Tracked) -> Tensor:
        """Most values are one word, so those are decoded apart from the long ones, with no padding."""
        decoder, targets, tokens = self.network.values, batch.tracking, batch.inputs.tokens
        lengths = (targets.values != 0).sum(1)
        is_short = lengths <= _ONE_WORD_VALUE
        losses = []
        for group in filter(torch.any, (is_short, ~is_short)):
            rows = targets.value_rows[group]
            slots = tracked.slots[rows, targets.value_pairs[group]]
            values = targets.values[group, : lengths[group].max()]
            given, wanted = values[:, :-1], values[:, 1:]
            likelihood = decoder.probability(decoder(slots, slots, given, rows, memory, tokens), wanted, tokens[rows])
            losses.append(-(likelihood + _SMALLEST_PROBABILITY).log().masked_fill(wanted == 0, 0).sum())
        return torch.stack(losses).sum()

    def _replying(self, targets: ReplyTargets, sources: dict[str, Source]) -> dict[str, Tensor]:
        network, parts, rows = self.network, {}, targets.reply_rows
        domain = network.domains(targets.domain)
        if network.policy is not None:
            parts["plan"] = _binary(network.policy(domain, targets.features, sources), targets.plan, targets.has_plan)
        if len(rows):
            used: dict[str, Source] = {}
            for name in set(network.config.generator_blocks) - {"self"}:
                features, bias = sources[name]
                used[name] = (features[rows], bias[rows])
            projected = network.generator.stack.project_sources(used)
            logits = network.generator(targets.words[:, :-1], domain[rows], targets.said, projected)
            parts["reply"] = cross_entropy(
                logits.flatten(0, 1),
                targets.words[:, 1:].flatten(),
                ignore_index=PAD_WORD,
                reduction="sum",
                label_smoothing=self._config.label_smoothing,
            )
        return parts
