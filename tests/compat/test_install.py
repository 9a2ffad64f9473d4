"""Putting ConvLab's release in the cache with the real pip. A tiny source package in a folder plays the release."""

import hashlib
import os
import shutil
import zipfile

import pytest

from mlbt_convlab.compat import install
from mlbt_convlab.errors import MLBTError

PROJECT = '[build-system]\nrequires = ["tiny_builder"]\nbuild-backend = "tiny_builder"\n'
BUILDER = "import shutil\ndef build_wheel(folder, *_, **__):\n    shutil.copy({0!r}, folder)\n    return {0!r}\n"
FILES = {"convlab/__init__.py": "RELEASE = 3\n", "convlab/db/hotel.json": "[]\n"}


def write_wheel(folder, name, version, files):
    info = f"{name}-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = ""
    for member, text in files.items():
        (folder / "member").write_text(text)
        record += f"{member},{install._checksum(folder / 'member')},{len(text)}\n"
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, text in (files | {f"{info}/RECORD": f"{record}{info}/RECORD,,\n"}).items():
            wheel.writestr(member, text)
    return path


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Where the release will be cached. pip's own settings file names the only place that has it."""
    index, source = tmp_path / "index", tmp_path / "convlab-3.0.1"
    index.mkdir()
    source.mkdir()
    built = write_wheel(source, "convlab", "3.0.1", FILES)
    write_wheel(index, "tiny_builder", "1", {"tiny_builder.py": BUILDER.format(built.name)})
    (source / "pyproject.toml").write_text(PROJECT)
    shutil.make_archive(str(index / source.name), "gztar", tmp_path, source.name)
    checksum = hashlib.sha256((index / f"{source.name}.tar.gz").read_bytes()).hexdigest()
    (tmp_path / "pip.conf").write_text(f"[install]\nfind-links = {index}\n")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(install, "_RELEASE_SHA256", checksum)
    monkeypatch.setattr(install, "convlab_folder", lambda: None)
    return tmp_path / "cache/mlbt-convlab/convlab-3.0.1"


def contents(folder):
    return {name: (folder / name).read_text() for name in FILES}


def test_settings_that_send_packages_elsewhere_are_left_out(cached, tmp_path, monkeypatch):
    elsewhere = tmp_path / "elsewhere"
    settings = {"user": "1", "dry-run": "1", "require-virtualenv": "1", "quiet": "2", "only-binary": ":all:"}
    settings |= dict.fromkeys(("target", "prefix", "root"), str(elsewhere))
    with (tmp_path / "pip.conf").open("a") as file:
        file.write("[global]\n")
        for option, value in settings.items():
            file.write(f"{option} = {value}\n")
            monkeypatch.setenv(f"PIP_{option.upper().replace('-', '_')}", value)
    install.install_release()
    assert contents(cached) == FILES
    assert not elsewhere.exists()


def test_a_damaged_release_is_repaired_and_results_in_it_are_kept(cached):
    install.install_release()
    (cached / "convlab/__init__.py").write_text("\0" * len(FILES["convlab/__init__.py"]))
    (cached / "convlab/db/hotel.json").unlink()
    (cached / "convlab/best_ppo.pol.mdl").write_text("trained")
    assert install.require_convlab() == cached / "convlab"
    assert contents(cached) == FILES
    assert (cached / "convlab/best_ppo.pol.mdl").read_text() == "trained"


def test_another_package_is_refused_in_one_line(cached, monkeypatch):
    monkeypatch.setattr(install, "_RELEASE_SHA256", "0" * 64)
    with pytest.raises(MLBTError, match=r"\Apip could not put ConvLab 3.0.1 in .*DO NOT MATCH THE HASHES.*\Z"):
        install.install_release()
    assert not cached.exists()
