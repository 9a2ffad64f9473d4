"""`mlbt train`."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from mlbt_convlab.cli.shared import Data, Device, Json, Labels, Limit


def train(
    out: Annotated[Path, typer.Option(help="The folder for the model, its checkpoint and its logs.")],
    config: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped one.")] = "default",
    data: Data = None,
    labels: Labels = None,
    limit: Limit = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Fit the schedule to this many steps.")] = None,
    init_from: Annotated[str | None, typer.Option(help="Fine-tune a bundle's folder, or 'bundled'.")] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", help="Override one key: section.key=value.")] = None,
    device: Device = None,
    restart: Annotated[bool, typer.Option("--restart", help="Replace what --out holds instead of resuming.")] = False,
    as_json: Json = False,
) -> None:
    """Train a model. A run that was stopped resumes where it was."""
    from mlbt_convlab.training import run

    result = run.train(
        config,
        out,
        data=data,
        labels=labels,
        limit=limit,
        max_steps=max_steps,
        init_from=init_from,
        set=settings or (),
        device=device,
        restart=restart,
    )
    if as_json and os.environ.get("RANK", "0") == "0":
        print(json.dumps(result.scores))
