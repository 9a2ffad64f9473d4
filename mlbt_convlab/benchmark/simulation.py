"""`simulate`: a system against a simulated user, from the options to the scores."""

import logging
import os
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from mlbt_convlab.arguments import checked_arguments
from mlbt_convlab.benchmark.simulation_plan import Plan, check_count
from mlbt_convlab.benchmark.simulation_result import SimulationError, SimulationInterrupted, SimulationResult
from mlbt_convlab.benchmark.simulation_scores import summarise
from mlbt_convlab.benchmark.stop_signals import stop_signals
from mlbt_convlab.benchmark.systems import Setting
from mlbt_convlab.benchmark.transcript_files import TranscriptStore, TranscriptWriter, load_finished, saved_lines
from mlbt_convlab.benchmark.transcripts import Transcript, dialogue_return
from mlbt_convlab.benchmark.workers import WorkerPool
from mlbt_convlab.compat.setup import ensure_convlab, ensure_goal_model
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import BUNDLED
from mlbt_convlab.outputs import check_outputs

AnyPath = str | os.PathLike[str]
_log = logging.getLogger(__name__)


@checked_arguments
def simulate(
    system: str = "agent",
    *,
    user: str | None = None,
    level: str | None = None,
    goals: str = "generated",
    noise: float = 0.0,
    dialogues: int | None = None,
    seed: int | None = None,
    replay: int | None = None,
    workers: int = 1,
    turn_timeout: float = 60,
    retries: int = 10,
    retry_timeouts: bool = False,
    show: int = 0,
    transcripts: AnyPath | None = None,
    resume: bool = False,
    report: AnyPath | None = None,
    model: AnyPath | None = None,
    device: str | None = None,
    on_dialogue: Callable[[Transcript], None] = lambda _: None,
    on_note: Callable[[str], None] = _log.warning,
) -> SimulationResult:
    """Run a system against a simulated user. Both run in other processes.

    Args:
        system: "agent", "tracker-rule", "tracker-policy", "rule", "damd", or your own as "module:factory".
        user: Your own simulated user as "module:factory", in place of ConvLab's rule user.
        level: "text" if the user reads the system's replies, "acts" if it is given their acts. By default, "text"
            unless the system replies in acts.
        goals: "generated" by ConvLab's goal model, or "corpus" for those of MultiWOZ's test split.
        noise: From 0 to 1, the chance that the system mishears a word, or an act.
        dialogues: How many dialogues to hold; 100 by default.
        seed: Draws the goals; 0 by default. Every system meets the same ones.
        replay: A transcript's seed. Only that dialogue is held.
        workers: How many dialogues are in flight, each in a process. It does not change the results.
        turn_timeout: The seconds that the system has for a turn before it loses the dialogue.
        retries: How often a dialogue starts again from its seed when a connection fails.
        retry_timeouts: Whether a turn that passes `turn_timeout` counts as a failed connection.
        show: Print this many of the first dialogues.
        transcripts: A file for every dialogue, one JSON object a line, written as they come.
        resume: Whether to keep the dialogues that `transcripts` has, and hold only the others.
        report: A file for a self-contained HTML report.
        model: A bundle's folder or a paper's model by its name, in place of the bundled model.
        device: A torch device for the model.
        on_dialogue: Called with each transcript as it comes, and first with those that `resume` keeps.
        on_note: Called with each remark on what had to be installed or downloaded.

    Returns:
        The scores and the transcripts.

    Raises:
        MLBTError: If no dialogue could be held. No output has changed.
        SimulationError: If something failed after dialogues had finished, or every dialogue ended in an error.
        SimulationInterrupted: On Ctrl-C or SIGTERM, once the finished dialogues are saved.
    """
    model_folder, transcript_file, report_file = _path(model), _path(transcripts), _path(report)
    setting = Setting(
        system=system, user=user, level=level, goals=goals, noise=noise, model=_text(model_folder), device=_text(device)
    )
    plan = Plan(
        setting=setting,
        dialogues=dialogues,
        seed=seed,
        replay=replay,
        workers=workers,
        turn_timeout=turn_timeout,
        retries=retries,
        retry_timeouts=retry_timeouts,
    )
    check_count("show", show, 0)
    check_outputs([transcript_file, report_file], [BUNDLED.parent, model_folder, _source(system), _source(user)])
    _check_transcript_file(transcript_file, resume, is_replay=replay is not None)
    ensure_convlab(on_note)
    ensure_goal_model(on_note)
    store = TranscriptStore()
    if resume and transcript_file:
        load_finished(transcript_file, plan, store)
    for transcript in store:
        on_dialogue(transcript)
    return _run(plan, store, TranscriptWriter(transcript_file, store), report_file, show, on_dialogue)


