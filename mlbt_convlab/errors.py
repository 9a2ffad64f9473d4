"""The errors that users are meant to read, and text that is safe to show them."""

import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class MLBTError(Exception):
    """A fault in a file, a setting or the installation, described in one line."""


class TurnError(MLBTError, ValueError):
    """A turn that cannot be read. The dialogue is as it was before the turn."""


def printable(text: str) -> str:
    """`text` with its control characters written out, so that a terminal shows them and obeys none."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
