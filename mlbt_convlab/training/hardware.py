"""The device, the precision and the processes that a run uses."""

import ctypes
import os
import platform
from dataclasses import dataclass

import torch
from torch import distributed

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.torch_runtime import torch_device
from mlbt_convlab.model.weights import build_network

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_MAX = -1, -2, -4
"""Parameters of glibc's `mallopt`."""

_COPIES_IN_TRAINING = 4
"""A weight that learns has a gradient and AdamW's two moments beside it."""


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the kernel and faulting them in again."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in ((_TRIM_THRESHOLD, 2**31 - 1), (_TOP_PAD, 2**28), (_MMAP_MAX, 0)):
            ctypes.CDLL(None).mallopt(parameter, value)


def has_fast_bf16(device: torch.device) -> bool:
    """Whether `device` multiplies 16-bit floats in hardware."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


@dataclass(frozen=True)
class Hardware:
    """Where one process of a run computes.

    Attributes:
        device: Its torch device.
        bf16: Whether the forward pass uses 16-bit floats.
        rank: Its number among the run's processes.
        processes: How many share each batch.
    """

    device: torch.device
    bf16: bool
    rank: int = 0
    processes: int = 1

    @classmethod
    def choose(cls, device: str | None, precision: str) -> "Hardware":
        """Pick a device and a precision, and join the other processes if `torchrun` started this one.

        Args:
            device: A torch device; None for CUDA if there is a GPU.
            precision: "fp32", "bf16", or "auto" for bf16 where it is quicker.
        """
        local = os.environ.get("LOCAL_RANK", "0")
        name = device or ("cuda" if torch.cuda.is_available() else "cpu")
        chosen = torch_device(f"cuda:{local}" if name == "cuda" else name)
        processes = int(os.environ.get("WORLD_SIZE", "1"))
        if chosen.type == "cuda":
            torch.cuda.set_device(chosen)
            # cuDNN's attention compiles a plan for every new sequence length.
            torch.backends.cuda.enable_cudnn_sdp(False)
        if processes > 1 and not distributed.is_initialized():
            distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
        bf16 = has_fast_bf16(chosen) if precision == "auto" else precision == "bf16"
        return cls(chosen, bf16, distributed.get_rank() if processes > 1 else 0, processes)

    @property
    def is_first(self) -> bool:
        """Whether this is the process that validates, reports and writes."""
        return self.rank == 0

    def check_memory(self, spec: ModelSpec) -> None:
        """Refuse a network that cannot fit. Allocating it could get the process killed, with no error."""
        with torch.device("meta"):
            parameters = list(build_network(spec).parameters())
        needed = sum(one.nbytes * (_COPIES_IN_TRAINING if one.requires_grad else 1) for one in parameters)
        if self.device.type == "cuda":
            available = torch.cuda.get_device_properties(self.device).total_memory
        elif hasattr(os, "sysconf"):
            available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        else:
            return
        if needed > available:
            raise MLBTError(
                f"There is not enough memory: training this network takes over {needed / 1e9:,.0f} GB, "
                f"and there are {available / 1e9:,.0f}; lower its widths or its layers"
            )

    def autocast(self) -> torch.autocast:
        """A block that computes in the chosen precision."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def agreed(self, value: float) -> float:
        """The first process's value, in every process."""
        if self.processes == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(shared, 0)
        return shared.item()

    def in_any_process(self, condition: bool) -> bool:
        """Whether `condition` holds in at least one process. All of them must ask."""
        if self.processes == 1:
            return condition
        shared = torch.tensor(int(condition), device=self.device)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return bool(shared.item())

    def wait_for_all(self) -> None:
        """Return when every process has got here."""
        self.in_any_process(True)
