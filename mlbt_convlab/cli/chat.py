"""`mlbt chat`."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mlbt_convlab.cli.shared import Device, Json, Model, note, note_error
from mlbt_convlab.errors import MLBTError, TurnError, printable

if TYPE_CHECKING:
    from mlbt_convlab.engine import Engine


def _turns() -> Iterator[str]:
    """The lines that the user types or pipes in."""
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
    """The file for each domain that a `--table` option names."""
    files: dict[str, str] = {}
    for option in options:
        domain, _, path = option.partition("=")
        if not domain or not path:
            raise MLBTError(f"--table takes DOMAIN=FILE, not '{option}'")
        if domain in files:
            raise MLBTError(f"--table names the domain '{domain}' more than once")
        files[domain] = path
    return files


def _answer(engine: "Engine", state: dict[str, Any], turn: str) -> dict[str, Any]:
    """Take `turn` into `state`. Returns the object that `--json` prints for it."""
    from mlbt_convlab.components import conversation

    answer: dict[str, Any] = {"response": None, "acts": []}
    try:
        if engine.spec.can_reply:
            reply = conversation.respond(engine, state, turn)
            answer = {"response": reply.text, "acts": reply.acts}
        else:
            conversation.update(engine, state, turn)
    except TurnError as error:
        answer["error"] = str(error)
        note_error(error)
    return answer | {"state": state["belief_state"]}


def _as_line(answer: dict[str, Any]) -> str:
    """The reply, or a tracker's state, as one line that a terminal only shows."""
    from mlbt_convlab.dialogue.belief import filled

    text = answer["response"]
    if text is None:
        text = ", ".join(f"{domain} {slot} = {value}" for (domain, slot), value in filled(answer["state"]).items())
    speaker = "Agent: " if sys.stdin.isatty() else ""
    return speaker + printable(text).replace("\n", " ")


def chat(
    model: Model = None,
    device: Device = None,
    table: Annotated[list[str] | None, typer.Option(help="DOMAIN=FILE: your own entities, as JSON or CSV.")] = None,
    domain: Annotated[list[str] | None, typer.Option(help="Offer only this domain. Give it once for each.")] = None,
    as_json: Json = False,
) -> None:
    """Talk to the agent in the terminal, or pipe in one turn a line."""
    from mlbt_convlab.compat.setup import ensure_convlab
    from mlbt_convlab.components.conversation import new_state
    from mlbt_convlab.components.loading import load_engine

    tables = _table_files(table or [])
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    if model is None:
        ensure_convlab(note)
    engine = load_engine(model, device, tables, domain or None)
    if not engine.spec.can_reply:
        note("This model is a tracker only, so each turn shows the state and no reply.")
    state = new_state(engine.schema)
    for turn in _turns():
        if turn.strip() == "/quit":
            break
        if turn.strip() == "/new":
            state = new_state(engine.schema)
            continue
        answer = _answer(engine, state, turn)
        if as_json:
            print(json.dumps(answer), flush=True)
        elif "error" not in answer:
            print(_as_line(answer), flush=True)
