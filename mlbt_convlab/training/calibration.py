"""Fitting the tracker's confidence to the validation split."""

from collections.abc import Iterator, Sequence

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from mlbt_convlab.benchmark.corpus_predictor import Predictions
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.data.dataset import Dialogue
from mlbt_convlab.dialogue.belief import Pair, filled
from mlbt_convlab.dialogue.state import Support
from mlbt_convlab.dst.confidence import features

_RIDGE = 2.0
_FEWEST_OF_EACH = 20
"""With fewer right or wrong values than this, the model is left uncalibrated."""


def _judged_values(dialogues: Sequence[Dialogue], predictions: Predictions) -> Iterator[tuple[Pair, Support, bool]]:
    """Each value of each tracked state, and whether the label agrees."""
    for dialogue in dialogues:
        for turn, predicted in zip(dialogue.turns, predictions[dialogue.name], strict=True):
            wrong = wrong_pairs(turn.state, filled(predicted["state"]))
            for domain, slots in predicted["supports"].items():
                for slot, support in slots.items():
                    yield (domain, slot), support, (domain, slot) not in wrong


def fit_calibration(dialogues: Sequence[Dialogue], predictions: Predictions) -> dict[str, float]:
    """The weights of a logistic regression, from `predictions` for `dialogues` that record their supports."""
    rows, are_right = [], []
    for pair, support, is_right in _judged_values(dialogues, predictions):
        rows.append(features(pair, support))
        are_right.append(is_right)
    if min(are_right.count(True), are_right.count(False)) < _FEWEST_OF_EACH:
        return {}
    names = sorted({name for row in rows for name in row})
    inputs = torch.tensor([[row.get(name, 0.0) for name in names] for row in rows], dtype=torch.float64)
    weights = _regress(inputs, torch.tensor(are_right, dtype=torch.float64))
    return {name: round(weight, 4) for name, weight in zip(names, weights.tolist(), strict=True)}


@torch.enable_grad()
def _regress(inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The weights `[features]` for `inputs` `[values, features]` and `targets` `[values]`."""
    weights = torch.zeros(inputs.shape[1], dtype=inputs.dtype, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        misfit = binary_cross_entropy_with_logits(inputs @ weights, targets, reduction="sum")
        total = (misfit + _RIDGE * weights.square().sum()) / len(targets)
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach()
