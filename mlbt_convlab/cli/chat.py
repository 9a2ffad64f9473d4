"""`mlbt chat`."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any

import typer

from mlbt_convlab.cli.shared import Device, Json, Model, note
from mlbt_convlab.errors import MLBTError, TurnError


def _turns() -> Iterator[str]:
    if not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig")  # type: ignore[union-attr]
        try:
            yield from (line.rstrip("\r\n") for line in sys.stdin)
        except UnicodeDecodeError as error:
            raise MLBTError("Standard input is not UTF-8 text") from error
        return
    with suppress(ImportError):
        import_module("readline")
    note("Type /new to start again, and /quit or Ctrl-D to leave.")
    with suppress(EOFError):
        while True:
            yield input("You: ")


def _table_files(options: list[str]) -> dict[str, str]:
    if wrong := [option for option in options if "=" not in option]:
        raise MLBTError(f"--table takes DOMAIN=FILE, not '{wrong[0]}'")
    return dict(option.split("=", 1) for option in options)


def chat(
    model: Model = None,
    device: Device = None,
    table: Annotated[list[str] | None, typer.Option(help="DOMAIN=FILE: your own entities, as JSON or CSV.")] = None,
    as_json: Json = False,
) -> None:
    """Talk to the agent in the terminal, or pipe in one turn a line."""
    from mlbt_convlab.compat.setup import ensure_convlab
    from mlbt_convlab.components import conversation
    from mlbt_convlab.components.loading import load_engine
    from mlbt_convlab.dialogue.belief import filled

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    if model is None:
        ensure_convlab(note)
    engine = load_engine(model, device, _table_files(table or []))
    if not engine.spec.can_reply:
        note("This model is a tracker only, so each turn shows the state and no reply.")
    state = conversation.new_state(engine.schema)
    for turn in _turns():
        if turn.strip() == "/quit":
            break
        if turn.strip() == "/new":
            state = conversation.new_state(engine.schema)
            continue
        result: dict[str, Any] = {"response": None, "acts": []}
        try:
            if engine.spec.can_reply:
                reply = conversation.respond(engine, state, turn)
                result = {"response": reply.text, "acts": reply.acts}
            else:
                conversation.update(engine, state, turn)
        except TurnError as error:
            result["error"] = str(error)
            note(f"Error: {error}")
        if as_json:
            print(json.dumps(result | {"state": state["belief_state"]}), flush=True)
        elif "error" not in result:
            values = ", ".join(f"{' '.join(pair)} = {value}" for pair, value in filled(state["belief_state"]).items())
            print(
                "Agent: " * sys.stdin.isatty() + (values if result["response"] is None else result["response"]),
                flush=True,
            )
