"""Running the engine along a corpus's dialogues. It sees their text, and its own states."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from mlbt_convlab.data.dataset import Dialogue
from mlbt_convlab.dialogue.acts import SystemAct
from mlbt_convlab.dialogue.belief import nested
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.templates import untagged
from mlbt_convlab.engine import Engine, Exchange

Predictions = dict[str, list[dict[str, Any]]]
"""The exchange format: for each dialogue id, each turn's `state`, `response` and `active_domains`."""


@dataclass(frozen=True)
class CorpusPredictor:
    engine: Engine
    replies: bool = True
    rules: bool = True
    gold_states: bool = False
    """The context-to-text setting: the labelled states replace the tracker's, and none is predicted."""
    batch_size: int = 64
    threads: int = 1

    def __call__(self, dialogues: Sequence[Dialogue]) -> Predictions:
        ordered = sorted(dialogues, key=lambda dialogue: -len(dialogue.turns))
        batches = [ordered[at : at + self.batch_size] for at in range(0, len(ordered), self.batch_size)]
        with ThreadPoolExecutor(self.threads) as pool:
            found = {name: turns for batch in pool.map(self._batch, batches) for name, turns in batch.items()}
        return {dialogue.name: found[dialogue.name] for dialogue in dialogues}

    def _batch(self, dialogues: Sequence[Dialogue]) -> Predictions:
        """`dialogues` are longest first, so those still going are always the first ones."""
        memories = [DialogueState() for _ in dialogues]
        found: Predictions = {dialogue.name: [] for dialogue in dialogues}
        for index in range(len(dialogues[0].turns)):
            dialogues = [dialogue for dialogue in dialogues if index < len(dialogue.turns)]
            memories = memories[: len(dialogues)]
            shown = [dialogue.turns[index] for dialogue in dialogues]
            exchanges = [
                Exchange(turn.system_utterance, turn.user, nested(turn.state) if self.gold_states else None)
                for turn in shown
            ]
            replies = []
            if self.replies and self.engine.spec.can_reply:
                replies = self.engine.respond(memories, exchanges, rules=self.rules)
            else:
                self.engine.track(memories, exchanges)
            turns: list[dict[str, Any]] = [{} if self.gold_states else {"state": memory.belief} for memory in memories]
            for turn, reply in zip(turns, replies, strict=False):
                turn |= {"response": exchange_text(reply.template), "overruled": reply.overruled}
                if self.engine.spec.config.network.policy:
                    turn["active_domains"] = reply.domains
            for dialogue, turn in zip(dialogues, turns, strict=True):
                found[dialogue.name].append(turn)
        return found


def exchange_text(template: str) -> str:
    """With the placeholders that other MultiWOZ scorers know, such as `[pricerange]` for `[wanted price range]`."""
    return re.sub(
        r"\[[^\]]+\]", lambda found: f"[{SystemAct.from_label(untagged(found[0])).slot.replace(' ', '')}]", template
    )
