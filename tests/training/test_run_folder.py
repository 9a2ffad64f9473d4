"""A run harms no other file in its folder, and can go on after any fault."""

import errno
import itertools
import json
import shutil
import signal
import threading
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from mlbt_convlab import MLBTError, train
from mlbt_convlab.model.bundle import BUNDLE_FILES, read_spec
from mlbt_convlab.model.weights import load_network
from mlbt_convlab.training.checkpoints import CHECKPOINT
from mlbt_convlab.training.interrupts import DeferredInterrupt
from mlbt_convlab.training.stepping import Stepper


@pytest.fixture(scope="module")
def run(tiny_config):
    """Two steps on a few dialogues, each followed by a validation."""
    config = tiny_config("data.limit=3", "training.max_steps=2", "training.validations=2", "training.select_by=loss")
    return lambda folder, **options: train(config, folder, device="cpu", **options)


@pytest.fixture(scope="module")
def finished(run, tmp_path_factory):
    return run(tmp_path_factory.mktemp("finished")).model


@pytest.fixture
def stopped(run, tmp_path, monkeypatch):
    """A run that Ctrl-C reached during its first step."""
    step = Stepper.__call__

    def interrupted_step(*arguments):
        signal.raise_signal(signal.SIGINT)
        return step(*arguments)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Stepper, "__call__", interrupted_step)
        run(tmp_path)
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    return tmp_path


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("name", [*BUNDLE_FILES, CHECKPOINT, "logs"])
def test_a_strangers_file_is_never_replaced(run, tmp_path, name, restart):
    (tmp_path / name).write_text('{"format_version": 1}')
    with pytest.raises(MLBTError, match=f"{name} is not"):
        run(tmp_path, restart=restart)
    assert contents(tmp_path) == {name: b'{"format_version": 1}'}


def test_other_files_stay_and_only_a_runs_scratch_files_go(run, tmp_path):
    (tmp_path / "logs").mkdir()
    theirs = ["notes.txt", ".film.part", ".tokenizer.json.part", f".film.{'a' * 32}.part", "logs/events.out.tfevents.1"]
    leftover = tmp_path / f".{CHECKPOINT}.{'a' * 32}.part"
    for name in (*theirs, leftover):
        (tmp_path / name).write_text("kept")
    run(tmp_path)
    run(tmp_path, restart=True)
    assert sorted(name for name, content in contents(tmp_path).items() if content == b"kept") == sorted(theirs)


def test_another_run_or_model_is_replaced_only_on_restart(run, finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "model")
    with pytest.raises(MLBTError, match=r"another run \(training.seed was 0\)"):
        run(folder, set={"training.seed": 1})
    with pytest.raises(MLBTError, match="the model to start from"):
        run(folder, init_from=folder, restart=True)
    with FileLock(folder / ".training-0.lock"), pytest.raises(MLBTError, match="Another run is training"):
        run(folder, restart=True)
    (folder / CHECKPOINT).unlink()
    with pytest.raises(MLBTError, match="already holds a model"):
        run(folder)
    assert weights(folder) == weights(finished)
    run(folder, set={"training.seed": 1}, restart=True)
    assert weights(folder) != weights(finished)


def test_a_finished_run_is_only_read_and_writes_a_lost_bundle_again(run, finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "model")
    scores = run(folder).scores
    assert contents(folder) == contents(finished)
    (folder / "weights.safetensors").unlink()
    assert run(folder).scores == scores
    assert weights(folder) == weights(finished)


def fill_disk(patch, folder, room):
    """Make every write and rename under `folder` fail after the first `room`. A failed write leaves a part."""
    count = itertools.count()
    write_bytes, replace = Path.write_bytes, Path.replace

    def is_full(path):
        return path.is_relative_to(folder) and next(count) >= room

    def failing_write(path, content):
        if is_full(path):
            write_bytes(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    def failing_replace(path, target):
        if is_full(path):
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(path, target)

    patch.setattr(Path, "write_bytes", failing_write)
    patch.setattr(Path, "replace", failing_replace)


@pytest.mark.parametrize("over_another_model", [False, True])
def test_a_full_disk_at_any_write_leaves_a_folder_that_goes_on(
    run, finished, tmp_path, monkeypatch, over_another_model
):
    # Over another model one validation has every case. In a new folder the second one replaces the run's own bundle.
    options = {"set": {"network.width": 32, "training.validations": 1}, "limit": 2} if over_another_model else {}
    expected = weights(run(tmp_path / "unbroken", **options).model)
    for room in itertools.count():
        folder = tmp_path / str(room)
        if over_another_model:
            shutil.copytree(finished, folder)
        with monkeypatch.context() as patch:
            fill_disk(patch, folder, room)
            try:
                run(folder, restart=over_another_model, **options)
                break
            except MLBTError as error:
                assert "No space left" in str(error)
        if (folder / "bundle.json").exists():
            load_network(folder, read_spec(folder))
        still_the_old_run = over_another_model and contents(folder)[CHECKPOINT] == contents(finished)[CHECKPOINT]
        if still_the_old_run:
            assert contents(finished).items() <= contents(folder).items()
        run(folder, restart=still_the_old_run, **options)
        assert weights(folder) == expected
        assert list(folder.glob(".*.part")) == []
    assert room > 10


def test_ctrl_c_saves_the_step_that_it_falls_in(run, stopped, finished, capsys):
    run(stopped)
    assert "Resuming at step 1." in capsys.readouterr().err
    assert weights(stopped) == weights(finished)


def test_a_second_signal_is_not_put_off():
    received = []
    previous = signal.signal(signal.SIGTERM, lambda *_: received.append("signal"))
    with DeferredInterrupt() as interrupt:
        signal.raise_signal(signal.SIGTERM)
        assert interrupt.is_pending and not received
        signal.raise_signal(signal.SIGTERM)
        assert received
    signal.signal(signal.SIGTERM, previous)


def test_training_runs_outside_the_main_thread_and_keeps_the_callers_random_state(run, finished, tmp_path):
    before = torch.get_rng_state()
    thread = threading.Thread(target=run, args=[tmp_path])
    thread.start()
    thread.join()
    assert weights(tmp_path) == weights(finished)
    assert torch.equal(torch.get_rng_state(), before)


def rewritten(change):
    def damage(path):
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["run"])
        tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
        change(header, tensors)
        save_file(tensors, path, {"run": json.dumps(header)})

    return damage


def without_checksum(name):
    def change(header, tensors):
        del header["checksum"]
        tensors[name] = torch.zeros(1)

    return rewritten(change)


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "altered": lambda path: path.write_bytes(path.read_bytes()[:-4] + b"oops"),
    "no header": lambda path: save_file({"weight": torch.zeros(1)}, path),
    "list header": lambda path: save_file({}, path, {"run": "[1]"}),
    "no progress": rewritten(lambda header, _: header.pop("progress")),
    "wrong progress": rewritten(lambda header, _: header["progress"].update(step="many")),
    "wrong weight": without_checksum("network.domains.weight"),
    "wrong moment": without_checksum("optimiser.0.exp_avg"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_gives_one_line_whose_advice_works(run, stopped, finished, damage):
    DAMAGE[damage](stopped / CHECKPOINT)
    with pytest.raises(MLBTError, match="pass --restart") as raised:
        run(stopped)
    assert "\n" not in str(raised.value)
    assert weights(run(stopped, restart=True).model) == weights(finished)
