"""The tracker's confidence, under the keys that ConvLab's `VectorUncertainty` reads."""

from collections.abc import Mapping
from typing import Any

from mlbt_convlab.dialogue.acts import INFORM
from mlbt_convlab.dialogue.belief import filled
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dst.confidence import entropy, probability


def confidences(schema: Schema, calibration: Mapping[str, float], dialogue: DialogueState) -> dict[str, Any]:
    """Every slot's probability and entropy. Both are 0 for an empty slot, and a value from elsewhere is certain."""
    belief, probabilities, entropies = schema.full_belief(dialogue.belief), {}, {}
    for domain, slots in belief.items():
        probabilities[domain] = {slot: {INFORM: 0.0} for slot in slots}
        entropies[domain] = dict.fromkeys(slots, 0.0)
    for (domain, slot), value in filled(belief).items():
        support = dialogue.supports.get(domain, {}).get(slot)
        chance = probability(calibration, (domain, slot), support) if support and support.value == value else 1.0
        probabilities[domain][slot], entropies[domain][slot] = {INFORM: chance}, entropy(chance)
    return {"belief_state_probs": probabilities, "entropy": entropies}
