"""The speed of every interface and of its baseline, in one run. Run it on an idle machine.

    pip install '.[benchmarks]'
    python evaluation/speed.py                 # or name some: turns tracker simulation evaluation ...

Each section runs in a fresh process, on the test split's dialogues.
"""

import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer
from common import HERE, print_table, processor, save
from towns import ENDINGS, SECOND_WORDS

import mlbt_convlab
from mlbt_convlab.benchmark.workers import dialogue_seeds, quietly
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, Dialogue, read_dataset
from mlbt_convlab.files import cache_folder, read_json

MLBT = [sys.executable, "-m", "mlbt_convlab"]
WARM_UP_STEPS = 3


class Row(NamedTuple):
    """`what` names our figure first, and then the baseline."""

    what: str
    ours: float
    baseline: float
    unit: str


def corpus(split: str = "test") -> Dataset:
    return read_dataset(dataset_path("multiwoz21"), [split])


def seconds(work: Callable[..., object], *arguments: object, **options: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def in_fresh_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def use_one_thread() -> None:
    import torch

    torch.set_num_threads(1)


def short_and_long(count: int) -> dict[str, list[Dialogue]]:
    dialogues = corpus().splits["test"]
    short = [one for one in dialogues if len(one.turns) <= 5]
    long = [one for one in dialogues if len(one.turns) >= 10]
    return {"up to 5 turns": short[: 2 * count], "10 turns or more": long[:count]}


def turn_milliseconds(agent_or_tracker: Any, dialogues: Iterable[Dialogue]) -> list[float]:
    times = []
    for dialogue in dialogues:
        agent_or_tracker.init_session()
        for turn in dialogue.turns:
            if hasattr(agent_or_tracker, "response"):
                taken = seconds(agent_or_tracker.response, turn.user)
            else:
                taken = seconds(agent_or_tracker.update_turn, turn.system_utterance, turn.user)
            times.append(1000 * taken)
    return times


def turns() -> list[Row]:
    use_one_thread()
    agent = mlbt_convlab.MLBTAgent()
    from mlbt_convlab.compat.damd import DamdAgent

    with quietly():
        damd = DamdAgent()
    rows = []
    for length, dialogues in short_and_long(12).items():
        ours, theirs = turn_milliseconds(agent, dialogues), turn_milliseconds(damd, dialogues)
        what = f"`MLBTAgent.response` and DAMD, {length}"
        rows.append(Row(f"{what}, mean", np.mean(ours), np.mean(theirs), "ms"))
        rows.append(Row(f"{what}, p95", np.percentile(ours, 95), np.percentile(theirs, 95), "ms"))
    return rows


def grown(domain: str, table: list[dict[str, str]], size: int, random: Random) -> list[dict[str, str]]:
    """`table`, and then copies of its rows under invented names, up to `size` rows."""
    rows, identifier = list(table), "train id" if domain == "train" else "name"
    while len(rows) < size:
        word = "".join(random.choice("bdfgklmnprstvz") + random.choice("aeiou") for _ in range(3))
        name = f"NX{len(rows)}" if domain == "train" else f"{word} {random.choice(SECOND_WORDS)}".lower()
        rows.append(random.choice(table) | {identifier: name})
    return rows


def large_tables() -> list[Row]:
    usual, random = mlbt_convlab.MLBTAgent(), Random(0)
    tables = usual.dst.engine.database.tables
    large = {domain: grown(domain, tables[domain], 100_000, random) for domain in (*ENDINGS, "train")}
    agents = mlbt_convlab.MLBTAgent(tables=large), usual
    dialogues = corpus().splits["test"][:60]
    ours, baseline = (np.mean(turn_milliseconds(agent, dialogues)) for agent in agents)
    return [Row("A turn over four tables of 100,000 rows, and over MultiWOZ's", ours, baseline, "ms")]


def tracker() -> list[Row]:
    import torch
    from transformers import T5ForConditionalGeneration

    use_one_thread()
    t5 = T5ForConditionalGeneration.from_pretrained("google-t5/t5-small").eval()
    tokens = torch.randint(5, 9000, (1, 150))
    t5_seconds = [seconds(t5.generate, tokens, min_new_tokens=35, max_new_tokens=35) for _ in range(7)]
    rows = []
    for length, dialogues in short_and_long(30).items():
        ours = np.mean(turn_milliseconds(mlbt_convlab.MLBTTracker(), dialogues))
        rows.append(Row(f"`MLBTTracker.update` and T5-small, {length}", ours, 1000 * np.median(t5_seconds), "ms"))
    return rows


def simulation_rate(system: str, count: int, workers: int = 1) -> float:
    """Dialogues a second, from the end of the first dialogue, so that loading is left out."""
    ends: list[float] = []
    mlbt_convlab.simulate(
        system, dialogues=count + 1, seed=1, workers=workers, on_dialogue=lambda _: ends.append(time.perf_counter())
    )
    return count / (ends[-1] - ends[0])


def simulation() -> list[Row]:
    ours, theirs = simulation_rate("agent", 150), simulation_rate("damd", 30)
    return [Row("`mlbt simulate`, our agent and DAMD", ours, theirs, "dialogues/s")]


def two_workers() -> list[Row]:
    two, one = simulation_rate("agent", 400, workers=2), simulation_rate("agent", 200)
    return [Row("`mlbt simulate` with two workers, and with one", two, one, "dialogues/s")]


def busy_core() -> list[Row]:
    """In this process and with torch's default threads, as in a user's own program."""
    agent = mlbt_convlab.MLBTAgent()
    from mlbt_convlab.benchmark.simulated_session import SimulatedSession

    def rate() -> float:
        seeds = dialogue_seeds(1, 60)
        with quietly():
            session = SimulatedSession(agent, "text")
            session.run(0)
            return len(seeds) / sum(seconds(session.run, seed) for seed in seeds)

    idle = rate()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            busy = rate()
        finally:
            spinner.kill()
    return [Row("Simulation with one core busy, and with none", busy, idle, "dialogues/s")]


def evaluation() -> list[Row]:
    from mlbt_convlab.benchmark.corpus_predictor import CorpusPredictor
    from mlbt_convlab.benchmark.system_under_test import SystemUnderTest

    dataset = corpus()

    def predict(predictor: CorpusPredictor, states: list[object]) -> None:
        for predicted_turns in predictor(dataset.splits["test"]).values():
            states += [turn["state"] for turn in predicted_turns]

    batched = SystemUnderTest().corpus_predictor(dataset)
    batched_states: list[object] = []
    single_states: list[object] = []
    batched_time = seconds(predict, batched, batched_states)
    single_time = seconds(predict, CorpusPredictor(batched.engine, batch_size=1), single_states)
    same = 100 * np.mean([one == other for one, other in zip(batched_states, single_states, strict=True)])
    what = f"`mlbt evaluate`, batched and turn by turn ({same:.1f}% same states)"
    return [Row(what, batched_time, single_time, "s")]


def training_rate(tuned: bool) -> float:
    """Turns a second. Unless `tuned`, in fp32, with torch's own attention and unsorted batches."""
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
    batcher = Batcher(spec, examples.train, examples.tables, training=True, sort=tuned)

    def take_step(step: int) -> None:
        stepper(batcher.batch(step), step, 0.5)

    times = [seconds(take_step, step) for step in range(36 if tuned else 12)]
    return config.training.batch_size / np.mean(times[WARM_UP_STEPS:])


def training() -> list[Row]:
    tuned, stock = in_fresh_process(training_rate, True), in_fresh_process(training_rate, False)
    return [Row("Training, and the same in fp32 with stock attention, unsorted", tuned, stock, "turns/s")]


def start_up() -> list[Row]:
    def best(command: Sequence[str], **more: Any) -> float:
        options = {"input": b"I need a hotel\n", "capture_output": True, "check": True}
        return min(seconds(subprocess.run, command, **options, **more) for _ in range(1 if more else 4))

    chat, import_torch = best([*MLBT, "chat"]), best([sys.executable, "-c", "import torch"])
    with TemporaryDirectory() as cache:
        # What `mlbt setup` downloads is there, and nothing else.
        kept = [path for path in cache_folder().iterdir() if path.name != "graphs"]
        Path(cache, cache_folder().name).mkdir()
        for path in kept:
            Path(cache, cache_folder().name, path.name).symlink_to(path)
        first_chat = best([*MLBT, "chat"], env=os.environ | {"XDG_CACHE_HOME": cache})
    help_text, bare_python = best([*MLBT, "--help"]), best([sys.executable, "-c", "pass"])
    return [
        Row("The first `mlbt chat` after installing, and `import torch`", first_chat, import_torch, "s"),
        Row("`mlbt chat` to its first reply, and `import torch`", chat, import_torch, "s"),
        Row("`mlbt --help`, and starting Python", help_text, bare_python, "s"),
    ]


def resident_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024


def memory() -> list[Row]:
    """Linux only. Each dialogue is the first two turns of a training dialogue."""
    dialogues = corpus("train").splits["train"]
    sizes = []
    with subprocess.Popen([*MLBT, "chat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:
        for dialogue in islice(cycle(dialogues), 10_000):
            for turn in dialogue.turns[:2]:
                print(" ".join(turn.user.split()), file=chat.stdin, flush=True)
                chat.stdout.readline()
            print("/new", file=chat.stdin, flush=True)
            sizes.append(resident_megabytes(chat.pid))
    return [Row("Memory of `mlbt chat` after 10,000 dialogues, and after 1,000", sizes[-1], sizes[999], "MB")]


def long_dialogue() -> list[Row]:
    """Each dialogue's first five user turns are said over and over, so that turns 5 and 200 have the same text."""
    agent = mlbt_convlab.MLBTAgent()
    dialogues = [one for one in corpus().splits["test"] if len(one.turns) > 5]
    early, late = [], []
    for dialogue in dialogues[:12]:
        times = turn_milliseconds(agent, [replace(dialogue, turns=dialogue.turns[:5] * 40)])
        early.append(times[4])
        late.append(times[199])
    return [Row("Turn 200, and turn 5", np.mean(late), np.mean(early), "ms")]


SECTIONS = {
    section.__name__: section
    for section in (
        turns,
        large_tables,
        tracker,
        simulation,
        two_workers,
        busy_core,
        evaluation,
        training,
        start_up,
        memory,
        long_dialogue,
    )
}


def main(sections: Annotated[list[str] | None, typer.Argument()] = None, keep: bool = False) -> None:
    if unknown := set(sections or ()) - SECTIONS.keys():
        raise typer.BadParameter(f"there is no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    kept = HERE / "results/speed.json"
    results = read_json(kept) if keep and kept.exists() else {}
    for name in sections or SECTIONS:
        rows = in_fresh_process(SECTIONS[name])
        results[name] = [row._replace(ours=round(row.ours, 2), baseline=round(row.baseline, 2)) for row in rows]
        save("speed", results, keep)
    table = []
    for rows in results.values():
        table += [(what, f"{ours:g} {unit}", f"{baseline:g} {unit}") for what, ours, baseline, unit in rows]
    print_table([f"On {processor()}", "Ours", "Baseline"], table)


if __name__ == "__main__":
    typer.run(main)
