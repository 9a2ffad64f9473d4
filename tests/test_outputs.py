"""Users' output files are checked before a job, and written without harm to anything else."""

import gzip
import os
import resource
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_json
from mlbt_convlab.outputs import check_outputs, open_output, write_output


def stream(path, content):
    with open_output(path) as file:
        file.write(content)


both_writers = pytest.mark.parametrize("write", [write_output, stream])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("input.json", "model/bundle.json", "model/weights.safetensors", "corpus/data/dialogues.json"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("{}")
    Path("link").symlink_to("input.json")
    Path("hard").hardlink_to("input.json")
    Path("weights").symlink_to("model/weights.safetensors")
    Path("loop").symlink_to("loop")
    return tmp_path


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["model"], "it is a folder"),
        (["input.json"], "reads it"),
        (["link"], "reads it"),
        (["hard"], "reads it"),
        (["input.json/below"], "Not a directory"),
        (["loop"], "symbolic links"),
        (["n" * 300], "too long"),
        (["model/bundle.json"], "part of the model"),
        (["model/tables.json"], "part of the model"),
        (["weights"], "part of the model"),
        (["corpus/data/dialogues.json"], "part of the dataset"),
        (["new/a", "new/../new/a"], "two outputs"),
        (["new", "new/a"], "both be files"),
    ],
)
def test_a_harmful_or_impossible_output_is_refused(folder, outputs, cause):
    with pytest.raises(MLBTError, match=cause) as raised:
        check_outputs(map(Path, outputs), [Path("input.json"), Path("corpus"), None])
    assert outputs[-1] in str(raised.value)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_read_only_outputs_are_refused(folder):
    Path("input.json").chmod(0o444)
    Path("corpus").chmod(0o555)
    for name in ("input.json", "corpus/new/scores.json"):
        with pytest.raises(MLBTError, match="Permission denied"):
            check_outputs([Path(name)])


def test_checking_leaves_nothing_behind(folder):
    os.mkfifo("pipe")
    before = sorted(folder.rglob("*"))
    names = ["a/b/scores.json", "model/scores.json", "tokenizer.json", "pipe", os.devnull, os.devnull]
    check_outputs([None, *map(Path, names)], [Path("model")])
    assert sorted(folder.rglob("*")) == before


@both_writers
def test_a_link_is_written_through_and_the_mode_is_kept(folder, write):
    Path("input.json").chmod(0o640)
    write(Path("link"), b"new")
    assert Path("link").is_symlink()
    assert Path("input.json").read_bytes() == b"new"
    assert stat.S_IMODE(Path("input.json").stat().st_mode) == 0o640


@both_writers
def test_a_pipe_is_written_through(folder, write):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(Path("pipe"), b"through")
        assert reader.read() == b"through"
    assert Path("pipe").is_fifo()


@both_writers
def test_gz_is_packed_in_a_new_folder_under_a_long_name(folder, write):
    path = Path("a/b") / ("n" * 250 + ".gz")
    write(path, b"packed")
    assert gzip.decompress(path.read_bytes()) == b"packed"


def test_redirected_standard_output_keeps_what_is_printed(folder):
    code = (
        "from pathlib import Path; from mlbt_convlab.outputs import write_output;"
        "print('before'); write_output(Path('/dev/stdout'), b'file\\n'); print('after')"
    )
    with open("log", "wb") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert Path("log").read_text() == "before\nfile\nafter\n"


@both_writers
def test_a_failed_write_names_the_file(folder, write):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(MLBTError, match="Cannot write input.json: File too large"):
            write(Path("input.json"), b"x" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("input.json").read_bytes() == (b"{}" if write is write_output else b"x" * 10)
    assert list(folder.glob(".*")) == []


def test_an_interrupted_stream_keeps_what_came(folder):
    with pytest.raises(KeyboardInterrupt), open_output(Path("turns.gz")) as file:
        file.write(b"first\n")
        raise KeyboardInterrupt
    assert gzip.decompress(Path("turns.gz").read_bytes()) == b"first\n"


PACKED = gzip.compress(b"[" + b"1, " * 1000 + b"1]")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[]", "damaged"),
        (PACKED[:-12], "damaged"),
        (PACKED[:10] + b"\xff" * 8 + PACKED[18:], "damaged"),
        (PACKED[:-8] + bytes(8), "damaged"),
        (gzip.compress(b"[" * 100_000), "nested too deeply"),
    ],
    ids=["not packed", "cut short", "bad stream", "bad checksum", "deep"],
)
def test_a_damaged_file_is_named(tmp_path, content, cause):
    (tmp_path / "file.json.gz").write_bytes(content)
    with pytest.raises(MLBTError, match=f"file.json.gz.*{cause}"):
        read_json(tmp_path / "file.json.gz")