def _run(
    plan: Plan,
    store: TranscriptStore,
    writer: TranscriptWriter,
    report_file: Path | None,
    show: int,
    on_dialogue: Callable[[Transcript], None],
) -> SimulationResult:
    """Hold the dialogues that `store` lacks, and score them all."""
    pool = WorkerPool(plan, [position for position in range(len(plan.seeds)) if not store.has(position)])
    problems: list[str | None] = []
    result = None
    with stop_signals() as stop, closing(pool):
        with closing(writer):
            try:
                for position, transcript in pool.transcripts(stop.is_made):
                    transcript["return"], transcript["setting"] = dialogue_return(transcript), plan.record
                    writer.write(transcript)
                    store.add(position, transcript)
                    on_dialogue(transcript)
            except MLBTError as error:
                if not store:
                    raise
                problems.append(str(error))
        if store:
            result = SimulationResult(_scores(plan, store, pool), store)
            problems += [writer.problem, _write_report(report_file, result), _total_failure(plan, store)]
            result.show(show)

    if stop.signal_number is not None:
        stopped = f"Stopped after {len(store):,} of {len(plan.seeds):,} dialogues. {'; '.join(filter(None, problems))}"
        raise SimulationInterrupted(stopped.strip(), result, stop.signal_number)
    if result is None:
        raise MLBTError(f"The connection failed in every dialogue: {pool.connection_error}")
    if any(problems):
        raise SimulationError("; ".join(filter(None, problems)), result)
    return result


def _total_failure(plan: Plan, store: TranscriptStore) -> str | None:
    """A system that never reaches the end of a dialogue is broken, not bad."""
    if plan.replay is not None or not all(transcript["error"] for transcript in store):
        return None
    return f"Every dialogue ended in an error; the first: {next(iter(store))['error']}"


def _scores(plan: Plan, store: TranscriptStore, pool: WorkerPool) -> dict[str, Any]:
    heading = {name: plan.record[name] for name in ("system", "user", "goals", "noise", "goal_model")}
    # A dialogue that fails before the first reply does not show how the system speaks.
    level = "acts" if any(transcript["level"] == "acts" for transcript in store) else "text"
    heading |= {"level": level, "seed": (plan.seed or 0) if plan.replay is None else None, "replay": plan.replay}
    counts = {
        "dialogues_asked": len(plan.seeds),
        "dialogues_lost": pool.lost,
        "connection_failures": pool.connection_failures,
        "connection_error": pool.connection_error or None,
    }
    return heading | summarise(store) | counts


def _path(given: AnyPath | None) -> Path | None:
    return None if given is None else Path(given).expanduser()


def _text(given: object) -> str | None:
    return None if given is None else str(given)


def _source(name: str | None) -> Path | None:
    """The file of a user's `module:factory` in the working directory, which no output may replace."""
    module, is_users_own, _ = (name or "").partition(":")
    return Path(module.replace(".", "/") + ".py") if is_users_own else None


def _check_transcript_file(path: Path | None, resume: bool, is_replay: bool) -> None:
    if resume and is_replay:
        raise MLBTError("--resume has no effect with --replay, which holds its dialogue anew")
    if resume and path is None:
        raise MLBTError("--resume needs the --transcripts file of the run to go on with")
    if is_replay and path and path.is_file() and any(islice(saved_lines(path), 1, 2)):
        raise MLBTError(f"--replay would replace the dialogues in {path} with one; name another --transcripts file")


def _write_report(path: Path | None, result: SimulationResult) -> str | None:
    """Returns why the report could not be written, if it could not."""
    if path is None:
        return None
    from mlbt_convlab.benchmark.reports import write_simulation_report

    try:
        write_simulation_report(path, result.scores, result.stored)
    except MLBTError as error:
        return str(error)
    except OSError as error:
        return f"Cannot write {path}: {error.strerror}"
    return None
