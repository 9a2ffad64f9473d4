"""Measuring a network in training on the validation split."""

import numpy as np
import torch

from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
from mlbt_convlab.benchmark.state_metrics import state_counts, state_scores
from mlbt_convlab.data.batches import Batcher
from mlbt_convlab.data.dataset import Dialogue, Turn
from mlbt_convlab.data.examples import Corpus
from mlbt_convlab.dialogue.belief import filled
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.engine import Engine
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.torch_runtime import TorchRuntime
from mlbt_convlab.training.hardware import Hardware
from mlbt_convlab.training.losses import Objective
from mlbt_convlab.training.stepping import on_device


class Validator:
    def __init__(self, spec: ModelSpec, corpus: Corpus, objective: Objective, hardware: Hardware) -> None:
        self._objective, self._hardware, self._pairs = objective, hardware, set(spec.schema.pairs)
        self._batcher = Batcher(spec.config, spec.schema, spec.vocabulary, spec.encoder, corpus.validation)
        engine = Engine(spec, TorchRuntime(objective.network), Database(corpus.tables, spec.schema))
        self._replay = CorpusPredictor(engine, replies=False, batch_size=512 if hardware.device.type == "cuda" else 32)
        self._dialogues = [
            Dialogue(
                str(number),
                [Turn(turn.system_utterance, turn.user, [], filled(turn.state)) for turn in dialogue],
                {},
                {},
            )
            for number, dialogue in enumerate(corpus.validation)
        ]

    @torch.no_grad()
    def __call__(self) -> dict[str, float]:
        """The loss a turn, and the joint accuracy on the network's own previous states."""
        self._objective.eval()
        total = turns = 0
        for step in range(self._batcher.steps_per_epoch):
            batch = on_device(self._batcher.batch(step), self._hardware.device)
            with self._hardware.autocast():
                total += self._objective(batch)[0].item() * batch["turn_count"]
            turns += batch["turn_count"]
        predictions = self._replay(self._dialogues)
        self._objective.train()
        counts = [
            state_counts(turn.state, filled(predicted["state"]), self._pairs)
            for dialogue in self._dialogues
            for turn, predicted in zip(dialogue.turns, predictions[dialogue.name], strict=True)
        ]
        return {"loss": total / turns, "joint_accuracy": state_scores(np.sum(counts, 0))["joint_accuracy"] or 0.0}
