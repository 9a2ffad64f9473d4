"""The bundled model on the MultiWOZ test split, beside other systems' predictions scored in the same run.

python evaluation/corpus.py damd.json mintl.json pptod.json
python evaluation/corpus.py --no-ours predictions/*.json      # the files alone
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from common import HERE, print_table, save, with_interval

from mlbt_convlab import evaluate
from mlbt_convlab.benchmark.evaluation import EvaluationResult
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, read_dataset

SCORES = ("joint_accuracy", "inform", "success", "bleu", "combined")
STYLE = ("mean_length", "distinct_trigrams", "unrequested_contacts")


def our_results(model: Path | None, dataset: Dataset, split: str, keep: bool) -> dict[str, EvaluationResult]:
    """The model as it is, and with one thing changed at a time."""
    saved = HERE / "predictions/bundled.json.gz" if keep else None
    ours = evaluate(model=model, data=dataset, split=split, save_predictions=saved)
    without_domains = {}
    for name, turns in ours.predictions.items():
        without_domains[name] = [{**turn, "active_domains": None} for turn in turns]
    return {
        "ours": ours,
        "ours, domains judged from the state": evaluate(predictions=without_domains, data=dataset, split=split),
        "ours, rules off": evaluate(model=model, data=dataset, split=split, rules=False),
        "ours, torch runtime": evaluate(model=model, data=dataset, split=split, plain=True),
    }


def print_scores(results: Mapping[str, EvaluationResult]) -> None:
    rows = []
    for name, result in results.items():
        scores = [with_interval(result.scores, score) for score in SCORES]
        rows.append([name, result.coverage.dialogues, *scores])
    print_table(["System", "dialogues", *SCORES], rows)


def print_styles(results: Mapping[str, EvaluationResult]) -> None:
    """The corpus's row is for the dialogues of the first system that has replies."""
    replies = {name: result.scores["replies"] for name, result in results.items() if result.scores["replies"]}
    if not replies:
        return
    styles = {name: summary["model"] for name, summary in replies.items()}
    styles["corpus"] = next(iter(replies.values()))["corpus"]
    print_table(["Replies", *STYLE], [[name, *map(style.get, STYLE)] for name, style in styles.items()])
    if "ours" in replies:
        print(f"A rule or a constraint changed {replies['ours']['overruled']}% of our turns.")


def main(
    peers: Annotated[list[Path] | None, typer.Argument(help="Other systems' predictions.")] = None,
    model: Annotated[Path | None, typer.Option(help="A bundle's folder, in place of the bundled model.")] = None,
    ours: Annotated[bool, typer.Option(help="With --no-ours, only the files are scored.")] = True,
    split: str = "test",
    keep: Annotated[bool, typer.Option(help="Replace the committed results and predictions.")] = False,
) -> None:
    peers = peers or []
    if not ours and (model or keep or not peers):
        raise typer.BadParameter("--no-ours needs files to score, and takes no --model or --keep")
    if len({path.stem for path in peers}) < len(peers):
        raise typer.BadParameter("two files have the same name")
    dataset = read_dataset(dataset_path("multiwoz21"), [split])
    theirs = {path.stem: evaluate(predictions=path, data=dataset, split=split) for path in peers}
    results = our_results(model, dataset, split, keep) | theirs if ours else theirs
    print_scores(results)
    print_styles(results)
    save("corpus", {name: result.scores for name, result in results.items()}, keep)


if __name__ == "__main__":
    typer.run(main)
