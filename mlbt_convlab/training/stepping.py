"""One optimisation step, and the schedule of its learning rate."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from mlbt_convlab.config import TrainingConfig
from mlbt_convlab.data.batches import Arrays, Batcher
from mlbt_convlab.model.network import Network
from mlbt_convlab.training.hardware import Hardware
from mlbt_convlab.training.losses import Batch, Objective

_MAX_GRADIENT_NORM = 2.0


def rate_factor(config: TrainingConfig, done: float) -> float:
    """The share of the peak learning rate when `done` of the run is over."""
    if done < config.warmup:
        return done / config.warmup
    return (config.warmup / done) ** 0.5 if config.schedule == "inverse_sqrt" else (1 - done) / (1 - config.warmup)


def on_device(arrays: Arrays, device: torch.device) -> Batch:
    return {
        name: torch.as_tensor(value).to(device, non_blocking=True) if isinstance(value, np.ndarray) else value
        for name, value in arrays.items()
    }


class _Steps(Dataset[Arrays]):
    def __init__(self, batcher: Batcher, hardware: Hardware) -> None:
        self._batcher, self._share = batcher, (hardware.rank, hardware.processes)

    def __getitem__(self, step: int) -> Arrays:
        return self._batcher.batch(step, *self._share)


def batches(batcher: Batcher, hardware: Hardware, steps: range) -> Iterator[Arrays]:
    workers = batcher.config.training.loader_workers
    return iter(
        DataLoader(_Steps(batcher, hardware), batch_size=None, sampler=steps, num_workers=workers, collate_fn=dict)
    )


class Stepper:
    def __init__(self, network: Network, config: TrainingConfig, hardware: Hardware) -> None:
        self._config, self._hardware = config, hardware
        self.objective = Objective(network.to(hardware.device), config)
        self._forward: nn.Module = self.objective
        if hardware.processes > 1:
            self._forward = nn.parallel.DistributedDataParallel(self.objective, find_unused_parameters=True)
        groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
        for name, parameter in network.named_parameters():
            pretrained = name.startswith(("encoder.layers", "encoder.positions", "encoder.norm", "encoder.segments"))
            if parameter.requires_grad:
                groups.setdefault((pretrained and bool(network.config.pretrained), parameter.dim() > 1), []).append(
                    parameter
                )
        self._parameters = [parameter for group in groups.values() for parameter in group]
        self._peaks = [config.encoder_learning_rate if pretrained else config.learning_rate for pretrained, _ in groups]
        self.optimiser = torch.optim.AdamW(
            [{"params": group, "weight_decay": config.weight_decay * matrix} for (_, matrix), group in groups.items()],
            betas=(0.9, 0.98),
            fused=True,
        )

    def __call__(self, arrays: Arrays, step: int, done: float) -> dict[str, Tensor]:
        """Returns the parts of the loss. Dropout is seeded by the step, so a resumed run repeats it."""
        hardware = self._hardware
        seed = self._config.seed * 1_000_003 + step * hardware.processes + hardware.rank
        generator = (
            torch.cuda.default_generators[hardware.device.index]
            if hardware.device.type == "cuda"
            else torch.default_generator
        )
        generator.manual_seed(seed)
        for group, peak in zip(self.optimiser.param_groups, self._peaks, strict=True):
            group["lr"] = peak * rate_factor(self._config, done)
        with hardware.autocast():
            loss, parts = self._forward(on_device(arrays, hardware.device))
        # DistributedDataParallel averages the gradients, and each process has only its share of the batch.
        (loss * hardware.processes).backward()
        nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT_NORM)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return parts
