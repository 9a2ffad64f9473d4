"""Reading ConvLab's `state["history"]`, which whoever drives the dialogue writes."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dst.act_text import in_words
from mlbt_convlab.errors import TurnError

_SYSTEM = ("sys", "system", "assistant", "bot")
_LOOK_BACK, _CHECKED = 4, 24

Bookmark = list[Any]
"""The position and content of the last system turn that was read, then of the last user turn, then a checksum."""


class Entry(NamedTuple):
    """One speaker's turn: text, or a list of acts."""

    speaker: str
    said: Any

    @property
    def by_system(self) -> bool:
        """Whether the system said it."""
        return self.speaker.lower() in _SYSTEM


class UnreadTurn(NamedTuple):
    """A user's turn, with the text of the system's turn before it."""

    system: str
    user: Any


@dataclass(frozen=True)
class Unread:
    """The part of a history that the tracker has not read.

    Attributes:
        turns: The user's turns.
        system: The text of a system turn that follows them all, or None if the user spoke last.
        lost_place: Whether the history no longer has the last turn that was read.
    """

    turns: list[UnreadTurn]
    system: str | None
    lost_place: bool


def _entry(history: Sequence[Any], at: int) -> Entry:
    """Bare texts, which ConvLab's T5 tracker also takes, alternate and end with the user's."""
    item = history[at]
    if isinstance(item, str):
        return Entry("user" if (len(history) - at) % 2 else "sys", item)
    if not isinstance(item, list | tuple) or len(item) < 2 or not isinstance(item[0], str):
        raise TurnError(f"Entry {at} of the history must be [speaker, turn], not {str(item)[:60]}")
    return Entry(item[0], item[1])


def is_entry(item: object) -> bool:
    """Whether `item` is one `[speaker, turn]`."""
    return isinstance(item, list | tuple) and len(item) == 2 and item[0] in ("user", "usr", *_SYSTEM)


def system_text(said: Any) -> str:
    """A system turn as text, whether it was text, acts or ConvLab's opening "null"."""
    if isinstance(said, list | tuple):
        if not all(isinstance(act, list | tuple) and len(act) == len(DialogueAct._fields) for act in said):
            raise TurnError(
                f"A system turn must be text or acts of [intent, domain, slot, value], not {str(said)[:60]}"
            )
        lowered = [DialogueAct(*map(str.lower, map(str, act))) for act in said]
        return in_words(lowered, by_user=False)
    return said if isinstance(said, str) and said != "null" else ""


def last_said(history: Sequence[Any], by_system: bool) -> tuple[int, Any]:
    """Where a speaker's latest turn is, and the turn; -1 and None if it is not recent."""
    for at in reversed(range(max(len(history) - _LOOK_BACK, 0), len(history))):
        entry = _entry(history, at)
        if entry.by_system == by_system:
            return at, entry.said
    return -1, None


def _checksum(history: Sequence[Any], end: int) -> int:
    """Tells a dialogue from another that has the same exchange at `end`."""
    said = [_entry(history, at).said for at in range(max(end - _CHECKED, 0), end)]
    return zlib.crc32(json.dumps(said, default=str).encode())


def bookmark(history: Sequence[Any]) -> Bookmark:
    """Marks `history` as read up to its last user turn."""
    user_at, user_said = last_said(history, by_system=False)
    system_at, system_said = last_said(history[max(user_at - _LOOK_BACK, 0) : user_at], by_system=True)
    if system_at >= 0:
        system_at += max(user_at - _LOOK_BACK, 0)
    return [[system_at, system_said], [user_at, user_said], _checksum(history, user_at)]


def _is_marked(history: Sequence[Any], at: int, mark: Bookmark) -> bool:
    """Whether the marked user turn is at `at`, after the marked system turn if the history reaches back to it."""
    (system_at, system_said), (user_at, user_said), *checksum = mark
    entry, before = _entry(history, at), at - (user_at - system_at)
    if entry.by_system or entry.said != user_said:
        return False
    if at == user_at and checksum:
        return checksum == [_checksum(history, at)]
    return system_at < 0 or not 0 <= before < at or _entry(history, before).said == system_said


def _first_unread(history: Sequence[Any], mark: Bookmark) -> int | None:
    """A history may have lost its oldest turns since it was marked."""
    _, (user_at, _), *_ = mark
    latest = user_at if user_at < len(history) else len(history) - 2
    for at in range(latest, -1, -1):
        if _is_marked(history, at, mark):
            return at + 1 + _echo_length(history, at)
    return None


def _echo_length(history: Sequence[Any], at: int) -> int:
    """ConvLab's `Environment` adds each exchange again after it is tracked, with the speaker "usr"."""
    read = _entry(history, at)
    is_echoed = at + 2 < len(history) and read.speaker == "user" and _entry(history, at + 2) == Entry("usr", read.said)
    return 2 if is_echoed else 0


def unread(history: Sequence[Any], mark: Bookmark | None) -> Unread:
    """What follows `mark` in `history`; all of it if there is no mark, or the marked turn is gone."""
    if not isinstance(history, list | tuple):
        raise TurnError(f"The history must be a list of turns, not {type(history).__name__}")
    start = 0 if mark is None else _first_unread(history, mark)
    turns, system = [], None
    for at in range(start or 0, len(history)):
        entry = _entry(history, at)
        if entry.by_system:
            system = system_text(entry.said)
        else:
            turns.append(UnreadTurn(system or "", entry.said))
            system = None
    return Unread(turns, system, lost_place=start is None)
