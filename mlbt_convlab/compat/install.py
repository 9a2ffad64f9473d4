"""Finding ConvLab, and keeping its pinned release in the cache when the user has none."""

import base64
import csv
import hashlib
import tempfile
from functools import cache
from pathlib import Path

from filelock import FileLock

from mlbt_convlab.compat.pip_runner import pip_install
from mlbt_convlab.compat.sources import convlab_folder
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder

RELEASE = "3.0.1"
_RELEASE_SHA256 = "911ee742a84885542db9404d82cb9162c37aa22e38f569ba6d8735aaf8677c2b"
_RECORD = f"convlab-{RELEASE}.dist-info/RECORD"
"""pip's list of the files that it installed, with their checksums."""


class ConvLabMissingError(MLBTError, ImportError):
    """There is no ConvLab on Python's path, in the working directory or in the cache."""


def _release_folder() -> Path:
    return cache_folder() / f"convlab-{RELEASE}"


def _checksum(path: Path) -> str:
    digest = hashlib.sha256(path.read_bytes()).digest()
    return f"sha256={base64.urlsafe_b64encode(digest).decode().rstrip('=')}"


def _is_intact(folder: Path) -> bool:
    """Whether every file that pip installed in `folder` is as it was."""
    try:
        rows = list(csv.reader((folder / _RECORD).read_text(encoding="utf-8").splitlines()))
        return bool(rows) and all(_checksum(folder / name) == checksum for name, checksum, _ in rows if checksum)
    except (OSError, ValueError, csv.Error):
        return False


def _fetch_release(scratch: Path) -> Path:
    """Install the release under `scratch`, without its outdated requirements, and return the folder that has it."""
    requirement, site = scratch / "requirement.txt", scratch / "site"
    requirement.write_text(f"convlab=={RELEASE} --hash=sha256:{_RELEASE_SHA256}\n")
    try:
        # The release has no wheel.
        pip_install("--no-deps", "--no-compile", "--no-binary=convlab", f"--target={site}", "-r", str(requirement))
    except MLBTError as error:
        raise MLBTError(f"pip could not put ConvLab {RELEASE} in {_release_folder()}: {error}") from error
    return site


def _restore(site: Path, target: Path) -> None:
    """Replace the release's files one by one, because ConvLab's trainers save their results among them."""
    for file in [path for path in site.rglob("*") if path.is_file()]:
        destination = target / file.relative_to(site)
        destination.parent.mkdir(parents=True, exist_ok=True)
        file.replace(destination)


def install_release() -> None:
    """Put the release in the cache, or repair it there. Parallel calls wait for the first."""
    target = _release_folder()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if _is_intact(target):
            return
        site = _fetch_release(Path(scratch))
        if target.is_dir():
            _restore(site, target)
        else:
            site.rename(target)


@cache
def _check_release(folder: Path) -> None:
    """Repair the cached release if it is damaged. Once in a process is enough."""
    if not _is_intact(folder):
        install_release()


def find_convlab() -> Path | None:
    """ConvLab's package folder: the user's own, else the release in the cache, which is repaired if damaged."""
    own, cached = convlab_folder(), _release_folder()
    if own or not cached.is_dir():
        return own
    _check_release(cached)
    return cached / "convlab"


def require_convlab() -> Path:
    """ConvLab's package folder. Raises ConvLabMissingError if there is none."""
    if package := find_convlab():
        return package
    raise ConvLabMissingError("ConvLab is not installed; run `mlbt setup` to get it")
