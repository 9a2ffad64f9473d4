"""Scoring predictions against a corpus: the totals, their intervals, and the breakdowns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.benchmark.intervals import bootstrap, rounded, share
from mlbt_convlab.benchmark.predictions import Predicted
from mlbt_convlab.benchmark.state_metrics import STATE_COUNTS, state_counts, state_scores, wrong_pairs
from mlbt_convlab.benchmark.task_metrics import TaskScorer, active_domains
from mlbt_convlab.benchmark.text_metrics import bleu, bleu_counts, distinct_trigrams, reference, standard_text
from mlbt_convlab.data.dataset import Dataset, Dialogue
from mlbt_convlab.dialogue.database import Database

_STATE, _BLEU, _TASK = slice(0, STATE_COUNTS), slice(STATE_COUNTS, STATE_COUNTS + 10), slice(-3, None)
_CONTACT_CLASSES = ("PHONE", "ADDRESS", "POST")


@dataclass
class Scored:
    dialogue: Dialogue
    predicted: list[Predicted]
    texts: list[str]
    references: list[str]
    task: dict[str, tuple[bool, bool]]
    counts: NDArray[Any]
    """A row for each turn. The dialogue's Inform and Success are in the last one."""

    @property
    def domains(self) -> list[str]:
        goal = {**self.dialogue.constraints, **self.dialogue.requests}
        return list(goal or dict.fromkeys(domain for turn in self.dialogue.turns for domain, _ in turn.state))


def measure(total: NDArray[Any]) -> dict[str, float | None]:
    """A score that the data or the predictions cannot support is None."""
    dialogues, informed, succeeded = total[_TASK]
    inform, success = share(informed, dialogues), share(succeeded, dialogues)
    fluency = bleu(total[_BLEU].tolist()) if total[_BLEU][-1] else None
    combined = None if inform is None or success is None or fluency is None else (inform + success) / 2 + fluency
    return state_scores(total[_STATE]) | {"inform": inform, "success": success, "bleu": fluency, "combined": combined}


