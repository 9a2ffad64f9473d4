"""Finding ConvLab, and getting its pinned release when the user has none."""

import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from mlbt_convlab.compat.sources import convlab_folder
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder

RELEASE = "3.0.1"
_RELEASE_SHA256 = "911ee742a84885542db9404d82cb9162c37aa22e38f569ba6d8735aaf8677c2b"


class ConvLabMissingError(MLBTError, ImportError):
    def __init__(self) -> None:
        super().__init__("ConvLab is not installed; run `mlbt setup` to get it")


def _release_folder() -> Path:
    return cache_folder() / f"convlab-{RELEASE}"


def find_convlab() -> Path | None:
    """ConvLab's package folder: the user's own, else the release in the cache."""
    cached = _release_folder() / "convlab"
    return convlab_folder() or (cached if cached.is_dir() else None)


def require_convlab() -> Path:
    if package := find_convlab():
        return package
    raise ConvLabMissingError


def install_release() -> None:
    """Put the release in the cache, without its outdated requirements. Parallel calls wait for the first."""
    target = _release_folder()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if target.is_dir():
            return
        requirement, site = Path(scratch) / "requirement.txt", Path(scratch) / "site"
        requirement.write_text(f"convlab=={RELEASE} --hash=sha256:{_RELEASE_SHA256}\n")
        pip = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-compile",
            "--target",
            str(site),
            "-r",
            str(requirement),
        ]
        done = subprocess.run(pip, capture_output=True, text=True, check=False, cwd=scratch, stdin=subprocess.DEVNULL)
        if done.returncode:
            raise MLBTError(f"pip could not get ConvLab {RELEASE}: {(done.stderr.strip().splitlines() or [''])[-1]}")
        site.rename(target)
