"""The entry point."""

import sys

import typer

from mlbt_convlab.cli.chat import chat
from mlbt_convlab.cli.convlab import run, setup
from mlbt_convlab.cli.evaluate import evaluate
from mlbt_convlab.cli.shared import note
from mlbt_convlab.cli.simulate import simulate
from mlbt_convlab.cli.train import train
from mlbt_convlab.errors import MLBTError

app = typer.Typer(
    help="A jointly trained dialogue state tracker and agent for ConvLab.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (setup, chat, train, evaluate, simulate):
    app.command()(command)
app.command(context_settings={"allow_interspersed_args": False, "ignore_unknown_options": True})(run)


def main() -> None:
    # A user's script keeps its own tracebacks.
    expected = (MLBTError,) if sys.argv[1:2] == ["run"] else (MLBTError, OSError)
    try:
        app(prog_name="mlbt")
    except expected as error:
        note(f"Error: {' '.join(str(error).splitlines())}")
        sys.exit(1)
