"""Running the engine along a corpus's dialogues. It sees their text, and its own states."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

from mlbt_convlab.benchmark.corpus_system import SystemFollower
from mlbt_convlab.data.dataset import Dialogue, Turn
from mlbt_convlab.dialogue.acts import SystemAct
from mlbt_convlab.dialogue.belief import Belief, nested
from mlbt_convlab.dialogue.state import DialogueState, Supports
from mlbt_convlab.dialogue.templates import untagged
from mlbt_convlab.engine import Engine, Exchange

_PLACEHOLDER = re.compile(r"\[[^\]]+\]")


class TurnRecord(TypedDict, total=False):
    """One turn in the exchange format.

    Attributes:
        state: The belief state after the user's turn.
        supports: What speaks for each of its values. It is never saved.
        response: The delexicalised reply.
        overruled: Whether a rule changed the network's first choice.
        active_domains: The domains that the reply is about.
        stateless: Set if the system that wrote the reply shows no state.
    """

    state: Belief
    supports: Supports
    response: str
    overruled: bool
    active_domains: list[str]
    stateless: bool


Predictions = dict[str, list[TurnRecord]]
"""The exchange format: each dialogue's turns, by its id."""


@dataclass(frozen=True)
class CorpusPredictor:
    """Call it with dialogues to get a model's predictions for them.

    Attributes:
        engine: The model and its database.
        replies: False predicts only states.
        rules: False lets the network's first choices stand.
        gold_states: The context-to-text setting: the labelled states replace the tracker's, and none is predicted.
        supports: Whether to record what speaks for each value, to calibrate the model by.
        batch_size: How many dialogues run in step.
        threads: How many batches run at once.
    """

    engine: Engine
    replies: bool = True
    rules: bool = True
    gold_states: bool = False
    supports: bool = False
    batch_size: int = 64
    threads: int = 1

    def __call__(self, dialogues: Sequence[Dialogue]) -> Predictions:
        """The predictions for every turn of `dialogues`, in their order."""
        ordered = sorted(dialogues, key=lambda dialogue: -len(dialogue.turns))
        batches = [ordered[at : at + self.batch_size] for at in range(0, len(ordered), self.batch_size)]
        found: Predictions = {}
        with ThreadPoolExecutor(self.threads) as pool:
            for predictions in pool.map(self._predict_batch, batches):
                found |= predictions
        return {dialogue.name: found[dialogue.name] for dialogue in dialogues}

    def _predict_batch(self, dialogues: Sequence[Dialogue]) -> Predictions:
        """`dialogues` are longest first, so those still going are always the first ones."""
        states = [DialogueState() for _ in dialogues]
        found: Predictions = {dialogue.name: [] for dialogue in dialogues}
        for index in range(len(dialogues[0].turns)):
            going = [dialogue for dialogue in dialogues if index < len(dialogue.turns)]
            exchanges = [self._exchange(dialogue.turns[index]) for dialogue in going]
            for state, exchange in zip(states, exchanges, strict=False):
                self._follower.follow(state, exchange.system)
            records = self._take_turn(states[: len(going)], exchanges)
            for dialogue, record in zip(going, records, strict=True):
                found[dialogue.name].append(record)
        return found

    @cached_property
    def _follower(self) -> SystemFollower:
        return SystemFollower(self.engine.database)

    def _exchange(self, turn: Turn) -> Exchange:
        return Exchange(turn.system_utterance, turn.user, nested(turn.state) if self.gold_states else None)

    def _take_turn(self, states: Sequence[DialogueState], exchanges: Sequence[Exchange]) -> list[TurnRecord]:
        if not self.replies or not self.engine.spec.can_reply:
            self.engine.track(states, exchanges)
            return [self._state_record(state) for state in states]
        replies, records = self.engine.respond(states, exchanges, rules=self.rules), []
        for state, reply in zip(states, replies, strict=True):
            record = self._state_record(state)
            record["response"] = exchange_text(reply.template)
            record["overruled"] = reply.overruled
            if self.engine.spec.config.network.policy:
                record["active_domains"] = reply.domains
            records.append(record)
        return records

    def _state_record(self, state: DialogueState) -> TurnRecord:
        if self.supports:
            return {"state": state.belief, "supports": state.supports}
        return {} if self.gold_states else {"state": state.belief}


def _standard_placeholder(found: re.Match[str]) -> str:
    slot = SystemAct.from_label(untagged(found[0])).slot
    return f"[{slot.replace(' ', '')}]"


def exchange_text(template: str) -> str:
    """`template` with the placeholders that other scorers know, such as `[pricerange]` for `[wanted price range]`."""
    return _PLACEHOLDER.sub(_standard_placeholder, template)
