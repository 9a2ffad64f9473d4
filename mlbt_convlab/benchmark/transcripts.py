"""The record of a simulated dialogue, and files that hold one such record a line."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, NotRequired, TypedDict

from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.errors import MLBTError, printable
from mlbt_convlab.files import parse_json, read_bytes
from mlbt_convlab.outputs import open_output

Goal = dict[str, dict[str, Any]]
"""ConvLab's goal: by domain, what the user wants (`info`), asks for (`reqt`) and books (`book`)."""
Utterance = str | list[Act]
"""What a speaker hands over: text, or acts."""


def plain_data(value: object) -> Any:
    """A copy as JSON would hold it, which its owner cannot change later."""
    return json.loads(json.dumps(value, default=str))


class Exchange(TypedDict):
    """A user's turn and its reply. `heard_acts` is what the user understood of the reply, if it spoke again."""

    user: str
    user_acts: list[Act]
    system: str
    system_acts: list[Act] | None
    heard_acts: NotRequired[list[Act]]


class Outcome(TypedDict):
    """Strict and lenient success. Either is None where it is not known."""

    success: bool | None
    lenient_success: bool | None


class Progress(TypedDict):
    """A dialogue at the moment when the system is called. `unanswered` is None for `init_session`."""

    seed: int
    goal: Goal
    turns: list[Exchange]
    unanswered: str | None


class Transcript(TypedDict):
    """One dialogue with its scores. Files saved by release 0.1 lack the keys that are not required.

    Attributes:
        seed: The seed that drew the goal and the user's words.
        goal: The user's goal, with the answers that it got.
        complete: Whether the user believes that its goal is met. None if the user does not tell.
        success: Strict success. None if it depends on booking details that cannot be checked.
        lenient_success: Success without the check of booking details.
        success_reason: Why the system's booking details could not be seen, if they could not.
        book_rate: From 0 to 1, how well the booked entities fit the goal. None if it has no booking.
        inform_f1: From 0 to 1, the F1 of what the system told. None if the goal asks for nothing.
        domains: The outcome in each of the goal's domains.
        failures: For each of the goal's domains, why it failed, or None.
        error: What ended the dialogue early, if anything did.
        unanswered: The user's turn to which the system failed to reply.
        turns: The exchanges.
    """

    seed: int
    goal: Goal
    complete: bool | None
    success: bool | None
    lenient_success: NotRequired[bool]
    success_reason: NotRequired[str | None]
    book_rate: float | None
    inform_f1: float | None
    domains: NotRequired[dict[str, Outcome]]
    failures: dict[str, str | None]
    error: str | None
    unanswered: NotRequired[str | None]
    turns: list[Exchange]


def lost_transcript(progress: Progress, failure: str, error: str) -> Transcript:
    """The record of a dialogue that ended early. It fails in every domain, and scores 0 on the rates that it has."""
    goal = progress["goal"]
    books = any(part.get("book") for part in goal.values())
    asks = any(part.get("reqt") for part in goal.values())
    return Transcript(
        seed=progress["seed"],
        goal=goal,
        complete=False,
        success=False,
        lenient_success=False,
        success_reason=None,
        book_rate=0.0 if books else None,
        inform_f1=0.0 if asks else None,
        domains={domain: Outcome(success=False, lenient_success=False) for domain in goal},
        failures=dict.fromkeys(goal, failure),
        error=error,
        unanswered=progress["unanswered"],
        turns=progress["turns"],
    )


def transcript_text(transcript: Transcript) -> str:
    """A dialogue and its outcome, safe to print on a terminal."""
    lines = [f"Goal: {', '.join(transcript['goal'])}"]
    for turn in transcript["turns"]:
        lines += [f"  User:  {turn['user']}", f"  Agent: {turn['system']}"]
    if transcript.get("unanswered"):
        lines.append(f"  User:  {transcript['unanswered']}")
    if transcript["success"] is None:
        lines.append("Lenient success (booking details not checked)")
    elif transcript["success"]:
        lines.append("Success")
    else:
        reasons = [f"{domain}: {reason}" for domain, reason in transcript["failures"].items() if reason]
        lines.append(f"Failure ({'; '.join(reasons)})")
    return printable("\n".join(lines))


def read_transcripts(path: Path) -> list[Transcript]:
    """The dialogues in a file that `--transcripts` wrote."""
    return [parse_json(line, path) for line in read_bytes(path).splitlines()]


class TranscriptWriter:
    """Writes transcripts as they come. The file is untouched until the first, and a fault in it stops no run.

    Attributes:
        problem: Why the file could not be written, if it could not.
    """

    def __init__(self, path: Path | None) -> None:
        """Write to `path`, or nowhere if it is None."""
        self._path = path
        self._stack = ExitStack()
        self._stream: IO[bytes] | None = None
        self.problem: str | None = None

    def write(self, transcript: Transcript) -> None:
        """Add one line to the file."""
        if self._path is None or self.problem:
            return
        try:
            self._stream = self._stream or self._stack.enter_context(open_output(self._path))
            self._stream.write(json.dumps(transcript).encode() + b"\n")
            self._stream.flush()
        except (MLBTError, OSError) as error:
            self._record(error)

    def close(self) -> None:
        """Finish the file."""
        try:
            self._stack.close()
        except (MLBTError, OSError) as error:
            self._record(error)

    def _record(self, error: MLBTError | OSError) -> None:
        message = f"Cannot write {self._path}: {error.strerror}" if isinstance(error, OSError) else str(error)
        self.problem = self.problem or message
