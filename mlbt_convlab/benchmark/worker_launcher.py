"""Starting workers. They are new interpreters, or forks of one, and never import the caller's script.

On Linux one process loads torch and ConvLab, and the workers are its forks. They share that memory and start at once,
so dozens of dialogues can be in flight on a few cores. A fork builds its own system, and inherits none of its threads
or connections.
"""

import atexit
import gc
import io
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, NoReturn

from mlbt_convlab.benchmark import worker_process

_PIPES = 3
_DEATH_SECONDS = 5


def _interpreter(module: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Run a module's `main`. In a session of its own, it gets no Ctrl-C, and can be killed with all that it starts."""
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import main; main()"
    return subprocess.Popen([sys.executable, "-c", code, *map(str, sys.path)], start_new_session=True, **options)


class ForkedWorker:
    """The part of `subprocess.Popen` that a pool needs, for a process that is not this one's child."""

    def __init__(self, requests: socket.socket) -> None:
        """Ask the process at the other end of `requests` for a fork."""
        orders, messages, status = os.pipe(), os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(orders[1], "wb"), os.fdopen(messages[0], "rb")
        self._status_pipe = os.fdopen(status[0], "rb")
        self._status: int | None = None
        far_ends = [orders[0], messages[1], status[1]]
        # If that process has died, the worker is seen to end at once.
        with suppress(OSError):
            socket.send_fds(requests, [b"fork"], far_ends)
        for descriptor in far_ends:
            os.close(descriptor)

    def kill(self) -> None:
        """A worker's group is killed once its input closes."""
        with suppress(OSError):
            self.stdin.close()

    def wait(self, timeout: float | None = None) -> int:
        """The exit status. With no `timeout`, the worker must have been killed."""
        if self._status is None:
            watch = select.poll()
            watch.register(self._status_pipe, select.POLLIN)
            has_ended = watch.poll(1000 * (_DEATH_SECONDS if timeout is None else timeout))
            if not has_ended and timeout is not None:
                raise subprocess.TimeoutExpired("worker", timeout)
            with self._status_pipe as pipe:
                self._status = int((has_ended and pipe.read()) or -signal.SIGKILL)
        return self._status


class Launcher:
    """Starts the workers of one run."""

    def __init__(self, workers: int) -> None:
        """Nothing starts yet. `workers` is how many will run at once."""
        self._forks = workers > 1 and sys.platform == "linux"
        self._origin: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def start(self) -> "subprocess.Popen[bytes] | ForkedWorker":
        """A new worker, with pipes for its standard input and output."""
        if not self._forks:
            return _interpreter(worker_process.__name__, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if self._origin is None:
            requests, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
            # ConvLab looks for a GPU as it is imported, and torch's usual way of looking denies it to forks.
            environment = os.environ | {"PYTORCH_NVML_BASED_CUDA_CHECK": "1"}
            with far_end:
                self._origin = (
                    _interpreter(__name__, stdin=far_end, stdout=subprocess.DEVNULL, env=environment),
                    requests,
                )
        return ForkedWorker(self._origin[1])

    def close(self) -> None:
        """Start no more workers. Those that run are not ended."""
        if self._origin:
            process, requests = self._origin
            requests.close()
            process.kill()
            process.wait()


def _report_exit(worker: int, status_pipe: int) -> NoReturn:
    try:
        _, status = os.waitpid(worker, 0)
        os.write(status_pipe, b"%d" % os.waitstatus_to_exitcode(status))
    finally:
        os._exit(0)


def _closing_order(file: io.IOBase) -> tuple[bool, bool, bool]:
    """Text, then packers, then buffers, then the files under them."""
    return (
        isinstance(file, io.RawIOBase),
        isinstance(file, io.BufferedWriter | io.BufferedRandom),
        not isinstance(file, io.TextIOBase),
    )


def _exit_quickly() -> NoReturn:
    """End as `multiprocessing` ends a fork, and close the system's files. Unloading torch takes far longer."""
    try:
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        gc.collect()
        files: list[Any] = [found for found in gc.get_objects() if issubclass(type(found), io.IOBase)]
        for file in sorted(files, key=_closing_order):
            with suppress(Exception):
                file.close()
        sys.stderr.flush()
    finally:
        os._exit(0)


def _become_a_worker(orders: int, messages: int, status_pipe: int) -> None:
    """Fork once more. The child serves, and its parent waits to tell how it ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    worker = os.fork()
    if not worker:
        os.dup2(orders, 0)
        os.dup2(messages, 1)
    os.close(orders)
    os.close(messages)
    if worker:
        os.close(0)
        _report_exit(worker, status_pipe)
    os.close(status_pipe)
    os.setsid()
    worker_process.main()
    _exit_quickly()


def main() -> None:
    """Fork a worker for each request on standard input, which is a socket."""
    # Each worker meets the same error, and reports it.
    with suppress(Exception), worker_process.quietly():
        worker_process.load_libraries()
    # Collecting garbage in a fork would copy every page that holds an object.
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as requests:
        while pipes := socket.recv_fds(requests, len(b"fork"), _PIPES)[1]:
            if not os.fork():
                break
            for descriptor in pipes:
                os.close(descriptor)
    if pipes:
        _become_a_worker(*pipes)
