"""The network's graphs, as they are exported for the ONNX runtime."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.model.bundle import ModelSpec, read_spec
from mlbt_convlab.model.graphs import graphs
from mlbt_convlab.model.tracing import Exportable, Inputs
from mlbt_convlab.model.tracker import GATE_CLASSES
from mlbt_convlab.model.weights import load_network

_UNQUANTISED = ("value",)
"""Small, and kept in floats so that a value cannot depend on the others in its batch."""

_BATCH, _TEXT, _BY_HEAD, _BIAS = (0,), (0, 1), (0, 2), (0, 3)
"""The axes that vary: the batch's, and that of the length."""
_EXAMPLE_BATCH, _EXAMPLE_LENGTH, _EXAMPLE_PAST = 2, 7, 3


def _zeros(*shape: int, dtype: torch.dtype = torch.float) -> Tensor:
    """`[example batch, *shape]`."""
    return torch.zeros(_EXAMPLE_BATCH, *shape, dtype=dtype)


def _read_inputs(ids: Tensor, gate: Tensor) -> Inputs:
    """`read` takes one turn at a time. `ids` stands for its tokens, segments, positions and links alike."""
    one_turn = (ids[:1], (1,))
    return [one_turn, one_turn, one_turn, one_turn, (gate[:1], ())]


def _value_inputs(ids: Tensor, memory: Tensor, slots: Tensor) -> Inputs:
    number = (_zeros(dtype=torch.long), _BATCH)
    features = (slots[:, 0], _BATCH)
    return [number, features, features, number, (memory, _TEXT), (ids, _TEXT)]


def _plan_inputs(spec: ModelSpec, ids: Tensor, memory: Tensor, slots: Tensor) -> Inputs:
    buckets = _zeros(len(spec.schema.domains), dtype=torch.long)
    domain = _zeros(dtype=torch.long)
    features = _zeros(max(len(spec.vocabulary.features), 1))
    return [(memory, _TEXT), (ids, _TEXT), (slots, _BATCH), (buckets, _BATCH), (domain, _BATCH), (features, _BATCH)]


def _source_inputs(projected: Sequence[Tensor]) -> Inputs:
    """Each source has keys and values `[batch, heads, length, head width]`, then a bias `[batch, 1, 1, length]`."""
    inputs: Inputs = []
    for number in range(len(projected) // 3):
        keys, values, bias = projected[3 * number : 3 * number + 3]
        inputs += [(keys, _BY_HEAD), (values, _BY_HEAD), (bias, _BIAS)]
    return inputs


def _cache_inputs(config: NetworkConfig) -> Inputs:
    """The keys and the values of each of the generator's self-attention blocks."""
    cache = _zeros(config.heads, _EXAMPLE_PAST, config.width // config.heads)
    blocks = config.generator_layers * config.generator_blocks.count("self")
    return [(cache, _BY_HEAD)] * (2 * blocks)


def _write_inputs(spec: ModelSpec, projected: Sequence[Tensor]) -> Inputs:
    number = (_zeros(dtype=torch.long), _BATCH)
    acts = (_zeros(max(len(spec.vocabulary.system_acts), 1)), _BATCH)
    return [number, number, number, acts, acts, *_source_inputs(projected), *_cache_inputs(spec.config.network)]


@torch.no_grad()
def _example_inputs(spec: ModelSpec, modules: Mapping[str, nn.Module]) -> dict[str, Inputs]:
    """By graph, the inputs to trace it with, in the order of its `forward` method's arguments."""
    ids = torch.ones(_EXAMPLE_BATCH, _EXAMPLE_LENGTH, dtype=torch.long)
    gate = _zeros(len(spec.schema.pairs), GATE_CLASSES["progressive"])
    memory, slots, *_ = modules["read"](ids, ids, ids, ids, gate)
    inputs = {"read": _read_inputs(ids, gate), "value": _value_inputs(ids, memory, slots)}
    if spec.can_reply:
        inputs["plan"] = _plan_inputs(spec, ids, memory, slots)
        _, *projected = modules["plan"](*(tensor for tensor, _ in inputs["plan"]))
        inputs["write"] = _write_inputs(spec, projected)
    return inputs


def exportables(bundle: Path) -> list[Exportable]:
    """Each graph of the model in `bundle`."""
    spec = read_spec(bundle)
    modules = graphs(load_network(bundle, spec))
    return [
        Exportable(name, modules[name], inputs, quantise=name not in _UNQUANTISED, prefix="network.")
        for name, inputs in _example_inputs(spec, modules).items()
    ]
