"""`mlbt compare`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from mlbt_convlab.cli.shared import Data, Json, Labels, Partial, Report, SplitLimit, show_result
from mlbt_convlab.errors import printable

_BY_DOMAIN = ("joint_accuracy", "success", "lenient_success", "bleu")
"""The first of these that the comparison has is printed for each domain."""
_NAMED_DIALOGUES = 5


def compare(
    a: Annotated[Path, typer.Argument(help="A file of predictions or of transcripts.")],
    b: Annotated[Path, typer.Argument(help="Another of the same kind. Differences are B minus A.")],
    data: Data = None,
    split: Annotated[str | None, typer.Option(help="The predictions' data_split, if it is not test.")] = None,
    limit: SplitLimit = None,
    labels: Labels = None,
    partial: Partial = False,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Compare two systems on the dialogues that both have."""
    from mlbt_convlab.benchmark import comparison

    comparison.compare(
        a,
        b,
        data=data,
        split=split,
        limit=limit,
        labels=labels,
        partial=partial,
        report=report,
        on_result=lambda result: show_result(result.scores, as_json, _print_comparison),
    )


def _print_row(name: str, one: Mapping[str, Any]) -> None:
    interval = "{:+.1f} to {:+.1f}".format(*one["interval"])
    figures = f"{one['a']:8.2f}{one['b']:8.2f}{one['difference']:+8.2f}{interval:>18}{one['p_value']:8.4f}"
    print(printable(f"{name.replace('_', ' '):24}{figures}"))


def _print_domains(scores: Mapping[str, Any]) -> None:
    shown = next((name for name in _BY_DOMAIN if scores["differences"].get(name)), None)
    if shown is None:
        return
    print(f"{shown.replace('_', ' ')} by domain, with its number of dialogues:")
    for domain, group in scores["domains"].items():
        if group["differences"][shown]:
            _print_row(f"  {domain} ({group['dialogues']:,})", group["differences"][shown])


def _print_comparison(scores: Mapping[str, Any]) -> None:
    print(printable(f"A: {scores['a']}\nB: {scores['b']}"))
    print(f"{scores['dialogues']:,} dialogues in both; {scores['only_in_a']:,} only in A, {scores['only_in_b']:,} in B")
    print(f"{'':24}{'A':>8}{'B':>8}{'B - A':>8}{'95% interval':>18}{'p':>8}")
    for name, one in scores["differences"].items():
        if one:
            _print_row(name, one)
    _print_domains(scores)
    differing = scores["differing"]
    most = f", most on {', '.join(differing[:_NAMED_DIALOGUES])}" if differing else ""
    print(printable(f"They differ on {len(differing):,} of the dialogues{most}."))
