"""What runs inside a worker: the system under test, the simulated user and the evaluator.

A worker reads lines of JSON: a `Setting`, then an `Order` for each dialogue, then null. It writes lines of
`[kind, content]`, where the kind is a `Message`.
"""

import json
import logging
import os
import select
import signal
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from enum import StrEnum
from functools import partial
from typing import IO, TypedDict

from mlbt_convlab.benchmark.connections import ConnectionFailure
from mlbt_convlab.benchmark.systems import Setting, build_system, build_user
from mlbt_convlab.benchmark.transcripts import Goal
from mlbt_convlab.errors import MLBTError


class Message(StrEnum):
    """What a worker tells its parent."""

    READY = "ready"
    PROGRESS = "progress"
    USERS_TURN = "user's turn"
    TRANSCRIPT = "transcript"
    DISCONNECTED = "disconnected"
    ERROR = "error"


class Order(TypedDict):
    """A dialogue to hold after `pause` seconds. With no `goal`, the seed draws one."""

    seed: int
    goal: Goal | None
    pause: float


@contextmanager
def quietly() -> Iterator[None]:
    """Discard what ConvLab's parts print and log as they work."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
            yield
    finally:
        logging.disable(level)


def _end_with_parent() -> None:
    """Leave a process that kills this group once the parent's end of standard input closes.

    A thread could not do it while a system hangs in native code that holds the interpreter's lock.
    """
    if os.name != "posix" or os.fork():
        return
    try:
        os.close(1)
        watch = select.poll()
        watch.register(0, select.POLLHUP)
        watch.poll()
    finally:
        os.killpg(0, signal.SIGKILL)


def _take_over(descriptor: int, mode: str) -> IO[str]:
    """A private copy of a standard stream. What a system or its libraries do with the original goes nowhere."""
    stream = open(os.dup(descriptor), mode, encoding="ascii")  # noqa: SIM115
    with open(os.devnull, mode) as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
    return stream


def _send(parent: IO[str], kind: Message, content: object = None) -> None:
    try:
        print(json.dumps([kind, content], default=str), file=parent, flush=True)
    except BrokenPipeError:
        # The parent was killed, so there is nobody to tell.
        os._exit(1)


def load_libraries() -> None:
    """Import, patch and load all that every worker needs, and nothing of the user's own."""
    import torch

    from mlbt_convlab.compat.patches import activate

    # At batch size one, more threads only wait for each other.
    torch.set_num_threads(1)
    activate()
    from mlbt_convlab.benchmark.simulated_session import load_shared_parts

    load_shared_parts()


def _serve(orders: IO[str], parent: IO[str]) -> None:
    load_libraries()
    from mlbt_convlab.benchmark.simulated_session import SimulatedSession

    setting = Setting(**json.loads(orders.readline()))
    session = SimulatedSession(
        build_system(setting),
        setting.level,
        user=build_user(setting.user) if setting.user else None,
        noise=setting.noise,
        on_progress=partial(_send, parent, Message.PROGRESS),
        on_users_turn=partial(_send, parent, Message.USERS_TURN),
    )
    _send(parent, Message.READY)
    while order := json.loads(orders.readline() or "null"):
        time.sleep(order["pause"])
        try:
            _send(parent, Message.TRANSCRIPT, session.run(order["seed"], order["goal"]))
        except ConnectionFailure as error:
            _send(parent, Message.DISCONNECTED, str(error))


def main() -> None:
    """Serve the parent until it has no more dialogues. The process must lead its own group."""
    _end_with_parent()
    orders, parent = _take_over(0, "r"), _take_over(1, "w")
    try:
        with quietly():
            _serve(orders, parent)
    except (MLBTError, OSError) as error:
        _send(parent, Message.ERROR, str(error))
    except Exception as error:
        # A system's own faults end in a transcript, so this one is the harness's, and must not count against it.
        traceback.print_exc()
        _send(parent, Message.ERROR, f"The simulation failed: {type(error).__name__}: {error}")
