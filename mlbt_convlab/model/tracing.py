"""Tracing a torch module into an ONNX file. `main` runs in a process of its own."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import replacing
from mlbt_convlab.model.onnx_graphs import cache_error

Axes = dict[int, str]
"""The names of a tensor's axes whose size varies."""
Inputs = list[tuple[Tensor, Axes]]


@torch.no_grad()
def trace(module: nn.Module, inputs: Inputs, path: Path, quantise: bool) -> None:
    """Export a module as a graph whose inputs are named `input0`, `input1` and so on.

    Args:
        module: What to export.
        inputs: An example of each of its arguments, with the axes that vary.
        path: The file to write.
        quantise: Whether the graph multiplies matrices in eight bits.
    """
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


def main(exporter: str, model: str, out: str) -> None:
    """Call `export(model, out)` of the module `exporter`. A fault ends the process with one line."""
    torch.set_num_threads(1)
    try:
        import_module(exporter).export(Path(model), Path(out))
    except MLBTError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(str(cache_error(Path(out), error)))
