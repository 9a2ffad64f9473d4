"""MultiWOZ's original format, which versions 2.0, 2.1 and 2.4 share: `{id: {"log": [turn, ...]}}`."""

import gzip
import hashlib
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import ijson

from mlbt_convlab.dialogue.schema import BOOKING_PREFIX
from mlbt_convlab.errors import MLBTError

_DIALOGUES = "data.json"
_CONSTRAINTS, _DETAILS, _RECEIPTS = "semi", "book", "booked"


def flat_slots(slots: Mapping[str, Any]) -> dict[str, Any]:
    """One domain's values by slot. The original format and ConvLab-2's trackers nest them in `semi` and `book`."""
    if not any(isinstance(slots.get(part), Mapping) for part in (_CONSTRAINTS, _DETAILS)):
        return dict(slots)
    details = {BOOKING_PREFIX + slot: value for slot, value in slots.get(_DETAILS, {}).items() if slot != _RECEIPTS}
    return {**slots.get(_CONSTRAINTS, {}), **details}


def _dialogues_member(archive: zipfile.ZipFile, path: Path) -> str:
    """A release's `data.json`, in any folder, or else the only JSON file."""
    files = {name: PurePosixPath(name).name for name in archive.namelist()}
    in_json = [name for name, file in files.items() if file.endswith(".json") and not file.startswith(".")]
    members = [name for name in in_json if files[name] == _DIALOGUES] or in_json
    if len(members) != 1:
        raise MLBTError(f"{path} must hold one {_DIALOGUES}, or only one JSON file, in MultiWOZ's original format")
    return members[0]


def _open(path: Path, stack: ExitStack) -> Any:
    if path.suffix == ".zip" or zipfile.is_zipfile(path):
        archive = stack.enter_context(zipfile.ZipFile(path))
        return stack.enter_context(archive.open(_dialogues_member(archive, path)))
    return stack.enter_context(gzip.open(path) if path.suffix == ".gz" else path.open("rb"))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ijson.JSONError, ValueError) as error:
        cause, _, _ = str(error).partition("\n")
        raise MLBTError(f"{path} is not valid JSON: {cause}") from error
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise MLBTError(f"Cannot read the labels {path}: {getattr(error, 'strerror', None) or error}") from error


def original_dialogues(path: Path) -> Iterator[tuple[str, Any]]:
    """Each dialogue of a file with its id, one at a time, since a release is large. It may be zipped or gzipped."""
    with _reading(path), ExitStack() as stack:
        content = _open(path, stack)
        if content.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
            content.read(len(BOM_UTF8))
        if content.peek(1).lstrip().startswith(b"["):
            raise MLBTError(f"{path} is a list, but MultiWOZ's original format maps each id to its dialogue")
        yield from ijson.kvitems(content, "")


def file_digest(path: Path) -> bytes:
    """Bytes that change when the file does."""
    with _reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _turn_values(turn: Any) -> dict[tuple[str, str], str]:
    values = {}
    for domain, slots in turn["metadata"].items():
        for slot, value in flat_slots(slots).items():
            values[domain, slot] = value.strip()
    return values


def original_states(dialogue: object, place: str) -> list[dict[tuple[str, str], str]]:
    """The state after each user turn, as the file spells it. The system's next turn holds it. Errors name `place`."""
    if not isinstance(dialogue, dict) or not isinstance(dialogue.get("log"), list):
        raise MLBTError(f"{place}: it has no 'log', so it is not in MultiWOZ's original format")
    states = []
    for number, turn in enumerate(dialogue["log"][1::2], 1):
        try:
            states.append(_turn_values(turn))
        except (LookupError, TypeError, AttributeError):
            shape = "{domain: {'semi': {slot: text}, 'book': {slot: text}}}"
            raise MLBTError(f"{place}, system turn {number}: its 'metadata' must be {shape}") from None
        if not turn["metadata"]:
            raise MLBTError(f"{place}, system turn {number}: its 'metadata' is empty, so it has no state")
    return states
