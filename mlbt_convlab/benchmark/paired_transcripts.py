"""Pairing two simulations' transcripts by their seeds."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.benchmark.paired import shared_scores
from mlbt_convlab.benchmark.pairings import DifferingDialogue, PairedCounts, Pairing, TurnPair
from mlbt_convlab.benchmark.simulation_scores import SCORES, _domain_outcomes, summarise
from mlbt_convlab.benchmark.transcripts import Exchange, Transcript, read_transcripts
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_bytes

Values = dict[str, float | None]
"""One dialogue's scores by name."""

_RATES = ("complete", "success", "lenient_success", "book_rate", "inform_f1")
_BY_DOMAIN = ("success", "lenient_success")
_CONDITIONS = ("user", "level", "noise")


def holds_transcripts(content: object) -> bool:
    """Whether a file, or a file's content, starts with a simulated dialogue."""
    first = content[0] if isinstance(content, list) and content else None
    if isinstance(content, Path):
        try:
            first = json.loads(read_bytes(content).partition(b"\n")[0])
        except (ValueError, RecursionError):
            return False
    return isinstance(first, Mapping) and {"seed", "goal", "turns"} <= first.keys()


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise MLBTError(f"{place} is not as `mlbt simulate --transcripts` writes it: {cause}") from error


def _values(scores: Mapping[str, Any], names: Sequence[str]) -> Values:
    """In the units of a simulation's summary: rates are percentages, and the turns are counted."""
    values: Values = {}
    for name in names:
        value = len(scores[name]) if name == "turns" else scores.get(name)
        values[name] = None if value is None else float(value) * (100 if name in _RATES else 1)
    return values


def _fixed_goal(transcript: Transcript) -> dict[str, Any]:
    """The part of the goal that no dialogue changes."""
    return {domain: (part.get("info"), sorted(part.get("reqt", ()))) for domain, part in transcript["goal"].items()}


def _by_seed(content: Path | Sequence[Transcript], name: str) -> dict[int, Transcript]:
    found: dict[int, Transcript] = {}
    for number, transcript in enumerate(read_transcripts(content) if isinstance(content, Path) else content, 1):
        with _reading(f"{name}, dialogue {number}"):
            if transcript["seed"] in found:
                raise MLBTError(f"{name} has the seed {transcript['seed']} twice")
            found[transcript["seed"]] = transcript
    return found


def _means(totals: NDArray[Any], names: Sequence[str]) -> Values:
    sums, sizes = totals[: len(names)], totals[len(names) :]
    return {name: float(total / size) if size else None for name, total, size in zip(names, sums, sizes, strict=True)}


def _paired_counts(pairs: Sequence[tuple[Values, Values]], unsupported: Sequence[str]) -> PairedCounts:
    """Each score counts the dialogues in which both systems have it. Those in `unsupported` count none."""
    names = list(pairs[0][0])
    table = np.array([[list(a.values()), list(b.values())] for a, b in pairs], float)  # [dialogues, 2, scores]
    known = ~np.isnan(table).any(1) & ~np.isin(names, unsupported)  # [dialogues, scores]
    a, b = (np.hstack([np.where(known, table[:, side], 0), known]) for side in (0, 1))
    return PairedCounts(a, b, lambda totals: _means(totals, names))


def _unsupported(summaries: Sequence[Mapping[str, Any]], names: Sequence[str]) -> list[str]:
    return [name for name in names if any(summary.get(name) is None for summary in summaries)]


def _by_domain(
    pairs: Sequence[tuple[Transcript, Transcript]], summaries: Sequence[Mapping[str, Any]]
) -> dict[str, PairedCounts]:
    values: dict[str, list[tuple[Values, Values]]] = {}
    for a, b in pairs:
        first, second = _domain_outcomes(a), _domain_outcomes(b)
        for domain in first.keys() & second.keys():
            pair = _values(first[domain], _BY_DOMAIN), _values(second[domain], _BY_DOMAIN)
            values.setdefault(domain, []).append(pair)
    found = {}
    for domain in sorted(values):
        own = [summary["domains"][domain] for summary in summaries]
        found[domain] = _paired_counts(values[domain], _unsupported([*summaries, *own], _BY_DOMAIN))
    return found


def _lines(turn: Exchange | None) -> list[str]:
    return [f"User: {turn['user']}", f"System: {turn['system']}"] if turn else []


def _ending(transcript: Transcript) -> list[str]:
    lines = [f"Failed in {domain}: {reason}" for domain, reason in transcript["failures"].items() if reason]
    return [*lines, transcript["error"]] if transcript["error"] else lines


def _differing(a: Transcript, b: Transcript, rates: Sequence[str]) -> DifferingDialogue | None:
    scores = shared_scores(_values(a, rates), _values(b, rates))
    if all(first == second for first, second in scores.values()):
        return None
    turns = [TurnPair([], _lines(first), _lines(second)) for first, second in zip_longest(a["turns"], b["turns"])]
    turns.append(TurnPair([], _ending(a), _ending(b)))
    return DifferingDialogue(name=str(a["seed"]), domains=list(a["goal"]), scores=scores, turns=turns)


def _pairs(a: Mapping[int, Transcript], b: Mapping[int, Transcript], both: str) -> list[tuple[Transcript, Transcript]]:
    pairs = [(a[seed], b[seed]) for seed in a if seed in b]
    if not pairs:
        raise MLBTError(f"{both} have no dialogue in common; simulate both with the same --seed")
    for first, second in pairs:
        if first["goal"] and second["goal"] and _fixed_goal(first) != _fixed_goal(second):
            raise MLBTError(f"{both} have different goals for the seed {first['seed']}; draw both from the same goals")
    return pairs


def _condition_notes(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[str]:
    """Notes on what else than their systems differs between two runs, as far as their transcripts say."""
    notes = []
    for name in _CONDITIONS if "setting" in a and "setting" in b else ():
        first, second = (one.get(name, one["setting"].get(name)) for one in (a, b))
        if first != second:
            notes.append(f"The runs also differ in --{name}: {first} in A, and {second} in B.")
    return notes


def pair_transcripts(contents: Sequence[Path | Sequence[Transcript]], names: Sequence[str]) -> Pairing:
    """The dialogues that two simulations share. `contents` are their files or transcripts, and have `names`."""
    a, b = map(_by_seed, contents, names)
    with _reading(f"A dialogue of {' or '.join(names)}"):
        pairs = _pairs(a, b, " and ".join(names))
        summaries = [summarise(side) for side in zip(*pairs, strict=True)]
        unsupported = _unsupported(summaries, SCORES)
        rates = [name for name in _RATES if name not in unsupported]
        values = [(_values(first, SCORES), _values(second, SCORES)) for first, second in pairs]
        domains = _by_domain(pairs, summaries)
        differing = list(filter(None, (_differing(*pair, rates) for pair in pairs)))
        notes = _condition_notes(*pairs[0])
    for name, summary in zip(names, summaries, strict=True):
        if summary["success_reason"]:
            notes.append(f"{name}: strict success is not given: {summary['success_reason']}.")
    overall = _paired_counts(values, unsupported)
    return Pairing(
        kind="transcripts", sizes=(len(a), len(b)), overall=overall, domains=domains, differing=differing, notes=notes
    )
