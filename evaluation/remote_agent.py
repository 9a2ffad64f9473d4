"""What retries, dialogues in flight and --resume do for a slow agent that drops calls, and a long run's memory.

    python evaluation/remote_agent.py

The agent is the rule pipeline behind a mock connection. Memory is measured only on Linux.
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer
from common import HERE, print_table, processor, save

import mlbt_convlab
from mlbt_convlab.benchmark.simulation_result import SimulationResult
from mlbt_convlab.benchmark.systems import Setting, build_system

SECONDS_A_TURN, DROPPED_SHARE = 0.2, 0.03
REMOTE = "remote_agent:RemoteAgent"
COMMAND = [sys.executable, "-m", "mlbt_convlab", "simulate", "--json"]


class RemoteAgent:
    def __init__(self) -> None:
        self._agent = build_system(Setting(system="rule"))
        self.init_session, self.dst = self._agent.init_session, self._agent.dst

    def response(self, text: str) -> str:
        time.sleep(SECONDS_A_TURN)
        # The global generator is seeded for each dialogue, and would drop the same call at every attempt.
        if random.SystemRandom().random() < DROPPED_SHARE:
            raise ConnectionResetError("the mock connection dropped a call")
        reply = self._agent.response(text)
        self._agent.agent_saves.clear()
        return reply

    def get_out_da(self) -> Any:
        return self._agent.get_out_da()


def dialogues_of(result: SimulationResult) -> list[dict[str, Any]]:
    """The transcripts, without the name of the system."""
    return [transcript | {"setting": None} for transcript in result.transcripts]


def timed(system: str, **options: Any) -> tuple[SimulationResult, float]:
    started = time.monotonic()
    return mlbt_convlab.simulate(system, **options), time.monotonic() - started


def killed_half_way(path: Path, dialogues: int, workers: int) -> int:
    """Run the command until half of its dialogues are in `path`, and kill it. Returns how many it left."""

    def saved() -> int:
        return path.read_bytes().count(b"\n") if path.exists() else 0

    options = ["--system", REMOTE, "--dialogues", str(dialogues), "--workers", str(workers), "--transcripts", str(path)]
    with subprocess.Popen([*COMMAND, *options], cwd=HERE, stdout=subprocess.DEVNULL) as run:
        while saved() < dialogues // 2 and run.poll() is None:
            time.sleep(0.01)
        run.kill()
    return saved()


def peak_megabytes(dialogues: int, folder: Path) -> dict[str, int]:
    """The most memory that the command's own process took, and that its worker did."""
    outputs = ["--transcripts", str(folder / "long.jsonl"), "--report", str(folder / "long.html")]
    options = ["--system", "rule", "--level", "acts", "--dialogues", str(dialogues), *outputs]
    peaks = {"command": 0, "worker": 0}
    with subprocess.Popen([*COMMAND, *options], stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            for status in process_statuses():
                for name, field in (("command", "Pid"), ("worker", "PPid")):
                    if status.get(field) == run.pid:
                        peaks[name] = max(peaks[name], status.get("VmHWM", 0) // 1024)
            time.sleep(0.2)
    if run.returncode:
        raise SystemExit(f"The run of {dialogues} dialogues failed")
    return peaks


def process_statuses() -> Iterator[dict[str, int]]:
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = re.findall(r"^(Pid|PPid|VmHWM):\s*(\d+)", (folder / "status").read_text(), re.MULTILINE)
            yield {name: int(number) for name, number in fields}


def speed(dialogues: int, workers: int, folder: Path) -> dict[str, Any]:
    faultless, _ = timed("rule", dialogues=dialogues)
    runs = {count: timed(REMOTE, dialogues=dialogues, workers=count) for count in (1, workers)}
    results: dict[str, Any] = {}
    for count, (result, seconds) in runs.items():
        results[f"{count} in flight"] = {
            "seconds": round(seconds, 1),
            "times faster": round(runs[1][1] / seconds, 1),
            "connection failures": result.scores["connection_failures"],
            "success": result.scores["success"],
            "same as without faults": dialogues_of(result) == dialogues_of(faultless),
        }
    print_table(["Run", *results["1 in flight"]], [[name, *row.values()] for name, row in results.items()])
    path = folder / "killed.jsonl"
    kept = killed_half_way(path, dialogues, workers)
    resumed, _ = timed(REMOTE, dialogues=dialogues, workers=workers, transcripts=path, resume=True)
    is_same = resumed.transcripts == runs[1][0].transcripts
    print(f"Killed after {kept} of {dialogues} dialogues and resumed. The unbroken run's transcripts: {is_same}\n")
    return results | {"resumed": {"kept": kept, "same": is_same}}


def main(dialogues: int = 200, workers: int = 32, long_run: int = 10_000, keep: bool = False) -> None:
    """With --dialogues 0 it measures only memory, and with --long-run 0 only speed."""
    results: dict[str, Any] = {"processor": processor()}
    with tempfile.TemporaryDirectory() as folder:
        if dialogues:
            results |= speed(dialogues, workers, Path(folder))
        if long_run:
            peaks = {count: peak_megabytes(count, Path(folder)) for count in (long_run // 10, long_run)}
            print_table(["Dialogues", "Command, MB", "Worker, MB"], [[n, *peak.values()] for n, peak in peaks.items()])
            results["megabytes"] = peaks
    save("remote_agent", results, keep)


if __name__ == "__main__":
    typer.run(main)
