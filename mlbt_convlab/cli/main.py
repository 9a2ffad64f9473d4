"""The entry point."""

import sys
from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from mlbt_convlab import __version__
from mlbt_convlab.cli.chat import chat
from mlbt_convlab.cli.compare import compare
from mlbt_convlab.cli.convlab import run, setup
from mlbt_convlab.cli.evaluate import evaluate
from mlbt_convlab.cli.shared import note_error
from mlbt_convlab.cli.simulate import simulate
from mlbt_convlab.cli.train import train
from mlbt_convlab.errors import MLBTError


class _Command(TyperCommand):
    """Refuses a repeated option that takes one value, where Typer would keep the last in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not option.multiple and not option.is_flag:
                raise MLBTError(f"{option.opts[0]} is given more than once, but it takes one value")
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="A jointly trained dialogue state tracker and agent for ConvLab.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (setup, chat, train, evaluate, simulate, compare):
    app.command(cls=_Command)(command)
app.command(context_settings={"allow_interspersed_args": False, "ignore_unknown_options": True})(run)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"mlbt-convlab {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    """The options that come before a command."""


def main() -> None:
    """Run the command in `sys.argv`. A fault that the user can mend is printed as one line, with exit status 1."""
    # A user's script keeps its own tracebacks.
    expected = (MLBTError,) if sys.argv[1:2] == ["run"] else (MLBTError, OSError, MemoryError)
    try:
        app(prog_name="mlbt")
    except expected as error:
        note_error("There is not enough memory" if isinstance(error, MemoryError) else error)
        sys.exit(1)