class Evaluation:
    def __init__(self, dataset: Dataset, aligned: Sequence[tuple[Dialogue, list[Predicted]]]) -> None:
        self._pairs = {(domain, slot) for domain, slots in dataset.schema.tracked.items() for slot in slots}
        self._task = TaskScorer(Database(dataset.tables, dataset.schema)) if dataset.tables else None
        self.scored = [self._score(dialogue, predicted) for dialogue, predicted in aligned if predicted]

    def _score(self, dialogue: Dialogue, predicted: list[Predicted]) -> Scored:
        """Replies that come without states are scored on the gold ones."""
        turns = dialogue.turns[: len(predicted)]
        texts = [standard_text(turn.response) for turn in predicted if turn.response is not None]
        references = [standard_text(reference(turn)) for turn in turns] if texts else []
        counts = np.zeros((len(turns), _BLEU.stop + 3))
        for index, (turn, guess) in enumerate(zip(turns, predicted, strict=True)):
            if guess.state is not None:
                counts[index, _STATE] = state_counts(turn.state, guess.state, self._pairs)
            if texts and turn.reply:
                counts[index, _BLEU] = bleu_counts(texts[index], references[index])
        task = {}
        if texts and self._task and (dialogue.constraints or dialogue.requests):
            states = [
                turn.state if guess.state is None else guess.state for turn, guess in zip(turns, predicted, strict=True)
            ]
            domains = [
                judged if guess.active_domains is None else guess.active_domains
                for guess, judged in zip(predicted, active_domains(states), strict=True)
            ]
            task = self._task.score(dialogue, texts, states, domains)
            counts[-1, _TASK] = 1, all(matched for matched, _ in task.values()), all(map(all, task.values()))
        return Scored(dialogue, predicted, texts, references, task, counts)

    def summary(self) -> dict[str, Any]:
        totals = np.array([one.counts.sum(0) for one in self.scored])
        size = {"dialogues": len(self.scored), "turns": sum(len(one.predicted) for one in self.scored)}
        return (
            rounded(measure(totals.sum(0))) | size | {"intervals": bootstrap(totals, measure), "replies": self._style()}
        )

    def _unrequested(self, one: Scored, texts: Sequence[str]) -> int:
        """Phones, addresses and postcodes in turns whose user did not ask for them."""
        count = 0
        for turn, text in zip(one.dialogue.turns, texts, strict=False):
            asked = standard_text(" ".join(f"[{act.slot}]" for act in turn.user_acts if act.intent == "request"))
            count += sum(kind in text and kind not in asked for kind in _CONTACT_CLASSES)
        return count

    def _style(self) -> dict[str, Any] | None:
        """The measures that show whether Inform and Success were bought by saying too much."""
        if not self.scored[0].texts:
            return None
        style: dict[str, Any] = {}
        lengths = sum(one.counts[:, _BLEU][:, -2:].sum(0) for one in self.scored)
        for name, field, length in (("model", "texts", lengths[0]), ("corpus", "references", lengths[1])):  # type: ignore[index]
            texts = [text for one in self.scored for text in getattr(one, field)]
            unrequested = sum(self._unrequested(one, getattr(one, field)) for one in self.scored)
            style[name] = {
                "mean_length": round(float(length) / len(texts), 2),
                "distinct_trigrams": distinct_trigrams(texts),
                "unrequested_contacts": unrequested,
            }
        flags = [turn.overruled for one in self.scored for turn in one.predicted if turn.overruled is not None]
        return style | rounded({"overruled": share(sum(flags), len(flags))})

    def _group(self, members: Sequence[Scored]) -> dict[str, Any]:
        total = sum((one.counts.sum(0) for one in members), np.zeros(_BLEU.stop + 3))
        return {"dialogues": len(members), **rounded(measure(total))}

    def by_breadth(self) -> dict[str, dict[str, Any]]:
        single = [one for one in self.scored if len(one.domains) <= 1]
        several = [one for one in self.scored if len(one.domains) > 1]
        return {"single-domain": self._group(single), "multi-domain": self._group(several)}

    def by_domain(self) -> dict[str, dict[str, Any]]:
        """State scores count the turns with a value in the domain; the others, its single-domain dialogues."""
        found = {}
        for domain in sorted({domain for one in self.scored for domain in one.domains}):
            pairs = {pair for pair in self._pairs if pair[0] == domain}
            counts = [
                state_counts(turn.state, guess.state, pairs)
                for one in self.scored
                for turn, guess in zip(one.dialogue.turns, one.predicted, strict=False)
                if guess.state is not None and pairs & {*turn.state, *guess.state}
            ]
            alone = self._group([one for one in self.scored if one.domains == [domain]])
            found[domain] = alone | rounded(state_scores(np.sum(counts or [[0] * STATE_COUNTS], 0)))
        return found

    def by_turn(self) -> dict[str, dict[str, Any]]:
        found = {}
        for index in range(max(len(one.counts) for one in self.scored)):
            rows = [one.counts[index] for one in self.scored if index < len(one.counts)]
            scores = rounded(measure(np.sum(rows, 0)))
            found[str(index + 1)] = {
                "dialogues": len(rows),
                **{n: scores[n] for n in ("joint_accuracy", "slot_accuracy", "bleu")},
            }
        return found

    def slot_errors(self) -> dict[str, dict[str, int]]:
        """By slot, worst first, the turns in which its value was missed, added or wrong."""
        errors: dict[str, Counter[str]] = {}
        for one in self.scored:
            for turn, guess in zip(one.dialogue.turns, one.predicted, strict=False):
                for pair in wrong_pairs(turn.state, guess.state) if guess.state is not None else ():
                    kind = "added" if pair not in turn.state else "wrong" if pair in (guess.state or ()) else "missed"
                    errors.setdefault(" ".join(pair), Counter())[kind] += 1
        ranked = sorted(errors.items(), key=lambda item: -item[1].total())
        return {slot: {"errors": c.total(), **{k: c[k] for k in ("missed", "added", "wrong")}} for slot, c in ranked}
