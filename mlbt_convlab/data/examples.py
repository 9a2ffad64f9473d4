"""A training example, and the prepared corpus that holds them."""

from dataclasses import dataclass, field

from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import Belief
from mlbt_convlab.dialogue.tables import Tables


@dataclass
class Example:
    """One user turn. Its history and previous state are in the dialogue's earlier examples."""

    heard: str
    user: str
    offered: dict[str, str]
    state: Belief
    acts: list[list[str]]
    """`[intent, domain, slot]` of the user's acts."""
    domain: str
    pointer: list[int] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    plan: list[str] | None = None
    """The policy's target: the reply's moves, corrected to what the agent may and must say."""
    sentences: list[tuple[list[str], list[str]]] = field(default_factory=list)
    """The generator's target: the words and the moves of each sentence."""


@dataclass
class Corpus:
    schema: Schema
    tables: Tables
    names: list[str]
    """The ids of the training dialogues."""
    possible_values: dict[str, dict[str, list[str]]]
    train: list[list[Example]]
    validation: list[list[Example]]
    extra: list[list[Example]]
    """Dialogues that train only the tracker."""
