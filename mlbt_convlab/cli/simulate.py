"""`mlbt simulate`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from mlbt_convlab.cli.shared import Device, Json, Model, Report, note, print_scores
from mlbt_convlab.outputs import check_outputs

_SYSTEM_HELP = "agent, tracker-rule, tracker-policy, rule, damd, or your own as module:factory."
_SHOWN = ("complete", "success", "book_rate", "inform_f1", "turns")


class Level(StrEnum):
    text = "text"
    acts = "acts"


def _print_dialogue(transcript: dict[str, Any]) -> None:
    print(f"Goal: {', '.join(transcript['goal'])}")
    for turn in transcript["turns"]:
        print(f"  User:  {turn['user']}\n  Agent: {turn['system']}")
    reasons = [f"{domain}: {reason}" for domain, reason in transcript["failures"].items() if reason]
    print("Success\n" if transcript["success"] else f"Failure ({'; '.join(reasons)})\n")


def _print_summary(summary: dict[str, Any]) -> None:
    print(f"{summary['system']}: {summary['dialogues']:,} dialogues at {summary['level']} level")
    print(f"goals from {summary['goal_model']}")
    print_scores(summary, _SHOWN)
    print("success by domain: " + ", ".join(f"{name} {one['success']:.0f}" for name, one in summary["domains"].items()))
    print("failures: " + (", ".join(f"{reason} {count}" for reason, count in summary["failures"].items()) or "none"))


def simulate(
    system: Annotated[str, typer.Option(help=_SYSTEM_HELP)] = "agent",
    level: Annotated[Level, typer.Option(help="Whether the user hears the system's text or its acts.")] = Level.text,
    dialogues: Annotated[int, typer.Option(min=1)] = 100,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    workers: Annotated[int, typer.Option(min=1, help="Processes to use. They do not change the results.")] = 1,
    show: Annotated[int, typer.Option(min=0, help="Print the first N dialogues.")] = 0,
    transcripts: Annotated[Path | None, typer.Option(help="Write every dialogue here, one JSON object a line.")] = None,
    report: Report = None,
    model: Model = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Run a system against ConvLab's simulated user."""
    from rich.console import Console
    from rich.progress import track

    from mlbt_convlab.benchmark import workers as batch
    from mlbt_convlab.benchmark.simulation_scores import summarise
    from mlbt_convlab.compat.resources import goal_model
    from mlbt_convlab.compat.setup import ensure_convlab, ensure_goal_model
    from mlbt_convlab.files import write_bytes

    check_outputs([transcripts, report])
    ensure_convlab(note)
    ensure_goal_model(note)
    batch.use_one_thread()
    running = batch.simulate(
        batch.Setting(system, level.value, model, device), batch.dialogue_seeds(seed, dialogues), workers
    )
    console = Console(stderr=True)
    results = list(
        track(running, "Simulating", dialogues, console=console, transient=True, disable=not console.is_terminal)
    )
    summary = {"system": system, "level": level.value, "seed": seed, "goal_model": goal_model().name} | summarise(
        results
    )
    if errors := [one["error"] for one in results if one["error"]]:
        note(f"{len(errors)} dialogues ended in an error; the first: {errors[0]}")
    if transcripts:
        write_bytes(transcripts, "".join(json.dumps(one, default=str) + "\n" for one in results).encode())
    if report:
        from mlbt_convlab.benchmark.reports import write_simulation_report

        write_simulation_report(report, summary, results)
    if as_json:
        print(json.dumps(summary))
        return
    for transcript in results[:show]:
        _print_dialogue(transcript)
    _print_summary(summary)
