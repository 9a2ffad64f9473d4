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
    slots: Tensor
    """`[batch, tracked pairs + requestable pairs, width]`"""
    gate: Tensor
    """`[batch, tracked pairs, gate classes]`"""
    requests: Tensor
    user_acts: Tensor
    domain: Tensor


def progress(previous: Tensor, current: Tensor, mode: str) -> Tensor:
    """PRO-DST's progressive average of the last turn's final output and this turn's."""
    if mode == "none":
        return current
    return ((previous.softmax(-1) if mode == "smoothed" else previous) + current) / 2


def progress_through(current: Tensor, turn_numbers: Sequence[int], mode: str) -> Tensor:
    """`progress` along whole dialogues, whose turns are consecutive rows that each start at number 0."""
    final = torch.zeros_like(current)
    for number in range(max(turn_numbers) + 1):
        rows = torch.tensor([row for row, at in enumerate(turn_numbers) if at == number], device=current.device)
        previous = final[rows - 1] if number else torch.zeros_like(current[rows])
        final = final.index_copy(0, rows, progress(previous, current[rows], mode))
    return final


class Tracker(nn.Module):
    """Only a domain's own slots are fused, which equals masking the rest of the domain-by-slot grid."""

    slot_markers: Tensor
    domain_markers: Tensor
    pair_markers: Tensor
    pair_slots: Tensor
    pair_domains: Tensor

    def __init__(self, config: NetworkConfig, schema: Schema) -> None:
        super().__init__()
        self.config, self.tracked_count = config, len(schema.pairs)
        markers = sequence.markers(schema)
        pairs = [("inform", *pair) for pair in schema.pairs] + [("request", *pair) for pair in schema.request_pairs]
        for name, indices in {
            "slot_markers": [markers.index(token) for token in schema.slot_tokens],
            "domain_markers": [markers.index(f"domain {domain}") for domain in schema.domains],
            "pair_markers": [markers.index(marker) for marker in sequence.pair_markers(schema)],
            "pair_slots": [schema.slot_tokens.index(f"{kind} {slot}") for kind, _, slot in pairs],
            "pair_domains": [schema.domains.index(domain) for _, domain, _ in pairs],
        }.items():
            self.register_buffer(name, torch.tensor(indices), persistent=False)
        self.slot_level = Stack(config, config.slot_layers, config.slot_blocks)
        self.domain_level = Stack(config, config.domain_layers, config.domain_blocks)
        self.joint = Stack(config, config.joint_layers, config.joint_blocks)
        self.gate = nn.Linear(config.width, GATE_CLASSES[config.gate])
        self.request, self.mention, self.domain = (nn.Linear(config.width, 1) for _ in range(3))
        self.other_acts = nn.Linear(config.width * len(schema.domains), max(len(schema.user_acts), 1))
        self.act_count = self.tracked_count + len(schema.user_acts)

    def fuse(self, slots: Tensor, domains: Tensor) -> Tensor:
        """From `[batch, slots, width]` and `[batch, domains, width]` to `[batch, pairs, width]`."""
        slots, domains = slots.index_select(1, self.pair_slots), domains.index_select(1, self.pair_domains)
        return slots * domains if self.config.fusion == "product" else slots + domains

    def _level(self, stack: Stack, queries: Tensor, sources: Mapping[str, Source]) -> Tensor:
        batch = sources["context"][0].size(0)
        # Without dropout, what precedes the first source is the same for every row.
        start = queries.expand(batch, -1, -1) if self.training else queries[None]
        return stack(start, stack.project_sources(sources))[0].expand(batch, -1, -1)

    def forward(self, markers: Tensor, sources: Mapping[str, Source]) -> Tracked:
        names = markers if self.config.learn_slot_embeddings else markers.detach()
        domains = self._level(self.domain_level, names[self.domain_markers], sources)
        joint = self.fuse(self._level(self.slot_level, names[self.slot_markers], sources), domains)
        if self.config.pair_embeddings:
            joint = joint + markers[self.pair_markers]
        joint = self.joint(joint, self.joint.project_sources(sources))[0]
        tracked, requested = joint[:, : self.tracked_count], joint[:, self.tracked_count :]
        gate = self.gate(tracked).float()
        if "requests" in self.config.detached_heads:
            requested = requested.detach()
        if "user_acts" in self.config.detached_heads:
            tracked, domains = tracked.detach(), domains.detach()
        acts = torch.cat([self.mention(tracked).squeeze(2), self.other_acts(domains.flatten(1))], 1)[
            :, : self.act_count
        ]
        return Tracked(joint, gate, self.request(requested).squeeze(2), acts, self.domain(domains).squeeze(2))
