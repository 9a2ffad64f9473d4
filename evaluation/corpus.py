"""The bundled model on the MultiWOZ test split, beside other systems' predictions scored in the same run.

python evaluation/corpus.py damd.json mintl.json pptod.json
"""

from pathlib import Path
from typing import Annotated

import typer
from common import HERE, print_table, save, with_interval

from mlbt_convlab.benchmark.corpus_scores import Evaluation
from mlbt_convlab.benchmark.predictions import align
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.files import read_json, write_json

SCORES = ("joint_accuracy", "inform", "success", "bleu", "combined")
STYLE = ("mean_length", "distinct_trigrams", "unrequested_contacts")


def main(
    peers: Annotated[list[Path] | None, typer.Argument()] = None,
    model: Path | None = None,
    split: str = "test",
    keep: bool = False,
) -> None:
    dataset = read_dataset(dataset_path("multiwoz21"), [split])
    dialogues = dataset.splits[split]
    ours = SystemUnderTest(model).replay(dataset)(dialogues)
    undeclared = {name: [turn | {"active_domains": None} for turn in turns] for name, turns in ours.items()}
    systems = {
        "ours": ours,
        "ours, domains judged from the state": undeclared,
        "ours, rules off": SystemUnderTest(model).replay(dataset, rules=False)(dialogues),
        "ours, plain path": SystemUnderTest(model, plain=True).replay(dataset)(dialogues),
    } | {path.stem: read_json(path) for path in peers or ()}
    results = {
        name: Evaluation(dataset, align(raw, dialogues, dataset.schema.tracked, name)).summary()
        for name, raw in systems.items()
    }
    print_table(
        ["System", *SCORES], [[name, *(with_interval(one, s) for s in SCORES)] for name, one in results.items()]
    )
    styles = {name: one["replies"]["model"] for name, one in results.items()}
    styles["corpus"] = results["ours"]["replies"]["corpus"]
    print_table(["Replies", *STYLE], [[name, *(style[key] for key in STYLE)] for name, style in styles.items()])
    print(f"A rule or a constraint changed {results['ours']['replies']['overruled']}% of our turns.")
    save("corpus", results, keep)
    if keep:
        write_json(HERE / "predictions/bundled.json.gz", ours)


if __name__ == "__main__":
    typer.run(main)
