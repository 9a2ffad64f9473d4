"""`mlbt train`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mlbt_convlab.cli.shared import Data, Device, Limit


def train(
    out: Annotated[Path, typer.Option(help="The folder for the model, its checkpoint and its logs.")],
    config: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped one.")] = "default",
    data: Data = None,
    limit: Limit = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Fit the schedule to this many steps.")] = None,
    init_from: Annotated[str | None, typer.Option(help="Fine-tune a bundle's folder, or 'bundled'.")] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", help="Override one key: section.key=value.")] = None,
    device: Device = None,
    restart: Annotated[bool, typer.Option("--restart", help="Replace what --out holds instead of resuming.")] = False,
) -> None:
    """Train a model. A run that was stopped resumes where it was."""
    from mlbt_convlab.config import load_config

    options = {
        "data.dataset": data,
        "data.limit": limit,
        "training.max_steps": max_steps,
        "training.init_from": init_from,
    }
    given = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in options.items() if value is not None]
    loaded = load_config(config, [*given, *(settings or ())])

    from mlbt_convlab.training import loop

    loop.train(loaded, out, device, restart)
