"""Slow and remote agents: dialogues in flight, retries, resuming and replaying."""

import gzip
import json
import pickle
import shutil
import subprocess
import sys
import time
import tracemalloc
from contextlib import chdir
from itertools import accumulate
from pathlib import Path
from urllib.error import HTTPError, URLError

import pytest
import requests

from mlbt_convlab import MLBTError, simulate
from mlbt_convlab.benchmark.connections import is_connection_failure
from mlbt_convlab.benchmark.reports import write_simulation_report
from mlbt_convlab.benchmark.simulation_scores import summarise
from mlbt_convlab.benchmark.transcript_files import TranscriptStore

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forks only on Linux")
REMOTE, DIALOGUES = "simulated_agents:Remote", 12
AGENTS = Path(__file__).with_name("simulated_agents.py")


def connect(seconds=0, drop_rate=0):
    Path("connection").write_text(f"{seconds} {drop_rate}")


@pytest.fixture(autouse=True)
def in_a_folder_with_the_agents(tmp_path, monkeypatch):
    shutil.copy(AGENTS, tmp_path)
    monkeypatch.chdir(tmp_path)
    connect()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """A run with no faults, one dialogue at a time."""
    with chdir(tmp_path_factory.mktemp("unbroken")):
        shutil.copy(AGENTS, ".")
        connect()
        return simulate(REMOTE, dialogues=DIALOGUES)


def lines(transcripts):
    return "".join(json.dumps(transcript) + "\n" for transcript in transcripts)


def without_connection(scores):
    return {name: score for name, score in scores.items() if not name.startswith("connection_")}


def test_a_slow_agent_that_drops_calls_scores_the_same_with_many_dialogues_in_flight(unbroken):
    connect(seconds=0.2, drop_rate=0.03)
    result = simulate(REMOTE, dialogues=DIALOGUES, workers=DIALOGUES, retries=30)
    assert result.transcripts == unbroken.transcripts
    assert without_connection(result.scores) == without_connection(unbroken.scores)
    calls = list(map(int, Path("calls").read_text().split()))
    assert max(accumulate(calls)) >= 8
    was_repeated = calls.count(1) > sum(len(one["turns"]) for one in unbroken.transcripts)
    assert (result.scores["connection_failures"] > 0) == was_repeated


def test_a_killed_run_is_resumed_to_the_unbroken_runs_transcripts(unbroken):
    def saved():
        return subprocess.run(["gzip", "-dc", "t.jsonl.gz"], capture_output=True).stdout.count(b"\n")

    connect(seconds=0.03)
    options = ["--system", REMOTE, "--dialogues", str(DIALOGUES), "--transcripts", "t.jsonl.gz", "--resume"]
    with subprocess.Popen([sys.executable, "-m", "mlbt_convlab", "simulate", *options]) as run:
        while saved() < DIALOGUES // 2 and run.poll() is None:
            time.sleep(0.05)
        run.kill()
    kept = saved()
    assert DIALOGUES // 2 <= kept < DIALOGUES
    connect()
    Path("calls").unlink()
    result = simulate(REMOTE, dialogues=DIALOGUES, transcripts="t.jsonl.gz", resume=True)
    assert gzip.decompress(Path("t.jsonl.gz").read_bytes()).decode() == lines(unbroken.transcripts)
    assert result == unbroken == pickle.loads(pickle.dumps(result))
    assert Path("calls").read_text().count("-1") == sum(len(one["turns"]) for one in unbroken.transcripts[kept:])


def test_dialogues_lost_to_the_connection_are_counted_apart_and_resumed(unbroken, mlbt):
    with_gaps = lines(unbroken.transcripts[1:-2])
    Path("t.jsonl").write_text(with_gaps + lines(unbroken.transcripts[-2:])[:200])
    connect(drop_rate=1)
    options = ["--system", REMOTE, "--dialogues", DIALOGUES, "--transcripts", "t.jsonl", "--resume", "--retries", 2]
    done = mlbt("simulate", "--json", *options)
    scores = json.loads(done.stdout)
    assert (scores["dialogues"], scores["dialogues_lost"], scores["connection_failures"]) == (DIALOGUES - 3, 3, 9)
    assert scores.items() >= summarise(unbroken.transcripts[1:-2]).items()
    assert "3 of the dialogues were lost" in done.stderr and "ConnectionResetError: dropped" in done.stderr
    assert Path("t.jsonl").read_text() == with_gaps
    connect()
    simulate(REMOTE, dialogues=DIALOGUES, transcripts="t.jsonl", resume=True)
    assert Path("t.jsonl").read_text() == lines(unbroken.transcripts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": "rule"}, "line 1 was run with system 'simulated_agents:Remote', and this run has 'rule'"),
        ({"noise": 0.1}, "was run with noise 0"),
        ({"seed": 1}, "line 1 .* same --seed"),
        ({"dialogues": 3}, "line 4 .* no fewer --dialogues"),
        ({"dialogues": None, "resume": False, "replay": 5}, "--replay would replace the dialogues"),
    ],
)
def test_another_runs_file_is_left_alone(options, message, unbroken):
    Path("t.jsonl").write_text(lines(unbroken.transcripts))
    with pytest.raises(MLBTError, match=message):
        simulate(**{"system": REMOTE, "dialogues": DIALOGUES, "transcripts": "t.jsonl", "resume": True} | options)
    assert Path("t.jsonl").read_text() == lines(unbroken.transcripts)


