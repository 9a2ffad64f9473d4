import json
import os
import signal
import subprocess
import sys
import time

import pytest
import torch
import yaml
from library import ROOMS, write_library
from safetensors.torch import load_file

from mlbt_convlab import MLBTAgent, MLBTError, MLBTTracker, train
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.dialogue.belief import filled
from mlbt_convlab.model.bundle import BUNDLED, read_spec
from mlbt_convlab.model.weights import allocating, read_weights


def command(config, folder, *before):
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config.model_dump()))
    options = ["--out", folder, "--device", "cpu"]
    return [sys.executable, *before, "-m", "mlbt_convlab", "train", folder / "config.yaml", *options]


def weights(folder):
    return {
        name: tensor
        for name, tensor in load_file(folder / "checkpoint.safetensors").items()
        if name.startswith("network")
    }


@pytest.fixture(scope="module")
def unbroken(tiny_config, tmp_path_factory):
    config = tiny_config("training.max_steps=30", "training.augmentation.improvised=0.2")
    return config, train(config, tmp_path_factory.mktemp("unbroken"), device="cpu").model


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["killed", "ctrl-c"])
def test_a_stopped_run_resumes_to_the_weights_of_an_unbroken_one(unbroken, tmp_path, capsys, stop):
    config, whole = unbroken
    killed = stop == signal.SIGKILL
    options = ["--set", "training.checkpoint_seconds=0" if killed else "training.loader_workers=1"]
    started = tmp_path / ("checkpoint.safetensors" if killed else "logs")
    with subprocess.Popen(
        [*command(config, tmp_path), *options],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not started.exists():
            time.sleep(0.01)
        time.sleep(0.2)
        # As a terminal does, to the loader's workers too.
        os.killpg(process.pid, stop)
        notes = process.stderr.read()
    assert "Traceback" not in notes
    assert killed or (process.returncode == 130 and "Stopped and saved at step" in notes)
    assert not (tmp_path / "bundle.json").exists()
    train(config, tmp_path, device="cpu")
    assert "Resuming at step" in capsys.readouterr().err
    torch.testing.assert_close(weights(tmp_path), weights(whole), rtol=0, atol=0)


def test_the_logs_hold_the_losses_and_the_validation_scores(unbroken):
    (log,) = (unbroken[1] / "logs").glob("events.out.tfevents.*")
    for tag in (b"train/gate", b"validation/loss", b"validation/joint_accuracy"):
        assert tag in log.read_bytes()


def test_the_command_and_the_function_give_the_same_scores(tiny_config, library_zip, tmp_path, mlbt):
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(tiny_config("data.dataset=elsewhere").model_dump()))
    options = ["--data", library_zip, "--limit", 3, "--max-steps", 2, "--set", "training.seed=5", "--device", "cpu"]
    done = mlbt("train", tmp_path / "tiny.yaml", "--out", tmp_path / "\x1b[31m", "--json", *options)
    keywords = {"data": library_zip, "limit": 3, "max_steps": 2, "set": ["training.seed=5"], "device": "cpu"}
    result = train(str(tmp_path / "tiny.yaml"), str(tmp_path / "function"), **keywords)
    assert json.loads(done.stdout) == result.scores
    assert (result.model, result.steps) == (tmp_path / "function", 2)
    assert read_spec(result.model).config == tiny_config("data.limit=3", "training.max_steps=2", "training.seed=5")
    assert "\x1b[31m" not in done.stderr


