"""A sample: one turn with its context and its targets, as the network is shown it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mlbt_convlab.data.examples import Example, state_before
from mlbt_convlab.dialogue.belief import Pair, filled
from mlbt_convlab.dialogue.intents import ValueRole
from mlbt_convlab.model.inputs import Observation, observe


class RoleSpan(NamedTuple):
    """Characters of the user's turn, and their role. None means that it is not known."""

    start: int
    end: int
    role: ValueRole | None


@dataclass(kw_only=True)
class Sample:
    """Augmentation changes a sample in place, and never the example behind it.

    Attributes:
        seen: The input.
        state: The belief state after the turn.
        example: The other targets.
        intents: The intent labels that are known, each true or false.
        roles: The values in the user's turn; None to find them from the state.
        invented: By an invented value that the tables are taken to hold, the label of its link.
        trains_tracker: Whether the state, the requests and the user acts are known.
        trains_domain: Whether the domain is known.
    """

    seen: Observation
    state: dict[Pair, str]
    example: Example
    intents: dict[str, bool] = field(default_factory=dict)
    roles: list[RoleSpan] | None = None
    invented: dict[str, str] = field(default_factory=dict)
    trains_tracker: bool = True
    trains_domain: bool = True


def sample_of(dialogue: list[Example], index: int) -> Sample:
    """Turn `index` of `dialogue`, as it stands in the corpus."""
    example = dialogue[index]
    seen = observe(state_before(dialogue, index), example.user)
    return Sample(seen=seen, state=filled(example.state), example=example)
