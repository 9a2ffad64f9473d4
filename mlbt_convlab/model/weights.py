"""Building a network, and storing its weights in eight bits."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor, nn

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import write_bytes
from mlbt_convlab.model.bundle import WEIGHTS, ModelSpec
from mlbt_convlab.model.network import Network
from mlbt_convlab.model.stored_weights import SCALE, misfit, read_stored, weight

_SMALLEST_QUANTISED = 4096
_ALLOCATION_FAILURES = ("allocate memory", "out of memory", "not enough memory", "size calculation overflowed")
"""On a CPU, torch's errors for these have no class of their own."""


@contextmanager
def allocating() -> Iterator[None]:
    """Turn a lack of memory in the block into an `MLBTError`."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(words in str(error) for words in _ALLOCATION_FAILURES):
            raise
        raise MLBTError("There is not enough memory for the configured network and batch size") from error


def build_network(spec: ModelSpec) -> Network:
    """The network that `spec` describes, with fresh weights."""
    vocabulary = spec.vocabulary
    return Network(
        spec.config.network,
        spec.schema,
        word_count=spec.encoder.word_count,
        value_tokens=vocabulary.value_tokens,
        reply_words=vocabulary.words,
        system_acts=vocabulary.system_acts,
        feature_count=len(vocabulary.features),
        role_count=len(vocabulary.value_roles),
    )


def write_weights(path: Path, weights: Mapping[str, Tensor]) -> None:
    """Save `weights` in the file `path`. Each large matrix becomes 8-bit integers with one scale a row."""
    stored = {}
    for name, tensor in weights.items():
        tensor = tensor.detach().cpu().contiguous()
        if tensor.dim() == 2 and tensor.numel() >= _SMALLEST_QUANTISED:
            scale = tensor.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            stored[name + SCALE] = scale
            tensor = (tensor / scale).round().to(torch.int8)
        stored[name] = tensor
    write_bytes(path, save(stored))


def read_weights(path: Path) -> dict[str, Tensor]:
    """The tensors in the safetensors file `path`, with 8-bit matrices turned back into floats."""
    stored = read_stored(path)
    return {name: torch.tensor(weight(stored, name)) for name in stored if not name.endswith(SCALE)}


def load_weights(module: nn.Module, path: Path) -> None:
    """Replace all the weights of `module` with those in the file `path`."""
    try:
        module.load_state_dict(read_weights(path))
    except RuntimeError as error:
        raise misfit(path) from error


def load_network(folder: Path, spec: ModelSpec) -> Network:
    """The network of the bundle `folder`, ready for inference. The caller's random state stays as it was."""
    with allocating(), torch.random.fork_rng(devices=[]):
        network = build_network(spec)
    load_weights(network, folder / WEIGHTS)
    return network.eval()
