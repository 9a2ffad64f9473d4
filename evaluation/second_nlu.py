"""Strict success when the simulated user hears through an NLU of another design than `MLBTNLU`.

    python evaluation/second_nlu.py --dialogues 1000 --workers 2
    python evaluation/second_nlu.py --dialogues 200 --system agent --misheard 20

The NLU learns from the system turns of the corpus's training split and from ConvLab's templates, and never from our
agent's replies. Tune it only on `--split validation --system rule`. It is trained once and kept in runs/second-nlu;
delete that folder to train it again.
"""

from pathlib import Path
from typing import Annotated, Any

import typer
from common import HERE, print_table, save, with_interval
from linear_nlu.nlu import LinearNLU
from linear_nlu.training import train
from misheard import print_misheard
from simulated import nlu_f1

import mlbt_convlab
from mlbt_convlab.benchmark.workers import quietly
from mlbt_convlab.compat.resources import goal_model
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import read_dataset

FOLDER = HERE.parent / "runs" / "second-nlu"
WEIGHTS = FOLDER / "nlu.pt"
TEMPLATE_DIALOGUES = 1500
SHOWN = ("complete", "success", "book_rate", "inform_f1", "turns")


def user() -> Any:
    """For `--user second_nlu:user`: ConvLab's rule user, hearing through the trained NLU."""
    from mlbt_convlab.benchmark.simulated_user import rule_user

    return rule_user(LinearNLU(WEIGHTS))


def ensure_trained() -> None:
    if WEIGHTS.exists():
        return
    mlbt_convlab.activate()
    from mlbt_convlab.benchmark.synthesis import write_synthetic_dataset

    corpus = read_dataset(dataset_path("multiwoz21"), ["train"])
    templates = FOLDER / "templates.zip"
    if not templates.exists():
        with quietly():
            write_synthetic_dataset(templates, corpus, TEMPLATE_DIALOGUES)
    train(corpus.splits["train"] + read_dataset(templates, ["train"]).splits["train"], WEIGHTS)


def main(
    system: Annotated[list[str] | None, typer.Option(help="Run these in place of agent and rule.")] = None,
    dialogues: int = 1000,
    seed: int = 0,
    workers: int = 1,
    model: Annotated[Path | None, typer.Option(help="The agent's bundle.")] = None,
    split: Annotated[str, typer.Option(help="Where the NLU's F1 is measured.")] = "test",
    misheard: Annotated[int, typer.Option(min=0, help="Print the misheard turns of N failed dialogues.")] = 0,
    keep: bool = False,
) -> None:
    systems = system or ["agent", "rule"]
    if model and "agent" not in systems:
        raise typer.BadParameter("--model is the agent's, and the agent is not among the systems")
    ensure_trained()
    f1 = nlu_f1(LinearNLU(WEIGHTS), split, ["system"])
    print(f"The NLU's F1 on {split}: {f1}")
    results, rows = {}, []
    for name in systems:
        result = mlbt_convlab.simulate(
            name,
            user="second_nlu:user",
            dialogues=dialogues,
            seed=seed,
            workers=workers,
            model=model if name == "agent" else None,
            transcripts=FOLDER / f"{name}.jsonl",
        )
        results[name] = result.scores
        if misheard:
            print_misheard(result.transcripts, misheard)
        rows.append([name, *(with_interval(results[name], score) for score in SHOWN)])
    print_table(["System", *SHOWN], rows)
    print(f"Goals from {goal_model().name}. The transcripts are in {FOLDER}.")
    save("second_nlu", {"split": split, "nlu_f1": f1, "systems": results}, keep)


if __name__ == "__main__":
    typer.run(main)
