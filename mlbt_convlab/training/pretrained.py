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
    "bert.": "",
    "embeddings.word_embeddings": "words",
    "embeddings.position_embeddings": "positions",
    "embeddings.token_type_embeddings": "segments",
    "embeddings.LayerNorm": "norm",
    "encoder.layer": "layers",
    "attention.self": "attention",
    "attention.output.dense": "attention.output",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "expand",
    "output.dense": "contract",
    "output.LayerNorm": "output_norm",
    ".gamma": ".weight",
    ".beta": ".bias",
}
"""Parts of BERT's parameter names, and the encoder's for them. They are replaced in this order."""
_NOT_IN_BERT = ("markers", "links", "projection")
_TOKEN_TYPES = {sequence.PADDING: 0, sequence.STATE: 0, sequence.HISTORY: 0, sequence.USER: 1}
"""For each segment in order, BERT's token type: the user's turn is its second sentence."""
_MARKER_NOISE = 0.02


def pretrained_file(model: str, name: str) -> Path:
    """The file `name` of `model`, which is a folder or a name on the hub."""
    if Path(model).is_dir():
        return Path(model) / name
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, name))
    except Exception as error:  # The hub's errors share no base class with its HTTP client's.
        cause = str(error).partition("\n")[0]
        raise MLBTError(f"Cannot get {name} of the encoder '{model}': {cause}") from error


@torch.no_grad()
def describe_markers(encoder: Encoder, spec: ModelSpec, trained: Container[str] = ()) -> None:
    """Start each marker that is not `trained` yet near the words of its name."""
    for row, name in zip(encoder.markers.weight, sequence.markers(spec.schema), strict=True):
        if name not in trained:
            words = encoder.words.weight[spec.encoder.ids(name.replace(":", "").replace("inform ", ""))]
            row.copy_(words.mean(0) + torch.randn_like(row) * _MARKER_NOISE)


def load_pretrained(encoder: Encoder, model: str) -> None:
    """Load `model`, a folder or a name on the hub, into `encoder`. A deeper model gives its first layers."""
    stored = read_weights(pretrained_file(model, "model.safetensors"))
    found = {_encoder_name(name): tensor for name, tensor in stored.items()}
    if len(found.get("segments.weight", ())) > 1:
        found["segments.weight"] = found["segments.weight"][list(_TOKEN_TYPES.values())]
    weights = encoder.state_dict()
    for name, tensor in weights.items():
        if name.startswith(_NOT_IN_BERT):
            continue
        if name not in found or found[name].shape != tensor.shape:
            raise MLBTError(
                f"'{model}' is not a BERT encoder with the configured encoder_width and encoder_layers (in {name})"
            )
        weights[name] = found[name]
    encoder.load_state_dict(weights)


def _encoder_name(bert_name: str) -> str:
    name = bert_name
    for theirs, ours in _RENAMED.items():
        name = name.replace(theirs, ours)
    return name
