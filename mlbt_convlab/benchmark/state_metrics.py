"""State-tracking metrics, by the rules of ConvLab's `dst/evaluate_unified_datasets.py`."""

from collections.abc import Iterable, Mapping, Set

from mlbt_convlab.benchmark.intervals import share
from mlbt_convlab.dialogue.belief import DONTCARE, Pair

State = Mapping[Pair, str]


def _options(value: str) -> set[str]:
    return set("".join(value.split()).lower().split("|"))


def wrong_pairs(gold: State, predicted: State) -> list[Pair]:
    """Case and spaces do not count, and any `|` alternative does."""
    return [
        pair
        for pair in {**gold, **predicted}
        if pair not in gold or pair not in predicted or not _options(gold[pair]) & _options(predicted[pair])
    ]


def _lenient(state: State) -> State:
    """The MLBT authors' rule: `dontcare` is no value, and a time has no colon."""
    return {pair: value.replace(":", "") for pair, value in state.items() if value != DONTCARE}


def _gates(state: State) -> dict[Pair, bool]:
    return {pair: value == DONTCARE for pair, value in state.items()}


STATE_COUNTS = 8


def state_counts(gold: State, predicted: State, pairs: Set[Pair]) -> list[int]:
    """Numbers that add up over turns, counting only `pairs`."""
    gold, predicted = ({pair: value for pair, value in state.items() if pair in pairs} for state in (gold, predicted))
    wrong = wrong_pairs(gold, predicted)
    lenient = not wrong or not wrong_pairs(_lenient(gold), _lenient(predicted))
    gates = _gates(gold) == _gates(predicted)
    return [1, not wrong, lenient, gates, len(pairs), len(wrong), len(gold.keys() - wrong), len(gold) + len(predicted)]


def state_scores(counts: Iterable[float]) -> dict[str, float | None]:
    turns, right, lenient, gates, slots, errors, hits, filled = counts
    return {
        "joint_accuracy": share(right, turns),
        "slot_accuracy": share(slots - errors, slots),
        "slot_f1": share(2 * hits, filled),
        "lenient_joint_accuracy": share(lenient, turns),
        "domain_slot_accuracy": share(gates, turns),
    }
