"""Every system against the same simulated users, heard by the same ear, with that ear's own accuracy.

    python evaluation/simulated.py --workers 2

Each system's transcripts are kept in --folder, and a second run goes on from those that are there.
"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from common import print_table, save, with_interval

from mlbt_convlab.benchmark import workers as batch
from mlbt_convlab.benchmark.audit import audit
from mlbt_convlab.benchmark.simulation_scores import summarise
from mlbt_convlab.compat.resources import goal_model, multiwoz_database
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.files import read_json, write_json
from mlbt_convlab.nlu.inference import BUNDLED_NLU, ActTagger

SYSTEMS = ["agent", "tracker-rule", "tracker-policy", "rule", "damd"]
SCORES = ("complete", "success", "book_rate", "inform_f1", "turns")


def ear_f1() -> dict[str, float]:
    """Micro F1 against the test split's official acts, whole and without their values."""
    ear, counts = ActTagger(BUNDLED_NLU), Counter[tuple[str, str]]()
    for dialogue in read_dataset(dataset_path("multiwoz21"), ["test"]).splits["test"]:
        context: list[str] = []
        for turn in dialogue.turns:
            for speaker, text, acts in (("user", turn.user, turn.user_acts), ("system", turn.reply, turn.reply_acts)):
                sides = [act[:4] for act in acts], ear.hear(text, context)
                for name, length in ((f"{speaker} acts", 4), (f"{speaker} acts without values", 3)):
                    gold, heard = (
                        {tuple("".join(p.lower().split()).strip("?") for p in a[:length]) for a in side}
                        for side in sides
                    )
                    counts.update({(name, "hits"): 2 * len(gold & heard), (name, "all"): len(gold) + len(heard)})
                context.append(text)
    return {name: round(100 * hits / counts[name, "all"], 1) for (name, kind), hits in counts.items() if kind == "hits"}


def main(
    system: Annotated[list[str], typer.Option()] = SYSTEMS,
    dialogues: int = 1000,
    seed: int = 0,
    workers: int = 1,
    folder: Path = Path("runs/simulated"),
    keep: bool = False,
) -> None:
    batch.use_one_thread()
    results = {}
    for name in system:
        path = folder / f"{name}-{seed}-{dialogues}.json.gz"
        if not path.exists():
            write_json(path, list(batch.simulate(batch.Setting(name), batch.dialogue_seeds(seed, dialogues), workers)))
        transcripts = read_json(path)
        results[name] = summarise(transcripts)
        if name == "agent":
            results[name]["replies"] = sum(len(one["turns"]) for one in transcripts)
            results[name]["faults"] = [
                fault for one in transcripts for fault in audit(one["turns"], multiwoz_database())
            ]
            print(f"Faults in our agent's {results[name]['replies']:,} replies: {results[name]['faults']}")
    print_table(
        ["System", *SCORES], [[name, *(with_interval(one, s) for s in SCORES)] for name, one in results.items()]
    )
    ear = ear_f1()
    print(f"Goals from {goal_model().name}. The ear's F1 on test: {ear}")
    save("simulated", {"goal_model": goal_model().name, "ear_f1": ear, "systems": results}, keep)


if __name__ == "__main__":
    typer.run(main)
