"""Keeping a run's transcripts on disk, writing them to the user's file, and reading that back to resume."""

import gzip
import json
import sqlite3
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from mlbt_convlab.benchmark.simulation_plan import Plan
from mlbt_convlab.benchmark.transcripts import Transcript
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import parse_json, writing
from mlbt_convlab.outputs import open_output, write_output

_LINE_START = b'{"seed": '


def _line(transcript: Transcript) -> bytes:
    return json.dumps(transcript).encode() + b"\n"


class TranscriptStore:
    """The finished dialogues, in the order of the run. They are in a nameless temporary file, not in memory."""

    def __init__(self) -> None:
        """Start with none."""
        self._database = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._database.execute("CREATE TABLE dialogues (position INTEGER PRIMARY KEY, line BLOB)")
        weakref.finalize(self, self._database.close)

    def add(self, position: int, transcript: Transcript) -> None:
        """Keep the dialogue at that `position` of the run."""
        try:
            self._database.execute("INSERT INTO dialogues VALUES (?, ?)", (position, zlib.compress(_line(transcript))))
        except sqlite3.OperationalError as error:
            raise MLBTError(f"Cannot keep the transcripts in the temporary folder: {error}") from error

    def has(self, position: int) -> bool:
        """Whether the dialogue at `position` is here."""
        return bool(self._database.execute("SELECT 1 FROM dialogues WHERE position = ?", (position,)).fetchone())

    def lines(self) -> Iterator[bytes]:
        """Each dialogue as a line of a transcript file."""
        for (line,) in self._database.execute("SELECT line FROM dialogues ORDER BY position"):
            yield zlib.decompress(line)

    def __iter__(self) -> Iterator[Transcript]:
        """Each dialogue."""
        return map(json.loads, self.lines())

    def __len__(self) -> int:
        """How many there are."""
        return self._database.execute("SELECT count(*) FROM dialogues").fetchone()[0]


def saved_lines(path: Path) -> Iterator[bytes]:
    """The lines of a transcript file, without a last one that a killed run left unfinished."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file, suppress(EOFError):
            for line in file:
                if line.endswith(b"\n") or not _LINE_START.startswith(line[: len(_LINE_START)]):
                    yield line
    except (OSError, zlib.error) as error:
        raise MLBTError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def load_finished(path: Path, plan: Plan, store: TranscriptStore) -> None:
    """Put into `store` the dialogues that an earlier run of `plan` left in `path`, if there is such a file."""
    if not path.exists():
        return
    if not path.is_file():
        raise MLBTError(f"Cannot resume from {path}: it is not an ordinary file")
    positions = {seed: position for position, seed in enumerate(plan.seeds)}
    for number, line in enumerate(saved_lines(path), 1):
        transcript = parse_json(line, f"Line {number} of {path}")
        if fault := _misfit(transcript, plan, positions):
            raise MLBTError(f"Cannot resume from {path}: line {number} {fault}")
        store.add(positions.pop(transcript["seed"]), transcript)


def _misfit(transcript: object, plan: Plan, open_seeds: dict[int, int]) -> str | None:
    """Why a saved dialogue is not one that `plan` still needs, if it is not."""
    is_whole = isinstance(transcript, dict) and transcript.keys() >= Transcript.__annotations__.keys()
    if not isinstance(transcript, dict) or not is_whole or not isinstance(transcript["setting"], dict):
        return "is not a transcript of this release"
    for name, value in plan.record.items():
        if (saved := transcript["setting"].get(name)) != value:
            return f"was run with {name} {saved!r}, and this run has {value!r}"
    if not isinstance(transcript["seed"], int) or transcript["seed"] not in open_seeds:
        return "repeats a dialogue, or has one that this run lacks; give the same --seed, and no fewer --dialogues"
    return None


class TranscriptWriter:
    """Writes transcripts as they come. The file is untouched until the first, and a fault in it stops no run.

    Attributes:
        problem: Why the file could not be written, if it could not.
    """

    def __init__(self, path: Path | None, store: TranscriptStore) -> None:
        """Write to `path`, or nowhere if it is None. What `store` holds already is from that file, and stays in it."""
        self._path, self._store, self._is_resumed = path, store, bool(store)
        self._stack = ExitStack()
        self._stream: IO[bytes] | None = None
        self.problem: str | None = None

    def write(self, transcript: Transcript) -> None:
        """Add one line to the file. Call it before the dialogue goes into the store."""
        if self._path is None or self.problem:
            return
        with self._noting_problems(self._path):
            if self._stream is None:
                if self._is_resumed:
                    # Nothing can follow an unfinished line.
                    write_output(self._path, self._store.lines())
                self._stream = self._stack.enter_context(open_output(self._path, append=self._is_resumed))
            self._stream.write(_line(transcript))
            self._stream.flush()

    def close(self) -> None:
        """Finish the file. A resumed run may have filled gaps, so its dialogues are put in order."""
        if self._path is None:
            return
        with self._noting_problems(self._path):
            self._stack.close()
            if self._is_resumed:
                write_output(self._path, self._store.lines())

    @contextmanager
    def _noting_problems(self, path: Path) -> Iterator[None]:
        try:
            with writing(path):
                yield
        except MLBTError as error:
            self.problem = self.problem or str(error)
