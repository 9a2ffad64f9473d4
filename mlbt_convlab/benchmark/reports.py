"""Self-contained HTML reports. They have no scripts, and every text in them is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from mlbt_convlab.benchmark.attention_maps import TurnMaps
from mlbt_convlab.benchmark.breakdowns import Breakdowns
from mlbt_convlab.benchmark.corpus_scores import ScoredDialogue
from mlbt_convlab.benchmark.pairings import DifferingDialogue
from mlbt_convlab.benchmark.state_metrics import State, wrong_pairs
from mlbt_convlab.dialogue.belief import Pair, changed_pairs
from mlbt_convlab.outputs import write_output

_pages = Environment(
    loader=PackageLoader("mlbt_convlab.benchmark"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class _SlotView(NamedTuple):
    slot: str
    value: str
    label: str


@dataclass(frozen=True, kw_only=True)
class _TurnView:
    user: str
    updates: list[_SlotView]
    errors: list[_SlotView]
    response: str | None
    reference: str


@dataclass(frozen=True, kw_only=True)
class _DialogueView:
    name: str
    domains: list[str]
    turns: list[_TurnView]
    wrong_turns: int
    faults: list[str]


def _write(path: Path, template: str, **values: object) -> None:
    write_output(path, (piece.encode(errors="replace") for piece in _pages.get_template(template).generate(values)))


def _slot_views(pairs: Sequence[Pair], state: State, gold: State) -> list[_SlotView]:
    return [_SlotView(" ".join(pair), state.get(pair, ""), gold.get(pair, "")) for pair in pairs]


def _turn_views(scored: ScoredDialogue) -> list[_TurnView]:
    views = []
    before: State = {}
    for turn in scored.turns:
        gold = turn.gold.state
        state = gold if turn.state is None else turn.state
        wrong = wrong_pairs(gold, state)
        rightly_changed = [pair for pair in changed_pairs(before, state) if pair not in wrong]
        view = _TurnView(
            user=turn.gold.user,
            updates=_slot_views(rightly_changed, state, gold),
            errors=_slot_views(wrong, state, gold),
            response=turn.predicted.response,
            reference=turn.gold.reply,
        )
        views.append(view)
        before = state
    return views


def _dialogue_view(scored: ScoredDialogue) -> _DialogueView:
    turns, faults = _turn_views(scored), []
    for domain, outcome in scored.outcomes.items():
        if not outcome.matched:
            faults.append(f"{domain}: no fitting entity was offered")
        elif not outcome.answered:
            faults.append(f"{domain}: a request went unanswered")
    wrong_turns = len([turn for turn in turns if turn.errors])
    name = scored.dialogue.name
    return _DialogueView(name=name, domains=scored.domains, turns=turns, wrong_turns=wrong_turns, faults=faults)


def write_comparison_report(path: Path, summary: Mapping[str, Any], differing: Sequence[DifferingDialogue]) -> None:
    """Write to `path` the page of a comparison, with its `summary` of scores and the `differing` dialogues."""
    title = f"{Path(summary['a']).name} and {Path(summary['b']).name}"
    _write(path, "comparison.html", title=title, summary=summary, differing=differing)


def write_corpus_report(
    path: Path, title: str, summary: Mapping[str, Any], breakdowns: Breakdowns, maps: Sequence[TurnMaps]
) -> None:
    """Write the page of a corpus evaluation.

    Args:
        path: The file to write.
        title: The page's heading.
        summary: The evaluation's scores.
        breakdowns: Its scored dialogues.
        maps: The attention maps to draw, if any.
    """
    _write(
        path,
        "corpus.html",
        title=title,
        summary=summary,
        breadth=breakdowns.by_breadth(),
        domains=breakdowns.by_domain(),
        turns=breakdowns.by_turn(),
        slots=breakdowns.slot_errors(),
        maps=maps,
        dialogues=map(_dialogue_view, breakdowns.scored),
    )


def write_simulation_report(path: Path, summary: Mapping[str, Any], transcripts: Iterable[Mapping[str, Any]]) -> None:
    """Write to `path` the page of a simulation, with its `summary` of scores and all its `transcripts`."""
    title = f"{summary['system']} with simulated users"
    _write(path, "simulation.html", title=title, summary=summary, transcripts=transcripts)
