"""Exporting the NLU's network for ONNX Runtime."""

from pathlib import Path

import torch

from mlbt_convlab.model.bundle import WEIGHTS
from mlbt_convlab.model.tracing import Exportable
from mlbt_convlab.model.weights import load_weights
from mlbt_convlab.nlu.labels import CONTEXT_TURNS, GRAPH, read_nlu_labels
from mlbt_convlab.nlu.network import Tagger


def exportables(folder: Path) -> list[Exportable]:
    """The one graph of the NLU model in `folder`."""
    tagger = Tagger(read_nlu_labels(folder))
    load_weights(tagger, folder / WEIGHTS)
    words = torch.ones(1, 5, dtype=torch.long)
    context = torch.ones(1, CONTEXT_TURNS, 4, dtype=torch.long)
    return [Exportable(GRAPH, tagger, [(words, (1,)), (context, (2,))], quantise=False)]
