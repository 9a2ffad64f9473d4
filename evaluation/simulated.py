"""Every system against the same simulated users, and the accuracy of the NLU through which they read its replies.

    python evaluation/simulated.py --workers 2

Each system's transcripts are kept in --folder. A second run holds only the dialogues that are not there, so empty
the folder when a system has changed.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from common import HERE, print_table, save, with_interval

import mlbt_convlab
from mlbt_convlab.benchmark.audit import audit
from mlbt_convlab.benchmark.simulation_scores import SCORES, summarise
from mlbt_convlab.benchmark.systems import SYSTEMS
from mlbt_convlab.benchmark.transcripts import Transcript
from mlbt_convlab.compat.resources import goal_model, multiwoz_database
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.files import read_json

# How many of an act's intent, domain, slot and value are compared.
COMPARED_PARTS = {"acts": 4, "acts without values": 3}
# The system that each paper's model runs in. PRO-DST writes no replies.
PAPERS = {"mlbt-paper": "agent", "pro-dst": "tracker-rule"}


class Utterance(NamedTuple):
    speaker: str
    text: str
    acts: Sequence[Sequence[str]]
    context: list[str]


def corpus_utterances(split: str) -> Iterator[Utterance]:
    for dialogue in read_dataset(dataset_path("multiwoz21"), [split]).splits[split]:
        context: list[str] = []
        for turn in dialogue.turns:
            yield Utterance("user", turn.user, turn.user_acts, context)
            yield Utterance("system", turn.reply, turn.reply_acts, [*context, turn.user])
            context = [*context, turn.user, turn.reply]


def squeezed(part: str) -> str:
    """A part of an act, without case, spaces or a request's question mark."""
    return "".join(part.lower().split()).strip("?")


def comparable(acts: Iterable[Sequence[str]], parts: int) -> set[tuple[str, ...]]:
    """The first `parts` parts of each act."""
    return {tuple(map(squeezed, act[:parts])) for act in acts}


def nlu_f1(nlu: Any, split: str = "test", speakers: Sequence[str] = ("user", "system")) -> dict[str, float]:
    """Micro F1 against a split's official acts."""
    hits, totals = Counter[str](), Counter[str]()
    for utterance in corpus_utterances(split):
        if utterance.speaker not in speakers:
            continue
        predicted_acts = nlu.predict(utterance.text, utterance.context)
        for kind, parts in COMPARED_PARTS.items():
            gold, predicted = comparable(utterance.acts, parts), comparable(predicted_acts, parts)
            name = f"{utterance.speaker} {kind}"
            hits[name] += len(gold & predicted)
            totals[name] += len(gold) + len(predicted)
    return {name: round(200 * hits[name] / total, 1) for name, total in totals.items()}


def transcripts_of(system: str, dialogues: int, seed: int, workers: int, folder: Path) -> list[Transcript]:
    path = folder / f"{system}-{seed}-{dialogues}.jsonl"
    pipeline, model = (PAPERS[system], system) if system in PAPERS else (system, None)
    result = mlbt_convlab.simulate(
        pipeline, model=model, dialogues=dialogues, seed=seed, workers=workers, transcripts=path, resume=True
    )
    return result.transcripts


def audited(transcripts: Sequence[Transcript]) -> dict[str, object]:
    replies = sum(len(transcript["turns"]) for transcript in transcripts)
    faults = []
    for transcript in transcripts:
        faults += audit(transcript["turns"], multiwoz_database())
    print(f"Faults in the agent's {replies:,} replies: {faults}")
    return {"replies": replies, "faults": faults}


def main(
    system: Annotated[list[str] | None, typer.Option(help="Run only these.")] = None,
    dialogues: int = 1000,
    seed: int = 0,
    workers: int = 1,
    folder: Path = Path("runs/simulated"),
    keep: bool = False,
) -> None:
    results, rows = {}, []
    for name in system or [*SYSTEMS, *PAPERS]:
        transcripts = transcripts_of(name, dialogues, seed, workers, folder)
        results[name] = summarise(transcripts)
        if name in ("agent", "mlbt-paper"):
            results[name] |= audited(transcripts)
        rows.append([name, *(with_interval(results[name], score) for score in SCORES)])
    print_table(["System", *SCORES], rows)
    f1 = nlu_f1(mlbt_convlab.MLBTNLU())
    print(f"Goals from {goal_model().name}. The NLU's F1 on test: {f1}")
    # The systems that were not run keep their committed rows.
    committed = read_json(HERE / "results/simulated.json")["systems"]
    save("simulated", {"goal_model": goal_model().name, "nlu_f1": f1, "systems": committed | results}, keep)


if __name__ == "__main__":
    typer.run(main)
