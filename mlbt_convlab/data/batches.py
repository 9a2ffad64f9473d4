"""Batches of samples. Each is a function of the seed and the step alone."""

from dataclasses import dataclass
from random import Random

from mlbt_convlab.data.examples import Example
from mlbt_convlab.data.sampling import CorpusTurns, Sampler, Unit
from mlbt_convlab.data.targets import ReplyTargets, TargetEncoder, TrackingTargets, UnderstandingTargets
from mlbt_convlab.dialogue.tables import Tables
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import Encoded, InputArrays, stacked

_SORTING_POOL = 50
"""How many batches' worth of turns are sorted by length together."""


@dataclass(frozen=True, kw_only=True)
class Batch:
    """One process's share of a step's turns.

    Attributes:
        inputs: The encoder's input.
        tracking: The tracker's targets.
        understanding: The understanding heads' targets, if the model has them.
        reply: The policy's and the generator's targets, if the model has them.
        turn_numbers: Each row's place among the turns of its dialogue that are in the batch.
        turn_count: The number of turns in the whole step, over all processes.
    """

    inputs: InputArrays
    tracking: TrackingTargets
    understanding: UnderstandingTargets | None
    reply: ReplyTargets | None
    turn_numbers: list[int]
    turn_count: int


def _turn_count(unit: Unit) -> int:
    return len(unit.turns) if isinstance(unit, CorpusTurns) else 1


def _chunks(items: list[int], size: int) -> list[list[int]]:
    return [items[at : at + size] for at in range(0, len(items), size)]


class Batcher:
    """Shuffles the units of each epoch, and groups those of like length."""

    def __init__(
        self, spec: ModelSpec, dialogues: list[list[Example]], tables: Tables, *, training: bool, sort: bool = True
    ) -> None:
        """Batch `dialogues`, linked to `tables`, for the model that `spec` describes.

        `training` augments them and adds the written turns. Without `sort`, a batch has turns of any length.
        """
        self.config, self._encoder, self._targets, self._sort = (
            spec.config.training,
            spec.encoder,
            TargetEncoder(spec),
            sort,
        )
        self._sampler = Sampler(spec, dialogues, tables, training)
        self._blanking = self.config.augmentation.blanking if training else 0
        units = self._sampler.units
        self._lengths = [len(self._encoder.encode(self._sampler.typical(unit).seen).tokens) for unit in units]
        self._units_per_batch = max(1, round(self.config.batch_size * len(units) / sum(map(_turn_count, units))))
        self.steps_per_epoch = -(-len(units) // self._units_per_batch)
        self._epoch_number = -1
        self._epoch_batches: list[list[int]] = []

    def _epoch(self, epoch: int) -> list[list[int]]:
        if self._epoch_number != epoch:
            random, batches = Random(f"{self.config.seed} {epoch}"), []
            order = random.sample(range(len(self._lengths)), len(self._lengths))
            for pool in _chunks(order, self._units_per_batch * _SORTING_POOL):
                batches += _chunks(
                    sorted(pool, key=self._lengths.__getitem__) if self._sort else pool, self._units_per_batch
                )
            self._epoch_number, self._epoch_batches = epoch, random.sample(batches, len(batches))
        return self._epoch_batches

    def batch(self, step: int, rank: int = 0, processes: int = 1) -> Batch:
        """The share of step `step` that process `rank` of `processes` takes."""
        epoch, at = divmod(step, self.steps_per_epoch)
        numbers, units = self._epoch(epoch)[at], self._sampler.units
        samples, encoded, turn_numbers = [], [], []
        for number in numbers[rank::processes] or numbers[:1]:
            random = Random(f"{self.config.seed} {epoch} {number}")
            for turn_number, sample in enumerate(self._sampler.samples(units[number], random)):
                samples.append(sample)
                encoded.append(self._blanked(self._encoder.encode(sample.seen), random))
                turn_numbers.append(turn_number)
        return Batch(
            inputs=stacked(encoded),
            tracking=self._targets.tracking(samples),
            understanding=self._targets.understanding(samples, encoded),
            reply=self._targets.reply(samples),
            turn_numbers=turn_numbers,
            turn_count=sum(_turn_count(units[number]) for number in numbers),
        )

    def _blanked(self, encoded: Encoded, random: Random) -> Encoded:
        for at, (token, segment) in enumerate(zip(encoded.tokens, encoded.segments, strict=True)):
            is_word = segment != sequence.STATE and token < self._encoder.word_count and token != self._encoder.end
            if is_word and random.random() < self._blanking:
                encoded.tokens[at] = self._encoder.unknown
        return encoded
