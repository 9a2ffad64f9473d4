"""A training example, and the prepared corpus that holds them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Belief
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.tables import Tables


class TargetSentence(NamedTuple):
    """A sentence for the generator to learn, with the labels of its system acts."""

    words: list[str]
    acts: list[str]


@dataclass(kw_only=True)
class Example:
    """One user turn. Its history and previous state are in the dialogue's earlier examples.

    Attributes:
        system_utterance: The normalised system turn before it.
        user: The normalised turn.
        offered: The entity that the system named last in each domain.
        state: The belief state after the turn.
        acts: The user's acts, without their values.
        domain: The turn's domain.
        pointer: For each domain, the bucket of its number of matches.
        features: The policy features.
        plan: The policy's target: the labels of the reply's acts, corrected to what the agent may and must say.
        sentences: The generator's target.
    """

    system_utterance: str
    user: str
    offered: dict[str, str]
    state: Belief
    acts: list[DialogueAct]
    domain: str
    pointer: list[int] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    plan: list[str] | None = None
    sentences: list[TargetSentence] = field(default_factory=list)


@dataclass(kw_only=True)
class Corpus:
    """A dataset, prepared for training.

    Attributes:
        schema: Its schema, with the requests and user acts of its training split.
        tables: Its entities.
        names: The ids of the training dialogues.
        possible_values: By domain and slot, the values that its ontology lists.
        train: The training dialogues.
        validation: The validation dialogues.
        extra: Dialogues that train only the tracker.
    """

    schema: Schema
    tables: Tables
    names: list[str]
    possible_values: dict[str, dict[str, list[str]]]
    train: list[list[Example]]
    validation: list[list[Example]]
    extra: list[list[Example]]


def state_before(dialogue: list[Example], index: int) -> DialogueState:
    """As much as the encoder reads of the state in which the user says turn `index` of `dialogue`."""
    utterances = []
    for earlier in dialogue[:index]:
        utterances += [earlier.system_utterance, earlier.user]
    state = DialogueState(utterances=[*utterances, dialogue[index].system_utterance], offered=dialogue[index].offered)
    if index:
        last = dialogue[index - 1]
        state.belief, state.user_acts, state.domain = last.state, last.acts, last.domain
    return state
