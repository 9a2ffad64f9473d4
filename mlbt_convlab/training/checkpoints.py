"""A checkpoint is one safetensors file, replaced in one step: weights, optimiser and progress."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from mlbt_convlab.config import Config, parse_config
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import replacing
from mlbt_convlab.model.bundle import check_format

FORMAT_VERSION = 2
CHECKPOINT = "checkpoint.safetensors"
_FREE_TO_CHANGE = ("checkpoint_seconds", "loader_workers", "precision")


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    validations: int = 0
    best: float | None = None
    """The best validation score so far; higher is better."""


def _differences(ours: dict[str, Any], theirs: dict[str, Any], prefix: str = "") -> list[str]:
    found = []
    for key, value in ours.items():
        if isinstance(value, dict):
            found += _differences(value, theirs[key], f"{prefix}{key}.")
        elif value != theirs[key] and key not in (*_FREE_TO_CHANGE, "dataset", "tracker_extra"):
            found.append(f"{prefix}{key} was {theirs[key]}")
    return found


@dataclass
class Checkpointer:
    path: Path
    config: Config
    data: str
    """The fingerprint of the data."""

    def save(self, network: nn.Module, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
        tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": tensor for name, tensor in state.items()}
        run = {"format_version": FORMAT_VERSION, "config": self.config.model_dump(), "data": self.data}
        with replacing(self.path) as scratch:
            # Copies, because the weights of a GRU on a GPU share their storage.
            copies = {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}
            save_file(copies, scratch, {"run": json.dumps(run | {"progress": asdict(progress)})})

    def progress(self) -> Progress:
        """How far the saved run got. Raises if it is another run than this one."""
        if not self.path.is_file():
            return Progress()
        try:
            with safe_open(self.path, "pt") as file:
                run = json.loads((file.metadata() or {})["run"])
        except (SafetensorError, KeyError, ValueError) as error:
            raise MLBTError(f"{self.path} is damaged ({error}); pass --restart to train from the beginning") from error
        check_format(run.get("format_version"), FORMAT_VERSION, self.path)
        changes = _differences(self.config.model_dump(), parse_config(run["config"], self.path).model_dump())
        changes += ["the data differed"] * (run["data"] != self.data)
        if changes:
            raise MLBTError(
                f"{self.path.parent} holds another run ({changes[0]}); choose another --out, or pass --restart"
            )
        return Progress(**run["progress"])

    def restore(self, network: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        weights: dict[str, torch.Tensor] = {}
        states: dict[int, dict[str, torch.Tensor]] = {}
        for key, tensor in load_file(self.path).items():
            kind, _, name = key.partition(".")
            if kind == "network":
                weights[name] = tensor
            else:
                index, _, name = name.partition(".")
                states.setdefault(int(index), {})[name] = tensor
        network.load_state_dict(weights)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
