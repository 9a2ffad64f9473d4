"""Exporting the network's graphs for the ONNX runtime."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import nn

from mlbt_convlab.model.bundle import ModelSpec, read_spec
from mlbt_convlab.model.graphs import graphs
from mlbt_convlab.model.tracing import Inputs, trace
from mlbt_convlab.model.weights import load_network

_UNQUANTISED = ("value",)
"""Small, and kept in floats so that a value cannot depend on the others in its batch."""

_BATCH, _TEXT = {0: "batch"}, {0: "batch", 1: "length"}


@torch.no_grad()
def _example_inputs(spec: ModelSpec, modules: Mapping[str, nn.Module]) -> dict[str, Inputs]:
    """Inputs to trace each graph with, and their variable axes. `read` takes one turn at a time."""
    network, vocabulary = spec.config.network, spec.vocabulary
    tokens, row = torch.ones(2, 7, dtype=torch.long), torch.zeros(2, dtype=torch.long)
    gate = torch.zeros(2, len(spec.schema.pairs), 3)
    memory, slots, *_ = modules["read"](tokens, tokens, tokens, tokens, gate)
    slot = (slots[:, 0], {0: "rows"})
    found = {
        "read": [*[(tokens[:1], {1: "length"})] * 4, (gate[:1], {})],
        "value": [(row, {0: "rows"}), slot, slot, (row, {0: "rows"}), (memory, _TEXT), (tokens, _TEXT)],
    }
    if spec.can_reply:
        buckets = torch.zeros(2, len(spec.schema.domains), dtype=torch.long)
        features, plan = (
            torch.zeros(2, max(len(vocabulary.features), 1)),
            torch.zeros(2, max(len(vocabulary.system_acts), 1)),
        )
        found["plan"] = [(memory, _TEXT), (tokens, _TEXT), *[(x, _BATCH) for x in (slots, buckets, row, features)]]
        _, *remembered = modules["plan"](*(tensor for tensor, _ in found["plan"]))
        cache = torch.zeros(2, network.heads, 3, network.width // network.heads)
        found["write"] = [
            *[(tensor, _BATCH) for tensor in (row, row, row, plan, plan)],
            *[
                (tensor, {0: "batch", 3 if at % 3 == 2 else 2: f"source{at // 3}"})
                for at, tensor in enumerate(remembered)
            ],
            *[(cache, {0: "batch", 2: "past"})]
            * (2 * network.generator_layers * network.generator_blocks.count("self")),
        ]
    return found


def export(bundle: Path, out: Path) -> None:
    spec = read_spec(bundle)
    modules = graphs(load_network(bundle, spec))
    for name, inputs in _example_inputs(spec, modules).items():
        trace(modules[name], inputs, out / f"{name}.onnx", quantise=name not in _UNQUANTISED)
