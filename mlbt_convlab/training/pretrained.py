"""Starting weights from a BERT-style encoder on the Hugging Face hub or in a folder."""

from collections.abc import Container
from pathlib import Path

import torch

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.encoders import Encoder
from mlbt_convlab.model.weights import read_weights

_RENAMED = {
    "bert.": "", "embeddings.word_embeddings": "words", "embeddings.position_embeddings": "positions",
    "embeddings.token_type_embeddings": "segments", "embeddings.LayerNorm": "norm", "encoder.layer": "layers",
    "attention.self": "attention", "attention.output.dense": "attention.output",
    "attention.output.LayerNorm": "attention_norm", "intermediate.dense": "expand", "output.dense": "contract",
    "output.LayerNorm": "output_norm", ".gamma": ".weight", ".beta": ".bias",
}  # fmt: skip
_MARKER_NOISE = 0.02


def pretrained_file(model: str, name: str) -> Path:
    if Path(model).is_dir():
        return Path(model) / name
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, name))
    except Exception as error:  # The hub's errors share no base class with its HTTP client's.
        raise MLBTError(f"Cannot get {name} of the encoder '{model}': {str(error).splitlines()[0]}") from error


@torch.no_grad()
def describe_markers(encoder: Encoder, spec: ModelSpec, trained: Container[str] = ()) -> None:
    """Start each marker that is not `trained` yet near the words of its name."""
    for row, name in zip(encoder.markers.weight, sequence.markers(spec.schema), strict=True):
        if name not in trained:
            words = encoder.words.weight[spec.encoder.ids(name.replace(":", "").replace("inform ", ""))]
            row.copy_(words.mean(0) + torch.randn_like(row) * _MARKER_NOISE)


def load_pretrained(encoder: Encoder, model: str) -> None:
    """A model with more layers than the encoder gives its first ones."""
    found = {}
    for name, tensor in read_weights(pretrained_file(model, "model.safetensors")).items():
        for theirs, ours in _RENAMED.items():
            name = name.replace(theirs, ours)
        found[name] = tensor
    if "segments.weight" in found:
        found["segments.weight"] = found["segments.weight"][[int(s == sequence.USER) for s in range(sequence.USER + 1)]]
    own = encoder.state_dict()
    for name, tensor in own.items():
        if not name.startswith(("markers", "projection")):
            if name not in found or found[name].shape != tensor.shape:
                raise MLBTError(f"'{model}' is not a BERT encoder with the configured encoder_width and encoder_layers")
            own[name] = found[name]
    encoder.load_state_dict(own)
