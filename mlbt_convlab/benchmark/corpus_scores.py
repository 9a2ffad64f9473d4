"""Scoring predicted dialogues against a corpus: the totals, their intervals, and the style of the replies."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mlbt_convlab.benchmark.entity_matching import EntityMatcher
from mlbt_convlab.benchmark.intervals import bootstrap, rounded, share
from mlbt_convlab.benchmark.predicted_turns import PredictedTurn
from mlbt_convlab.benchmark.predictions import PredictedDialogue
from mlbt_convlab.benchmark.state_metrics import State, StateCounts, restricted, state_counts, state_scores
from mlbt_convlab.benchmark.task_metrics import (
    DomainOutcome,
    SystemTurn,
    TaskCounts,
    active_domains,
    goal_domains,
    task_counts,
    task_outcomes,
)
from mlbt_convlab.benchmark.text_metrics import (
    BleuCounts,
    bleu,
    bleu_counts,
    distinct_trigrams,
    placeholder_class,
    reference,
    standard_text,
)
from mlbt_convlab.data.dataset import Dataset, Dialogue, Turn
from mlbt_convlab.dialogue.belief import Pair, is_specific, nested

_CONTACT_CLASSES = ("PHONE", "ADDRESS", "POST")


class Counts(NamedTuple):
    """All that the scores are made from, for any number of turns."""

    state: StateCounts = StateCounts()
    text: BleuCounts = BleuCounts()
    task: TaskCounts = TaskCounts()

    def as_row(self) -> list[float]:
        """The numbers side by side, to be summed or resampled."""
        return [*self.state, *self.text, *self.task]

    @classmethod
    def from_row(cls, row: Iterable[float]) -> "Counts":
        """The inverse of `as_row`."""
        numbers = map(float, row)
        state = StateCounts(*islice(numbers, len(StateCounts._fields)))
        text = BleuCounts(*islice(numbers, len(BleuCounts._fields)))
        return cls(state, text, TaskCounts(*numbers))

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        """The sum of `parts`."""
        rows = [part.as_row() for part in parts]
        return cls.from_row(np.sum(rows, axis=0)) if rows else cls()

    def scores(self) -> dict[str, float | None]:
        """Each score by name. One that the data or the predictions cannot support is None."""
        inform = share(self.task.informed, self.task.dialogues)
        success = share(self.task.succeeded, self.task.dialogues)
        fluency, combined = bleu(self.text), None
        if inform is not None and success is not None and fluency is not None:
            combined = (inform + success) / 2 + fluency
        return state_scores(self.state) | {
            "inform": inform,
            "success": success,
            "bleu": fluency,
            "combined": combined,
            "lenient_inform": share(self.task.leniently_informed, self.task.dialogues),
            "lenient_success": share(self.task.leniently_succeeded, self.task.dialogues),
        }


@dataclass(frozen=True, kw_only=True)
class ScoredTurn:
    """A turn of the corpus beside its prediction.

    Attributes:
        gold: The corpus's turn.
        predicted: The system's.
        state: The predicted values of the dataset's tracked slots, or None if the system gives no states.
        text: The predicted reply in standard form; empty if the system gives no replies.
        reference: The corpus's reply in the same form; empty if the system gives no replies.
        counts: The turn's state and text counts.
    """

    gold: Turn
    predicted: PredictedTurn
    state: State | None
    text: str
    reference: str
    counts: Counts


@dataclass(frozen=True)
class ScoredDialogue:
    """A dialogue of the corpus, its scored turns, and how each domain of its goal went."""

    dialogue: Dialogue
    turns: list[ScoredTurn]
    outcomes: dict[str, DomainOutcome] = field(default_factory=dict)

    @cached_property
    def domains(self) -> list[str]:
        """The goal's domains or, without a goal, those of the labelled states."""
        labelled: dict[Pair, str] = {}
        for turn in self.dialogue.turns:
            labelled |= turn.state
        return goal_domains(self.dialogue) or list(nested(labelled))

    @cached_property
    def counts(self) -> Counts:
        """Its turns' counts, with its own for Inform and Success."""
        return Counts.total(turn.counts for turn in self.turns)._replace(task=task_counts(self.outcomes.values()))


@dataclass(frozen=True, kw_only=True)
class ReplyStyle:
    """The measures that show whether Inform and Success were bought by saying too much.

    Attributes:
        mean_length: Tokens a reply.
        distinct_trigrams: Different trigrams in all the replies.
        unrequested_contacts: Phones, addresses and postcodes in turns whose user did not ask for them.
    """

    mean_length: float
    distinct_trigrams: int
    unrequested_contacts: int


