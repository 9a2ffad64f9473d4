"""One optimisation step, and the schedule of its learning rate."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from mlbt_convlab.config import TrainingConfig
from mlbt_convlab.data.batches import Batch, Batcher
from mlbt_convlab.model.network import Network
from mlbt_convlab.training.hardware import Hardware
from mlbt_convlab.training.losses import Objective

_MAX_GRADIENT_NORM = 2.0
_PRETRAINED = ("encoder.layers", "encoder.positions", "encoder.norm", "encoder.segments")
_SEEDS_A_RUN = 1_000_003


class _Group(NamedTuple):
    is_pretrained: bool
    is_matrix: bool


def rate_factor(config: TrainingConfig, done: float) -> float:
    """The share of the peak learning rate when the share `done` of the run is over."""
    if done < config.warmup:
        return done / config.warmup
    return (config.warmup / done) ** 0.5 if config.schedule == "inverse_sqrt" else (1 - done) / (1 - config.warmup)


def on_device(batch: Batch, device: torch.device) -> Batch:
    """`batch` with each of its arrays as a tensor on `device`."""

    def moved(arrays: Any) -> Any:
        return arrays and arrays._make(torch.as_tensor(array).to(device, non_blocking=True) for array in arrays)

    return replace(
        batch,
        inputs=moved(batch.inputs),
        tracking=moved(batch.tracking),
        understanding=moved(batch.understanding),
        reply=moved(batch.reply),
    )


class _Steps(Dataset[Batch]):
    def __init__(self, batcher: Batcher, hardware: Hardware) -> None:
        self._batcher, self._rank, self._processes = batcher, hardware.rank, hardware.processes

    def __getitem__(self, step: int) -> Batch:
        return self._batcher.batch(step, self._rank, self._processes)


def batches(batcher: Batcher, hardware: Hardware, steps: range) -> Iterator[Batch]:
    """This process's share of each of `steps`."""
    workers = batcher.config.loader_workers
    return iter(DataLoader(_Steps(batcher, hardware), batch_size=None, sampler=steps, num_workers=workers))


class Stepper:
    """Holds the optimiser of one network."""

    def __init__(self, network: Network, config: TrainingConfig, hardware: Hardware) -> None:
        """Move `network` to the device of `hardware`, and optimise it as `config` says."""
        self._config, self._hardware = config, hardware
        self.objective = Objective(network.to(hardware.device), config)
        self._forward: nn.Module = self.objective
        if hardware.processes > 1:
            self._forward = nn.parallel.DistributedDataParallel(self.objective, find_unused_parameters=True)
        groups: dict[_Group, list[nn.Parameter]] = {}
        for name, parameter in network.named_parameters():
            if parameter.requires_grad:
                group = _Group(bool(network.config.pretrained) and name.startswith(_PRETRAINED), parameter.dim() > 1)
                groups.setdefault(group, []).append(parameter)
        self._parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._peaks = [config.encoder_learning_rate if one.is_pretrained else config.learning_rate for one in groups]
        settings = [
            {"params": parameters, "weight_decay": config.weight_decay if group.is_matrix else 0}
            for group, parameters in groups.items()
        ]
        self.optimiser = torch.optim.AdamW(settings, betas=(0.9, 0.98), fused=True)

    def _seed_dropout(self, step: int) -> None:
        """By the step, so that a resumed run repeats it."""
        hardware, generator = self._hardware, torch.default_generator
        if hardware.device.type == "cuda":
            generator = torch.cuda.default_generators[hardware.device.index]
        generator.manual_seed(self._config.seed * _SEEDS_A_RUN + step * hardware.processes + hardware.rank)

    def __call__(self, batch: Batch, step: int, done: float) -> dict[str, Tensor]:
        """Learn from the `batch` of step `step`, when the share `done` of the run is over. Returns the loss's parts."""
        self._seed_dropout(step)
        for group, peak in zip(self.optimiser.param_groups, self._peaks, strict=True):
            group["lr"] = peak * rate_factor(self._config, done)
        with self._hardware.autocast():
            total, parts = self._forward(on_device(batch, self._hardware.device))
        # DistributedDataParallel averages the gradients, and each process has only its share of the batch.
        (total * self._hardware.processes).backward()
        nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT_NORM)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return parts
