"""The tracker on turns as people type them. The set is model-written, and nothing trains on it.

python evaluation/typed.py
"""

from collections import Counter
from pathlib import Path

import typer
from common import HERE, print_table, read_lines, save

from mlbt_convlab import MLBTTracker
from mlbt_convlab.dialogue.state import filled
from mlbt_convlab.scoring.states import wrong_pairs


def main(model: Path | None = None, show_errors: bool = False, keep: bool = False) -> None:
    tracker, right, total = MLBTTracker(model), Counter[str](), Counter[str]()
    for case in read_lines(HERE / "typed_turns.jsonl"):
        tracker.init_session()
        for domain, slots in case["before"].items():
            tracker.state["belief_state"][domain] |= {slot: value.split("|")[0] for slot, value in slots.items()}
        found, expected = (
            filled(tracker.update_turn(case["system"], case["user"])["belief_state"]),
            filled(case["after"]),
        )
        wrong = wrong_pairs(expected, found)
        total.update([case["kind"], "all"])
        right.update([] if wrong else [case["kind"], "all"])
        if wrong and show_errors:
            print(case["system"], "|", case["user"], [(pair, expected.get(pair), found.get(pair)) for pair in wrong])
    print_table(["Kind", "Right", "Turns"], [(kind, right[kind], count) for kind, count in total.items()])
    save("typed", {kind: {"right": right[kind], "turns": count} for kind, count in total.items()}, keep)


if __name__ == "__main__":
    typer.run(main)
