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
    from mlbt_convlab.benchmark.simulation import SimulationResult

_SYSTEM_HELP = "agent, tracker-rule, tracker-policy, rule, damd, or your own as module:factory."
_SIGNAL_STATUS = 128


class Level(StrEnum):
    """What the simulated user gets of each reply."""

    text = "text"
    acts = "acts"


def simulate(
    system: Annotated[str, typer.Option(help=_SYSTEM_HELP)] = "agent",
    user: Annotated[str | None, typer.Option(help="Your own simulated user, as module:factory.")] = None,
    level: Annotated[Level, typer.Option(help="Whether the user gets the system's text or its acts.")] = Level.text,
    dialogues: Annotated[int, typer.Option(help="How many dialogues to hold.")] = 100,
    seed: Annotated[int, typer.Option(help="Draws the goals. Every system meets the same ones.")] = 0,
    workers: Annotated[int, typer.Option(help="Processes to use. They do not change the results.")] = 1,
    turn_timeout: Annotated[float, typer.Option(help="Seconds for a turn, after which its dialogue is lost.")] = 60,
    show: Annotated[int, typer.Option(min=0, help="Print the first N dialogues.")] = 0,
    transcripts: Annotated[Path | None, typer.Option(help="Write every dialogue here, one JSON object a line.")] = None,
    report: Report = None,
    model: Model = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Run a system against ConvLab's simulated user."""
    from mlbt_convlab.benchmark import simulation

    if show and as_json:
        raise MLBTError("--show has no effect with --json, which prints only JSON; use --transcripts")
    try:
        with _progress_bar(dialogues) as advance:
            result = simulation.simulate(
                system,
                user=user,
                level=level.value,
                dialogues=dialogues,
                seed=seed,
                workers=workers,
                turn_timeout=turn_timeout,
                transcripts=transcripts,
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
    if errors := [one["error"] for one in result.transcripts if one["error"]]:
        note(f"{len(errors)} of the dialogues ended in an error; the first: {errors[0]}")
    if as_json:
        print(json.dumps(result.scores))
        return
    result.show(show)
    _print_summary(result.scores)


def _print_summary(scores: Mapping[str, Any]) -> None:
    from mlbt_convlab.benchmark.simulation_scores import SCORES

    print(printable(f"{scores['system']}: {scores['dialogues']:,} dialogues at {scores['level']} level"))
    print(f"goals from {scores['goal_model']}")
    print_scores(scores, SCORES)
    if scores["success_reason"]:
        print(f"strict success is not given: {scores['success_reason']}")
    kind = "lenient_success" if scores["success_reason"] else "success"
    by_domain = [f"{name} {one[kind]:.0f}" for name, one in scores["domains"].items()]
    print(f"{kind.replace('_', ' ')} by domain: {', '.join(by_domain)}")
    failures = [f"{reason} {count}" for reason, count in scores["failures"].items()]
    print(f"failures: {', '.join(failures) or 'none'}")
