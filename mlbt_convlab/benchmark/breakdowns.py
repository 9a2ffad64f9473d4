"""Corpus scores split by domain, by turn and by slot."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mlbt_convlab.benchmark.corpus_scores import Counts, ScoredDialogue, all_turns
from mlbt_convlab.benchmark.intervals import rounded
from mlbt_convlab.benchmark.state_metrics import State, state_counts, wrong_pairs
from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.schema import Schema

Row = dict[str, float | None]
Table = dict[str, Row]
"""By a row's name and a column's, a count or a score."""


@dataclass(frozen=True)
class Breakdowns:
    """The tables that can be made from `scored` dialogues of a dataset that has `schema`."""

    scored: Sequence[ScoredDialogue]
    schema: Schema

    def by_breadth(self) -> Table:
        """The scores of single-domain and of multi-domain dialogues."""
        single = [one.counts for one in self.scored if len(one.domains) <= 1]
        several = [one.counts for one in self.scored if len(one.domains) > 1]
        return {"single-domain": _row(single), "multi-domain": _row(several)}

    def by_domain(self, labelled_only: bool = False) -> Table:
        """State scores count the turns with a value in the domain; the others, its single-domain dialogues.

        With `labelled_only`, as in the MLBT paper, a turn counts only if the label has such a value.
        """
        table = {}
        for domain in sorted({domain for one in self.scored for domain in one.domains}):
            total = Counts.total(domain_counts(one, domain, self.schema, labelled_only) for one in self.scored)
            alone = [one for one in self.scored if one.domains == [domain]]
            table[domain] = {"dialogues": len(alone), **rounded(total.scores())}
        return table

    def by_turn(self) -> Table:
        """The state scores and BLEU of the dialogues' first turns, their second turns, and so on."""
        counts: dict[str, list[Counts]] = {}
        for one in self.scored:
            for number, turn in enumerate(one.turns, 1):
                counts.setdefault(str(number), []).append(turn.counts)
        return {number: _row(members) for number, members in counts.items()}

    def slot_errors(self) -> Table:
        """By slot, worst first, the turns in which its value was missed, added or wrong."""
        errors: dict[str, Counter[str]] = {}
        for turn in all_turns(self.scored):
            if turn.state is not None:
                for pair in wrong_pairs(turn.gold.state, turn.state):
                    kinds = errors.setdefault(" ".join(pair), Counter(missed=0, added=0, wrong=0))
                    kinds[_error_kind(pair, turn.gold.state, turn.state)] += 1
        ranked = sorted(errors, key=lambda slot: -errors[slot].total())
        return {slot: {"errors": errors[slot].total(), **errors[slot]} for slot in ranked}


def domain_counts(scored: ScoredDialogue, domain: str, schema: Schema, labelled_only: bool = False) -> Counts:
    """What one dialogue adds to a domain's row in `Breakdowns.by_domain`."""
    pairs, parts = {(domain, slot) for slot in schema.tracked.get(domain, ())}, []
    for turn in scored.turns:
        predicted = () if labelled_only else turn.state or ()
        if turn.state is not None and not pairs.isdisjoint([*turn.gold.state, *predicted]):
            parts.append(Counts(state=state_counts(turn.gold.state, turn.state, pairs)))
    whole = scored.counts if scored.domains == [domain] else Counts()
    return whole._replace(state=Counts.total(parts).state)


def _row(members: Sequence[Counts]) -> Row:
    return {"dialogues": len(members), **rounded(Counts.total(members).scores())}


def _error_kind(pair: Pair, gold: State, predicted: State) -> str:
    if pair not in gold:
        return "added"
    return "wrong" if pair in predicted else "missed"
