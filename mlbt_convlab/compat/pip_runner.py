"""Running pip with the user's settings, less those that choose what is installed and where."""

import ast
import os
import subprocess
import sys
from collections.abc import Mapping

from mlbt_convlab.errors import MLBTError

_SECTIONS = ("global", "install", ":env:")
"""The sections of pip's settings that an installation obeys, weakest first."""
_LEFT_OUT = {
    *("PIP_USER", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "PIP_DRY_RUN"),
    *("PIP_REQUIRE_VIRTUALENV", "PIP_REQUIRE_VENV", "PIP_EDITABLE", "PIP_REQUIREMENT"),
}
_FULL_LISTING = {"PIP_USER": "0", "PIP_QUIET": "0", "PIP_VERBOSE": "0"}


def _kept(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in _LEFT_OUT}


def _run(arguments: list[str], environment: Mapping[str, str]) -> str:
    command = [sys.executable, "-P", "-m", "pip", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, stdin=subprocess.DEVNULL)
    if done.returncode:
        lines = [line.strip() for line in done.stderr.splitlines() if line.strip()]
        errors = [line for line in lines if line.startswith("ERROR")]
        raise MLBTError(" ".join(errors or lines[-1:]) or f"pip ended with code {done.returncode}")
    return done.stdout


def _configured() -> dict[str, str]:
    """The settings of pip's files and variables, as variables."""
    listing = _run(["config", "list"], _kept(os.environ) | _FULL_LISTING)
    variables = {}
    for section in _SECTIONS:
        for line in listing.splitlines():
            if line.startswith(f"{section}."):
                option, _, value = line.removeprefix(f"{section}.").partition("=")
                variables[f"PIP_{option.upper().replace('-', '_')}"] = ast.literal_eval(value)
    return variables


def pip_install(*arguments: str) -> None:
    """Run `pip install` with the user's index, proxy and certificates. Raises MLBTError with pip's reason.

    The settings travel as variables, because a command line does not reach the second pip that builds a package.
    """
    _run(["install", *arguments], _kept(os.environ | _configured()) | {"PIP_CONFIG_FILE": os.devnull})
