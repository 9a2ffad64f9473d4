"""Starting from another bundle's weights, whose domains, slots and words may differ."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import BUNDLED, WEIGHTS, ModelSpec, model_folder
from mlbt_convlab.model.network import Network
from mlbt_convlab.model.weights import read_weights

Labels = Sequence[object] | None


class _LayerLabels(NamedTuple):
    """What a layer's rows and columns stand for. None where they are plain features."""

    rows: Labels = None
    columns: Labels = None


class _Places(NamedTuple):
    """Where the labels that two models share are in the new one and in its parent, each `[shared labels]`."""

    ours: Tensor
    theirs: Tensor


def bundle_folder(name: str) -> Path:
    """The folder that `training.init_from` names."""
    return BUNDLED if name == "bundled" else model_folder(name)


def _labels(spec: ModelSpec) -> dict[str, _LayerLabels]:
    """By name, the layers whose rows or columns stand for labels."""
    schema, vocabulary = spec.schema, spec.vocabulary
    domain_features = list(product(schema.domains, range(spec.config.network.width)))
    return {
        "encoder.markers": _LayerLabels(rows=sequence.markers(schema)),
        "encoder.links": _LayerLabels(rows=sequence.link_labels(schema)),
        "understanding.intents.3": _LayerLabels(rows=sequence.intent_labels(schema)),
        "understanding.roles.3": _LayerLabels(rows=vocabulary.value_roles),
        "tracker.other_acts": _LayerLabels(rows=[tuple(act) for act in schema.user_acts], columns=domain_features),
        "values.embedding": _LayerLabels(rows=[*vocabulary.value_tokens, None]),
        "values.output": _LayerLabels(rows=vocabulary.value_tokens),
        "domains": _LayerLabels(rows=schema.domains),
        "policy.features": _LayerLabels(columns=vocabulary.features),
        "policy.output": _LayerLabels(rows=vocabulary.system_acts),
        "generator.embedding": _LayerLabels(rows=vocabulary.words),
        "generator.output": _LayerLabels(rows=vocabulary.words),
        "generator.planned": _LayerLabels(columns=vocabulary.system_acts),
        "generator.pending": _LayerLabels(columns=vocabulary.system_acts),
    }


def _shared(ours: Labels, theirs: Labels, size: int) -> _Places:
    """The places of the labels that both have. Without labels, all `size` places."""
    if ours is None or theirs is None:
        return _Places(torch.arange(size), torch.arange(size))
    their_places = {label: at for at, label in enumerate(theirs)}
    kept = [at for at, label in enumerate(ours) if label in their_places]
    sources = [their_places[ours[at]] for at in kept]
    return _Places(torch.tensor(kept, dtype=torch.long), torch.tensor(sources, dtype=torch.long))


def _fits(target: Tensor, source: Tensor, labels: _LayerLabels) -> bool:
    """Whether the sizes agree along each axis that has no labels."""
    axes = zip(labels, target.shape, source.shape, strict=False)
    return all(ours == theirs for axis_labels, ours, theirs in axes if axis_labels is None)


def _copy(target: Tensor, source: Tensor, ours: _LayerLabels, theirs: _LayerLabels) -> None:
    """Copy the shared part of a bias `[rows]` or a matrix `[rows, columns]`."""
    rows = _shared(ours.rows, theirs.rows, target.size(0))
    if target.dim() == 1:
        target[rows.ours] = source[rows.theirs]
        return
    columns = _shared(ours.columns, theirs.columns, target.size(1))
    target[rows.ours[:, None], columns.ours] = source[rows.theirs[:, None], columns.theirs]


@torch.no_grad()
def transfer(network: Network, spec: ModelSpec, folder: Path, parent: ModelSpec) -> None:
    """Copy every weight that means the same in both models. The rest keep their fresh values.

    Args:
        network: The new model, which is changed in place.
        spec: Its spec.
        folder: The bundle to start from.
        parent: That bundle's spec.
    """
    weights = read_weights(folder / WEIGHTS)
    our_labels, their_labels = _labels(spec), _labels(parent)
    for name, tensor in network.state_dict().items():
        if name not in weights:
            continue
        layer, _, _ = name.rpartition(".")
        ours = our_labels.get(layer, _LayerLabels())
        if not _fits(tensor, weights[name], ours):
            raise MLBTError(f"{folder} has other sizes than the configured network (in {name})")
        _copy(tensor, weights[name], ours, their_labels.get(layer, _LayerLabels()))
