"""Every interface beside its peer, in one run. Run it on an idle machine.

    pip install '.[benchmarks]'
    python evaluation/speed.py                 # or name some: turns tracker simulation evaluation ...

Each section runs in a fresh process, on the test split's dialogues.
"""

import multiprocessing
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from common import HERE, print_table, processor, save

import mlbt_convlab
from mlbt_convlab.benchmark import workers
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, Dialogue, read_dataset
from mlbt_convlab.files import read_json

MLBT = [sys.executable, "-m", "mlbt_convlab"]
Rows = list[tuple[str, float, float, str]]
"""What is measured, our figure, the peer's, and the unit."""


def corpus() -> Dataset:
    return read_dataset(dataset_path("multiwoz21"), ["test"])


def seconds(work: Callable[..., object], *arguments: object, **options: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def short_and_long(count: int) -> Iterator[tuple[str, list[Dialogue]]]:
    dialogues = corpus().splits["test"]
    yield "up to 5 turns", [one for one in dialogues if len(one.turns) <= 5][: 2 * count]
    yield "10 turns or more", [one for one in dialogues if len(one.turns) >= 10][:count]


def turn_times(part: Any, dialogues: Iterable[Dialogue]) -> list[float]:
    times = []
    for dialogue in dialogues:
        part.init_session()
        for turn in dialogue.turns:
            call = (
                (part.response, turn.user)
                if hasattr(part, "response")
                else (part.update_turn, turn.system_utterance, turn.user)
            )
            times.append(1000 * seconds(*call))
    return times


def turns() -> Rows:
    workers.use_one_thread()
    agent = mlbt_convlab.MLBTAgent()
    from mlbt_convlab.compat.damd import DamdAgent

    with workers.quietly():
        damd = DamdAgent()
    rows: Rows = []
    for name, dialogues in short_and_long(12):
        ours, theirs = (turn_times(one, dialogues) for one in (agent, damd))
        rows.append((f"`MLBTAgent.response` and DAMD, {name}, mean", np.mean(ours), np.mean(theirs), "ms"))
        rows.append(("the same, p95", np.percentile(ours, 95), np.percentile(theirs, 95), "ms"))
    return rows


def tracker() -> Rows:
    import torch
    from transformers import T5ForConditionalGeneration

    workers.use_one_thread()
    t5, tokens = (
        T5ForConditionalGeneration.from_pretrained("google-t5/t5-small").eval(),
        torch.randint(5, 9000, (1, 150)),
    )
    theirs = 1000 * np.median([seconds(t5.generate, tokens, min_new_tokens=35, max_new_tokens=35) for _ in range(7)])
    ours = {name: np.mean(turn_times(mlbt_convlab.MLBTTracker(), some)) for name, some in short_and_long(30)}
    return [(f"`MLBTTracker.update` and T5-small, {name}", mean, theirs, "ms") for name, mean in ours.items()]


def _dialogues_a_second(system: str, count: int) -> float:
    setting = workers.Setting(system)
    list(workers.simulate(setting, [0]))
    return count / seconds(list, workers.simulate(setting, workers.dialogue_seeds(1, count)))


def simulation() -> Rows:
    workers.use_one_thread()
    rates = _dialogues_a_second("agent", 150), _dialogues_a_second("damd", 30)
    return [("`mlbt simulate`, our agent and DAMD", *rates, "dialogues/s")]


def busy_core() -> Rows:
    """With torch's default threads, as in a user's own program."""
    idle = _dialogues_a_second("agent", 60)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        busy = _dialogues_a_second("agent", 60)
        spinner.kill()
    return [("Simulation with one core busy, and with none", busy, idle, "dialogues/s")]


def evaluation() -> Rows:
    from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
    from mlbt_convlab.benchmark.system_under_test import SystemUnderTest

    dataset, states = corpus(), []

    def run(replay: CorpusPredictor) -> None:
        states.append([turn["state"] for turns in replay(dataset.splits["test"]).values() for turn in turns])

    batched = SystemUnderTest().replay(dataset)
    times = seconds(run, batched), seconds(run, CorpusPredictor(batched.engine, batch_size=1))
    same = 100 * np.mean([one == other for one, other in zip(*states, strict=True)])
    return [(f"`mlbt evaluate`, batched and turn by turn ({same:.1f}% same states)", *times, "s")]


def _training_rate(tuned: bool) -> float:
    from mlbt_convlab.config import load_config
    from mlbt_convlab.data.batches import Batcher
    from mlbt_convlab.data.corpus import load_corpus
    from mlbt_convlab.model.attention import Attention
    from mlbt_convlab.training import hardware, start
    from mlbt_convlab.training.stepping import Stepper

    config = load_config("default", ["data.limit=600"])
    examples = load_corpus(config.data)
    spec, _ = start.design(config, examples)
    Attention.fused = not tuned
    if tuned:
        hardware.keep_freed_memory()
    machine = hardware.Hardware.choose("cpu", "auto" if tuned else "fp32")
    stepper = Stepper(start.starting_network(spec), config.training, machine)
    parts = config, spec.schema, spec.vocabulary, spec.encoder
    batcher = Batcher(*parts, examples.train, start.augmenter(spec), sort=tuned)
    times = [seconds(lambda step=step: stepper(batcher.batch(step), step, 0.5)) for step in range(36 if tuned else 12)]
    return config.training.batch_size / np.mean(times[3:])


def training() -> Rows:
    rates = apart(_training_rate, True), apart(_training_rate, False)
    return [("Training, and the same in fp32 with stock attention, unsorted", *rates, "turns/s")]


def start_up() -> Rows:
    def best(command: Sequence[str]) -> float:
        return min(
            seconds(subprocess.run, command, input=b"I need a hotel\n", capture_output=True, check=True)
            for _ in range(4)
        )

    return [
        (
            "`mlbt chat` to its first reply, and `import torch`",
            best([*MLBT, "chat"]),
            best([sys.executable, "-c", "import torch"]),
            "s",
        ),
        ("`mlbt --help`, and its limit", best([*MLBT, "--help"]), 0.3, "s"),
    ]


def memory() -> Rows:
    """Linux only. Each dialogue is the first two turns of a training dialogue."""
    dialogues, sizes = read_dataset(dataset_path("multiwoz21"), ["train"]).splits["train"], []
    with subprocess.Popen([*MLBT, "chat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:
        for dialogue in islice(cycle(dialogues), 10_000):
            for turn in dialogue.turns[:2]:
                print(" ".join(turn.user.split()), file=chat.stdin, flush=True)
                chat.stdout.readline()
            print("/new", file=chat.stdin, flush=True)
            sizes.append(int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{chat.pid}/status").read_text())[1]) / 1024)
    return [("Memory of `mlbt chat` after 10,000 dialogues, and after 1,000", sizes[-1], sizes[999], "MB")]


def long_dialogue() -> Rows:
    """Each dialogue's first five user turns are said over and over, so that turns 5 and 200 have the same text."""
    agent, early, late = mlbt_convlab.MLBTAgent(), [], []
    for dialogue in [one for one in corpus().splits["test"] if len(one.turns) > 5][:12]:
        times = turn_times(agent, [Dialogue("", dialogue.turns[:5] * 40, {}, {})])
        early.append(times[4])
        late.append(times[199])
    return [("Turn 200, and turn 5", np.mean(late), np.mean(early), "ms")]


SECTIONS = [turns, tracker, simulation, busy_core, evaluation, training, start_up, memory, long_dialogue]


def main(sections: Annotated[list[str] | None, typer.Argument()] = None, keep: bool = False) -> None:
    kept = HERE / "results/speed.json"
    results = read_json(kept) if keep and kept.exists() else {}
    for section in SECTIONS:
        if not sections or section.__name__ in sections:
            results[section.__name__] = [(what, round(a, 2), round(b, 2), unit) for what, a, b, unit in apart(section)]
            save("speed", results, keep)
    rows = [
        (what, f"{ours:g} {unit}", f"{peer:g} {unit}", f"{ours / peer if '/' in unit else peer / ours:.1f}x")
        for section in results.values()
        for what, ours, peer, unit in section
    ]
    print_table([f"On {processor()}", "Ours", "Beside it", "Advantage"], rows)


if __name__ == "__main__":
    typer.run(main)
