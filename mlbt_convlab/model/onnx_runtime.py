"""The ONNX runtime: the network's exported graphs, with 8-bit matrix products. It does not import torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import Encoded
from mlbt_convlab.model.onnx_graphs import Graphs
from mlbt_convlab.model.runtime import Array


def _joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Batches of one row as one batch, with zeros where a row is shorter on its second axis."""
    joined = np.zeros((len(arrays), max(one.shape[1] for one in arrays), *arrays[0].shape[2:]), np.float32)
    for target, one in zip(joined, arrays, strict=True):
        target[: one.shape[1]] = one[0]
    return joined


class OnnxRuntime(Graphs):
    """A `Runtime` for a CPU."""

    def __init__(self, bundle: Path, spec: ModelSpec) -> None:
        """Load the graphs of the model in `bundle`, which `spec` describes."""
        design = spec.config.network, spec.schema, spec.vocabulary, spec.encoder.word_count
        super().__init__("mlbt_convlab.model.export", bundle, repr(design).encode())

    def read(self, turns: Sequence[Encoded], previous_gate: NDArray[Any]) -> Sequence[Array]:
        """Turn by turn: that wastes nothing on padding, and a turn's state cannot depend on its batch."""
        outputs = [
            self.run("read", *np.array([[turn.tokens], [turn.segments], [turn.positions], [turn.links]]), gate[None])
            for turn, gate in zip(turns, previous_gate, strict=True)
        ]
        return outputs[0] if len(outputs) == 1 else list(map(_joined, zip(*outputs, strict=True)))

    def numpy(self, array: Array) -> NDArray[Any]:
        """Its outputs are numpy arrays already."""
        return array
