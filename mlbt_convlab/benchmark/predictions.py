"""Reading anyone's predictions in the exchange format, and checking that they can be scored fairly."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlbt_convlab.benchmark.predicted_turns import PredictedTurn, TurnReader
from mlbt_convlab.benchmark.prediction_names import NameReader
from mlbt_convlab.benchmark.splits import DialogueIndex
from mlbt_convlab.benchmark.text_metrics import PLACEHOLDER
from mlbt_convlab.data.dataset import Dialogue
from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_bytes

_MOST_MISSING_TURNS = 0.05
_MOST_STRAY_NONES = 0.05
"""A larger share of `none` among a file's values is its way to write an empty slot."""
_MOST_STRAY_DIALOGUES = 0.02
"""An unknown name in a larger share of a file's dialogues is its way to spell something, and no slip of its model."""
_ENOUGH_REPLIES = 50
"""So many delexicalised replies would have a placeholder somewhere."""
_NAMES_IN_A_NOTE = 3


@dataclass(frozen=True)
class PredictedDialogue:
    """A dialogue of the corpus, and a system's predictions for its turns, from the first."""

    dialogue: Dialogue
    turns: list[PredictedTurn]


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """How much of a split was scored.

    Attributes:
        dialogues: The dialogues that have a predicted turn.
        split_dialogues: All the split's dialogues.
        turns: The predicted turns.
        split_turns: All the split's turns.
        missing_turns: The turns without a prediction in the dialogues that the predictions name.
    """

    dialogues: int
    split_dialogues: int
    turns: int
    split_turns: int
    missing_turns: int

    def describe(self, split: str) -> str:
        """In words, for the split of that name."""
        dialogues = f"{self.dialogues:,} of the {self.split_dialogues:,} {split} dialogues"
        return f"{dialogues}, {self.turns:,} of the {self.split_turns:,} turns"


