"""Self-contained HTML reports. They have no scripts, and every text in them is escaped."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mlbt_convlab.benchmark.corpus_scores import Evaluation, Scored
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.dialogue.belief import changed_pairs
from mlbt_convlab.files import write_bytes

_pages = Environment(
    loader=PackageLoader("mlbt_convlab.benchmark"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _write(path: Path, template: str, **values: Any) -> None:
    write_bytes(path, _pages.get_template(template).render(values).encode(errors="replace"))


def _turns(one: Scored) -> Iterator[dict[str, Any]]:
    before: Mapping[Any, str] = {}
    for turn, guess in zip(one.dialogue.turns, one.predicted, strict=False):
        state = turn.state if guess.state is None else guess.state
        wrong = wrong_pairs(turn.state, state)
        yield {
            "user": turn.user,
            "updates": [
                (" ".join(pair), state.get(pair, ""))
                for pair in changed_pairs(dict(before), dict(state))
                if pair not in wrong
            ],
            "errors": [(" ".join(pair), state.get(pair, ""), turn.state.get(pair, "")) for pair in wrong],
            "response": guess.response,
            "reference": turn.reply,
        }
        before = state


def _dialogue(one: Scored) -> dict[str, Any]:
    turns = list(_turns(one))
    faults = [
        f"{domain}: {'a request went unanswered' if matched else 'no fitting entity was offered'}"
        for domain, (matched, answered) in one.task.items()
        if not (matched and answered)
    ]
    wrong = sum(bool(turn["errors"]) for turn in turns)
    return {"name": one.dialogue.name, "domains": one.domains, "turns": turns, "wrong_turns": wrong, "faults": faults}


def write_corpus_report(
    path: Path, title: str, evaluation: Evaluation, summary: Mapping[str, Any], maps: Sequence[Mapping[str, Any]]
) -> None:
    _write(
        path,
        "corpus.html",
        title=title,
        summary=summary,
        breadth=evaluation.by_breadth(),
        domains=evaluation.by_domain(),
        turns=evaluation.by_turn(),
        slots=evaluation.slot_errors(),
        maps=maps,
        dialogues=map(_dialogue, evaluation.scored),
    )


def write_simulation_report(path: Path, summary: Mapping[str, Any], transcripts: Sequence[Mapping[str, Any]]) -> None:
    _write(
        path,
        "simulation.html",
        title=f"{summary['system']} with simulated users",
        summary=summary,
        transcripts=transcripts,
    )
