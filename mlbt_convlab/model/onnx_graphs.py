"""Exported graphs in ONNX Runtime, made on first use and kept in the cache. It does not import torch.

Each call runs on the calling thread alone, so a busy core cannot stall it and no global setting changes.
"""

import hashlib
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import onnxruntime
from filelock import FileLock
from numpy._core._multiarray_umath import __cpu_features__

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_bytes
from mlbt_convlab.model.bundle import MANIFEST, WEIGHTS
from mlbt_convlab.model.runtime import Array

_PACKAGE = Path(__file__).parents[1]


def _graph_folder(files: Sequence[Path]) -> Path:
    """One folder for each model, version of the network's code and version of ONNX Runtime."""
    digest = hashlib.sha256(onnxruntime.__version__.encode())
    for path in (*files, _PACKAGE / "nlu/network.py", *sorted(_PACKAGE.glob("model/*.py"))):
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
    providers, slower = ["CPUExecutionProvider"], ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(path, options, providers=providers, disabled_optimizers=slower)


def _export(exporter: str, model: Path, folder: Path) -> None:
    """In a process of its own, so that torch's memory, warnings and tracing state stay out of the host program."""
    code = "import sys; sys.path[:] = sys.argv[4:]; from mlbt_convlab.model.tracing import main; main(*sys.argv[1:4])"
    command = [sys.executable, "-c", code, exporter, str(model), str(folder), *sys.path]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise MLBTError(f"Cannot load {model}: {cause}")


class Graphs:
    """A model's graphs. `exporter` names the module whose `export(model, out)` makes them."""

    def __init__(self, exporter: str, model: Path, names: Sequence[str]) -> None:
        folder = _graph_folder([model / MANIFEST, model / WEIGHTS])
        paths = {name: folder / f"{name}.onnx" for name in names}
        if not all(path.is_file() for path in paths.values()):
            with FileLock(folder / "lock"):
                if not all(path.is_file() for path in paths.values()):
                    _export(exporter, model, folder)
        self._sessions = {name: _session(path) for name, path in paths.items()}
        # An export leaves out the inputs that a configuration does not use.
        self._inputs = {
            name: [(item.name, int(item.name.removeprefix("input"))) for item in session.get_inputs()]
            for name, session in self._sessions.items()
        }

    def run(self, graph: str, *inputs: Array) -> Sequence[Array]:
        return self._sessions[graph].run(None, {name: inputs[index] for name, index in self._inputs[graph]})
