"""The torch runtime: the modules themselves, in 32-bit floats, on any device."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.graphs import graphs
from mlbt_convlab.model.inputs import Encoded, stacked
from mlbt_convlab.model.network import Network
from mlbt_convlab.model.runtime import Array


def torch_device(name: object) -> torch.device:
    """The device of that name, once it has been shown to work."""
    try:
        return torch.empty(0, device=str(name)).device
    except (RuntimeError, AssertionError) as error:
        raise MLBTError(f"Cannot use the device '{name}': {str(error).splitlines()[0]}") from error


class TorchRuntime:
    """A `Runtime` whose arrays are tensors on the network's device."""

    def __init__(self, network: Network) -> None:
        """Run `network` where its weights are."""
        self.network = network
        self._graphs = graphs(network)
        self._device = next(network.parameters()).device

    def read(self, turns: Sequence[Encoded], previous_gate: NDArray[Any]) -> Sequence[Array]:
        """The `read` graph's outputs, padded to one length. `previous_gate` is `[batch, tracked pairs, 3]`."""
        return self.run("read", *stacked(turns), previous_gate)

    @torch.no_grad()
    def run(self, graph: str, *inputs: Array) -> Sequence[Array]:
        """The outputs of the graph of that name."""
        tensors = [torch.as_tensor(array, device=self._device) for array in inputs]
        return self._graphs[graph](*tensors)

    def numpy(self, array: Array) -> NDArray[Any]:
        """An output as a numpy array."""
        return array.cpu().numpy()
