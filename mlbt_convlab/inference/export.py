"""Exporting the network's graphs for the fast runtime, which runs `main` in a process of its own."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from mlbt_convlab.data.tagging import CONTEXT_TURNS
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import replacing
from mlbt_convlab.inference.bundle import WEIGHTS, Blueprint, read_blueprint
from mlbt_convlab.inference.ear import read_ear_labels
from mlbt_convlab.inference.weights import load_network, load_weights
from mlbt_convlab.network.graphs import graphs
from mlbt_convlab.network.tagger import Tagger

_UNQUANTISED = ("value",)
"""Small, and kept in floats so that a value cannot depend on the others in its batch."""

Axes = dict[int, str]
Inputs = list[tuple[Tensor, Axes]]
_BATCH, _TEXT = {0: "batch"}, {0: "batch", 1: "length"}


@torch.no_grad()
def _example_inputs(blueprint: Blueprint, modules: Mapping[str, nn.Module]) -> dict[str, Inputs]:
    """Inputs to trace each graph with, and their variable axes. `read` takes one turn at a time."""
    network, vocabulary = blueprint.config.network, blueprint.vocabulary
    tokens, row = torch.ones(2, 7, dtype=torch.long), torch.zeros(2, dtype=torch.long)
    gate = torch.zeros(2, len(blueprint.schema.pairs), 3)
    memory, slots, *_ = modules["read"](tokens, tokens, tokens, gate)
    slot = (slots[:, 0], {0: "rows"})
    found = {
        "read": [*[(tokens[:1], {1: "length"})] * 3, (gate[:1], {})],
        "value": [(row, {0: "rows"}), slot, slot, (row, {0: "rows"}), (memory, _TEXT), (tokens, _TEXT)],
    }
    if blueprint.can_reply:
        buckets = torch.zeros(2, len(blueprint.schema.domains), dtype=torch.long)
        features, plan = torch.zeros(2, max(len(vocabulary.features), 1)), torch.zeros(2, max(len(vocabulary.moves), 1))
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


@torch.no_grad()
def _export(module: nn.Module, inputs: Inputs, path: Path, quantise: bool) -> None:
    names = [f"input{index}" for index in range(len(inputs))]
    axes = {name: variable for name, (_, variable) in zip(names, inputs, strict=True)}
    arguments = tuple(tensor.clone() for tensor, _ in inputs)
    with replacing(path) as scratch:
        # Tracing is several times quicker than the newer exporter, and users wait for it on their first run.
        options: dict[str, Any] = {"input_names": names, "dynamic_axes": axes, "dynamo": False, "opset_version": 20}
        torch.onnx.export(module.eval(), arguments, str(scratch), **options)
        if quantise:
            model = onnx.load_from_string(scratch.read_bytes())
            quantize_dynamic(model, scratch, op_types_to_quantize=["MatMul"], per_channel=True)


def _export_bundle(bundle: Path, out: Path) -> None:
    blueprint = read_blueprint(bundle)
    modules = graphs(load_network(bundle, blueprint))
    for name, inputs in _example_inputs(blueprint, modules).items():
        _export(modules[name], inputs, out / f"{name}.onnx", quantise=name not in _UNQUANTISED)


def _export_ear(folder: Path, out: Path) -> None:
    tagger = Tagger(*read_ear_labels(folder).sizes())
    load_weights(tagger, folder / WEIGHTS)
    words, context = torch.ones(1, 5, dtype=torch.long), torch.ones(1, CONTEXT_TURNS, 4, dtype=torch.long)
    _export(tagger, [(words, {1: "length"}), (context, {2: "context"})], out / "hear.onnx", quantise=False)


def main(kind: str, model: str, out: str) -> None:
    torch.set_num_threads(1)
    try:
        (_export_ear if kind == "ear" else _export_bundle)(Path(model), Path(out))
    except MLBTError as error:
        sys.exit(str(error))
