"""Predictions from anyone's ConvLab tracker or agent. ConvLab is imported only when one is run."""

import logging
import os
import random
import sys
import traceback
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from mlbt_convlab import activate
from mlbt_convlab.benchmark.attention_maps import TurnMaps
from mlbt_convlab.benchmark.corpus_predictor import TurnRecord
from mlbt_convlab.benchmark.predicted_turns import TurnReader
from mlbt_convlab.benchmark.prediction_names import NameReader
from mlbt_convlab.benchmark.prediction_sources import DEFAULT_DATA, RawPredictions, refuse_options, stateless_note
from mlbt_convlab.benchmark.predictions import Coverage, PredictedDialogue, check_names, settle_nones
from mlbt_convlab.benchmark.splits import Split
from mlbt_convlab.benchmark.systems import Setting, build_system, call_factory
from mlbt_convlab.compat.setup import ensure_convlab
from mlbt_convlab.data.dataset import Dataset, Dialogue
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import model_folder, read_spec

if TYPE_CHECKING:
    from mlbt_convlab.benchmark.corpus_drivers import Driver

_log = logging.getLogger(__name__)
_TURN_METHODS = ("response", "update", "update_turn")
_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2


@contextmanager
def _printing_to_standard_error() -> Iterator[None]:
    """Standard output is for the scores. A system's native code and child processes write to it too."""
    sys.stdout.flush()
    saved = os.dup(_STANDARD_OUTPUT)
    os.dup2(_STANDARD_ERROR, _STANDARD_OUTPUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, _STANDARD_OUTPUT)
        os.close(saved)


@contextmanager
def _seeded(dialogue: Dialogue) -> Iterator[None]:
    """A system that samples does the same in a dialogue whatever came before. The caller's generators are kept."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    seed = zlib.crc32(dialogue.name.encode(errors="replace"))
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def _failing_at(place: str) -> Iterator[None]:
    try:
        yield
    except MLBTError as error:
        raise MLBTError(f"{place}: {error}") from error
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise MLBTError(f"{place}: it raised {type(error).__name__}: {error} ({where})") from error


class SystemPredictions:
    """A tracker or an agent, taken through the chosen dialogues one turn at a time."""

    def __init__(self, system: object, model: Path | None, device: str | None) -> None:
        """Take a built-in system's name, a `module:factory`, or a system. `model` and `device` are for the first."""
        self._system = system
        self._setting: Setting | None = None
        self._notes: list[str] = []
        self.name = system if isinstance(system, str) else type(system).__name__
        self.default_data = DEFAULT_DATA
        self.path: Path | None = None
        self.fault: str | None = None
        if isinstance(system, str) and ":" not in system:
            self._setting = Setting(system=system, model=None if model is None else str(model), device=device)
            self.path = model_folder(model)
            self.default_data = read_spec(self.path).config.data.dataset
            return
        refuse_options({"--model": model, "--device": device}, f"on {self.name}, which loads its own model")
        if isinstance(system, str):
            self.path = Path(system.partition(":")[0].replace(".", "/") + ".py")

    def prepare(self) -> None:
        """Get ConvLab, and patch it."""
        ensure_convlab(_log.warning)
        activate()

    def _driver(self, dataset: Dataset) -> "Driver":
        from mlbt_convlab.benchmark.corpus_drivers import AgentDriver, TrackerDriver

        system = self._system
        if system == "damd":
            from mlbt_convlab.benchmark.corpus_damd import DamdDriver

            return DamdDriver(dataset)
        if isinstance(system, str):
            system = build_system(self._setting) if self._setting else call_factory(system)
        if isinstance(system, type):
            raise MLBTError(f"The system must be an instance, not the class {system.__name__}")
        if not hasattr(system, "init_session") or not any(hasattr(system, method) for method in _TURN_METHODS):
            raise MLBTError(f"{self.name} is no Agent or DST: it needs `init_session`, and `response` or `update`")
        return AgentDriver(system, dataset) if hasattr(system, "response") else TrackerDriver(system)

    def predict(self, split: Split) -> RawPredictions:
        """Run the system on the chosen dialogues of `split`. A fault ends the run, and keeps the finished ones."""
        reader, found = TurnReader(NameReader(split.dataset.schema)), {}
        with _printing_to_standard_error():
            driver = self._driver(split.dataset)
            try:
                for dialogue in tqdm(split.chosen, unit="dialogue", leave=False, disable=None):
                    found[dialogue.name] = self._run(driver, reader, dialogue)
            except MLBTError as error:
                if not found:
                    raise
                self.fault = f"{error}; the scores are of the dialogues before it"
        self._notes = sorted(driver.notes)
        return found

    def _run(self, driver: "Driver", reader: TurnReader, dialogue: Dialogue) -> list[TurnRecord]:
        place, records = f"{self.name}, dialogue {dialogue.name}", []
        with _seeded(dialogue):
            with _failing_at(place):
                driver.start()
            for number, turn in enumerate(dialogue.turns, 1):
                with _failing_at(f"{place}, turn {number}"):
                    record = driver.take_turn(turn.system_utterance, turn.user)
                    # An output that cannot be read is refused now, and not after a long run.
                    reader.read(record)
                records.append(record)
        return records

    def check(self, predicted: Sequence[PredictedDialogue], coverage: Coverage) -> list[str]:
        """Notes on how it was run. Names that the dataset lacks are noted too, since refusing would lose the run."""
        notes = self._notes + stateless_note(predicted)
        states = [turn.state for one in predicted for turn in one.turns if turn.state is not None]
        if states and not any(states):
            notes.append("Every state was empty. A state is read from the key `belief_state`.")
        return notes + check_names(predicted, self.name, strict=False) + settle_nones(predicted)

    def attention_maps(self, split: Split) -> list[TurnMaps]:
        """None are known."""
        return []