def _system_turns(turns: Sequence[ScoredTurn]) -> list[SystemTurn]:
    """Replies that come without states get the labelled ones, which in the standard scorer have no `dontcare`."""
    states: list[State] = []
    for turn in turns:
        labelled = {pair: value for pair, value in turn.gold.state.items() if is_specific(value)}
        states.append(labelled if turn.predicted.state is None else turn.predicted.state)
    system_turns = []
    for turn, state, judged in zip(turns, states, active_domains(states), strict=True):
        given = turn.predicted.active_domains
        system_turns.append(SystemTurn(turn.text, state, judged if given is None else given))
    return system_turns


def row_scores(row: Iterable[float]) -> dict[str, float | None]:
    """The scores that a sum of `Counts.as_row` gives."""
    return Counts.from_row(row).scores()


class CorpusScorer:
    """Scores predicted dialogues of one dataset."""

    def __init__(self, dataset: Dataset) -> None:
        """Score on the slots that `dataset` tracks. Inform and Success also need its tables and goals."""
        self._pairs = set(dataset.schema.pairs)
        self._matcher = EntityMatcher(dataset.tables, dataset.schema) if dataset.tables else None

    def score(self, predicted: PredictedDialogue) -> ScoredDialogue:
        """Score a dialogue that has at least one predicted turn."""
        dialogue = predicted.dialogue
        turns = list(map(self._score_turn, dialogue.turns, predicted.turns))
        if self._matcher is None or predicted.turns[0].response is None or predicted.turns[0].stateless:
            return ScoredDialogue(dialogue, turns)
        return ScoredDialogue(dialogue, turns, task_outcomes(self._matcher, dialogue, _system_turns(turns)))

    def _score_turn(self, gold: Turn, predicted: PredictedTurn) -> ScoredTurn:
        state, text, target, counts = None, "", "", Counts()
        if predicted.state is not None:
            state = restricted(predicted.filled_state, self._pairs)
            counts = Counts(state=state_counts(gold.state, state, self._pairs))
        if predicted.response is not None:
            text, target = standard_text(predicted.response), standard_text(reference(gold))
            if gold.reply:
                counts = counts._replace(text=bleu_counts(text, target))
        return ScoredTurn(gold=gold, predicted=predicted, state=state, text=text, reference=target, counts=counts)


def all_turns(scored: Iterable[ScoredDialogue]) -> list[ScoredTurn]:
    """The turns of all the dialogues, in order."""
    turns = []
    for dialogue in scored:
        turns += dialogue.turns
    return turns


def _reply_style(turns: Sequence[ScoredTurn], texts: Sequence[str], tokens: float) -> ReplyStyle:
    unrequested = 0
    for turn, text in zip(turns, texts, strict=True):
        requested = {placeholder_class(act.slot) for act in turn.gold.user_acts if act.intent == "request"}
        unrequested += len([kind for kind in _CONTACT_CLASSES if kind in text and kind not in requested])
    mean_length = round(tokens / len(texts), 2)
    return ReplyStyle(
        mean_length=mean_length, distinct_trigrams=distinct_trigrams(texts), unrequested_contacts=unrequested
    )


def _reply_summary(turns: Sequence[ScoredTurn], counts: BleuCounts) -> dict[str, Any] | None:
    if turns[0].predicted.response is None:
        return None
    model = _reply_style(turns, [turn.text for turn in turns], counts.length)
    corpus = _reply_style(turns, [turn.reference for turn in turns], counts.reference_length)
    flags = [turn.predicted.overruled for turn in turns if turn.predicted.overruled is not None]
    return {"model": asdict(model), "corpus": asdict(corpus)} | rounded(
        {"overruled": share(flags.count(True), len(flags))}
    )


def summarise(scored: Sequence[ScoredDialogue]) -> dict[str, Any]:
    """The scores of one dialogue or more, with their intervals and the replies' style, ready for JSON."""
    counts, turns = [dialogue.counts for dialogue in scored], all_turns(scored)
    total = Counts.total(counts)
    rows = np.array([one.as_row() for one in counts])
    return {
        **rounded(total.scores()),
        "dialogues": len(scored),
        "turns": len(turns),
        "intervals": bootstrap(rows, row_scores),
        "replies": _reply_summary(turns, total.text),
    }
