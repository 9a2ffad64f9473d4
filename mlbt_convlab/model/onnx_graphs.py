"""Exported graphs in ONNX Runtime. It does not import torch.

A graph has no weights of its own: it gets a model's when it is loaded. The shipped models come with their graphs, and
those of any other are made on first use and kept in the cache.

Each call runs on the calling thread alone, so a busy core cannot stall it and no global setting changes.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# Otherwise ONNX Runtime reports its use to Microsoft, and warns if it cannot store an identifier in the cache.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from filelock import FileLock
from numpy._core._multiarray_umath import __cpu_features__
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_bytes, read_json
from mlbt_convlab.model.bundle import BUNDLED, WEIGHTS
from mlbt_convlab.model.runtime import Array
from mlbt_convlab.model.stored_weights import Stored, misfit, read_stored, weight

INDEX = "graphs.json"
_PACKAGE = Path(__file__).parents[1]


class _Graph(NamedTuple):
    """A graph's file, and the names of the weights that it needs."""

    content: bytes
    weights: list[str]


def checksum(content: bytes) -> str:
    """What the index holds for a graph's file."""
    return hashlib.sha256(content).hexdigest()


def _cached_folder(design: bytes, stored: Stored) -> Path:
    """One folder for each design of a network and each version of its code."""
    sources = [read_bytes(path) for part in ("nlu", "model") for path in sorted(_PACKAGE.glob(f"{part}/*.py"))]
    return cache_folder() / "graphs" / checksum(b"".join([design, repr(sorted(stored)).encode(), *sources]))[:24]


def _read_graphs(folder: Path) -> dict[str, _Graph]:
    """Empty unless all are as they were exported. An altered one may well load, and give wrong numbers."""
    try:
        index = read_json(folder / INDEX)
        graphs = {name: _Graph(read_bytes(folder / f"{name}.onnx"), entry["weights"]) for name, entry in index.items()}
        return graphs if all(checksum(graphs[name].content) == index[name]["checksum"] for name in index) else {}
    except (MLBTError, OSError, AttributeError, KeyError, TypeError):
        return {}


def _export(exporter: str, model: Path, folder: Path) -> None:
    """In a process of its own, so that torch's memory, warnings and tracing state stay out of the host program."""
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"Preparing {model} to run. That takes about half a minute, once.", file=sys.stderr)
    code = "import sys; sys.path[:] = sys.argv[4:]; from mlbt_convlab.model.tracing import main; main(*sys.argv[1:4])"
    command = [sys.executable, "-c", code, exporter, str(model), str(folder), *sys.path]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise MLBTError(f"Cannot load {model}: {cause}")


def _rebuilt(exporter: str, model: Path, folder: Path) -> dict[str, _Graph]:
    """Export the graphs, unless another process does so first."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not _read_graphs(folder):
                _export(exporter, model, folder)
            return _read_graphs(folder)
    except OSError as error:
        raise cache_error(folder, error) from error


def cache_error(folder: Path, error: OSError) -> MLBTError:
    """What to tell a user when `error` kept graphs from being saved in `folder`."""
    return MLBTError(f"Cannot write to the cache {folder}: {error.strerror or error}; XDG_CACHE_HOME moves it")


def _session(graph: _Graph, stored: Stored) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    # Without VNNI the quickest 8-bit product can overflow. The exact one gives the same numbers as VNNI does.
    if not __cpu_features__.get("AVX512VNNI"):
        options.add_session_config_entry("session.x64quantprecision", "1")
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(weight(stored, name)) for name in graph.weights]
    options.add_external_initializers(graph.weights, values)
    # The fused residual layer norm is several times slower than its two parts.
    slower = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(
        graph.content, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower
    )


class Graphs:
    """A model's graphs, ready to run."""

    def __init__(self, exporter: str, model: Path, design: bytes) -> None:
        """Load the graphs. Missing or damaged ones are exported first. None is ever taken from a user's folder.

        Args:
            exporter: The name of the module whose `exportables(model)` describes them.
            model: The model's folder.
            design: All that the graphs depend on, apart from the weights and the code.
        """
        stored = read_stored(model / WEIGHTS)
        graphs = _read_graphs(model) if model.resolve().parent == BUNDLED.resolve().parent else {}
        if not graphs:
            folder = _cached_folder(design, stored)
            graphs = _read_graphs(folder) or _rebuilt(exporter, model, folder)
        try:
            self._sessions = {name: _session(graph, stored) for name, graph in graphs.items()}
        except (KeyError, Fail, InvalidArgument) as error:
            raise misfit(model / WEIGHTS) from error
        self._inputs = {name: _input_places(session) for name, session in self._sessions.items()}

    def run(self, graph: str, *inputs: Array) -> Sequence[Array]:
        """The outputs of `graph`, for the `inputs` that its torch module takes."""
        return self._sessions[graph].run(None, {name: inputs[place] for name, place in self._inputs[graph].items()})


def _input_places(session: onnxruntime.InferenceSession) -> dict[str, int]:
    """Each input's place among the torch module's. An export leaves out those that a configuration does not use."""
    return {item.name: int(item.name.removeprefix("input")) for item in session.get_inputs()}
