"""Which dialogues a simulation holds, and how patiently."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from mlbt_convlab.benchmark.systems import Setting
from mlbt_convlab.benchmark.transcripts import Goal
from mlbt_convlab.compat.resources import goal_model
from mlbt_convlab.errors import MLBTError

SEED_LIMIT = 2**31
DEFAULT_DIALOGUES = 100


def dialogue_seeds(seed: int, count: int, goals: int = SEED_LIMIT) -> list[int]:
    """The seed of each dialogue of a run. A longer run begins with the dialogues of a shorter one.

    No seed comes twice. A seed's remainder by the number of `goals` picks one, and none comes again until all have.
    """
    source = random.Random(seed)
    seeds: dict[int, None] = {}
    picked: set[int] = set()
    while len(seeds) < count:
        drawn = source.randrange(SEED_LIMIT)
        if drawn not in seeds and drawn % goals not in picked:
            seeds[drawn] = None
            picked.add(drawn % goals)
        if len(picked) == goals:
            picked.clear()
    return list(seeds)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The options of `simulate` that have these names. ConvLab must be at hand before its properties are read."""

    setting: Setting
    dialogues: int | None
    seed: int | None
    replay: int | None
    workers: int
    turn_timeout: float
    retries: int
    retry_timeouts: bool

    def __post_init__(self) -> None:
        """Refuse what cannot be run, and what would be ignored."""
        for name, least in (("dialogues", 1), ("seed", 0), ("replay", 0)):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), least)
        check_count("workers", self.workers, 1)
        check_count("retries", self.retries, 0)
        if not isinstance(self.turn_timeout, int | float) or not self.turn_timeout > 0:
            raise MLBTError(f"--turn-timeout must be a number of seconds above 0, not {self.turn_timeout!r}")
        if self.replay is None:
            return
        if self.replay >= SEED_LIMIT:
            raise MLBTError(f"--replay takes a transcript's seed, which is below {SEED_LIMIT}, not {self.replay}")
        given = {"dialogues": self.dialogues is not None, "seed": self.seed is not None, "workers": self.workers > 1}
        for name, is_given in given.items():
            if is_given:
                raise MLBTError(f"--{name} has no effect with --replay, which holds the one dialogue of its seed")

    @cached_property
    def _corpus_goals(self) -> Sequence[Goal]:
        if self.setting.goals != "corpus":
            return ()
        from mlbt_convlab.benchmark.corpus_goals import corpus_goals

        return corpus_goals()

    @cached_property
    def seeds(self) -> list[int]:
        """The seed of each dialogue."""
        if self.replay is not None:
            return [self.replay]
        count = self.dialogues or DEFAULT_DIALOGUES
        return dialogue_seeds(self.seed or 0, count, len(self._corpus_goals) or SEED_LIMIT)

    def goal(self, seed: int) -> Goal | None:
        """The corpus's goal for a dialogue's `seed`, or None if the seed draws one from the goal model."""
        return self._corpus_goals[seed % len(self._corpus_goals)] if self._corpus_goals else None

    @cached_property
    def record(self) -> dict[str, Any]:
        """The `setting` of each transcript."""
        options = {name: value for name, value in asdict(self.setting).items() if name != "device"}
        return options | {"goal_model": "MultiWOZ's test split" if self._corpus_goals else goal_model().name}


def check_count(name: str, number: object, least: int) -> None:
    """Refuse a `number` that the option `name` cannot take."""
    if not isinstance(number, int) or number < least:
        raise MLBTError(f"--{name} must be a whole number of at least {least}, not {number!r}")
