"""Exporting torch modules as ONNX graphs without their weights. `main` runs in a process of its own."""

import sys
from collections.abc import Container, Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import torch
from onnx import ModelProto
from torch import Tensor, nn

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import replacing, write_json
from mlbt_convlab.model.bundle import WEIGHTS
from mlbt_convlab.model.detaching import detach
from mlbt_convlab.model.onnx_graphs import INDEX, cache_error, checksum
from mlbt_convlab.model.stored_weights import SCALE, read_stored

Axes = tuple[int, ...]
"""A tensor's axes whose size varies."""
Inputs = list[tuple[Tensor, Axes]]


class Exportable(NamedTuple):
    """One graph to make.

    Attributes:
        name: What the runtime calls it.
        module: What it computes.
        inputs: An example of each of the module's arguments, with the axes that vary.
        quantise: Whether it multiplies matrices in eight bits.
        prefix: What the module puts before the names that its weights have in a bundle.
    """

    name: str
    module: nn.Module
    inputs: Inputs
    quantise: bool
    prefix: str = ""


@torch.no_grad()
def _exported(graph: Exportable, weights: Container[str]) -> ModelProto:
    """Its inputs are `input0`, `input1` and so on, and then those of the `weights` that it uses."""
    arguments, shapes = tuple(tensor.clone() for tensor, _ in graph.inputs), torch.export.ShapesCollection()
    for argument, (_, axes) in zip(arguments, graph.inputs, strict=True):
        shapes[argument] = dict.fromkeys(axes, torch.export.Dim.DYNAMIC)
    program = torch.onnx.export(
        graph.module.eval(),
        arguments,
        input_names=[f"input{index}" for index in range(len(arguments))],
        dynamic_shapes=shapes.dynamic_shapes(graph.module, arguments),
        opset_version=20,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    # As inputs, the weights are beyond the optimiser, which would fold them into the graph.
    exported = program.model.graph
    for name in list(exported.initializers):
        if name.removeprefix(graph.prefix) in weights:
            value = exported.initializers.pop(name)
            value.name, value.const_value = name.removeprefix(graph.prefix), None
            exported.inputs.append(value)
    program.optimize()
    return program.model_proto


def export(graphs: Iterable[Exportable], model: Path, out: Path) -> None:
    """Write the `graphs` of the model in the folder `model` to the folder `out`, and last their index."""
    stored, index = read_stored(model / WEIGHTS), {}
    quantised = {name for name in stored if name + SCALE in stored}
    for graph in graphs:
        exported = _exported(graph, stored)
        weights = detach(exported, stored, quantised if graph.quantise else ())
        content = exported.SerializeToString()
        with replacing(out / f"{graph.name}.onnx") as scratch:
            scratch.write_bytes(content)
        index[graph.name] = {"checksum": checksum(content), "weights": weights}
    write_json(out / INDEX, index)


def main(exporter: str, model: str, out: str) -> None:
    """Export the `exportables(model)` of the module `exporter`. A fault ends the process with one line."""
    torch.set_num_threads(1)
    try:
        export(import_module(exporter).exportables(Path(model)), Path(model), Path(out))
    except MLBTError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(str(cache_error(Path(out), error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
