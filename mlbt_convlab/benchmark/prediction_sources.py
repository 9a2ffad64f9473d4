"""Where an evaluation's predictions come from: a model that is run, or a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from mlbt_convlab.benchmark.attention_maps import TurnMaps
from mlbt_convlab.benchmark.convlab_format import from_samples
from mlbt_convlab.benchmark.predictions import (
    Coverage,
    PredictedDialogue,
    align,
    check_names,
    measure_coverage,
    read_predictions_file,
    require_placeholders,
    require_whole_dialogues,
    settle_nones,
    untracked_note,
)
from mlbt_convlab.benchmark.splits import FilePath, Split
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import BUNDLED

RawPredictions = Mapping[str, Sequence[Mapping[str, Any]]]
"""The exchange format, as JSON gives it."""
Samples = Sequence[Mapping[str, Any]]
"""ConvLab's format, as JSON gives it."""

DEFAULT_DATA = "multiwoz21"
_STATELESS_NOTE = "The system shows no belief state, so it has no state scores, Inform or Success."
_GOLD_STATES_NOTE = "The replies come without states, so Inform and Success use the labelled ones."


class PredictionSource(Protocol):
    """What an evaluation needs of the system that it scores.

    Attributes:
        name: What messages call it.
        path: The file or folder that it is read from, if any.
        default_data: The dataset to score on if none is named.
        fault: What ended `predict` early, if anything did.
    """

    name: str
    path: Path | None
    default_data: str
    fault: str | None

    def prepare(self) -> None:
        """Raise MLBTError for what can be found wrong with it before the dataset is read."""

    def predict(self, split: Split) -> RawPredictions:
        """Its predictions for dialogues of `split`."""

    def check(self, predicted: Sequence[PredictedDialogue], coverage: Coverage) -> list[str]:
        """Raise MLBTError if its predictions would get a misleading score. Returns notes for the scores' reader."""

    def attention_maps(self, split: Split) -> list[TurnMaps]:
        """What it attends to in a few turns of `split`, if that is known."""


@dataclass(frozen=True, kw_only=True)
class CheckedPredictions:
    """A source's predictions, ready to be scored.

    Attributes:
        raw: All of them, in the exchange format.
        dialogues: Those for the chosen dialogues that have a predicted turn.
        coverage: How much of the split that is.
        notes: What the reader of their scores should know.
    """

    raw: RawPredictions
    dialogues: list[PredictedDialogue]
    coverage: Coverage
    notes: list[str]


def checked_predictions(source: PredictionSource, split: Split) -> CheckedPredictions:
    """What `source` predicts for `split`. Raises MLBTError if it cannot be scored fairly."""
    raw = source.predict(split)
    predicted = align(raw, split.dialogues, split.dataset.schema, source.name)
    chosen_names = {dialogue.name for dialogue in split.chosen}
    chosen = [one for one in predicted if one.dialogue.name in chosen_names]
    coverage = measure_coverage(chosen, split.dialogues)
    if not coverage.turns:
        within = " within --limit" if len(chosen) < len(predicted) else ""
        raise MLBTError(f"{source.name} has no turns to score{within}")
    notes = source.check(predicted, coverage) + untracked_note(chosen, split.dataset.schema)
    return CheckedPredictions(raw=raw, dialogues=[one for one in chosen if one.turns], coverage=coverage, notes=notes)


def stateless_note(predicted: Sequence[PredictedDialogue]) -> list[str]:
    """A note on how the replies are scored, if they come without states."""
    first_turn = next(one.turns[0] for one in predicted if one.turns)
    if first_turn.state is not None:
        return []
    return [_STATELESS_NOTE if first_turn.stateless else _GOLD_STATES_NOTE]


def refuse_options(options: Mapping[str, object], situation: str) -> None:
    """Raise MLBTError for the first of `options` that is set, since it would be ignored in that `situation`."""
    for option, value in options.items():
        if value:
            raise MLBTError(f"{option} has no effect {situation}")


class ModelPredictions:
    """A model, run along the chosen dialogues."""

    def __init__(self, system: SystemUnderTest, rules: bool, gold_states: bool) -> None:
        """Run `system`. `rules` and `gold_states` are `CorpusPredictor`'s."""
        self._system, self._rules, self._gold_states = system, rules, gold_states
        self.name = "The bundled model" if system.folder == BUNDLED else str(system.folder)
        self.path: Path | None = system.folder
        self.default_data = system.spec.config.data.dataset
        self.fault: str | None = None

    def prepare(self) -> None:
        """Refuse the options for replies if the model writes none."""
        if not self._system.spec.can_reply:
            options = {"--gold-states": self._gold_states, "--no-rules": not self._rules}
            refuse_options(options, "on a model that is only a tracker")

    def predict(self, split: Split) -> RawPredictions:
        """Run the model on the chosen dialogues of `split`."""
        predictor = self._system.corpus_predictor(split.dataset, rules=self._rules, gold_states=self._gold_states)
        return predictor(split.chosen)

    def check(self, predicted: Sequence[PredictedDialogue], coverage: Coverage) -> list[str]:
        """A model's own predictions are whole and in the format. Their `none` values are read as in a saved file."""
        return [_GOLD_STATES_NOTE] if self._gold_states else settle_nones(predicted)

    def attention_maps(self, split: Split) -> list[TurnMaps]:
        """The tracker's attention in a few turns of `split`."""
        return self._system.attention_maps(split.dataset, split.chosen)


class GivenPredictions:
    """Predictions that were made elsewhere."""

    def __init__(
        self, predictions: FilePath | RawPredictions | Samples, partial: bool, name: str = "The system"
    ) -> None:
        """Take a file, or its content, which messages call `name`. With `partial`, its dialogues may be cut short."""
        self._partial = partial
        self.name, self.default_data = name, DEFAULT_DATA
        self.path: Path | None = None
        self.fault: str | None = None
        self._raw: Any = {}
        if isinstance(predictions, str | PathLike):
            self.name, self.path = str(predictions), Path(predictions)
        else:
            self._raw = predictions

    def prepare(self) -> None:
        """Read the file, if there is one."""
        if self.path:
            self._raw = read_predictions_file(self.path)

    def predict(self, split: Split) -> RawPredictions:
        """The predictions in the exchange format, whichever dialogues of `split` they are for."""
        if isinstance(self._raw, list) and self._raw:
            return from_samples(self._raw, split, self.name)
        return self._raw

    def check(self, predicted: Sequence[PredictedDialogue], coverage: Coverage) -> list[str]:
        """Refuse dialogues that are cut short, and spellings that would lose score. Returns notes on the rest."""
        if not self._partial:
            require_whole_dialogues(coverage, self.name)
        require_placeholders(predicted, self.name)
        notes = check_names(predicted, self.name) + settle_nones(predicted)
        if coverage.missing_turns:
            notes.append(f"Turns that are missing from the scored dialogues: {coverage.missing_turns:,}.")
        return notes + stateless_note(predicted)

    def attention_maps(self, split: Split) -> list[TurnMaps]:
        """None are known."""
        return []