def read_predictions_file(path: Path) -> Any:
    """The JSON in a file. An object that has a key twice is an error, since one of the values would be lost."""

    def unique(items: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(items)
        if len(found) < len(items):
            [(key, _)] = Counter(key for key, _ in items).most_common(1)
            raise MLBTError(f"{path} has the key '{key}' twice in one object")
        return found

    try:
        return json.loads(read_bytes(path), object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data" and error.colno == 1:
            raise MLBTError(f"{path} has one record a line, as transcripts do; predictions are one value") from error
        raise MLBTError(f"{path} is not valid JSON: {error}") from error


def _read_turns(raw: object, dialogue: Dialogue, reader: TurnReader, place: str) -> list[PredictedTurn]:
    if not isinstance(raw, list) or len(raw) > len(dialogue.turns):
        raise MLBTError(f"{place}: expected a list of at most {len(dialogue.turns)} turns")
    turns = []
    for number, turn in enumerate(raw, 1):
        try:
            turns.append(reader.read(turn))
        except MLBTError as error:
            raise MLBTError(f"{place}, turn {number}: {error}") from None
    return turns


def _all_turns(predicted: Sequence[PredictedDialogue]) -> Iterator[PredictedTurn]:
    for one in predicted:
        yield from one.turns


def align(raw: object, dialogues: Sequence[Dialogue], schema: Schema, source: str) -> list[PredictedDialogue]:
    """Put each predicted dialogue beside the corpus's, in the corpus's order.

    Args:
        raw: Predictions in the exchange format.
        dialogues: The split that they are for.
        schema: The dataset's domains and slots.
        source: What an error calls the predictions.
    """
    if not isinstance(raw, Mapping):
        raise MLBTError(f"{source} must be an object that maps dialogue ids to lists of turns, or a list of samples")
    index = DialogueIndex(dialogues)
    reader, found = TurnReader(NameReader(schema)), {}
    for given, turns in raw.items():
        dialogue = index.find(given, source)
        if dialogue.name in found:
            raise MLBTError(f"{source} has the dialogue '{dialogue.name}' twice, once as '{given}'")
        found[dialogue.name] = _read_turns(turns, dialogue, reader, f"{source}, dialogue {given}")
    predicted = [PredictedDialogue(one, found[one.name]) for one in dialogues if one.name in found]
    for field in ("state", "response"):
        _require_in_all_or_none(field, predicted, source)
    return predicted


def _require_in_all_or_none(field: str, predicted: Sequence[PredictedDialogue], source: str) -> None:
    if all(getattr(turn, field) is None for turn in _all_turns(predicted)):
        return
    for one in predicted:
        for number, turn in enumerate(one.turns, 1):
            if getattr(turn, field) is None:
                place = f"{source}, dialogue {one.dialogue.name}, turn {number}"
                raise MLBTError(f"{place}: it lacks the '{field}' that other turns have")


def measure_coverage(predicted: Sequence[PredictedDialogue], split: Sequence[Dialogue]) -> Coverage:
    """How much of `split` the predictions are for."""
    turns = sum(len(one.turns) for one in predicted)
    return Coverage(
        dialogues=len([one for one in predicted if one.turns]),
        split_dialogues=len(split),
        turns=turns,
        split_turns=sum(len(dialogue.turns) for dialogue in split),
        missing_turns=sum(len(one.dialogue.turns) for one in predicted) - turns,
    )


def require_whole_dialogues(coverage: Coverage, source: str) -> None:
    """Refuse dialogues that are cut short. Early turns are the easy ones, so they would score too well."""
    own_turns = coverage.turns + coverage.missing_turns
    if coverage.missing_turns > _MOST_MISSING_TURNS * own_turns:
        lack = f"{source} lacks {coverage.missing_turns:,} of its dialogues' {own_turns:,} turns"
        raise MLBTError(f"{lack}, which is over {_MOST_MISSING_TURNS:.0%}; give --partial to score those it has")


def require_placeholders(predicted: Sequence[PredictedDialogue], source: str) -> None:
    """Refuse replies that have values where the metrics look for placeholders."""
    replies = [turn.response for turn in _all_turns(predicted) if turn.response is not None]
    if len(replies) >= _ENOUGH_REPLIES and not any(map(PLACEHOLDER.search, replies)):
        raise MLBTError(f"No reply in {source} has a placeholder such as [name]; replies must be delexicalised")


def check_names(predicted: Sequence[PredictedDialogue], source: str, *, strict: bool = True) -> list[str]:
    """A note on unknown domains, slots and placeholders. If `strict`, one that is used throughout is refused."""
    dialogues_by_name: Counter[str] = Counter()
    for one in predicted:
        names = set().union(*(turn.unknown_names for turn in one.turns))
        dialogues_by_name.update(sorted(names))
    if not dialogues_by_name:
        return []
    commonest = dialogues_by_name.most_common(_NAMES_IN_A_NOTE)
    name, count = commonest[0]
    if strict and count > _MOST_STRAY_DIALOGUES * len(predicted):
        use = f"{source} has {name} in {count:,} of its {len(predicted):,} dialogues"
        raise MLBTError(f"{use}, but the dataset has no such name; respell or remove it")
    examples = ", ".join(name for name, _ in commonest)
    return [f"Names that the dataset lacks were passed over ({len(dialogues_by_name)}), such as {examples}."]


def untracked_note(predicted: Sequence[PredictedDialogue], schema: Schema) -> list[str]:
    """A note if the states have MultiWOZ's slots where the dataset, whose `schema` is given, does not track them."""
    untracked = set(multiwoz_schema().pairs) - set(schema.pairs)
    used: set[Pair] = set()
    for turn in _all_turns(predicted):
        used |= untracked.intersection(turn.state or ())
    if not used:
        return []
    examples = ", ".join(map(" ".join, sorted(used)[:_NAMES_IN_A_NOTE]))
    return [f"Slots that the dataset does not track were passed over ({len(used)}), such as {examples}."]


def settle_nones(predicted: Sequence[PredictedDialogue]) -> list[str]:
    """Empty the slots that hold `none`, if that is how the file writes an empty slot. Returns a note if it is not."""
    turns = [turn for turn in _all_turns(predicted) if turn.state]
    values = sum(len(turn.state or ()) for turn in turns)
    nones = values - sum(len(turn.filled_state) for turn in turns)
    if nones > _MOST_STRAY_NONES * values:
        for turn in turns:
            turn.state = turn.filled_state
    elif nones and turns[0].response is not None:
        return [f"{nones:,} of the {values:,} values are 'none'. As in the standard scorer, they match no entity."]
    return []
