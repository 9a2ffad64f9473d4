"""Giving a dataset's dialogues the states of another version of MultiWOZ."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mlbt_convlab.data.dataset import Dialogue, id_key
from mlbt_convlab.data.original_format import original_dialogues, original_states
from mlbt_convlab.dialogue.belief import DONTCARE, Pair, is_specific, spelling_key
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.errors import MLBTError

State = dict[Pair, str]

_EMPTY = ("", "none", "not mentioned", "?")
_ALTERNATIVES = re.compile(r"[<>|]")


def _label(value: str) -> str:
    """A value as the unified format spells it. Version 2.4 also joins alternatives with `<` and `>`."""
    if value.lower() in _EMPTY:
        return ""
    if not is_specific(value):
        return DONTCARE
    return "|".join(filter(None, _ALTERNATIVES.split(value)))


def _tracked_state(values: Mapping[Pair, str], pairs: Mapping[Pair, Pair]) -> State:
    """`pairs` gives the dataset's slots by their spelling keys."""
    state = {}
    for (domain, slot), value in values.items():
        label = _label(value)
        if label and (pair := pairs.get((domain.lower(), spelling_key(slot)))):
            state[pair] = label
    return state


@dataclass(frozen=True)
class Labels:
    """The `states` that the file at `path` gives some dialogues, by name and turn."""

    path: Path
    states: dict[str, list[State]]

    @classmethod
    def read(cls, path: Path, dialogues: Sequence[Dialogue], schema: Schema) -> "Labels":
        """Read a file in MultiWOZ's original format, keeping what is about `dialogues` and the slots of `schema`."""
        wanted = {dialogue.name for dialogue in dialogues}
        pairs = {(domain.lower(), spelling_key(slot)): (domain, slot) for domain, slot in schema.pairs}
        states: dict[str, list[State]] = {}
        for given, record in original_dialogues(path):
            key = id_key(given)
            if key in states:
                raise MLBTError(f"{path} has the dialogue '{key}' twice")
            if key in wanted:
                turns = original_states(record, f"{path}, dialogue {given}")
                states[key] = [_tracked_state(values, pairs) for values in turns]
        return cls(path, states)

    def lack(self, dialogues: Sequence[Dialogue]) -> str | None:
        """In words, which of `dialogues` the file does not label turn for turn, if there are any."""
        unlabelled = [dialogue for dialogue in dialogues if not self.covers(dialogue)]
        if not unlabelled:
            return None
        first = unlabelled[0]
        states = self.states.get(first.name)
        cause = "is not in it" if states is None else f"has {len(states)} user turns there and {len(first.turns)} here"
        count = f"{len(unlabelled):,} of the {len(dialogues):,} dialogues"
        return f"{self.path} has no labels for {count} ({first.name} {cause})"

    def covers(self, dialogue: Dialogue) -> bool:
        """Whether the file has a state for each turn of `dialogue`, and no more."""
        states = self.states.get(dialogue.name)
        return states is not None and len(states) == len(dialogue.turns)

    def applied(self, dialogue: Dialogue) -> Dialogue:
        """A copy of `dialogue` with the file's states, or `dialogue` itself if the file does not cover it."""
        if not self.covers(dialogue):
            return dialogue
        states = self.states[dialogue.name]
        turns = [replace(turn, state=state) for turn, state in zip(dialogue.turns, states, strict=True)]
        return replace(dialogue, turns=turns)
