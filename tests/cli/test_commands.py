import json
import shutil
import subprocess
import sys

import pytest

from mlbt_convlab.config import load_config
from mlbt_convlab.errors import MLBTError


def one_line(done):
    (line,) = done.stderr.splitlines()
    assert not done.stdout
    return line


def test_chat_prints_one_json_object_a_line_and_goes_on_after_a_bad_turn(mlbt):
    done = mlbt(
        "chat", "--json", stdin="\ufeffI need a museum in the east\r\n" + "x" * 6000 + "\nWhat is the postcode?\n"
    )
    first, refused, last = map(json.loads, done.stdout.splitlines())
    assert first["state"]["attraction"] == {"type": "museum", "name": "", "area": "east"}
    assert "the limit is 5,000" in refused["error"] and refused["state"] == first["state"]
    assert any(act[2] == "postcode" and act[3] in last["response"] for act in last["acts"])


def test_chat_imports_neither_convlab_nor_spacy_nor_torch(agent):
    code = "import sys, atexit; atexit.register(lambda: print({'convlab', 'spacy', 'torch'} & set(sys.modules)));"
    code += "from mlbt_convlab.cli.main import main; sys.argv[1:] = ['chat']; main()"
    done = subprocess.run([sys.executable, "-c", code], input="hello\n", capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[1:] == ["set()"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --out o --data missing.zip", "no dataset file 'missing.zip'"),
        ("train --out o --data junk", "Cannot read the dataset junk"),
        ("train missing.yaml --out o", "no config file 'missing.yaml'"),
        ("train junk --out o", "junk is not valid YAML"),
        ("train --out o --set training.epoch=3", "unknown key 'training.epoch'; the keys there are seed,"),
        ("train --out o --set network.gate=open", "network.gate: Input should be 'change', 'progressive' or 'none'"),
        ("chat --model missing", "missing is not a model bundle"),
        ("chat --table hotel=missing.csv", "Cannot read missing.csv"),
        ("chat --device tpu", "Cannot use the device 'tpu'"),
        ("evaluate --predictions junk --data junk", "junk is not valid JSON"),
        ("evaluate --predictions junk --data junk --save-predictions junk", "Cannot write to junk"),
        ("simulate --system nobody", "no system 'nobody'"),
        ("run missing.py", "no script missing.py"),
    ],
)
def test_a_bad_input_gives_one_line_that_names_it(mlbt, tmp_path, arguments, cause):
    (tmp_path / "junk").write_text("{[: junk")
    assert cause in mlbt(*arguments.split(), cwd=tmp_path, fails=True).stderr.splitlines()[-1]


@pytest.mark.parametrize("name", ["bundle.json", "weights.safetensors", "tokenizer.json", "tables.json"])
def test_a_damaged_bundle_gives_one_line_that_names_the_file(mlbt, library_model, tmp_path, name):
    folder = shutil.copytree(library_model, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    assert name in one_line(mlbt("chat", "--model", folder, fails=True))


def test_a_bundle_from_a_newer_version_is_refused(mlbt, tmp_path):
    (tmp_path / "bundle.json").write_text('{"format_version": 3, "layout": "unheard of"}')
    assert "format version 3, but this mlbt-convlab reads up to 2" in one_line(
        mlbt("chat", "--model", tmp_path, fails=True)
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_as_people_save_it_reads_like_a_clean_one(tmp_path, encoding):
    (tmp_path / "mine.yaml").write_bytes(
        "# café\r\nnetwork:\r\ntraining:\r\n  learning_rate: 3e-4\r\n".encode(encoding)
    )
    assert load_config(str(tmp_path / "mine.yaml")) == load_config("default", ["training.learning_rate=0.0003"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("training: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("training: {seed: 1}\ntraining: {epochs: 2}", "'training' appears twice"),
        ("", "it is empty"),
        ("extends: mine.yaml", "extends itself"),
    ],
)
def test_a_config_runs_no_code_and_loses_no_setting(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(MLBTError, match=cause):
        load_config(str(tmp_path / "mine.yaml"))
