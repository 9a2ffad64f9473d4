"""What the engine needs of whatever runs the network's graphs, and the choice between the two runtimes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import Encoded, Tokens

Array = Any
"""A numpy array, or a tensor on the runtime's device. Either can be indexed with numpy arrays."""


class Runtime(Protocol):
    """Runs the graphs of `model/graphs.py`."""

    def read(self, turns: Sequence[Encoded], previous_gate: NDArray[Any]) -> Sequence[Array]:
        """The `read` graph's outputs, padded to one length. `previous_gate` is `[batch, tracked pairs, 3]`."""

    def run(self, graph: str, *inputs: Array) -> Sequence[Array]:
        """The outputs of the graph of that name."""

    def numpy(self, array: Array) -> NDArray[Any]:
        """An output as a numpy array."""


@dataclass(kw_only=True)
class TrackerOutput:
    """The network's view of a batch of turns, which the state is updated and the reply written from.

    Attributes:
        memory: The encoder's output, `[batch, length, width]`.
        slots: The features of each domain-slot pair, `[batch, tracked + requestable pairs, width]`.
        tokens: The input, `[batch, length]`.
        segments: The part of the input that each token is in, `[batch, length]`.
        gate: Logits, `[batch, tracked pairs, gate classes]`.
        requests: Logits, `[batch, requestable pairs]`.
        user_acts: Logits, `[batch, user act labels]`.
        domain: Logits, `[batch, domains]`.
        intents: Logits, `[batch, intent labels]`; None for a model without the understanding heads.
        roles: Logits, `[batch, length, value roles]`; None likewise.
        decoded: How many values the decoder wrote.
    """

    memory: Array
    slots: Array
    tokens: Tokens
    segments: Tokens
    gate: NDArray[Any]
    requests: NDArray[Any]
    user_acts: NDArray[Any]
    domain: NDArray[Any]
    intents: NDArray[Any] | None
    roles: NDArray[Any] | None
    decoded: int = 0


def uses_onnx(device: object, plain: bool) -> bool:
    """Whether the ONNX runtime serves. It does on a CPU, unless the `plain` torch modules are asked for."""
    return not plain and str(device or "cpu") == "cpu"


def load_runtime(folder: Path, spec: ModelSpec, device: object = None, plain: bool = False) -> Runtime:
    """The runtime for the bundle in `folder`. Only the torch runtime imports torch."""
    if uses_onnx(device, plain):
        from mlbt_convlab.model.onnx_runtime import OnnxRuntime

        return OnnxRuntime(folder, spec)
    from mlbt_convlab.model.torch_runtime import TorchRuntime, torch_device
    from mlbt_convlab.model.weights import load_network

    return TorchRuntime(load_network(folder, spec).to(torch_device(device or "cpu")))
