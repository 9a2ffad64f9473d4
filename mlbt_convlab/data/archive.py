"""The files of a unified dataset, from a zip archive or a folder. An archive is read in memory and never unpacked."""

import hashlib
import zipfile
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from mlbt_convlab.compat.sources import ONTOLOGY, unzipped_folder
from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.tables import TABLE_SUFFIXES
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_bytes

DIALOGUES = "dialogues.json"
MAX_UNPACKED_BYTES = 2**30


def _stem_key(name: str) -> str:
    return spelling_key(PurePosixPath(name).stem)


def _is_table(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES) and _stem_key(name).endswith("db") and not name.startswith(".")


def _is_wanted(name: str) -> bool:
    return name in (ONTOLOGY, DIALOGUES) or _is_table(name)


def _zipped_files(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        members: dict[str, zipfile.ZipInfo] = {}
        for member in archive.infolist():
            name = PurePosixPath(member.filename.replace("\\", "/")).name
            if name in members:
                raise MLBTError(f"{path} holds two files named {name!r}; keep one")
            if _is_wanted(name):
                members[name] = member
        if sum(member.file_size for member in members.values()) > MAX_UNPACKED_BYTES:
            raise MLBTError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
        return {name: archive.open(member).read(member.file_size) for name, member in members.items()}


def _folder_files(path: Path) -> dict[str, bytes]:
    files = sorted((unzipped_folder(path) or path).iterdir())
    return {file.name: read_bytes(file) for file in files if _is_wanted(file.name)}


def read_files(path: Path) -> dict[str, bytes]:
    """By name, the content of the dataset's ontology, dialogues and possible tables."""
    try:
        files = _folder_files(path) if path.is_dir() else _zipped_files(path)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise MLBTError(f"Cannot read the dataset {path}: {getattr(error, 'strerror', None) or error}") from error
    for name in (ONTOLOGY, DIALOGUES):
        if name not in files:
            raise MLBTError(f"{path} has no {name}, so it is not in ConvLab's unified format")
    return files


def fingerprint(path: Path) -> bytes:
    """Bytes that change when the dataset does: an archive's own, or the digests of a folder's dataset files."""
    if not path.is_dir():
        return read_bytes(path)
    return b"".join(name.encode() + hashlib.sha256(content).digest() for name, content in read_files(path).items())


def table_names(names: Collection[str], domains: Sequence[str], path: Path) -> dict[str, str]:
    """By domain, the name of its table's file: `<domain>_db`, or for a lone domain any that ends in `db`.

    Args:
        names: The dataset's files. The result keeps their order.
        domains: The dataset's domains.
        path: What errors call the dataset.
    """
    by_key = {spelling_key(domain) + "db": domain for domain in domains}
    tables = [name for name in names if _is_table(name)]
    owners = {name: by_key[_stem_key(name)] for name in tables if _stem_key(name) in by_key}
    if not owners and len(domains) == 1:
        owners = dict.fromkeys(tables, domains[0])
    found: dict[str, str] = {}
    for name, domain in owners.items():
        if domain in found:
            raise MLBTError(f"{path} has two tables for '{domain}', {found[domain]!r} and {name!r}; keep one")
        found[domain] = name
    return found
