"""What the domain-level and slot-level layers attend to in a user's turn, as in Figure 3 of the MLBT paper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from mlbt_convlab.data.dataset import Dialogue
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.engine import Engine, Exchange
from mlbt_convlab.model.sequence import USER

if TYPE_CHECKING:
    from torch import Tensor

    from mlbt_convlab.model.torch_runtime import TorchRuntime

_SAMPLED_DIALOGUES = 3
_SAMPLED_TURN = 2


@dataclass(frozen=True)
class LayerMap:
    """One layer's attention. `rows` has, for each domain or slot, its weight on each token, averaged over heads."""

    name: str
    rows: dict[str, list[float]]


@dataclass(frozen=True, kw_only=True)
class TurnMaps:
    """Each layer's attention to the `tokens` of a user's `turn` in the named `dialogue`."""

    dialogue: str
    turn: str
    tokens: list[str]
    layers: list[LayerMap]


@dataclass
class _Recorder:
    """A forward hook that keeps a layer's attention weights, `[batch, heads, queries, length]`."""

    name: str
    queries: list[str]
    weights: Tensor | None = None

    def __call__(self, _module: object, _inputs: object, output: Tensor) -> None:
        self.weights = output


@contextmanager
def _recording(engine: Engine) -> Iterator[list[_Recorder]]:
    """Record the layers that attend to the user's turn."""
    tracker = cast("TorchRuntime", engine.runtime).network.tracker
    levels = (
        ("Domain", tracker.domain_level, engine.schema.domains),
        ("Slot", tracker.slot_level, engine.schema.slot_tokens),
    )
    recorders = []
    with ExitStack() as hooks:
        for level, stack, queries in levels:
            blocks = [block for block in stack.each_block() if block.source in ("user", "context")]
            for number, block in enumerate(blocks, 1):
                recorder = _Recorder(f"{level} level, layer {number}", queries)
                hooks.enter_context(block.attention.softmax.register_forward_hook(recorder))
                recorders.append(recorder)
        yield recorders


def _turn_maps(engine: Engine, dialogue: Dialogue) -> TurnMaps:
    *earlier, turn = dialogue.turns[:_SAMPLED_TURN]
    state = DialogueState()
    for before in earlier:
        engine.track([state], [Exchange(before.system_utterance, before.user)])
    with _recording(engine) as recorders:
        output = engine.track([state], [Exchange(turn.system_utterance, turn.user)])
    # The user's segment begins and ends with a marker.
    positions = (output.segments[0] == USER).nonzero()[0][1:-1]
    layers = []
    for recorder in recorders:
        if recorder.weights is not None:
            rows = recorder.weights[0].mean(0)[:, positions].tolist()
            layers.append(LayerMap(recorder.name, dict(zip(recorder.queries, rows, strict=True))))
    tokens = [engine.spec.tokenizer.id_to_token(token) or "" for token in output.tokens[0, positions].tolist()]
    return TurnMaps(dialogue=dialogue.name, turn=turn.user, tokens=tokens, layers=layers)


def sample_maps(engine: Engine, dialogues: Sequence[Dialogue]) -> list[TurnMaps]:
    """The maps of an early turn in each of the first `dialogues`. `engine` must run the torch modules on a CPU."""
    with_turns = [dialogue for dialogue in dialogues if dialogue.turns]
    return [_turn_maps(engine, dialogue) for dialogue in with_turns[:_SAMPLED_DIALOGUES]]
