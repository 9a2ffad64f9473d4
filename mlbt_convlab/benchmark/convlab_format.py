"""ConvLab's prediction format: a list with a sample for each user turn, which has `state` and `predictions.state`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mlbt_convlab.benchmark.corpus_scores import ScoredDialogue, ScoredTurn
from mlbt_convlab.benchmark.splits import DialogueIndex, Split
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.data.dataset import Dialogue, Turn
from mlbt_convlab.dialogue.belief import filled, nested, spelling_key
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.errors import MLBTError

Sample = Mapping[str, Any]

_KEYS = ("state", "response", "active_domains", "overruled")
"""The predictions that are scored. ConvLab's tools may add others, such as acts."""
_LEAST_AGREEMENT = 0.2
"""Two versions of a corpus agree on a larger share of their states. Samples that do not are in another order."""


def _predictions(turn: ScoredTurn) -> dict[str, Any]:
    predicted = turn.predicted
    fields = {
        "state": nested(turn.state or {}),
        "response": predicted.response,
        "active_domains": predicted.active_domains,
        "overruled": predicted.overruled,
    }
    return {key: value for key, value in fields.items() if value is not None}


def to_samples(scored: Sequence[ScoredDialogue], schema: Schema) -> Iterator[Sample]:
    """The turns of `scored`, as ConvLab's script reads them. It scores the slots of `state`, so all are there."""
    for one in scored:
        for turn in one.turns:
            if turn.state is None:
                raise MLBTError("--format convlab needs predicted states, and these predictions have none")
            yield {
                "dialogue_id": one.dialogue.dialogue_id or one.dialogue.name,
                "utt_idx": turn.gold.position,
                "speaker": "user",
                "utterance": turn.gold.user,
                "state": schema.full_belief(nested(turn.gold.state)),
                "predictions": _predictions(turn),
            }


def _has_label(sample: Sample, turn: Turn) -> bool:
    """Whether the sample's own `state` is the label of `turn`."""
    try:
        return not wrong_pairs(turn.state, filled(sample["state"]))
    except (KeyError, AttributeError, TypeError):
        return False


def _check_order(samples: Sequence[Sample], split: Split, source: str) -> None:
    """Samples with neither ids nor utterances must show in another way that none is left out or out of place."""
    turns = [turn for dialogue in split.dialogues for turn in dialogue.turns]
    agreeing = sum(map(_has_label, samples, turns))
    whole_counts = (len(turns), sum(len(dialogue.turns) for dialogue in split.chosen))
    if agreeing < len(samples) and len(samples) not in whole_counts:
        counts = f"{source} has {len(samples):,} samples for the split's {len(turns):,} user turns"
        raise MLBTError(f"{counts}; give each its 'dialogue_id' or its 'utterance'")
    if "state" in samples[0] and agreeing < _LEAST_AGREEMENT * len(samples):
        raise MLBTError(f"{source} is not in this split's order: its samples' own states are those of other turns")


def _dialogues_in_order(samples: Sequence[Sample], split: Split, source: str) -> list[Dialogue]:
    """Each sample's dialogue, if the samples follow the corpus from its start."""
    owners = [dialogue for dialogue in split.dialogues for _ in dialogue.turns]
    if len(samples) > len(owners):
        raise MLBTError(f"{source} has {len(samples):,} samples, but the split has {len(owners):,} user turns")
    if not all("utterance" in sample for sample in samples):
        _check_order(samples, split, source)
    return owners[: len(samples)]


def _check_turn(sample: Sample, dialogue: Dialogue, index: int, place: str) -> None:
    """Refuse a sample that is not for the turn at `index` of `dialogue`."""
    if index >= len(dialogue.turns):
        raise MLBTError(f"{place}: {dialogue.name} has only {len(dialogue.turns)} user turns")
    turn = dialogue.turns[index]
    expected = f"{place}: it should be user turn {index + 1} of {dialogue.name}"
    if sample.get("utt_idx", turn.position) != turn.position:
        raise MLBTError(f"{expected}, whose 'utt_idx' is {turn.position}; a sample is missing or out of order")
    if spelling_key(str(sample.get("utterance", turn.user))) != spelling_key(turn.user):
        raise MLBTError(f"{expected}, which has another 'utterance'; a sample is missing or out of order")


def from_samples(samples: Sequence[Any], split: Split, source: str) -> dict[str, list[Mapping[str, Any]]]:
    """The same predictions in the exchange format. The labels in the samples are never scored against.

    Args:
        samples: One or more. Each dialogue's are in order. Without a `dialogue_id`, so are the dialogues.
        split: The split that they are for.
        source: What an error calls them.
    """
    for number, sample in enumerate(samples, 1):
        if not isinstance(sample, Mapping) or not isinstance(sample.get("predictions"), Mapping):
            raise MLBTError(f"{source}, sample {number}: in ConvLab's format it must be an object with 'predictions'")
    if all("dialogue_id" in sample for sample in samples):
        index = DialogueIndex(split.dialogues)
        owners = [index.find(sample["dialogue_id"], source) for sample in samples]
    else:
        owners = _dialogues_in_order(samples, split, source)
    found: dict[str, list[Mapping[str, Any]]] = {}
    for number, (sample, dialogue) in enumerate(zip(samples, owners, strict=True), 1):
        turns = found.setdefault(dialogue.name, [])
        _check_turn(sample, dialogue, len(turns), f"{source}, sample {number}")
        turns.append({key: value for key, value in sample["predictions"].items() if key in _KEYS})
    return found
