"""The tracker on turns as people type them. Both sets are model-written, and nothing trains on them.

python evaluation/typed.py
"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from common import HERE, print_table, read_lines, save

from mlbt_convlab import MLBTTracker
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.dialogue.belief import Pair, filled

SETS = ["typed_turns", "typed_turns_fresh"]


def tracked(tracker: MLBTTracker, case: dict[str, Any]) -> dict[Pair, str]:
    """The state after a case's turn. Of a value's accepted spellings, the state before it has the first."""
    tracker.init_session()
    for (domain, slot), spellings in filled(case["before"]).items():
        tracker.state["belief_state"][domain][slot] = spellings.split("|")[0]
    state = tracker.update_turn(case["system"], case["user"])
    return filled(state["belief_state"])


def score(tracker: MLBTTracker, path: Path, show_errors: bool) -> dict[str, str]:
    """For each kind of turn in the file `path`, how many leave the whole state right."""
    right, total = Counter[str](), Counter[str]()
    for case in read_lines(path):
        expected, found = filled(case["after"]), tracked(tracker, case)
        wrong = wrong_pairs(expected, found)
        total.update(["all", case["kind"]])
        if not wrong:
            right.update(["all", case["kind"]])
        elif show_errors:
            errors = [(pair, expected.get(pair), found.get(pair)) for pair in wrong]
            print(case["system"], "|", case["user"], errors)
    return {kind: f"{right[kind]} of {count}" for kind, count in total.items()}


def main(
    sets: Annotated[list[str], typer.Argument()] = SETS,
    model: Path | None = None,
    show_errors: bool = False,
    keep: bool = False,
) -> None:
    results = {name: score(MLBTTracker(model), HERE / f"{name}.jsonl", show_errors) for name in sets}
    rows = []
    for kind in results[sets[0]]:
        rows.append([kind, *(scores.get(kind) for scores in results.values())])
    print_table(["Kind", *sets], rows)
    save("typed", results, keep)


if __name__ == "__main__":
    typer.run(main)