@pytest.mark.parametrize("content", ["my notes", "[1]\n", '{"seed": 1}\n'])
def test_a_file_of_something_else_is_not_resumed(content):
    Path("t.jsonl").write_text(content)
    with pytest.raises(MLBTError, match="[Ll]ine 1"):
        simulate("rule", transcripts="t.jsonl", resume=True)
    assert Path("t.jsonl").read_text() == content


def test_a_connection_that_stays_down_stops_the_run():
    connect(drop_rate=1)
    with pytest.raises(MLBTError, match="5 dialogues in a row lost their connection: ConnectionResetError"):
        simulate(REMOTE, dialogues=1000, retries=1)


def test_a_fork_that_crashes_fails_its_dialogue_and_one_that_hangs_can_be_retried(unbroken):
    Path("faults").mkdir()
    for fault in ("hang", "segfault", "_exit"):
        Path("faults", fault).touch()
    result = simulate("simulated_agents:FaultsOnce", dialogues=5, workers=3, turn_timeout=3, retry_timeouts=True)
    errors = " ".join(filter(None, (one["error"] for one in result.transcripts)))
    assert "status 3" in errors and "Segmentation fault" in errors
    assert result.scores["failures"]["the system crashed"] == 2
    assert result.scores["connection_failures"] >= 1 and "within 3 seconds" in result.scores["connection_error"]
    for transcript, expected in zip(result.transcripts, unbroken.transcripts[:5], strict=True):
        assert transcript["error"] or transcript["turns"] == expected["turns"]


def test_a_forks_files_are_closed_and_its_exit_handlers_run():
    result = simulate("simulated_agents:Logging", dialogues=4, workers=2)
    logs = [log for log in Path().glob("*.gz") if log.with_suffix(".exited").exists()]
    logged = b"".join(gzip.decompress(log.read_bytes()) for log in logs)
    assert logged.count(b"\n") == sum(len(one["turns"]) for one in result.transcripts)


def test_a_system_that_errs_in_every_dialogue_is_an_error(mlbt):
    done = mlbt("simulate", "--system", "simulated_agents:Broken", "--dialogues", 2, "--json", fails=True)
    assert json.loads(done.stdout)["success"] == 0
    assert "Error: Every dialogue ended in an error; the first: it replied with NoneType" in done.stderr


def test_a_dialogue_is_replayed_from_its_seed_with_its_states(unbroken, mlbt):
    wanted = unbroken.transcripts[5]
    done = mlbt("simulate", "--system", REMOTE, "--replay", wanted["seed"], "--transcripts", "one.jsonl")
    assert json.loads(Path("one.jsonl").read_text()) == wanted
    for turn in wanted["turns"]:
        assert turn["system"] in done.stdout and f"state: {json.dumps(turn['state'])}" in done.stdout


def http_error(status):
    return HTTPError("", status, "", None, None)


def wrapped(cause):
    error = RuntimeError("the model did not answer")
    error.__cause__ = cause
    return error


def test_failures_of_the_connection_are_told_from_the_agents_own():
    cut_off = [TimeoutError(), URLError("down"), requests.ConnectionError(), requests.ReadTimeout(), http_error(429)]
    assert all(map(is_connection_failure, [*cut_off, *map(wrapped, cut_off)]))
    own = [KeyError("area"), FileNotFoundError(), http_error(401), http_error(500)]
    assert not any(map(is_connection_failure, [*own, *map(wrapped, own)]))


def test_dialogues_are_kept_and_reported_without_being_held_in_memory(unbroken):
    def peak(count):
        store = TranscriptStore()
        tracemalloc.start()
        try:
            for position in range(count):
                store.add(position, unbroken.transcripts[position % DIALOGUES])
            write_simulation_report(Path("report.html"), unbroken.scores, store)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(240) - peak(24) < Path("report.html").stat().st_size
