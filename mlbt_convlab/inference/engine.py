"""The engine: one loaded model and its database, shared by any number of dialogues and threads."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.memory import Memory
from mlbt_convlab.dialogue.state import Act, Belief
from mlbt_convlab.dialogue.text import normalise
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.inference.bundle import Blueprint
from mlbt_convlab.inference.replying import Responder
from mlbt_convlab.inference.runtime import Runtime
from mlbt_convlab.inference.tracking import Reading, StateTracker


def is_fast(device: object, plain: bool) -> bool:
    """The fast runtime serves a CPU, and the plain one any other device."""
    return not plain and str(device or "cpu") == "cpu"


def load_runtime(folder: Path, blueprint: Blueprint, device: object = None, plain: bool = False) -> Runtime:
    if is_fast(device, plain):
        from mlbt_convlab.inference.fast import FastRuntime

        return FastRuntime(folder, blueprint)
    from mlbt_convlab.inference.plain import PlainRuntime, torch_device
    from mlbt_convlab.inference.weights import load_network

    return PlainRuntime(load_network(folder, blueprint).to(torch_device(device or "cpu")))


class Given(NamedTuple):
    """What is known of a turn from elsewhere, and takes the place of the tracker's own result."""

    belief: Belief | None = None
    acts: list[Act] | None = None


class Engine:
    """It keeps nothing of a dialogue; that is all in the `Memory` that each call is given."""

    def __init__(self, blueprint: Blueprint, runtime: Runtime, database: Database) -> None:
        self.blueprint, self.runtime, self.database = blueprint, runtime, database
        self.schema = blueprint.schema
        self.tracker = StateTracker(blueprint, runtime)
        self._responder = Responder(blueprint, runtime, database) if blueprint.can_reply else None

    def require_replies(self) -> Responder:
        if self._responder is None:
            raise MLBTError("This model is a tracker only: it was trained without replies or without a database")
        return self._responder

    def track(
        self,
        memories: Sequence[Memory],
        heard: Sequence[str],
        turns: Sequence[str],
        given: Sequence[Given] | None = None,
    ) -> Reading:
        """For each dialogue, take in what the system said last and the user's turn after it."""
        for memory, text in zip(memories, heard, strict=True):
            memory.hear_system(normalise(text), self.database)
        texts = [normalise(text) for text in turns]
        reading, drafts = self.tracker.understand(memories, texts)
        for memory, text, draft, known in zip(memories, texts, drafts, given or [Given()] * len(texts), strict=True):
            acts = draft.user_acts if known.acts is None else [act for act in known.acts if act[1] in self.schema.slots]
            domain = acts[-1][1] if known.acts and acts else draft.domain
            memory.hear_user(text, draft.belief if known.belief is None else known.belief, acts, domain)
        return reading
