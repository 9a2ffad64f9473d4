"""A bundle under evaluation on a dataset."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
from mlbt_convlab.data.dataset import Dataset, Dialogue
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.engine import Engine
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import BUNDLED, read_bundle_tables, read_spec
from mlbt_convlab.model.runtime import load_runtime, uses_onnx

_MOST_THREADS = 4
"""Beyond this, threads mostly wait for Python's lock."""


class SystemUnderTest:
    def __init__(self, folder: Path | None = None, device: str | None = None, plain: bool = False) -> None:
        self._folder, self._device, self._plain = folder or BUNDLED, device, plain
        self.spec = read_spec(self._folder)

    def engine(self, dataset: Dataset, device: str | None = None, plain: bool = False) -> Engine:
        """The dataset's tables take the place of the bundle's."""
        schema = self.spec.schema
        if not any(slot in dataset.schema.tracked.get(domain, ()) for domain, slot in schema.pairs):
            raise MLBTError("The model tracks none of this dataset's slots")
        tables = (read_bundle_tables(self._folder, schema) or {}) | dataset.tables
        database = Database({domain: rows for domain, rows in tables.items() if domain in schema.slots}, schema)
        return Engine(self.spec, load_runtime(self._folder, self.spec, device, plain), database)

    def replay(self, dataset: Dataset, **options: Any) -> CorpusPredictor:
        engine = self.engine(dataset, self._device, self._plain)
        if options.get("gold_states"):
            engine.require_replies()
        if uses_onnx(self._device, self._plain):
            return CorpusPredictor(engine, threads=min(os.cpu_count() or 1, _MOST_THREADS), **options)
        return CorpusPredictor(engine, batch_size=64 if self._device in (None, "cpu") else 256, **options)

    def attention_maps(self, dataset: Dataset, dialogues: Sequence[Dialogue]) -> list[dict[str, Any]]:
        from mlbt_convlab.benchmark.attention_maps import sample_maps

        return sample_maps(self.engine(dataset, plain=True), dialogues)
