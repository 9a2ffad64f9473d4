"""The tracker on turns as people type them. Both sets are model-written, and nothing trains on them.

python evaluation/typed.py
"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from common import HERE, print_table, read_lines, save

from mlbt_convlab import MLBTTracker
from mlbt_convlab.benchmark.state_metrics import wrong_pairs
from mlbt_convlab.dialogue.belief import filled

SETS = ["typed_turns", "typed_turns_fresh"]


def score(tracker: MLBTTracker, path: Path, show_errors: bool) -> dict[str, str]:
    right, total = Counter[str](), Counter[str]()
    for case in read_lines(path):
        tracker.init_session()
        for domain, slots in case["before"].items():
            tracker.state["belief_state"][domain] |= {slot: value.split("|")[0] for slot, value in slots.items()}
        found = filled(tracker.update_turn(case["system"], case["user"])["belief_state"])
        expected = filled(case["after"])
        wrong = wrong_pairs(expected, found)
        total.update(["all", case["kind"]])
        right.update([] if wrong else ["all", case["kind"]])
        if wrong and show_errors:
            print(case["system"], "|", case["user"], [(pair, expected.get(pair), found.get(pair)) for pair in wrong])
    return {kind: f"{right[kind]} of {count}" for kind, count in total.items()}


def main(
    sets: Annotated[list[str], typer.Argument()] = SETS,
    model: Path | None = None,
    show_errors: bool = False,
    keep: bool = False,
) -> None:
    results = {name: score(MLBTTracker(model), HERE / f"{name}.jsonl", show_errors) for name in sets}
    print_table(["Kind", *sets], [(kind, *(one.get(kind) for one in results.values())) for kind in results[sets[0]]])
    save("typed", results, keep)


if __name__ == "__main__":
    typer.run(main)
