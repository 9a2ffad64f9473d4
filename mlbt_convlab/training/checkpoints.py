"""A checkpoint is one safetensors file, replaced in one step: weights, optimiser and progress."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, NonNegativeInt
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from mlbt_convlab.config import Config, parse_config, saved_config
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import write_bytes
from mlbt_convlab.model.bundle import check_format

FORMAT_VERSION = 2
CHECKPOINT = "checkpoint.safetensors"
_FREE_TO_CHANGE = (
    "training.checkpoint_seconds",
    "training.loader_workers",
    "training.precision",
    "data.dataset",
    "data.labels",
    "data.tracker_extra",
)
"""Keys that may differ when a run resumes. The data is compared by its content, wherever it lies."""


class Progress(BaseModel):
    """How far a run has got.

    Attributes:
        step: The steps taken.
        seconds: The time that they took.
        validations: The validations done.
        best: The best validation score so far; higher is better.
        staged_bundle: The name of the staging folder that the best bundle was written to.
    """

    step: NonNegativeInt = 0
    seconds: float = 0.0
    validations: NonNegativeInt = 0
    best: float | None = None
    staged_bundle: str | None = None


class _Header(BaseModel):
    """What a checkpoint stores beside its tensors. Format 1 has no `implied_keys` and no `checksum`."""

    format_version: int
    config: dict[str, Any]
    data: str
    progress: Progress
    implied_keys: list[str] = []
    checksum: int | None = None


def is_checkpoint(path: Path) -> bool:
    """Whether `path` is a file that a run saved, in any format."""
    try:
        return "format_version" in _header_fields(path)
    except MLBTError:
        return False


@dataclass
class Checkpointer:
    """Saves and restores one run.

    Attributes:
        path: The checkpoint's file.
        config: The run's configuration.
        data: The fingerprint of its data.
        implied_keys: The keys that did not exist when the run began. They keep the values that its format implied.
    """

    path: Path
    config: Config
    data: str
    implied_keys: list[str] = field(default_factory=list)

    def save(self, network: nn.Module, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
        """Replace the checkpoint. If that fails, the last one stays."""
        tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": tensor for name, tensor in state.items()}
        # Copies, because the weights of a GRU on a GPU share their storage.
        copies = {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}
        header = _Header(
            format_version=FORMAT_VERSION,
            config=self.config.model_dump(),
            data=self.data,
            progress=progress,
            implied_keys=self.implied_keys,
            checksum=_checksum(copies),
        )
        write_bytes(self.path, save(copies, {"run": json.dumps(header.model_dump())}))

    def resume(self) -> Progress:
        """How far the saved run got, if there is one. `config` takes that run's values for its implied keys.

        Raises:
            MLBTError: The checkpoint is damaged, or it is another run's.
        """
        if not self.path.exists():
            return Progress()
        header = _read_header(self.path)
        saved = _by_dotted_key(saved_config(header.config, header.format_version, self.path).model_dump())
        written = _by_dotted_key(header.config)
        self.implied_keys = [key for key in saved if key not in written or key in header.implied_keys]
        self.config = _with_values(self.config, {key: saved[key] for key in self.implied_keys})
        for key, value in _by_dotted_key(self.config.model_dump()).items():
            if value != saved.get(key) and key not in _FREE_TO_CHANGE:
                raise self._another_run(f"{key} was {saved.get(key)}")
        if header.data != self.data:
            raise self._another_run("the data differed")
        return header.progress

    def _another_run(self, difference: str) -> MLBTError:
        return MLBTError(
            f"{self.path.parent} holds another run ({difference}); choose another --out, or pass --restart"
        )

    def restore(self, network: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        """Put the saved weights into `network`, and the saved moments into its `optimiser`."""
        checksum = _read_header(self.path).checksum
        weights: dict[str, Tensor] = {}
        states: dict[int, dict[str, Tensor]] = {}
        with _reading(self.path):
            tensors = load_file(self.path)
            if checksum is not None and checksum != _checksum(tensors):
                raise ValueError("wrong checksum")
            for key, tensor in tensors.items():
                kind, _, name = key.partition(".")
                if kind == "network":
                    weights[name] = tensor
                else:
                    index, _, name = name.partition(".")
                    states.setdefault(int(index), {})[name] = tensor
        if _shapes(weights) != _shapes(network.state_dict()) or not _fits(states, optimiser):
            raise self._another_run("its weights do not fit this network")
        network.load_state_dict(weights)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": states})


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MLBTError(f"Cannot read {path}: {error.strerror or error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise MLBTError(f"{path} is damaged; pass --restart to train from the beginning") from error


def _header_fields(path: Path) -> dict[str, Any]:
    with _reading(path), safe_open(path, "pt") as file:
        return dict(json.loads(file.metadata()["run"]))


def _read_header(path: Path) -> _Header:
    fields = _header_fields(path)
    check_format(fields.get("format_version"), FORMAT_VERSION, path)
    with _reading(path):
        return _Header.model_validate(fields)


def _checksum(tensors: Mapping[str, Tensor]) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().tobytes(), checksum)
    return checksum


def _shapes(tensors: Mapping[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}


def _fits(states: Mapping[int, Mapping[str, Tensor]], optimiser: torch.optim.Optimizer) -> bool:
    """Whether `states` are AdamW's for the optimiser's parameters. Its fused step does not check their sizes."""
    expected = {}
    for group, numbered in zip(optimiser.param_groups, optimiser.state_dict()["param_groups"], strict=True):
        for index, parameter in zip(numbered["params"], group["params"], strict=True):
            expected[index] = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
    return all(_shapes(state) == expected.get(index) for index, state in states.items())


def _by_dotted_key(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings as one mapping, with keys such as `training.seed`."""
    values = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            values.update(_by_dotted_key(value, f"{prefix}{key}."))
        else:
            values[prefix + key] = value
    return values


def _with_values(config: Config, values: Mapping[str, Any]) -> Config:
    settings = config.model_dump()
    for dotted_key, value in values.items():
        *sections, key = dotted_key.split(".")
        section = settings
        for name in sections:
            section = section[name]
        section[key] = value
    return parse_config(settings, "The resumed run")
