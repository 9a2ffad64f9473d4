"""Train ConvLab's MLE policy on the corpus, and run it behind our tracker.

    python policies/mle.py

ConvLab's vectoriser counts its acts over every split, and both it and the MLE loader write caches
into ConvLab's package. The two small classes here use the training split and write nothing.
"""

from collections import Counter
from pathlib import Path
from typing import Any

from mlbt_convlab import MLBTTracker

# isort: split
import numpy as np
import torch
import typer
from convlab.dialog_agent import PipelineAgent
from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.policy import mle
from convlab.policy.mle.mle import MLEAbstract
from convlab.policy.mle.train import MLE_Trainer
from convlab.policy.vector.vector_binary import VectorBinary
from convlab.util import load_dataset
from convlab.util.custom_util import flatten_acts
from convlab.util.multiwoz.lexicalize import delexicalize_da
from pipelines import success_rate
from torch.utils.data import DataLoader, TensorDataset

from mlbt_convlab.files import read_json

LEAST_ACT_COUNT = 20


class Vector(VectorBinary):
    def __init__(self, dialogues: list[dict[str, Any]]) -> None:
        self._dialogues = dialogues
        super().__init__(use_masking=False)

    def load_action_dicts(self) -> None:
        counts = Counter(
            (turn["speaker"], tuple(part.lower() for part in act))
            for dialogue in self._dialogues
            for turn in dialogue["turns"]
            for act in delexicalize_da(flatten_acts(turn["dialogue_acts"]), self.requestable)
        )
        self.da_voc, self.da_voc_opp = (
            sorted(act for (speaker, act), count in counts.items() if speaker == side and count >= LEAST_ACT_COUNT)
            for side in ("system", "user")
        )
        self.generate_dict()


class Examples:
    """What ConvLab's trainer needs of its loader."""

    def __init__(self, vector: Vector, dialogues: list[dict[str, Any]]) -> None:
        rows = []
        for dialogue in dialogues:
            turns, last = dialogue["turns"], []
            for user, system in zip(turns[::2], turns[1::2], strict=True):
                state = {"belief_state": user["state"], "user_action": flatten_acts(user["dialogue_acts"])}
                state |= {"system_action": last, "booked": system["booked"], "terminated": system is turns[-1]}
                features, mask = vector.state_vectorize(state)
                last = flatten_acts(system["dialogue_acts"])
                rows.append((features, vector.action_vectorize(last), mask))
        self._tensors = TensorDataset(*(torch.tensor(np.array(column)).float() for column in zip(*rows, strict=True)))

    def create_dataset(self, split: str, batch_size: int) -> DataLoader:
        return DataLoader(self._tensors, batch_size, shuffle=True)


def main(limit: int = 3000, epochs: int = 6, dialogues: int = 100) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    train = load_dataset("multiwoz21")["train"][:limit]
    vector, settings = Vector(train), read_json(Path(mle.__file__).parent / "config.json")
    trainer = MLE_Trainer(Examples(vector, train), vector, settings | {"lr_supervised": 1e-3})
    for _ in range(epochs):
        trainer.imitating()
    system = PipelineAgent(None, MLBTTracker(), MLEAbstract(vector, trainer.policy), TemplateNLG(is_user=False), "sys")
    print(f"MLE behind our tracker: {success_rate(system, dialogues):.0f}% strict success")


if __name__ == "__main__":
    typer.run(main)
