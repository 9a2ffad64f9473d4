"""Finding ConvLab's data files: in `MLBT_DATA`, a ConvLab checkout or the cache, else by download."""

import hashlib
import os
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_bytes, replacing

REVISION = "2a168fc9843e54a468ddec71e001b7559c36aff4"
BASE_URL = f"https://raw.githubusercontent.com/ConvLab/ConvLab-3/{REVISION}/data"
GOAL_MODEL = "multiwoz/goal/new_goal_model.pkl"
GOAL_MODEL_SHA256 = "ae8c398bcff6864a2d28c93e30a9cb17a84b6f4ef9f4c9dd101d1fd89e170fa2"
BLOB_IDS = {
    "unified_datasets/multiwoz21/data.zip": "76cc8ad89331594230e0991c97c56ba2cc81a7b1",
    "unified_datasets/camrest/data.zip": "9d4c3adfbab93f9cfbe9ebc5ca34c57a3a2de480",
    "unified_datasets/woz/data.zip": "eb6ee8e350f5b713f5833be164c62d52488517b1",
}
ONTOLOGY = "ontology.json"
_TIMEOUT_SECONDS = 20


def convlab_folder() -> Path | None:
    """The package folder of the user's own ConvLab, found without importing it."""
    spec = find_spec("convlab") or PathFinder.find_spec("convlab", [os.getcwd()])
    return Path(spec.origin).parent if spec and spec.origin else None


def data_folders() -> list[Path]:
    """Where to look, best first."""
    given = os.environ.get("MLBT_DATA")
    if given and not Path(given).is_dir():
        raise MLBTError(f"MLBT_DATA names {given}, which is not a folder")
    folders = [Path(given)] if given else []
    if package := convlab_folder():
        folders.append(package.parent / "data")
    return [*folders, cache_folder() / "data"]


def find(name: str) -> Path | None:
    """A file by its path under ConvLab's `data/`, from the first folder that has it."""
    paths = [folder / name for folder in data_folders()]
    return next(filter(Path.is_file, paths), None)


def is_pinned(name: str, content: bytes) -> bool:
    """Whether `content` has the checksum that is pinned for the file `name`."""
    if name == GOAL_MODEL:
        return hashlib.sha256(content).hexdigest() == GOAL_MODEL_SHA256
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == BLOB_IDS[name]


def download(url: str, path: Path, is_expected: Callable[[bytes], bool]) -> Path:
    """Fetch a file. It appears at `path` whole and checked, or not at all."""
    from http.client import HTTPException
    from urllib.request import urlopen

    from rich.console import Console
    from rich.progress import wrap_file

    console = Console(stderr=True)
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            size = int(response.headers.get("Content-Length", 0))
            with wrap_file(response, size, description=f"Downloading {path.name}", console=console) as stream:
                content = b"".join(iter(lambda: stream.read(1 << 16), b""))
    except (OSError, HTTPException) as error:
        raise MLBTError(f"Cannot download {url}: {getattr(error, 'reason', error)}") from error
    if not is_expected(content):
        raise MLBTError(f"The download of {url} does not match its checksum")
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def _cached(name: str) -> Path:
    return cache_folder() / "data" / name


def _is_damaged_download(name: str, path: Path) -> bool:
    """Whether `path` is our cache's copy of a pinned file and fails its checksum. Users' own copies may differ."""
    has_checksum = name == GOAL_MODEL or name in BLOB_IDS
    return has_checksum and path == _cached(name) and not is_pinned(name, read_bytes(path))


def obtain(name: str) -> Path:
    """A pinned file. It is downloaded to the cache if it is nowhere else, or if the copy there is damaged."""
    found = find(name)
    if found and not _is_damaged_download(name, found):
        return found
    try:
        return download(f"{BASE_URL}/{name}", _cached(name), lambda content: is_pinned(name, content))
    except MLBTError as error:
        damage = f"{found} is damaged. " if found else ""
        raise MLBTError(f"{damage}{error}. Or put {name} in a folder that MLBT_DATA names") from error


def unzipped_folder(folder: Path) -> Path | None:
    """Where an unzipped dataset's files are: in `folder`, or in the `data` folder that ConvLab's archives hold."""
    return next((inner for inner in (folder, folder / "data") if (inner / ONTOLOGY).is_file()), None)


def _dataset_in(folder: Path) -> Path | None:
    archive = folder / "data.zip"
    return archive if archive.is_file() else unzipped_folder(folder)


def dataset_path(name: str) -> Path:
    """The archive or unzipped folder for `--data`, which is one of those, a folder that holds one, or a name."""
    if Path(name).is_file():
        return Path(name)
    relative = f"unified_datasets/{name}/data.zip"
    for folder in (Path(name), *(root / "unified_datasets" / name for root in data_folders())):
        if found := _dataset_in(folder):
            return obtain(relative) if found == _cached(relative) else found
    if relative in BLOB_IDS:
        return obtain(relative)
    if Path(name).is_dir():
        raise MLBTError(f"The folder '{name}' holds no data.zip and no {ONTOLOGY}, so it is not a dataset")
    known = ", ".join(entry.split("/")[1] for entry in BLOB_IDS)
    raise MLBTError(f"There is no dataset file '{name}', and it is not one of the names {known}")
