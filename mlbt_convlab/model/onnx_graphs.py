"""Exported graphs in ONNX Runtime, made on first use and kept in the cache. It does not import torch.

Each call runs on the calling thread alone, so a busy core cannot stall it and no global setting changes.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

# Otherwise ONNX Runtime reports its use to Microsoft, and warns if it cannot store an identifier in the cache.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from filelock import FileLock
from numpy._core._multiarray_umath import __cpu_features__

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_bytes, read_json, write_json
from mlbt_convlab.model.bundle import MANIFEST, WEIGHTS
from mlbt_convlab.model.runtime import Array

_PACKAGE = Path(__file__).parents[1]
_CHECKSUMS = "checksums.json"


def _graph_folder(files: Sequence[Path]) -> Path:
    """One folder for each model, version of the network's code and version of ONNX Runtime."""
    digest = hashlib.sha256(onnxruntime.__version__.encode())
    for path in (*files, *sorted(_PACKAGE.glob("nlu/*.py")), *sorted(_PACKAGE.glob("model/*.py"))):
        digest.update(read_bytes(path))
    return cache_folder() / "graphs" / digest.hexdigest()[:24]


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    # Without VNNI the quickest 8-bit product can overflow. The exact one gives the same numbers as VNNI does.
    if not __cpu_features__.get("AVX512VNNI"):
        options.add_session_config_entry("session.x64quantprecision", "1")
    # The fused residual layer norm is several times slower than its two parts.
    slower = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower)


def _export(exporter: str, model: Path, folder: Path) -> None:
    """In a process of its own, so that torch's memory, warnings and tracing state stay out of the host program."""
    code = "import sys; sys.path[:] = sys.argv[4:]; from mlbt_convlab.model.tracing import main; main(*sys.argv[1:4])"
    command = [sys.executable, "-c", code, exporter, str(model), str(folder), *sys.path]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise MLBTError(f"Cannot load {model}: {cause}")


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksums(paths: Sequence[Path]) -> dict[str, str]:
    return {path.name: _checksum(path) for path in paths}


def _are_whole(folder: Path, paths: Sequence[Path]) -> bool:
    """Whether the graphs are as they were exported. An altered one may well load, and give wrong numbers."""
    try:
        return read_json(folder / _CHECKSUMS) == _checksums(paths)
    except (MLBTError, OSError):
        return False


def _rebuild(exporter: str, model: Path, folder: Path, paths: Sequence[Path]) -> None:
    """Export the graphs, unless another process does so first."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not _are_whole(folder, paths):
                _export(exporter, model, folder)
                write_json(folder / _CHECKSUMS, _checksums(paths))
    except OSError as error:
        raise cache_error(folder, error) from error


def cache_error(folder: Path, error: OSError) -> MLBTError:
    """What to tell a user when `error` kept graphs from being saved in `folder`."""
    return MLBTError(f"Cannot write to the cache {folder}: {error.strerror or error}; XDG_CACHE_HOME moves it")


class Graphs:
    """A model's graphs, ready to run."""

    def __init__(self, exporter: str, model: Path, names: Sequence[str]) -> None:
        """Load the graphs from the cache. Missing or damaged ones are exported first.

        Args:
            exporter: The name of the module whose `export(model, out)` makes them.
            model: The model's folder.
            names: The graphs that the exporter makes.
        """
        folder = _graph_folder([model / MANIFEST, model / WEIGHTS])
        paths = [folder / f"{name}.onnx" for name in names]
        if not _are_whole(folder, paths):
            _rebuild(exporter, model, folder, paths)
        self._sessions = {path.stem: _session(path) for path in paths}
        self._inputs = {name: _input_places(session) for name, session in self._sessions.items()}

    def run(self, graph: str, *inputs: Array) -> Sequence[Array]:
        """The outputs of `graph`, for the `inputs` that its torch module takes."""
        return self._sessions[graph].run(None, {name: inputs[place] for name, place in self._inputs[graph].items()})


def _input_places(session: onnxruntime.InferenceSession) -> dict[str, int]:
    """Each input's place among the torch module's. An export leaves out those that a configuration does not use."""
    return {item.name: int(item.name.removeprefix("input")) for item in session.get_inputs()}
