"""Training from Python: `mlbt_convlab.train`, which `mlbt train` calls."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from mlbt_convlab.arguments import checked_arguments
from mlbt_convlab.config import Config, load_config, named_configs
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_json
from mlbt_convlab.model.bundle import MANIFEST

PathOrName = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class TrainingResult:
    """The best model of a finished run.

    Attributes:
        model: The bundle's folder, for any `model=` argument.
        steps: The step at which it was saved.
        epochs: The passes over the training split by then.
        seconds: The training time by then.
        scores: Its `loss` a turn and `joint_accuracy` in percent, on the validation split.
    """

    model: Path
    steps: int
    epochs: float
    seconds: int
    scores: dict[str, float]


@checked_arguments
def train(
    config: PathOrName | Config,
    out: PathOrName,
    *,
    data: PathOrName | None = None,
    labels: PathOrName | None = None,
    limit: int | None = None,
    max_steps: int | None = None,
    init_from: PathOrName | None = None,
    set: Iterable[str] | Mapping[str, object] = (),
    device: object = None,
    restart: bool = False,
) -> TrainingResult:
    """Train a model. A run that was stopped resumes where it was, and a finished one is only read.

    Args:
        config: A YAML file, the name of a shipped one, or a `Config`.
        out: The folder for the model, its checkpoint and its logs.
        data: A unified dataset's archive, folder or name.
        labels: A file in MultiWOZ's original format, whose states replace the dataset's.
        limit: Use the first so many dialogues of each split.
        max_steps: Fit the schedule to this many steps.
        init_from: A bundle's folder, or "bundled", to fine-tune.
        set: Other keys to override, as `["training.seed=1"]` or `{"training.seed": 1}`. They are applied last.
        device: A torch device; None for CUDA if there is a GPU.
        restart: Replace the model or the run in `out` instead of resuming it.

    Raises:
        MLBTError: A setting or a file is wrong, `out` holds something else, or the disk or the memory is full.
        KeyboardInterrupt: Ctrl-C was pressed. The steps so far are saved.
    """
    options = {
        "data.dataset": data,
        "data.labels": labels,
        "data.limit": limit,
        "training.max_steps": max_steps,
        "training.init_from": init_from,
    }
    given = {key: value for key, value in options.items() if value is not None}
    loaded = _configured(config, [*_as_overrides(given), *_as_overrides(set)])

    # Torch takes seconds to import, and a wrong setting should not wait for it.
    from mlbt_convlab.training import loop

    folder = Path(out).expanduser()
    loop.train(loaded, folder, None if device is None else str(device), restart)
    return _read_result(folder)


def _as_overrides(settings: Iterable[str] | Mapping[str, object]) -> list[str]:
    """`settings` as `key=value` strings."""
    if isinstance(settings, Mapping):
        return [f"{key}={json.dumps(value, ensure_ascii=False, default=str)}" for key, value in settings.items()]
    return [settings] if isinstance(settings, str) else list(settings)


def _configured(config: PathOrName | Config, overrides: list[str]) -> Config:
    if not isinstance(config, Config):
        return load_config(os.fspath(config), overrides)
    return load_config(str(named_configs()["default"]), [*_as_overrides(config.model_dump()), *overrides])


def _read_result(folder: Path) -> TrainingResult:
    try:
        record = read_json(folder / MANIFEST)["training"]
        return TrainingResult(
            model=folder,
            steps=record["steps"],
            epochs=record["epochs"],
            seconds=record["seconds"],
            scores=record["validation"],
        )
    except (KeyError, TypeError) as error:
        raise MLBTError(f"{folder / MANIFEST} is damaged: it has no record of its training") from error
