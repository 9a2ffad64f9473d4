"""Logistic regression over named features."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

_RAREST_FEATURE = 3
_RAREST_LABEL = 10
_EPOCHS = 3
_BATCH = 128
_LEARNING_RATE = 0.15


class Example(NamedTuple):
    features: list[str]
    labels: list[str]


@dataclass
class Classifier:
    """`features` numbers the rows of `weights`, which is `[features, labels]`."""

    features: dict[str, int]
    labels: list[str]
    weights: torch.Tensor

    def rows(self, features: Sequence[str]) -> list[int]:
        return sorted({self.features[name] for name in features if name in self.features})

    def scores(self, features: Sequence[str]) -> dict[str, float]:
        """The logit of each label."""
        return dict(zip(self.labels, self.weights[self.rows(features)].sum(0).tolist(), strict=True))


def _common(groups: Iterable[list[str]], rarest: int) -> list[str]:
    counts = Counter(chain.from_iterable(groups))
    return sorted(name for name, count in counts.items() if count >= rarest)


def fit(examples: Sequence[Example], *, exclusive: bool) -> Classifier:
    """Train a classifier. With `exclusive` an example has one label, and otherwise any number."""
    features = _common((example.features for example in examples), _RAREST_FEATURE)
    labels = _common((example.labels for example in examples), _RAREST_LABEL)
    weights = torch.zeros(len(features), len(labels))
    classifier = Classifier({name: row for row, name in enumerate(features)}, labels, weights)
    rows = [np.array(classifier.rows(example.features), np.int64) for example in examples]
    targets = torch.tensor([[label in example.labels for label in labels] for example in examples])
    loss = torch.nn.CrossEntropyLoss if exclusive else torch.nn.BCEWithLogitsLoss
    criterion = loss(reduction="sum")
    squares = torch.ones_like(weights)
    random = np.random.default_rng(0)
    for _ in range(_EPOCHS):
        for batch in np.array_split(random.permutation(len(rows)), len(rows) // _BATCH):
            used, places = np.unique(np.concatenate([rows[one] for one in batch]), return_inverse=True)
            offsets = np.cumsum([0, *(len(rows[one]) for one in batch[:-1])])
            # AdaGrad on only the rows that the batch uses.
            part = weights[used].requires_grad_()
            logits = torch.nn.functional.embedding_bag(torch.tensor(places), part, torch.tensor(offsets), mode="sum")
            (gradient,) = torch.autograd.grad(criterion(logits, targets[batch].float()), part)
            squares[used] += gradient**2
            weights[used] -= _LEARNING_RATE * gradient / squares[used].sqrt()
    return classifier
