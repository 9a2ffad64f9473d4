"""Reading the model-written user turns, which teach the intents and value roles that corpora lack.

A line is `context | domain | labels | text`. data/written/README.md describes each part.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.errors import MLBTError

TRAINING_FILES = sorted(Path(__file__).with_name("written").glob("*.txt"))
_PLACEHOLDER = re.compile(r"\{(\w+)(?::(\w+))?(?:=([^=}]+)=([^=}]+))?\}")


class Context(StrEnum):
    """What the system has just done."""

    START = "start"
    OFFERED = "offered"
    LISTED = "listed"
    ASKED = "asked"
    PROPOSED = "proposed"
    BOOKED = "booked"


@dataclass(frozen=True)
class Placeholder:
    """An open value. With `words` and `value`, it is fixed and the user says it in everyday words."""

    name: str
    role: ValueRole
    words: str | None
    value: str | None


@dataclass(frozen=True)
class WrittenTurn:
    """One line.

    Attributes:
        context: What the system has just done.
        domain: A domain, "venue" for any with named entities, or "any".
        intents: What the turn does.
        columns: The names of what it asks for.
        parts: Its literal text and its placeholders, in order.
    """

    context: Context
    domain: str
    intents: frozenset[Intent]
    columns: frozenset[str]
    parts: tuple[str | Placeholder, ...]

    @property
    def placeholders(self) -> list[Placeholder]:
        """Its open values."""
        return [part for part in self.parts if isinstance(part, Placeholder)]


def _parse(line: str) -> WrittenTurn:
    context, domain, labels, text = (part.strip() for part in line.split("|"))
    parts: list[str | Placeholder] = []
    end = 0
    for found in _PLACEHOLDER.finditer(text):
        name, role, words, value = found.groups()
        parts += [text[end : found.start()], Placeholder(name, ValueRole(role or ValueRole.WANTED), words, value)]
        end = found.end()
    parts.append(text[end:])
    if any("{" in part for part in parts if isinstance(part, str)):
        raise ValueError("a placeholder is malformed")
    intents = frozenset(Intent(label) for label in labels.split() if not label.startswith("?"))
    columns = frozenset(label[1:] for label in labels.split() if label.startswith("?"))
    return WrittenTurn(Context(context), domain, intents, columns, tuple(parts))


def read_written_turns(paths: Iterable[Path]) -> list[WrittenTurn]:
    """Every line of the files at `paths`."""
    turns = []
    for path in paths:
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            try:
                turns.append(_parse(line))
            except ValueError as error:
                raise MLBTError(f"{path}, line {number}: {error}") from error
    return turns
