"""Many simulated dialogues, in one process or several. Each has its own seed, so the results are the same."""

import logging
import multiprocessing
import os
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from mlbt_convlab.compat.patches import activate
from mlbt_convlab.components.loading import ModelPath

_CHUNK = 10
_SEED_LIMIT = 2**31


@dataclass(frozen=True)
class Setting:
    system: str = "agent"
    level: str = "text"
    model: ModelPath = None
    device: str | None = None


def dialogue_seeds(seed: int, count: int) -> list[int]:
    """A longer run begins with the dialogues of a shorter one."""
    source = random.Random(seed)
    return [source.randrange(_SEED_LIMIT) for _ in range(count)]


@contextmanager
def quietly() -> Iterator[None]:
    """ConvLab's parts print and log as they work."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
            yield
    finally:
        logging.disable(level)


@lru_cache(1)
def _simulation(setting: Setting) -> Any:
    activate()
    from mlbt_convlab.benchmark.simulation import Simulation
    from mlbt_convlab.benchmark.systems import build_system

    return Simulation(build_system(setting.system, setting.model, setting.device), setting.level)


def _run(setting: Setting, seed: int) -> dict[str, Any]:
    with quietly():
        return _simulation(setting).run(seed)


def use_one_thread() -> None:
    """For processes that are ours. At batch size one, more threads only wait for each other."""
    import torch

    torch.set_num_threads(1)


def simulate(setting: Setting, seeds: Sequence[int], workers: int = 1) -> Iterator[dict[str, Any]]:
    """Each dialogue's transcript and scores, in the order of `seeds`."""
    if workers == 1:
        yield from (_run(setting, seed) for seed in seeds)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), use_one_thread) as pool:
        yield from pool.map(_run, [setting] * len(seeds), seeds, chunksize=_CHUNK)
