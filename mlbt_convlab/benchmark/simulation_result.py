"""What a simulation hands back, whether it ends well or not."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from mlbt_convlab.benchmark.transcripts import Transcript, transcript_text
from mlbt_convlab.errors import MLBTError


@dataclass(frozen=True, eq=False)
class SimulationResult:
    """What a simulation found.

    Attributes:
        scores: The dictionary that `mlbt simulate --json` prints.
        stored: The dialogues, to be read from disk one at a time.
    """

    scores: dict[str, Any]
    stored: Iterable[Transcript] = field(repr=False)

    @cached_property
    def transcripts(self) -> list[Transcript]:
        """Each dialogue, as `--transcripts` writes it. They come into memory when this is first read."""
        return list(self.stored)

    def show(self, count: int) -> None:
        """Print the first `count` dialogues. A replayed one comes with its states and acts."""
        for transcript in islice(self.stored, count):
            print(transcript_text(transcript, in_full=self.scores["replay"] is not None), end="\n\n")

    def __eq__(self, other: object) -> bool:
        """Whether both have the same scores and dialogues."""
        return isinstance(other, SimulationResult) and (self.scores, self.transcripts) == (
            other.scores,
            other.transcripts,
        )

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any], list[Transcript]]]:
        """Pickle the dialogues, and not the file that they are in."""
        return type(self), (self.scores, self.transcripts)


class SimulationError(MLBTError):
    """Something failed after dialogues had finished, or in all of them. `result` has those dialogues."""

    def __init__(self, message: str, result: SimulationResult) -> None:
        """Keep `result` with the `message`."""
        super().__init__(message)
        self.result = result


class SimulationInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run. `result` has the finished dialogues, or is None if there were none."""

    def __init__(self, message: str, result: SimulationResult | None, signal_number: int) -> None:
        """Keep `result` and the number of the signal with the `message`."""
        super().__init__(message)
        self.result, self.signal_number = result, signal_number
