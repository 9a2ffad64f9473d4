"""The device, the precision and the processes that a run uses."""

import ctypes
import os
import platform
from dataclasses import dataclass

import torch
from torch import distributed

from mlbt_convlab.model.torch_runtime import torch_device

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_MAX = -1, -2, -4
"""Parameters of glibc's `mallopt`."""


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the kernel and faulting them in again."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in ((_TRIM_THRESHOLD, 2**31 - 1), (_TOP_PAD, 2**28), (_MMAP_MAX, 0)):
            ctypes.CDLL(None).mallopt(parameter, value)


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool
    rank: int = 0
    processes: int = 1

    @classmethod
    def choose(cls, device: str | None, precision: str) -> "Hardware":
        """Joins the other processes if `torchrun` started this one."""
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

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def agreed(self, value: float) -> float:
        """The first process's value, in every process."""
        if self.processes == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(shared, 0)
        return shared.item()
