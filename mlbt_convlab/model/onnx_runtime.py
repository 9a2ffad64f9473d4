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


class OnnxRuntime(Graphs):
    def __init__(self, bundle: Path, spec: ModelSpec) -> None:
        names = ["read", "value", "plan", "write"] if spec.can_reply else ["read", "value"]
        super().__init__("mlbt_convlab.model.export", bundle, names)

    def read(self, turns: Sequence[Encoded], previous_gate: NDArray[Any]) -> Sequence[Array]:
        """Turn by turn: that wastes nothing on padding, and a turn's state cannot depend on its batch."""
        outputs = [
            self.run("read", *np.array([[turn.tokens], [turn.segments], [turn.positions]]), gate[None])
            for turn, gate in zip(turns, previous_gate, strict=True)
        ]
        if len(outputs) == 1:
            return outputs[0]
        memories, *rest = zip(*outputs, strict=True)
        memory = np.zeros((len(turns), max(one.shape[1] for one in memories), memories[0].shape[2]), np.float32)
        for target, one in zip(memory, memories, strict=True):
            target[: one.shape[1]] = one[0]
        return [memory, *map(np.concatenate, rest)]

    def numpy(self, array: Array) -> NDArray[Any]:
        return array