def test_a_network_too_large_for_the_memory_is_refused_before_it_is_built(tiny_config, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sysconf", lambda name: 1000)
    with pytest.raises(MLBTError, match="not enough memory: training this network takes"):
        train(tiny_config("data.limit=3", "training.max_steps=1"), tmp_path, device="cpu")


@pytest.mark.parametrize("shape", [(2**60,), (2**40, 2**40)])
def test_only_a_failed_allocation_becomes_one_line(shape):
    with pytest.raises(MLBTError, match="not enough memory"), allocating():
        torch.empty(shape)
    with pytest.raises(RuntimeError, match="negative dimension"), allocating():
        torch.empty(-1)


def test_two_processes_train_like_one(tiny_config, tmp_path):
    config = tiny_config("training.max_steps=8", "network.dropout=0", "training.batch_size=15")
    train(config, tmp_path / "one", device="cpu")
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    subprocess.run(command(config, tmp_path / "two", *launcher), check=True)
    one, two = weights(tmp_path / "one"), weights(tmp_path / "two")
    # A key's bias cannot change attention, so its gradient is rounding noise, which Adam scales up.
    compared = [name for name in one if not name.endswith("key.bias")]
    assert max((one[name] - two[name]).abs().mean() for name in compared) < 1e-5


def test_a_new_domain_trains_to_an_agent_that_answers_from_its_own_table(library_model):
    agent = MLBTAgent(library_model)
    assert agent.response("I need a large room on the upper floor.") == "I recommend Kestrel Loft."
    assert ROOMS[3]["phone"] in agent.response("What is the phone number?")
    assert "00000003" in agent.response("Book it for Friday.")
    assert agent.response("Thank you, goodbye.") == "You are welcome. Goodbye."
    agent.init_session()
    assert agent.response("I need a large room on the basement floor.") == "Sorry, there is no such room."


def test_a_bundle_is_scored_on_its_own_dataset(library_model, mlbt, tmp_path):
    scores = json.loads(
        mlbt("evaluate", "--model", library_model, "--json", "--report", tmp_path / "report.html").stdout
    )
    assert scores["joint_accuracy"] == 100 and scores["bleu"] > 20 and scores["inform"] is None
    assert "Slot level, layer 1" in (tmp_path / "report.html").read_text()


def test_without_a_database_only_the_tracker_is_trained(tiny_config, tmp_path, capsys):
    data = write_library(tmp_path / "data.zip", rooms=None)
    train(tiny_config(f"data.dataset={data}", "training.max_steps=2"), tmp_path / "model", device="cpu")
    assert "no database, so only the tracker is trained" in capsys.readouterr().err
    assert MLBTTracker(tmp_path / "model").update("hello")["belief_state"].keys() == {"room"}
    with pytest.raises(MLBTError, match="tracker only"):
        MLBTAgent(tmp_path / "model")


@pytest.mark.parametrize("name", ["mlbt-paper", "pro-dst"])
def test_each_paper_learns_and_its_onnx_runtime_agrees_with_torch(tiny_config, library_zip, tmp_path, name):
    shallow = [
        "network.slot_layers=1",
        "network.domain_layers=1",
        f"network.generator_layers={int(name == 'mlbt-paper')}",
    ]
    train(tiny_config(*shallow, "training.max_steps=350", "network.dropout=0", name=name), tmp_path, device="cpu")
    dataset = read_dataset(library_zip)
    dialogues = dataset.splits["test"]
    by_onnx, by_torch = (
        SystemUnderTest(tmp_path, plain=plain).corpus_predictor(dataset, rules=False)(dialogues)
        for plain in (False, True)
    )
    assert by_onnx == by_torch
    assert all(filled(by_onnx[one.name][-1]["state"]) == one.turns[-1].state for one in dialogues)
    if name == "mlbt-paper":
        assert by_onnx[dialogues[0].name][-1]["response"] == "you are welcome . goodbye ."


def test_fine_tuning_starts_from_the_bundled_weights(library_zip, tmp_path, mlbt):
    still = ["--set", "training.learning_rate=0", "--set", "training.encoder_learning_rate=0"]
    options = ["--data", library_zip, "--limit", 8, "--init-from", "bundled", "--max-steps", 1]
    mlbt("train", "--out", tmp_path, *options, *still)
    ours, theirs = (read_weights(folder / "weights.safetensors") for folder in (tmp_path, BUNDLED))
    for name in ("encoder.layers.5.expand.weight", "generator.stack.blocks.0.attention.query.weight"):
        torch.testing.assert_close(ours[name], theirs[name])
    torch.testing.assert_close(ours["encoder.markers.weight"][:2], theirs["encoder.markers.weight"][:2])
