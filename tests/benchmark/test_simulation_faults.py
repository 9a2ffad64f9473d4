"""A simulation loses no work to a bad agent, a bad file or a signal."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from mlbt_convlab import MLBTError, simulate
from mlbt_convlab.benchmark.transcripts import read_transcripts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc")


@pytest.fixture(autouse=True)
def in_a_folder_with_the_agents(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("simulated_agents.py"), tmp_path)
    monkeypatch.chdir(tmp_path)


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


@contextmanager
def stuck_run(*options):
    """A command that has finished two dialogues and hangs in the third. None of its processes may outlive it."""
    command = [sys.executable, "-m", "mlbt_convlab", "simulate", "--system", "simulated_agents:Stuck", *options]
    # A shell's background jobs inherit an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        signal.signal(signal.SIGINT, before)
        try:
            wait_until(lambda: Path("stuck").exists() and Path("stuck").read_text(), 120)
            yield run
        finally:
            run.kill()
    wait_until(lambda: all(map(has_ended, Path("stuck").read_text().split())), 10)


def test_each_fault_of_an_agent_loses_only_its_dialogue(mlbt):
    Path("plan").write_text("none raise exit _exit segfault hang none")
    options = ["--dialogues", 7, "--turn-timeout", 3, "--transcripts", "t.jsonl", "--report", "report.html"]
    done = mlbt("simulate", "--system", "simulated_agents:Faulty", "--json", *options)
    first, *lost, last = read_transcripts(Path("t.jsonl"))
    assert first["error"] is None and last["error"] is None
    causes = ["derailed", "SystemExit", "status 3", "Segmentation fault", "within 3 seconds"]
    for transcript, cause in zip(lost, causes, strict=True):
        assert cause in transcript["error"] and cause in Path("report.html").read_text()
        assert len(transcript["turns"]) == 1 and transcript["unanswered"] and transcript["goal"]
        assert transcript["success"] is transcript["lenient_success"] is False
    failures = json.loads(done.stdout)["failures"]
    assert [failures[f"the system {fault}"] for fault in ("raised", "crashed", "hung")] == [2, 2, 1]
    assert "derailed\\x1b[2J" in done.stderr and "\x1b" not in done.stderr


def test_scores_and_text_are_printed_safely_when_the_transcripts_fail(mlbt):
    Path("plan").touch()
    os.mkfifo("pipe")
    threading.Thread(target=lambda: Path("pipe").open().close(), daemon=True).start()
    options = ["--dialogues", 3, "--show", 1, "--transcripts", "pipe", "--report", "report.html"]
    done = mlbt("simulate", "--system", "simulated_agents:Faulty", *options, fails=True)
    assert "3 dialogues" in done.stdout and "\nlenient success " in done.stdout
    assert "strict success is not given: the system has no `dst`" in done.stdout
    assert "\\x1b[2J" in done.stdout and "\x1b" not in done.stdout and "noise" not in done.stdout
    (line,) = done.stderr.splitlines()
    assert line == "Error: Cannot write pipe: Broken pipe"
    assert Path("report.html").read_text().count("<details") == 3


def test_a_report_that_fails_leaves_the_scores_with_the_error(capsys):
    def put_a_folder_in_the_way(_):
        Path("report.html").mkdir(exist_ok=True)

    with pytest.raises(MLBTError, match="report.html") as caught:
        simulate("rule", dialogues=2, show=1, report="report.html", on_dialogue=put_a_folder_in_the_way)
    assert caught.value.result.scores["dialogues"] == 2
    assert capsys.readouterr().out.count("Goal: ") == 1


@pytest.mark.parametrize(("number", "name"), [(signal.SIGINT, "t.jsonl"), (signal.SIGTERM, "t.jsonl.gz")])
def test_a_signal_keeps_what_is_done(number, name):
    with stuck_run("--json", "--transcripts", name, "--report", "report.html") as run:
        run.send_signal(number)
        output, errors = run.communicate(timeout=60)
    assert run.returncode == 128 + number
    assert errors == "Stopped after 2 of 100 dialogues.\n"
    scores = json.loads(output)
    assert (scores["dialogues"], scores["dialogues_asked"]) == (2, 100)
    assert len(read_transcripts(Path(name))) == 2
    assert "stopped after 2 of 100" in Path("report.html").read_text()


def test_a_killed_run_leaves_its_transcripts_and_no_worker():
    with stuck_run("--transcripts", "t.jsonl") as run:
        wait_until(lambda: Path("t.jsonl").exists() and Path("t.jsonl").read_text().count("\n") == 2, 10)
        os.kill(run.pid, signal.SIGKILL)
    assert len(read_transcripts(Path("t.jsonl"))) == 2


@pytest.mark.parametrize(("code", "message"), [("sys.exit(4)", "SystemExit: 4"), ("os._exit(4)", "status 4")])
def test_a_run_that_cannot_start_keeps_an_earlier_file(code, message):
    Path("broken.py").write_text(f"import os, sys\n{code}")
    Path("t.jsonl").write_text("earlier")
    with pytest.raises(MLBTError, match=f"broken:Agent.*{message}"):
        simulate("broken:Agent", transcripts="t.jsonl")
    assert Path("t.jsonl").read_text() == "earlier"
