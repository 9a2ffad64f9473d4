"""The one summed loss. Each part is a log-likelihood, summed over a turn and averaged over the batch."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from mlbt_convlab.config import TrainingConfig
from mlbt_convlab.model.attention import Source
from mlbt_convlab.model.network import Network
from mlbt_convlab.model.sequence import PAD_WORD
from mlbt_convlab.model.tracker import Tracked, progress_through

Batch = Mapping[str, Any]
_SMALLEST_PROBABILITY = 1e-9


class Objective(nn.Module):
    def __init__(self, network: Network, config: TrainingConfig) -> None:
        super().__init__()
        self.network, self._config = network, config

    def forward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The weighted sum, and its parts before weighting."""
        memory, tracked = self.network.read(batch["tokens"], batch["segments"], batch["positions"])
        parts = self._tracking(batch, memory, tracked)
        if self.network.config.generator_layers:
            parts |= self._replying(batch, memory, tracked)
        total = torch.stack([getattr(self._config.loss_weights, name) * loss for name, loss in parts.items()]).sum()
        return total / batch["turn_count"], {name: loss.detach() / batch["turn_count"] for name, loss in parts.items()}

    def _tracking(self, batch: Batch, memory: Tensor, tracked: Tracked) -> dict[str, Tensor]:
        config, decoder = self.network.config, self.network.values
        acts = binary_cross_entropy_with_logits(tracked.user_acts.float(), batch["user_acts"], reduction="sum")
        parts = {
            "requests": binary_cross_entropy_with_logits(tracked.requests.float(), batch["requests"], reduction="sum"),
            "user_acts": acts + cross_entropy(tracked.domain.float(), batch["domain"], reduction="sum"),
        }
        if config.gate != "none":
            gate = tracked.gate
            if config.gate == "progressive":
                gate = progress_through(gate, batch["turn_numbers"], config.previous_gate)
            parts["gate"] = cross_entropy(gate.flatten(0, 1), batch["gate"].flatten(), reduction="sum")
        rows, values = batch["value_rows"], batch["values"]
        if len(rows):
            slots = tracked.slots[rows, batch["value_pairs"]]
            mixture = decoder(slots, slots, values[:, :-1], rows, memory, batch["tokens"])
            likelihood = decoder.probability(mixture, values[:, 1:], batch["tokens"][rows])
            parts["values"] = -((likelihood + _SMALLEST_PROBABILITY).log() * (values[:, 1:] != 0)).sum()
        return parts

    def _replying(self, batch: Batch, memory: Tensor, tracked: Tracked) -> dict[str, Tensor]:
        network, parts = self.network, {}
        sources = network.reply_sources(memory, batch["segments"], tracked.slots, batch["pointer"])
        domain = network.domains(batch["domain"])
        if network.policy is not None:
            logits = network.policy(domain, batch["features"], sources)
            weight = batch["has_plan"].unsqueeze(1)
            parts["plan"] = binary_cross_entropy_with_logits(logits, batch["plan"], weight, reduction="sum")
        rows, words = batch["reply_rows"], batch["reply"]
        if len(rows):
            used: dict[str, Source] = {
                name: (sources[name][0][rows], sources[name][1][rows])
                for name in network.config.generator_blocks
                if name != "self"
            }
            logits = network.generator(
                words[:, :-1], domain[rows], batch["said"], network.generator.stack.project_sources(used)
            )
            parts["reply"] = cross_entropy(
                logits.flatten(0, 1),
                words[:, 1:].flatten(),
                ignore_index=PAD_WORD,
                reduction="sum",
                label_smoothing=self._config.label_smoothing,
            )
        return parts
