"""Train ConvLab's MLE policy on the corpus, and run it behind our tracker.

    python policies/mle.py

ConvLab's vectoriser counts its acts over every split, and both it and the MLE loader write caches
into ConvLab's package. The two small classes here use the training split and write nothing.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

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

Dialogue = dict[str, Any]
"""A dialogue as ConvLab's `load_dataset` gives it."""


class Example(NamedTuple):
    """One system turn: the state's features, the acts that it made, and the mask over acts."""

    features: np.ndarray
    acts: np.ndarray
    mask: np.ndarray


class Vector(VectorBinary):
    """ConvLab's vectoriser, with the acts that are common in `dialogues`."""

    def __init__(self, dialogues: list[Dialogue]) -> None:
        self._dialogues = dialogues
        super().__init__(use_masking=False)

    def _common_acts(self, speaker: str) -> list[tuple[str, ...]]:
        counts: Counter[tuple[str, ...]] = Counter()
        for turn in chain.from_iterable(dialogue["turns"] for dialogue in self._dialogues):
            if turn["speaker"] == speaker:
                acts = delexicalize_da(flatten_acts(turn["dialogue_acts"]), self.requestable)
                counts.update(tuple(map(str.lower, act)) for act in acts)
        return sorted(act for act, count in counts.items() if count >= LEAST_ACT_COUNT)

    def load_action_dicts(self) -> None:
        self.da_voc = self._common_acts("system")
        self.da_voc_opp = self._common_acts("user")
        self.generate_dict()


def examples_of(dialogue: Dialogue, vector: VectorBinary) -> Iterator[Example]:
    turns, system_acts = dialogue["turns"], []
    for user, system in zip(turns[::2], turns[1::2], strict=True):
        state = {
            "belief_state": user["state"],
            "user_action": flatten_acts(user["dialogue_acts"]),
            "system_action": system_acts,
            "booked": system["booked"],
            "terminated": system is turns[-1],
        }
        features, mask = vector.state_vectorize(state)
        system_acts = flatten_acts(system["dialogue_acts"])
        # The corpus makes acts that a mask would forbid, and their loss would have no bound.
        yield Example(features, vector.action_vectorize(system_acts), np.zeros_like(mask))


class Examples:
    """What ConvLab's trainer needs of its loader."""

    def __init__(self, vector: VectorBinary, dialogues: list[Dialogue]) -> None:
        examples: list[Example] = []
        for dialogue in dialogues:
            examples += examples_of(dialogue, vector)
        columns = [torch.tensor(np.array(column)).float() for column in zip(*examples, strict=True)]
        self._tensors = TensorDataset(*columns)

    def create_dataset(self, split: str, batch_size: int) -> DataLoader:
        return DataLoader(self._tensors, batch_size, shuffle=True)


def imitate(vector: VectorBinary, dialogues: list[Dialogue], epochs: int) -> torch.nn.Module:
    """The network that ConvLab's MLE trainer fits to the system's acts in `dialogues`."""
    settings = read_json(Path(mle.__file__).parent / "config.json")
    trainer = MLE_Trainer(Examples(vector, dialogues), vector, settings | {"lr_supervised": 1e-3})
    for _ in range(epochs):
        trainer.imitating()
    return trainer.policy


def main(limit: int = 3000, epochs: int = 6, dialogues: int = 100) -> None:
    """Train on the first `limit` training dialogues, and print the success over `dialogues` simulated ones."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    train = load_dataset("multiwoz21")["train"][:limit]
    vector = Vector(train)
    policy = MLEAbstract(vector, imitate(vector, train, epochs))
    system = PipelineAgent(None, MLBTTracker(), policy, TemplateNLG(is_user=False), "sys")
    print(f"MLE behind our tracker: {success_rate(system, dialogues):.0f}% strict success")


if __name__ == "__main__":
    typer.run(main)
