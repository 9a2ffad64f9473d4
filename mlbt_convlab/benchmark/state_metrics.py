"""State-tracking metrics, by the rules of ConvLab's `dst/evaluate_unified_datasets.py`."""

import unicodedata
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from mlbt_convlab.benchmark.intervals import share
from mlbt_convlab.dialogue.belief import DONTCARE, Pair

State = Mapping[Pair, str]
"""The values that are not empty, by domain and slot."""


class StateCounts(NamedTuple):
    """Numbers that add up over turns.

    Attributes:
        turns: The turns counted.
        right_turns: Those in which every slot agrees.
        leniently_right_turns: Those in which every slot agrees by the MLBT authors' rule.
        right_gate_turns: Those in which the same slots are empty, `dontcare` and filled.
        slots: The slots compared, empty ones too.
        wrong_slots: Those that disagree.
        right_values: The labelled values that were predicted.
        values: The labelled values plus the predicted ones.
    """

    turns: float = 0
    right_turns: float = 0
    leniently_right_turns: float = 0
    right_gate_turns: float = 0
    slots: float = 0
    wrong_slots: float = 0
    right_values: float = 0
    values: float = 0


def _alternatives(value: str) -> set[str]:
    text = unicodedata.normalize("NFC", value).lower()
    return set("".join(text.split()).split("|"))


def wrong_pairs(gold: State, predicted: State) -> list[Pair]:
    """The slots on which two states disagree. Case and spaces do not count, and any `|` alternative does."""
    wrong = []
    for pair in {**gold, **predicted}:
        is_in_both = pair in gold and pair in predicted
        if not is_in_both or _alternatives(gold[pair]).isdisjoint(_alternatives(predicted[pair])):
            wrong.append(pair)
    return wrong


def restricted(state: State, pairs: Set[Pair]) -> State:
    """The part of `state` that is about `pairs`."""
    return {pair: value for pair, value in state.items() if pair in pairs}


def _lenient(state: State) -> State:
    """The MLBT authors' rule: `dontcare` is no value, and a time has no colon."""
    return {pair: value.replace(":", "") for pair, value in state.items() if value != DONTCARE}


def _gates(state: State) -> dict[Pair, bool]:
    return {pair: value == DONTCARE for pair, value in state.items()}


def state_counts(gold: State, predicted: State, pairs: Set[Pair]) -> StateCounts:
    """Compare one turn's `predicted` state with its `gold` one, on `pairs` alone."""
    gold, predicted = restricted(gold, pairs), restricted(predicted, pairs)
    wrong = wrong_pairs(gold, predicted)
    is_leniently_right = not wrong or not wrong_pairs(_lenient(gold), _lenient(predicted))
    return StateCounts(
        turns=1,
        right_turns=0 if wrong else 1,
        leniently_right_turns=1 if is_leniently_right else 0,
        right_gate_turns=1 if _gates(gold) == _gates(predicted) else 0,
        slots=len(pairs),
        wrong_slots=len(wrong),
        right_values=len(gold.keys() - wrong),
        values=len(gold) + len(predicted),
    )


def state_scores(counts: Iterable[float]) -> dict[str, float | None]:
    """The percentages that a sum of `StateCounts` gives. Each is None if nothing was counted for it."""
    total = StateCounts(*counts)
    return {
        "joint_accuracy": share(total.right_turns, total.turns),
        "slot_accuracy": share(total.slots - total.wrong_slots, total.slots),
        "slot_f1": share(2 * total.right_values, total.values),
        "lenient_joint_accuracy": share(total.leniently_right_turns, total.turns),
        "domain_slot_accuracy": share(total.right_gate_turns, total.turns),
    }
