"""Starting from another bundle's weights, whose domains, slots and words may differ."""

from collections.abc import Sequence
from pathlib import Path

import torch

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import BUNDLED, WEIGHTS, ModelSpec
from mlbt_convlab.model.network import Network
from mlbt_convlab.model.weights import read_weights

Labels = Sequence[object] | None


def bundle_folder(name: str) -> Path:
    return BUNDLED if name == "bundled" else Path(name)


def _labels(spec: ModelSpec) -> dict[str, tuple[Labels, Labels]]:
    """For each layer whose rows or columns stand for labels, those labels."""
    schema, vocabulary = spec.schema, spec.vocabulary
    domain_columns = [(domain, at) for domain in schema.domains for at in range(spec.config.network.width)]
    return {
        "encoder.markers": (sequence.markers(schema), None),
        "encoder.links": (sequence.link_labels(schema), None),
        "understanding.intents.3": (sequence.intent_labels(schema), None),
        "tracker.other_acts": ([tuple(act) for act in schema.user_acts], domain_columns),
        "values.embedding": ([*vocabulary.value_tokens, None], None),
        "values.output": (vocabulary.value_tokens, None),
        "domains": (schema.domains, None),
        "policy.features": (None, vocabulary.features),
        "policy.output": (vocabulary.system_acts, None),
        "generator.embedding": (vocabulary.words, None),
        "generator.output": (vocabulary.words, None),
        "generator.planned": (None, vocabulary.system_acts),
        "generator.pending": (None, vocabulary.system_acts),
    }


def _shared(ours: Labels, theirs: Labels, size: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Where the labels that both models have are in each."""
    if ours is None or theirs is None:
        return torch.arange(size), torch.arange(size)
    places = {label: at for at, label in enumerate(theirs)}
    pairs = torch.tensor([(at, places[label]) for at, label in enumerate(ours) if label in places], dtype=torch.long)
    return pairs.reshape(-1, 2)[:, 0], pairs.reshape(-1, 2)[:, 1]


@torch.no_grad()
def transfer(network: Network, spec: ModelSpec, folder: Path, parent: ModelSpec) -> None:
    """Copy every weight that means the same in both models. The rest keep their fresh values."""
    weights, ours, theirs = read_weights(folder / WEIGHTS), _labels(spec), _labels(parent)
    for name, tensor in network.state_dict().items():
        layer = name.rpartition(".")[0]
        if name not in weights:
            continue
        source, labelled = weights[name], ours.get(layer, (None, None))
        if any(labels is None and a != b for labels, a, b in zip(labelled, tensor.shape, source.shape, strict=False)):
            raise MLBTError(f"{folder} has other sizes than the configured network (in {name})")
        other = theirs.get(layer, (None, None))
        rows, source_rows = _shared(labelled[0], other[0], len(tensor))
        if tensor.dim() == 1:
            tensor[rows] = source[source_rows]
        else:
            columns, source_columns = _shared(labelled[1], other[1], tensor.size(1))
            tensor[rows[:, None], columns] = source[source_rows[:, None], source_columns]
