"""A bundle under evaluation on a dataset."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mlbt_convlab.benchmark.attention_maps import TurnMaps, sample_maps
from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
from mlbt_convlab.data.dataset import Dataset, Dialogue
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.engine import Engine
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import model_folder, read_bundle_tables, read_spec
from mlbt_convlab.model.runtime import load_runtime, uses_onnx

_MOST_THREADS = 4
"""Beyond this, threads mostly wait for Python's lock."""
_GPU_BATCH_SIZE = 256


class SystemUnderTest:
    """A model, and how it is to be run.

    Attributes:
        folder: The bundle's folder.
        spec: Everything about the model but its weights.
    """

    def __init__(self, folder: Path | None = None, device: str | None = None, plain: bool = False) -> None:
        """Open a bundle, without loading its weights yet.

        Args:
            folder: The bundle; None for the bundled model.
            device: A torch device; None for the CPU.
            plain: Run the torch modules, also on a CPU.
        """
        self.folder = model_folder(folder)
        self._device, self._use_torch = device, plain
        self.spec = read_spec(self.folder)

    def engine(self, dataset: Dataset) -> Engine:
        """Load the model. The tables of `dataset` take the place of the bundle's."""
        return self._engine(dataset, self._device, self._use_torch)

    def _engine(self, dataset: Dataset, device: str | None, use_torch: bool) -> Engine:
        schema = self.spec.schema
        if set(schema.pairs).isdisjoint(dataset.schema.pairs):
            raise MLBTError("The model tracks none of this dataset's slots")
        own_tables = read_bundle_tables(self.folder, schema) or {}
        tables = own_tables | dataset.tables
        database = Database({domain: rows for domain, rows in tables.items() if domain in schema.slots}, schema)
        return Engine(self.spec, load_runtime(self.folder, self.spec, device, use_torch), database)

    def corpus_predictor(
        self, dataset: Dataset, *, replies: bool = True, rules: bool = True, gold_states: bool = False
    ) -> CorpusPredictor:
        """A predictor for `dataset`, batched to suit the device. The keywords are `CorpusPredictor`'s."""
        predictor = CorpusPredictor(self.engine(dataset), replies=replies, rules=rules, gold_states=gold_states)
        if uses_onnx(self._device, self._use_torch):
            return replace(predictor, threads=min(os.cpu_count() or 1, _MOST_THREADS))
        return predictor if self._device in (None, "cpu") else replace(predictor, batch_size=_GPU_BATCH_SIZE)

    def attention_maps(self, dataset: Dataset, dialogues: Sequence[Dialogue]) -> list[TurnMaps]:
        """What the tracker attends to in a few turns of `dialogues`, which are from `dataset`."""
        return sample_maps(self._engine(dataset, device=None, use_torch=True), dialogues)
