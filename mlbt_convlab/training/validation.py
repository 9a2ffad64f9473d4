"""Measuring a network in training on the validation split."""

from typing import NamedTuple

import numpy as np
import torch

from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor, Predictions
from mlbt_convlab.benchmark.state_metrics import state_counts, state_scores
from mlbt_convlab.data.batches import Batcher
from mlbt_convlab.data.dataset import Dialogue, Turn
from mlbt_convlab.data.examples import Corpus
from mlbt_convlab.dialogue.belief import filled
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.engine import Engine
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.torch_runtime import TorchRuntime
from mlbt_convlab.training.calibration import fit_calibration
from mlbt_convlab.training.hardware import Hardware
from mlbt_convlab.training.losses import Objective
from mlbt_convlab.training.stepping import on_device


class Validation(NamedTuple):
    """What a pass over the validation split gives.

    Attributes:
        scores: The `loss` a turn, and the `joint_accuracy` on the network's own previous states.
        calibration: The weights that make the tracker's confidence fit its accuracy there.
    """

    scores: dict[str, float]
    calibration: dict[str, float]


class Validator:
    """Scores the network as it stands, each time it is called."""

    def __init__(self, spec: ModelSpec, corpus: Corpus, objective: Objective, hardware: Hardware) -> None:
        """Score the network of `objective` on the validation split of `corpus`."""
        self._objective, self._hardware, self._pairs = objective, hardware, set(spec.schema.pairs)
        self._batcher = Batcher(spec, corpus.validation, corpus.tables, training=False)
        engine = Engine(spec, TorchRuntime(objective.network), Database(corpus.tables, spec.schema))
        self._predictor = CorpusPredictor(
            engine, replies=False, supports=True, batch_size=512 if hardware.device.type == "cuda" else 32
        )
        self._dialogues = []
        for number, examples in enumerate(corpus.validation):
            turns = [Turn(example.system_utterance, example.user, [], filled(example.state)) for example in examples]
            self._dialogues.append(Dialogue(str(number), turns, {}, {}))

    @torch.no_grad()
    def __call__(self) -> Validation:
        """Run the network over the split."""
        self._objective.eval()
        loss, predictions = self._loss(), self._predictor(self._dialogues)
        self._objective.train()
        scores = {"loss": loss, "joint_accuracy": self._joint_accuracy(predictions)}
        return Validation(scores, fit_calibration(self._dialogues, predictions))

    def _loss(self) -> float:
        total = turns = 0
        for step in range(self._batcher.steps_per_epoch):
            batch = on_device(self._batcher.batch(step), self._hardware.device)
            with self._hardware.autocast():
                total += self._objective(batch).total.item() * batch.turn_count
            turns += batch.turn_count
        return total / turns

    def _joint_accuracy(self, predictions: Predictions) -> float:
        counts = []
        for dialogue in self._dialogues:
            for turn, predicted in zip(dialogue.turns, predictions[dialogue.name], strict=True):
                counts.append(state_counts(turn.state, filled(predicted["state"]), self._pairs))
        return state_scores(np.sum(counts, 0))["joint_accuracy"] or 0.0
