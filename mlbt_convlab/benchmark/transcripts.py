"""The record of a simulated dialogue, and files that hold one such record a line."""

import json
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.errors import printable
from mlbt_convlab.files import parse_json, read_bytes

Goal = dict[str, dict[str, Any]]
"""ConvLab's goal: by domain, what the user wants (`info`), asks for (`reqt`) and books (`book`)."""
Utterance = str | list[Act]
"""What a speaker hands over: text, or acts."""
_SUCCESS_REWARD, _FAILURE_REWARD = 80, -40


def plain_data(value: object) -> Any:
    """A copy as JSON would hold it, which its owner cannot change later."""
    return json.loads(json.dumps(value, default=str))


class Exchange(TypedDict):
    """A user's turn and its reply.

    Attributes:
        user: What the user said.
        user_acts: The acts of that.
        system_heard: The text or acts that reached the system, in a run with noise.
        system: The reply. If the system replied in acts, it lists or voices them.
        system_acts: The acts of that. None if the system reports none.
        state: The filled slots of the system's belief state after the reply. None if it shows none.
        heard_acts: What the user understood of the reply, if it spoke again.
    """

    user: str
    user_acts: list[Act]
    system_heard: NotRequired[Utterance]
    system: str
    system_acts: list[Act] | None
    state: NotRequired[dict[str, Any] | None]
    heard_acts: NotRequired[list[Act]]


class Outcome(TypedDict):
    """Strict and lenient success. Either is None where it is not known."""

    success: bool | None
    lenient_success: bool | None


class Progress(TypedDict):
    """A dialogue at the moment when the system is called. `unanswered` is None for `init_session`."""

    seed: int
    level: str
    goal: Goal
    turns: list[Exchange]
    unanswered: str | None


_Return = TypedDict("_Return", {"return": NotRequired[float | None]})


class Transcript(_Return):
    """One dialogue with its scores. Files saved by earlier releases may lack the keys that are not required.

    Attributes:
        seed: The seed that drew the goal and the user's words.
        setting: The options that, with the seed, make the dialogue what it is.
        level: Whether the user got the system's "text" or its "acts".
        goal: The user's goal, with the answers that it got.
        complete: Whether the user believes that its goal is met. None if the user does not tell.
        success: Strict success. None if it depends on booking details that cannot be checked.
        lenient_success: Success without the check of booking details.
        success_reason: Why the system's booking details could not be seen, if they could not.
        book_rate: From 0 to 1, how well the booked entities fit the goal. None if it has no booking.
        inform_f1: From 0 to 1, the F1 of what the system told. None if the goal asks for nothing.
        return: See `dialogue_return`.
        domains: The outcome in each of the goal's domains.
        failures: For each of the goal's domains, why it failed, or None.
        error: What ended the dialogue early, if anything did.
        unanswered: The user's turn to which the system failed to reply.
        turns: The exchanges.
    """

    seed: int
    setting: NotRequired[dict[str, Any]]
    level: NotRequired[str]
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


def dialogue_return(transcript: Transcript) -> float | None:
    """The return as ConvLab's trainers report it: 80 for strict success or else -40, less 1 for each exchange."""
    if transcript["success"] is None:
        return None
    return (_SUCCESS_REWARD if transcript["success"] else _FAILURE_REWARD) - len(transcript["turns"])


def lost_transcript(progress: Progress, failure: str, error: str) -> Transcript:
    """The record of a dialogue that ended early. It fails in every domain, and scores 0 on the rates that it has."""
    goal = progress["goal"]
    books = any(part.get("book") for part in goal.values())
    asks = any(part.get("reqt") for part in goal.values())
    return Transcript(
        seed=progress["seed"],
        level=progress["level"],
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


def _exchange_lines(turn: Exchange, in_full: bool) -> list[str]:
    lines = [f"  User:  {turn['user']}"]
    if "system_heard" in turn:
        lines.append(f"    heard as: {turn['system_heard']}")
    if in_full and turn.get("state") is not None:
        lines.append(f"    state: {json.dumps(turn['state'])}")
    lines.append(f"  Agent: {turn['system']}")
    if in_full and "heard_acts" in turn:
        lines.append(f"    understood as: {json.dumps(turn['heard_acts'])}")
    return lines


def transcript_text(transcript: Transcript, in_full: bool = False) -> str:
    """A dialogue and its outcome, safe to print on a terminal. `in_full` adds the goal, the states and the acts."""
    goal = json.dumps(transcript["goal"]) if in_full else ", ".join(transcript["goal"])
    lines = [f"Goal: {goal} (seed {transcript['seed']})"]
    for turn in transcript["turns"]:
        lines += _exchange_lines(turn, in_full)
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
