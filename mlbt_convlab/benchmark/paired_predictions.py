"""Pairing two systems' predictions for a corpus."""

from collections.abc import Sequence

import numpy as np

from mlbt_convlab.benchmark.breakdowns import domain_counts
from mlbt_convlab.benchmark.corpus_scores import CorpusScorer, Counts, ScoredDialogue, ScoredTurn, row_scores
from mlbt_convlab.benchmark.paired import shared_scores
from mlbt_convlab.benchmark.pairings import DifferingDialogue, PairedCounts, Pairing, TurnPair
from mlbt_convlab.benchmark.prediction_sources import PredictionSource, checked_predictions
from mlbt_convlab.benchmark.predictions import PredictedDialogue
from mlbt_convlab.benchmark.splits import Split
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.errors import MLBTError

ScoredPair = tuple[ScoredDialogue, ScoredDialogue]

_MAIN_SCORES = ("joint_accuracy", "inform", "success")


def _scored_pairs(a: Sequence[PredictedDialogue], b: Sequence[PredictedDialogue], split: Split) -> list[ScoredPair]:
    """The dialogues that both have, each scored on the turns that both have."""
    scorer, others = CorpusScorer(split.dataset), {one.dialogue.name: one for one in b}
    pairs = []
    for first in a:
        if second := others.get(first.dialogue.name):
            length = min(len(first.turns), len(second.turns))
            scored = [scorer.score(PredictedDialogue(one.dialogue, one.turns[:length])) for one in (first, second)]
            pairs.append((scored[0], scored[1]))
    return pairs


def _paired_counts(counts: Sequence[tuple[Counts, Counts]]) -> PairedCounts:
    a = np.array([first.as_row() for first, _ in counts], float)
    b = np.array([second.as_row() for _, second in counts], float)
    return PairedCounts(a, b, row_scores)


def _by_domain(pairs: Sequence[ScoredPair], schema: Schema) -> dict[str, PairedCounts]:
    """A domain's dialogues are those that count for it in either system's own evaluation."""
    found = {}
    for domain in sorted({domain for first, _ in pairs for domain in first.domains}):
        counts = [(domain_counts(a, domain, schema), domain_counts(b, domain, schema)) for a, b in pairs]
        if counted := [pair for pair in counts if pair != (Counts(), Counts())]:
            found[domain] = _paired_counts(counted)
    return found


def _lines(turn: ScoredTurn) -> list[str]:
    lines = [] if turn.predicted.response is None else [f"Reply: {turn.predicted.response}"]
    if turn.state is None:
        return lines
    errors = []
    for pair in wrong_pairs(turn.gold.state, turn.state):
        value, label = turn.state.get(pair, "empty"), turn.gold.state.get(pair, "empty")
        errors.append(f"Wrong {' '.join(pair)}: {value}, labelled {label}")
    return lines + (errors or ["The state is right."])


def _states_differ(a: ScoredTurn, b: ScoredTurn) -> bool:
    return a.state is not None and b.state is not None and bool(wrong_pairs(a.state, b.state))


def _differing(a: ScoredDialogue, b: ScoredDialogue) -> DifferingDialogue | None:
    """Two systems nearly always word their replies differently, so BLEU counts only where nothing else does."""
    shared = shared_scores(a.counts.scores(), b.counts.scores())
    scores = {name: shared[name] for name in _MAIN_SCORES if name in shared} or shared
    if all(first == second for first, second in scores.values()) and not any(map(_states_differ, a.turns, b.turns)):
        return None
    turns = []
    for first, second in zip(a.turns, b.turns, strict=True):
        turns.append(TurnPair([f"User: {first.gold.user}"], _lines(first), _lines(second)))
    return DifferingDialogue(name=a.dialogue.name, domains=a.domains, scores=scores, turns=turns)


def pair_predictions(a: PredictionSource, b: PredictionSource, split: Split) -> Pairing:
    """What `a` and `b` predict for the same dialogues of `split`."""
    first, second = checked_predictions(a, split), checked_predictions(b, split)
    pairs = _scored_pairs(first.dialogues, second.dialogues, split)
    if not pairs:
        raise MLBTError(f"{a.name} and {b.name} have no dialogue in common")
    notes = [f"{a.name}: {note}" for note in first.notes] + [f"{b.name}: {note}" for note in second.notes]
    return Pairing(
        kind="predictions",
        sizes=(len(first.dialogues), len(second.dialogues)),
        overall=_paired_counts([(one.counts, other.counts) for one, other in pairs]),
        domains=_by_domain(pairs, split.dataset.schema),
        differing=list(filter(None, (_differing(*pair) for pair in pairs))),
        notes=notes,
    )
