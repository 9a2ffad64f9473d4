"""Exporting the NLU's network for ONNX Runtime."""

from pathlib import Path

import torch

from mlbt_convlab.model.bundle import WEIGHTS
from mlbt_convlab.model.tracing import trace
from mlbt_convlab.model.weights import load_weights
from mlbt_convlab.nlu.labels import CONTEXT_TURNS, GRAPH, read_nlu_labels
from mlbt_convlab.nlu.network import Tagger


def export(folder: Path, out: Path) -> None:
    """Write the graph of the NLU model in `folder` into the folder `out`."""
    tagger = Tagger(read_nlu_labels(folder))
    load_weights(tagger, folder / WEIGHTS)
    words = torch.ones(1, 5, dtype=torch.long)
    context = torch.ones(1, CONTEXT_TURNS, 4, dtype=torch.long)
    trace(tagger, [(words, {1: "length"}), (context, {2: "context"})], out / f"{GRAPH}.onnx", quantise=False)
