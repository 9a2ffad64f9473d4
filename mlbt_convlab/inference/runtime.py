"""What the engine needs of whatever runs the network's graphs."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from mlbt_convlab.data.inputs import Encoded

Array = Any
"""A numpy array, or a tensor on the runtime's device. Either can be indexed with numpy arrays."""


class Runtime(Protocol):
    def read(self, turns: Sequence[Encoded], previous_gate: NDArray[Any]) -> Sequence[Array]:
        """The `read` graph's outputs, padded to one length."""

    def run(self, graph: str, *inputs: Array) -> Sequence[Array]: ...

    def numpy(self, array: Array) -> NDArray[Any]: ...
