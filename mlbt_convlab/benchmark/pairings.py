"""Two systems' results on the same dialogues, in the form that a comparison needs, whatever kind they are."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from mlbt_convlab.benchmark.intervals import Measure


class PairedCounts(NamedTuple):
    """Each system's numbers that add up over dialogues, `[dialogues, counts]`, and what makes scores of their sum."""

    a: NDArray[Any]
    b: NDArray[Any]
    measure: Measure


class TurnPair(NamedTuple):
    """One turn: the lines that both systems share, and each one's own."""

    shared: list[str]
    a: list[str]
    b: list[str]


@dataclass(frozen=True, kw_only=True)
class DifferingDialogue:
    """A dialogue on which two systems differ.

    Attributes:
        name: Its id, or its seed.
        domains: Those of its goal.
        scores: By name, the first and the second system's main scores in it.
        turns: What each did.
    """

    name: str
    domains: list[str]
    scores: dict[str, tuple[float, float]]
    turns: list[TurnPair]

    @property
    def gap(self) -> float:
        """How far apart the two systems' scores are."""
        return sum(abs(second - first) for first, second in self.scores.values())


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """The dialogues that two systems share.

    Attributes:
        kind: "predictions" or "transcripts".
        sizes: How many dialogues each system has, shared or not.
        overall: The shared ones' counts.
        domains: The same, by domain.
        differing: Those on which the systems differ.
        notes: What the reader of the comparison should know.
    """

    kind: str
    sizes: tuple[int, int]
    overall: PairedCounts
    domains: dict[str, PairedCounts]
    differing: list[DifferingDialogue]
    notes: list[str]
