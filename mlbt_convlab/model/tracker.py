"""The multi-level tracker: slot-level and domain-level attention, late fusion, and the heads on top."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.model import sequence
from mlbt_convlab.model.attention import Source, Stack

GATE_CLASSES = {"change": 4, "progressive": 3, "none": 1}


class Tracked(NamedTuple):
    """The tracker's features, and the logits of its heads.

    Attributes:
        slots: `[batch, tracked + requestable pairs, width]`.
        gate: `[batch, tracked pairs, gate classes]`.
        requests: `[batch, requestable pairs]`.
        user_acts: `[batch, user act labels]`.
        domain: `[batch, domains]`.
    """

    slots: Tensor
    gate: Tensor
    requests: Tensor
    user_acts: Tensor
    domain: Tensor


def progress(previous: Tensor, current: Tensor, mode: str) -> Tensor:
    """PRO-DST's progressive average of the last turn's final gate and this turn's.

    Args:
        previous: The last turn's result, `[..., gate classes]`.
        current: This turn's logits, in the same shape.
        mode: The configuration's `previous_gate`.
    """
    if mode == "none":
        return current
    if mode == "smoothed":
        previous = previous.softmax(-1)
    return (previous + current) / 2


def progress_through(current: Tensor, turn_numbers: Sequence[int], mode: str) -> Tensor:
    """`progress` along whole dialogues, whose turns are consecutive rows.

    Args:
        current: Each turn's logits, `[turns, tracked pairs, gate classes]`.
        turn_numbers: Each row's place in its dialogue, from 0.
        mode: The configuration's `previous_gate`.
    """
    final = torch.zeros_like(current)
    numbers = torch.tensor(turn_numbers, device=current.device)
    for number in range(max(turn_numbers) + 1):
        (rows,) = torch.where(numbers == number)
        previous = final[rows - 1] if number else torch.zeros_like(current[rows])
        final = final.index_copy(0, rows, progress(previous, current[rows], mode))
    return final


class Tracker(nn.Module):
    """Gives each domain-slot pair its features.

    Only a domain's own slots are fused, which equals masking the rest of the domain-by-slot grid.
    """

    slot_markers: Tensor
    domain_markers: Tensor
    pair_markers: Tensor
    pair_slots: Tensor
    pair_domains: Tensor

    def __init__(self, config: NetworkConfig, schema: Schema) -> None:
        """Build the three levels and the heads for the domains and slots of `schema`."""
        super().__init__()
        self.config = config
        self.tracked_count = len(schema.pairs)
        self.act_count = len(sequence.user_act_labels(schema))
        self._register_indices(schema)
        self.slot_level = Stack(config, config.slot_layers, config.slot_blocks)
        self.domain_level = Stack(config, config.domain_layers, config.domain_blocks)
        self.joint = Stack(config, config.joint_layers, config.joint_blocks)
        self.gate = nn.Linear(config.width, GATE_CLASSES[config.gate])
        self.request = nn.Linear(config.width, 1)
        self.mention = nn.Linear(config.width, 1)
        self.domain = nn.Linear(config.width, 1)
        self.other_acts = nn.Linear(config.width * len(schema.domains), max(len(schema.user_acts), 1))

    def _register_indices(self, schema: Schema) -> None:
        """Where each query is among the markers, and each pair among the slots and the domains."""

        def register(name: str, items: Sequence[str], among: Sequence[str]) -> None:
            self.register_buffer(name, torch.tensor([among.index(item) for item in items]), persistent=False)

        markers = sequence.markers(schema)
        register("slot_markers", schema.slot_tokens, markers)
        register("domain_markers", [f"domain {domain}" for domain in schema.domains], markers)
        register("pair_markers", sequence.pair_markers(schema), markers)
        informed = [f"inform {slot}" for _, slot in schema.pairs]
        requested = [f"request {slot}" for _, slot in schema.request_pairs]
        register("pair_slots", informed + requested, schema.slot_tokens)
        register("pair_domains", [domain for domain, _ in schema.pairs + schema.request_pairs], schema.domains)

    def fuse(self, slots: Tensor, domains: Tensor) -> Tensor:
        """From `[batch, slots, width]` and `[batch, domains, width]` to `[batch, pairs, width]`."""
        slots = slots.index_select(1, self.pair_slots)
        domains = domains.index_select(1, self.pair_domains)
        return slots * domains if self.config.fusion == "product" else slots + domains

    def _level(self, stack: Stack, queries: Tensor, sources: Mapping[str, Source]) -> Tensor:
        """From `[queries, width]` to `[batch, queries, width]`."""
        memory, _ = sources["context"]
        batch = memory.size(0)
        # Without dropout, what precedes the first source is the same for every row.
        start = queries.expand(batch, -1, -1) if self.training else queries[None]
        features, _ = stack(start, stack.project_sources(sources))
        return features.expand(batch, -1, -1)

    def forward(self, markers: Tensor, sources: Mapping[str, Source]) -> Tracked:
        """Track a batch of turns.

        Args:
            markers: The features of the domain and slot markers, `[markers, width]`.
            sources: The encoded input, as `text_sources` gives it.
        """
        queries = markers if self.config.learn_slot_embeddings else markers.detach()
        domains = self._level(self.domain_level, queries[self.domain_markers], sources)
        slots = self._level(self.slot_level, queries[self.slot_markers], sources)
        pairs = self.fuse(slots, domains)
        if self.config.pair_embeddings:
            pairs = pairs + markers[self.pair_markers]
        pairs, _ = self.joint(pairs, self.joint.project_sources(sources))
        return self._heads(pairs, domains)

    def _heads(self, pairs: Tensor, domains: Tensor) -> Tracked:
        """From `[batch, pairs, width]` and `[batch, domains, width]` to every head's logits."""
        tracked = pairs[:, : self.tracked_count]
        requested = pairs[:, self.tracked_count :]
        gate = self.gate(tracked).float()
        if "requests" in self.config.detached_heads:
            requested = requested.detach()
        if "user_acts" in self.config.detached_heads:
            tracked, domains = tracked.detach(), domains.detach()
        mentions = self.mention(tracked).squeeze(2)
        other_acts = self.other_acts(domains.flatten(1))
        # A schema without other acts still has one output for them.
        user_acts = torch.cat([mentions, other_acts], 1)[:, : self.act_count]
        return Tracked(
            slots=pairs,
            gate=gate,
            requests=self.request(requested).squeeze(2),
            user_acts=user_acts,
            domain=self.domain(domains).squeeze(2),
        )
