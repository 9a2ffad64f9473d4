"""`simulate`: a system against ConvLab's simulated user, from the options to the scores."""

import logging
import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mlbt_convlab.benchmark.simulation_scores import summarise
from mlbt_convlab.benchmark.stop_signals import stop_signals
from mlbt_convlab.benchmark.systems import Setting
from mlbt_convlab.benchmark.transcripts import Transcript, TranscriptWriter, transcript_text
from mlbt_convlab.benchmark.workers import WorkerPool, dialogue_seeds
from mlbt_convlab.compat.resources import goal_model
from mlbt_convlab.compat.setup import ensure_convlab, ensure_goal_model
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import BUNDLED
from mlbt_convlab.outputs import check_outputs

AnyPath = str | os.PathLike[str]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SimulationResult:
    """What a simulation found.

    Attributes:
        scores: The dictionary that `mlbt simulate --json` prints.
        transcripts: Each dialogue, as `--transcripts` writes it.
    """

    scores: dict[str, Any]
    transcripts: list[Transcript] = field(repr=False)

    def show(self, count: int) -> None:
        """Print the first `count` dialogues."""
        for transcript in self.transcripts[:count]:
            print(transcript_text(transcript), end="\n\n")


class SimulationError(MLBTError):
    """An output could not be written or a worker could not start again. `result` has the finished dialogues."""

    def __init__(self, message: str, result: SimulationResult) -> None:
        """Keep `result` with the `message`."""
        super().__init__(message)
        self.result = result


class SimulationInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run. `result` has the finished dialogues, or is None if there were none."""

    def __init__(self, message: str, result: SimulationResult | None, signal_number: int) -> None:
        """Keep `result` and the number of the signal with the `message`."""
        super().__init__(message)
        self.result, self.signal_number = result, signal_number


def simulate(
    system: str = "agent",
    *,
    user: str | None = None,
    level: str = "text",
    dialogues: int = 100,
    seed: int = 0,
    workers: int = 1,
    turn_timeout: float = 60,
    show: int = 0,
    transcripts: AnyPath | None = None,
    report: AnyPath | None = None,
    model: AnyPath | None = None,
    device: str | None = None,
    on_dialogue: Callable[[Transcript], None] = lambda _: None,
    on_note: Callable[[str], None] = _log.warning,
) -> SimulationResult:
    """Run a system against ConvLab's simulated user. The system runs in other processes.

    Args:
        system: "agent", "tracker-rule", "tracker-policy", "rule", "damd", or your own as "module:factory".
        user: Your own simulated user as "module:factory", in place of ConvLab's rule user.
        level: "text" if the user reads the system's replies, "acts" if it is given their acts.
        dialogues: How many dialogues to hold.
        seed: Draws the goals. Every system meets the same ones.
        workers: How many processes to use. They do not change the results.
        turn_timeout: The seconds that the system has for a turn before it loses the dialogue.
        show: Print this many of the first dialogues.
        transcripts: A file for every dialogue, one JSON object a line, written as they come.
        report: A file for a self-contained HTML report.
        model: A bundle's folder, in place of the bundled model.
        device: A torch device for the model.
        on_dialogue: Called with each transcript as it comes.
        on_note: Called with each remark on what had to be installed or downloaded.

    Returns:
        The scores and the transcripts.

    Raises:
        MLBTError: If the run cannot start. No output has changed.
        SimulationError: If something failed after dialogues had finished.
        SimulationInterrupted: On Ctrl-C or SIGTERM, once the finished dialogues are saved.
    """
    model_folder, transcript_file, report_file = _path(model), _path(transcripts), _path(report)
    setting = Setting(system=system, user=user, level=level, model=_text(model_folder), device=_text(device))
    _check_numbers(dialogues, seed, workers, show, turn_timeout)
    check_outputs([transcript_file, report_file], _inputs(system, model_folder))
    ensure_convlab(on_note)
    ensure_goal_model(on_note)
    heading = {"system": system, "user": user, "level": str(level), "seed": seed, "goal_model": goal_model().name}

    pool = WorkerPool(setting, dialogue_seeds(seed, dialogues), workers, turn_timeout)
    finished: list[Transcript] = []
    problems: list[str | None] = []
    result = None
    with stop_signals() as stop, closing(pool):
        with closing(TranscriptWriter(transcript_file)) as writer:
            try:
                for transcript in pool.transcripts(stop.is_made):
                    finished.append(transcript)
                    writer.write(transcript)
                    on_dialogue(transcript)
            except MLBTError as error:
                if not finished:
                    raise
                problems.append(str(error))
        if finished:
            result = SimulationResult(heading | summarise(finished) | {"dialogues_asked": dialogues}, finished)
            problems += [writer.problem, _write_report(report_file, result)]
            result.show(show)

    message = "; ".join(filter(None, problems))
    if stop.signal_number is not None:
        stopped = f"Stopped after {len(finished):,} of {dialogues:,} dialogues. {message}"
        raise SimulationInterrupted(stopped.strip(), result, stop.signal_number)
    assert result
    if message:
        raise SimulationError(message, result)
    return result


def _path(given: AnyPath | None) -> Path | None:
    return None if given is None else Path(given).expanduser()


def _text(given: object) -> str | None:
    return None if given is None else str(given)


def _check_numbers(dialogues: int, seed: int, workers: int, show: int, turn_timeout: float) -> None:
    counts = (("dialogues", dialogues, 1), ("seed", seed, 0), ("workers", workers, 1), ("show", show, 0))
    for name, number, least in counts:
        if not isinstance(number, int) or number < least:
            raise MLBTError(f"--{name} must be a whole number of at least {least}, not {number!r}")
    if not isinstance(turn_timeout, int | float) or not turn_timeout > 0:
        raise MLBTError(f"--turn-timeout must be a number of seconds above 0, not {turn_timeout!r}")


def _inputs(system: str, model_folder: Path | None) -> list[Path | None]:
    """What no output may replace: the bundled models, the given one, and a user's module in the working directory."""
    module, is_users_own, _ = system.partition(":")
    source = Path(module.replace(".", "/") + ".py") if is_users_own else None
    return [BUNDLED.parent, model_folder, source]


def _write_report(path: Path | None, result: SimulationResult) -> str | None:
    """Returns why the report could not be written, if it could not."""
    if path is None:
        return None
    from mlbt_convlab.benchmark.reports import write_simulation_report

    try:
        write_simulation_report(path, result.scores, result.transcripts)
    except MLBTError as error:
        return str(error)
    except OSError as error:
        return f"Cannot write {path}: {error.strerror}"
    return None
