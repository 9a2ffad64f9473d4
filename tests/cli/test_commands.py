import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from library import ROOMS
from safetensors.numpy import load_file, save_file

from mlbt_convlab import __version__

TINY_BUNDLE = Path(__file__).parents[1] / "released" / "bundle"
REQUEST = "I need a large room on the upper floor.\n"


def one_line(done):
    """The whole of a failed command's output, which must be an error of ours and nothing that a terminal obeys."""
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: ")
    assert line.isprintable()
    assert not done.stdout
    return line


def test_the_version_is_the_packages(mlbt):
    assert mlbt("--version").stdout == f"mlbt-convlab {__version__}\n"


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
        ("evaluate --data junk --save-predictions junk", "Cannot write junk"),
        ("simulate --system nobody", "no system 'nobody'"),
        ("train --out junk --data junk", "junk is not a folder"),
        ("train --out junk/o --data junk", "Cannot write junk/o"),
        ("train --out a --out=b", "--out is given more than once"),
        ("evaluate --predictions a --json --predictions b", "--predictions is given more than once"),
        ("simulate --seed 1 --seed 2", "--seed is given more than once"),
        ("chat --table hotel=a.csv --table hotel=b.csv", "the domain 'hotel' more than once"),
        ("chat --table hotel", "--table takes DOMAIN=FILE"),
        ("chat --model \x1b[2J\x07\u202e", r"\x1b[2J\x07\u202e is not a model bundle"),
        ("run missing.py", "no script missing.py"),
    ],
)
def test_a_bad_input_gives_one_line_that_names_it(mlbt, tmp_path, arguments, cause):
    (tmp_path / "junk").write_text("{[: junk")
    assert cause in one_line(mlbt(*arguments.split(), cwd=tmp_path, fails=True))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == ["junk"]


def test_a_script_keeps_its_own_repeated_options(mlbt, tmp_path):
    (tmp_path / "script.py").write_text("import sys; print(*sys.argv[1:])")
    assert mlbt("run", tmp_path / "script.py", "--n", 1, "--n", 2).stdout == "--n 1 --n 2\n"


def test_chat_shows_terminal_escapes_as_text(mlbt, tmp_path):
    rooms = [room | {"phone": "01555\x1b[2J\x9b\u202e123"} for room in ROOMS]
    (tmp_path / "rooms.json").write_text(json.dumps(rooms))
    options = ["--model", TINY_BUNDLE, "--table", f"room={tmp_path / 'rooms.json'}"]
    _, reply = mlbt("chat", *options, stdin=REQUEST + "What is the phone number?\n").stdout.splitlines()
    assert "01555" in reply
    assert reply.isprintable()


def cut_short(path):
    path.write_bytes(path.read_bytes()[:1000])


def with_another_operation(path):
    graph = onnx.load(path, load_external_data=False)
    next(node for node in graph.graph.node if node.op_type == "Add").op_type = "Sub"
    path.write_bytes(graph.SerializeToString())


def test_a_full_cache_gives_one_line_and_a_damaged_one_rebuilds_itself(mlbt, tmp_path):
    def chat(**options):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        return mlbt("chat", "--model", TINY_BUNDLE, stdin=REQUEST, env=environment, **options)

    full = chat(fails=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)))
    assert f"Cannot write to the cache {tmp_path}" in one_line(full)
    reply = chat().stdout
    assert "Kestrel Loft" in reply
    (graph,) = tmp_path.rglob("read.onnx")
    for damage in (cut_short, with_another_operation):
        damage(graph)
        damaged = graph.read_bytes()
        assert chat().stdout == reply
        assert graph.read_bytes() != damaged
    written = graph.stat().st_mtime_ns
    assert chat().stdout == reply
    assert graph.stat().st_mtime_ns == written


def test_a_cache_that_cannot_be_made_gives_one_line(mlbt, tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "file")}
    assert "Cannot write to the cache" in one_line(mlbt("chat", "--model", TINY_BUNDLE, env=environment, fails=True))


@pytest.mark.parametrize("name", ["bundle.json", "weights.safetensors", "tokenizer.json", "tables.json"])
def test_a_damaged_bundle_gives_one_line_that_names_the_file(mlbt, tmp_path, name):
    folder = shutil.copytree(TINY_BUNDLE, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    assert name in one_line(mlbt("chat", "--model", folder, fails=True))


def test_weights_of_another_network_are_refused_even_with_the_graphs_in_the_cache(mlbt, tmp_path):
    folder = shutil.copytree(TINY_BUNDLE, tmp_path / "model")
    mlbt("chat", "--model", folder)
    weights = load_file(folder / "weights.safetensors")
    save_file(weights | {"tracker.gate.bias": weights["tracker.gate.bias"][:2]}, folder / "weights.safetensors")
    assert "does not fit" in one_line(mlbt("chat", "--model", folder, fails=True))


def test_a_bundle_from_a_newer_version_is_refused(mlbt, tmp_path):
    (tmp_path / "bundle.json").write_text('{"format_version": 3, "layout": "unheard of"}')
    assert "format version 3, but this mlbt-convlab reads up to 2" in one_line(
        mlbt("chat", "--model", tmp_path, fails=True)
    )
