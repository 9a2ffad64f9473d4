"""What the domain-level and slot-level layers attend to in a user's turn, as in Figure 3 of the MLBT paper."""

from collections.abc import Sequence
from typing import Any, cast

from torch import Tensor

from mlbt_convlab.data.dataset import Dialogue
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.engine import Engine, Exchange
from mlbt_convlab.model.sequence import USER
from mlbt_convlab.model.torch_runtime import TorchRuntime

_SAMPLES, _TURN = 3, 2


def turn_maps(engine: Engine, memory: DialogueState, heard: str, turn: str) -> dict[str, Any]:
    """Track a turn, and give each layer's attention to its tokens, averaged over heads. Needs the plain CPU runtime."""
    tracker, schema = cast(TorchRuntime, engine.runtime).network.tracker, engine.schema
    levels = {"Domain": (tracker.domain_level, schema.domains), "Slot": (tracker.slot_level, schema.slot_tokens)}
    weights: dict[tuple[str, int], Tensor] = {}
    hooks = [
        block.attention.softmax.register_forward_hook(
            lambda _, __, output, key=(level, layer): weights.update({key: output})
        )
        for level, (stack, _) in levels.items()
        for layer, block in enumerate((one for one in stack.each_block() if one.source in ("user", "context")), 1)
    ]
    try:
        reading = engine.track([memory], [Exchange(heard, turn)])
    finally:
        for hook in hooks:
            hook.remove()
    places = (reading.segments[0] == USER).nonzero()[0][1:-1]
    layers = [
        {
            "name": f"{level} level, layer {layer}",
            "rows": dict(zip(levels[level][1], found[0].mean(0)[:, places].tolist(), strict=True)),
        }
        for (level, layer), found in weights.items()
    ]
    tokens = [engine.spec.tokenizer.id_to_token(token) for token in reading.tokens[0, places].tolist()]
    return {"turn": turn, "tokens": tokens, "layers": layers}


def sample_maps(engine: Engine, dialogues: Sequence[Dialogue]) -> list[dict[str, Any]]:
    """The maps of an early turn in each of the first dialogues."""
    found = []
    for dialogue in [dialogue for dialogue in dialogues if dialogue.turns][:_SAMPLES]:
        memory = DialogueState()
        maps = [turn_maps(engine, memory, turn.system_utterance, turn.user) for turn in dialogue.turns[:_TURN]]
        found.append({"dialogue": dialogue.name, **maps[-1]})
    return found
