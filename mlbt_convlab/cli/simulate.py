"""`mlbt simulate`."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mlbt_convlab.cli.shared import Device, Json, Model, Report, note, print_scores
from mlbt_convlab.errors import MLBTError, printable

if TYPE_CHECKING:
    from mlbt_convlab.benchmark.simulation_result import SimulationResult

_SYSTEM_HELP = "agent, tracker-rule, tracker-policy, rule, damd, or your own as module:factory."
_LEVEL_HELP = "Whether the user gets the system's text or its acts. By default its text, if it has any."
_SIGNAL_STATUS = 128


class Level(StrEnum):
    """What the simulated user gets of each reply."""

    text = "text"
    acts = "acts"


class Goals(StrEnum):
    """Where the simulated user's goals come from."""

    generated = "generated"
    corpus = "corpus"


def simulate(
    system: Annotated[str, typer.Option(help=_SYSTEM_HELP)] = "agent",
    user: Annotated[str | None, typer.Option(help="Your own simulated user, as module:factory.")] = None,
    level: Annotated[Level | None, typer.Option(help=_LEVEL_HELP)] = None,
    goals: Annotated[
        Goals, typer.Option(help="From ConvLab's goal model, or MultiWOZ's test split.")
    ] = Goals.generated,
    noise: Annotated[float, typer.Option(help="From 0 to 1, the chance that the system mishears a word or act.")] = 0,
    dialogues: Annotated[int | None, typer.Option(help="How many dialogues to hold.", show_default="100")] = None,
    seed: Annotated[int | None, typer.Option(help="Draws the goals, alike for every system.", show_default="0")] = None,
    replay: Annotated[int | None, typer.Option(metavar="SEED", help="Hold and print the dialogue of a seed.")] = None,
    workers: Annotated[int, typer.Option(help="Dialogues in flight, each in a process. They change no result.")] = 1,
    turn_timeout: Annotated[float, typer.Option(help="Seconds for a turn, after which its dialogue is lost.")] = 60,
    retries: Annotated[int, typer.Option(help="How often a dialogue starts again when a connection fails.")] = 10,
    retry_timeouts: Annotated[
        bool, typer.Option("--retry-timeouts", help="Count a turn that passes its limit as a failed connection.")
    ] = False,
    show: Annotated[int, typer.Option(min=0, help="Print the first N dialogues.")] = 0,
    transcripts: Annotated[Path | None, typer.Option(help="Write every dialogue here, one JSON object a line.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Hold only the dialogues that --transcripts lacks.")] = False,
    report: Report = None,
    model: Model = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Run a system against a simulated user."""
    from mlbt_convlab.benchmark import simulation
    from mlbt_convlab.benchmark.simulation_plan import DEFAULT_DIALOGUES

    if show and as_json:
        raise MLBTError("--show has no effect with --json, which prints only JSON; use --transcripts")
    is_replay = replay is not None
    show = 1 if is_replay else show
    try:
        with _progress_bar(1 if is_replay else dialogues or DEFAULT_DIALOGUES) as advance:
            result = simulation.simulate(
                system,
                user=user,
                level=level.value if level else None,
                goals=goals.value,
                noise=noise,
                dialogues=dialogues,
                seed=seed,
                replay=replay,
                workers=workers,
                turn_timeout=turn_timeout,
                retries=retries,
                retry_timeouts=retry_timeouts,
                transcripts=transcripts,
                resume=resume,
                report=report,
                model=model,
                device=device,
                on_dialogue=advance,
                on_note=note,
            )
    except simulation.SimulationError as error:
        _print_result(error.result, show, as_json)
        raise
    except simulation.SimulationInterrupted as stop:
        note(str(stop))
        if stop.result:
            _print_result(stop.result, show, as_json)
        raise typer.Exit(_SIGNAL_STATUS + stop.signal_number) from None
    _print_result(result, show, as_json)


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[object], None]]:
    """Yield a function to call for each dialogue. The bar shows only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Simulating", total=total)
        yield lambda _: bar.advance(task)


def _print_result(result: "SimulationResult", show: int, as_json: bool) -> None:
    _note_faults(result)
    if as_json:
        print(json.dumps(result.scores))
        return
    result.show(show)
    if result.scores["replay"] is None:
        _print_summary(result.scores)


def _note_faults(result: "SimulationResult") -> None:
    from mlbt_convlab.benchmark.references import BAD_REFERENCE

    scores = result.scores
    errors = filter(None, (one["error"] for one in result.stored))
    if first := next(errors, None):
        note(f"{1 + sum(1 for _ in errors)} of the dialogues ended in an error; the first: {first}")
    if scores["dialogues_lost"]:
        note(
            f"{scores['dialogues_lost']} of the dialogues were lost to the connection, and are not scored; "
            f"--resume tries them again. The last failure: {scores['connection_error']}"
        )
    if BAD_REFERENCE in scores["failures"]:
        note(
            "The evaluator accepts only a row number as a booking reference; mlbt_convlab.booking_reference makes one."
        )


def _print_summary(scores: Mapping[str, Any]) -> None:
    from mlbt_convlab.benchmark.simulation_scores import SCORES

    print(printable(f"{scores['system']}: {scores['dialogues']:,} dialogues at {scores['level']} level"))
    print(f"goals from {scores['goal_model']}")
    for name in ("user", "noise"):
        if scores[name]:
            print(printable(f"{name}: {scores[name]}"))
    print_scores(scores, SCORES)
    if scores["success_reason"]:
        print(f"strict success is not given: {scores['success_reason']}")
    kind = "lenient_success" if scores["success_reason"] else "success"
    by_domain = [f"{name} {one[kind]:.0f}" for name, one in scores["domains"].items()]
    print(f"{kind.replace('_', ' ')} by domain: {', '.join(by_domain)}")
    failures = [f"{reason} {count}" for reason, count in scores["failures"].items()]
    print(f"failures: {', '.join(failures) or 'none'}")
    if scores["connection_failures"]:
        print(f"connection failures: {scores['connection_failures']}; dialogues lost: {scores['dialogues_lost']}")
