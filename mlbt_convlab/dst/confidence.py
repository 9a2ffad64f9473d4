"""How sure the tracker is of each value: the support that the dialogue has given it, as a calibrated probability."""

import math
from collections.abc import Mapping
from dataclasses import replace

from mlbt_convlab.dialogue.belief import Pair, is_specific
from mlbt_convlab.dialogue.state import Support, Supports
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.reading import Prediction

_LARGEST_ODDS = 9.0
"""The log-odds beyond which one choice is no surer than another."""
_SURE = 1 / (1 + math.exp(-_LARGEST_ODDS))


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 1 - _SURE), _SURE)
    return math.log(bounded / (1 - bounded))


def _logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def supports_after(draft: Draft, prediction: Prediction) -> Supports:
    """The support of each value that the grounded turn `draft` holds."""
    supports: Supports = {}
    for pair, value in draft.values.items():
        domain, slot = pair
        earlier = draft.state.supports.get(domain, {}).get(slot)
        if draft.before.get(pair) != value:
            supports.setdefault(domain, {})[slot] = _of_new_value(draft, prediction, pair)
        elif earlier and earlier.value == value:
            supports.setdefault(domain, {})[slot] = _of_kept_value(draft, prediction, pair, earlier)
    return supports


def _gate_odds(draft: Draft, prediction: Prediction, pair: Pair) -> float:
    """The log-odds of the gate's choice, against the value if grounding has overruled that choice."""
    odds = _log_odds(prediction.gate_probabilities.get(pair, _SURE))
    return odds if draft.predicted.get(pair) == draft.values[pair] else -abs(odds)


def _is_stated(draft: Draft, pair: Pair) -> bool:
    return any(mention.is_wish for mention in draft.evidence(pair, draft.values[pair]))


def _of_new_value(draft: Draft, prediction: Prediction, pair: Pair) -> Support:
    return Support(
        value=draft.values[pair],
        gate=_gate_odds(draft, prediction, pair),
        decoder=_log_odds(prediction.value_probabilities.get(pair, _SURE)),
        kept=_LARGEST_ODDS,
        stated=_is_stated(draft, pair),
        doubted=pair in draft.turn.doubts,
    )


def _of_kept_value(draft: Draft, prediction: Prediction, pair: Pair, earlier: Support) -> Support:
    return replace(
        earlier,
        kept=min(earlier.kept, _gate_odds(draft, prediction, pair)),
        stated=earlier.stated or (pair[0] == draft.domain and _is_stated(draft, pair)),
        age=earlier.age + 1,
    )


def features(pair: Pair, support: Support) -> dict[str, float]:
    """The inputs of the logistic regression that calibrates a model, by name."""
    domain, slot = pair
    return {
        "bias": 1.0,
        f"slot {domain} {slot}": 1.0,
        f"stated {slot}": support.stated,
        "stated": support.stated,
        "doubted": support.doubted,
        "dontcare": not is_specific(support.value),
        "overruled": support.gate < 0,
        "gate": max(support.gate, 0),
        "gate's doubt": _logistic(-support.gate),
        "decoder": support.decoder,
        "decoder's doubt": _logistic(-support.decoder),
        "kept": support.kept,
        "age": math.log1p(support.age),
    }


def probability(calibration: Mapping[str, float], pair: Pair, support: Support) -> float:
    """That the value is right. With no `calibration`, it is the network's own least probability for the value."""
    if not calibration:
        return _logistic(min(max(support.gate, 0), support.decoder, max(support.kept, 0)))
    weighted = [calibration.get(name, 0.0) * value for name, value in features(pair, support).items()]
    return _logistic(sum(weighted))


def entropy(chance: float) -> float:
    """The entropy, in nats, of whether a value with this `chance` is right."""
    return sum((-one * math.log(one) for one in (chance, 1 - chance) if 0 < one < 1), 0.0)
