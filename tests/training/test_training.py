import json
import signal
import subprocess
import sys
import time

import pytest
import torch
import yaml
from library import ROOMS, write_library
from safetensors.torch import load_file

from mlbt_convlab import MLBTAgent, MLBTError, MLBTTracker
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.data.dataset import read_dataset
from mlbt_convlab.dialogue.belief import filled
from mlbt_convlab.model.bundle import BUNDLED
from mlbt_convlab.model.weights import read_weights
from mlbt_convlab.training.loop import train


def command(config, folder, *before):
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config.model_dump()))
    return [
        sys.executable,
        *before,
        "-m",
        "mlbt_convlab",
        "train",
        folder / "config.yaml",
        "--out",
        folder,
        "--device",
        "cpu",
    ]


def weights(folder):
    return {
        name: tensor
        for name, tensor in load_file(folder / "checkpoint.safetensors").items()
        if name.startswith("network")
    }


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(tiny_config, tmp_path):
    config = tiny_config(
        "training.max_steps=60", "training.checkpoint_seconds=0", "training.augmentation.improvised=0.2"
    )
    subprocess.run(command(config, tmp_path / "whole"), check=True)
    with subprocess.Popen(command(config, tmp_path / "broken")) as process:
        while process.poll() is None and not (tmp_path / "broken/checkpoint.safetensors").exists():
            time.sleep(0.01)
        time.sleep(0.2)
        process.send_signal(signal.SIGKILL)
    assert not (tmp_path / "broken/bundle.json").exists()
    resumed = subprocess.run(command(config, tmp_path / "broken"), check=True, capture_output=True, text=True)
    assert "Resuming at step" in resumed.stderr
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), rtol=0, atol=0)
    assert list((tmp_path / "broken/logs").glob("events.*"))


def test_two_processes_train_like_one(tiny_config, tmp_path):
    config = tiny_config("training.max_steps=8", "network.dropout=0", "training.batch_size=15")
    train(config, tmp_path / "one", "cpu")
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
    assert "Kestrel Loft" in agent.response("I need a large room on the upper floor.")
    assert ROOMS[3]["phone"] in agent.response("What is the phone number?")
    assert "00000003" in agent.response("Book it for Friday.")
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
    train(tiny_config(f"data.dataset={data}", "training.max_steps=2"), tmp_path / "model", "cpu")
    assert "no database, so only the tracker is trained" in capsys.readouterr().err
    assert MLBTTracker(tmp_path / "model").update("hello")["belief_state"].keys() == {"room"}
    with pytest.raises(MLBTError, match="tracker only"):
        MLBTAgent(tmp_path / "model")


@pytest.mark.parametrize("name", ["mlbt-paper", "pro-dst"])
def test_each_paper_learns_and_its_fast_path_agrees_with_the_plain_one(tiny_config, library_zip, tmp_path, name):
    shallow = [
        "network.slot_layers=1",
        "network.domain_layers=1",
        f"network.generator_layers={int(name == 'mlbt-paper')}",
    ]
    train(tiny_config(*shallow, "training.max_steps=350", "network.dropout=0", name=name), tmp_path, "cpu")
    dataset = read_dataset(library_zip)
    dialogues = dataset.splits["test"]
    fast, plain = (
        SystemUnderTest(tmp_path, plain=plain).replay(dataset, rules=False)(dialogues) for plain in (False, True)
    )
    assert fast == plain
    assert all(filled(fast[one.name][-1]["state"]) == one.turns[-1].state for one in dialogues)
    if name == "mlbt-paper":
        assert fast[dialogues[0].name][-1]["response"] == "you are welcome . goodbye ."


def test_fine_tuning_starts_from_the_bundled_weights(library_zip, tmp_path, mlbt):
    still = ["--set", "training.learning_rate=0", "--set", "training.encoder_learning_rate=0"]
    mlbt(
        "train",
        "--data",
        library_zip,
        "--limit",
        8,
        "--init-from",
        "bundled",
        "--max-steps",
        1,
        "--out",
        tmp_path,
        *still,
    )
    ours, theirs = (read_weights(folder / "weights.safetensors") for folder in (tmp_path, BUNDLED))
    for name in ("encoder.layers.5.expand.weight", "generator.stack.blocks.0.attention.query.weight"):
        torch.testing.assert_close(ours[name], theirs[name])
    torch.testing.assert_close(ours["encoder.markers.weight"][:2], theirs["encoder.markers.weight"][:2])


def test_another_runs_folder_is_not_overwritten(tiny_config, library_model):
    before = (library_model / "weights.safetensors").read_bytes()
    with pytest.raises(MLBTError, match="holds another run .*dropout was 0"):
        train(tiny_config("training.max_steps=500"), library_model, "cpu")
    assert (library_model / "weights.safetensors").read_bytes() == before
