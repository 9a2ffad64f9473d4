"""Measuring a network in training on the validation split."""

import numpy as np
import torch

from mlbt_convlab.data.batches import Batcher
from mlbt_convlab.data.dataset import Dialogue, Turn
from mlbt_convlab.data.examples import Corpus
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.state import filled
from mlbt_convlab.inference.bundle import Blueprint
from mlbt_convlab.inference.engine import Engine
from mlbt_convlab.inference.plain import PlainRuntime
from mlbt_convlab.inference.replay import Replay
from mlbt_convlab.scoring.states import state_counts, state_scores
from mlbt_convlab.training.hardware import Hardware
from mlbt_convlab.training.losses import Objective
from mlbt_convlab.training.stepping import on_device


class Validator:
    def __init__(self, blueprint: Blueprint, corpus: Corpus, objective: Objective, hardware: Hardware) -> None:
        self._objective, self._hardware, self._pairs = objective, hardware, set(blueprint.schema.pairs)
        self._batcher = Batcher(
            blueprint.config, blueprint.schema, blueprint.vocabulary, blueprint.encoder, corpus.validation
        )
        engine = Engine(blueprint, PlainRuntime(objective.network), Database(corpus.tables))
        self._replay = Replay(engine, replies=False, batch_size=512 if hardware.device.type == "cuda" else 32)
        self._dialogues = [
            Dialogue(str(number), [Turn(turn.heard, turn.user, [], filled(turn.state)) for turn in dialogue], {}, {})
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
