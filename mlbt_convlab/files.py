"""Reading and writing files, with errors that name the file."""

import gc
import gzip
import json
import os
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from mlbt_convlab.errors import MLBTError

GZIP_LEVEL = 6
_SCRATCH_NAME = re.compile(r"\.(?P<target>.+)\.[0-9a-f]{32}\.part")
_LONGEST_SCRATCH_STEM = 48


def cache_folder() -> Path:
    """The user's cache. `XDG_CACHE_HOME` moves it on every platform."""
    home = os.environ.get("XDG_CACHE_HOME")
    return Path(home) / "mlbt-convlab" if home else user_cache_path("mlbt-convlab")


def read_bytes(path: Path) -> bytes:
    """The content of the file `path`, unpacked if its name ends in `.gz`."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise MLBTError(f"Cannot read {path}: {error.strerror or error}") from error
    try:
        return gzip.decompress(content) if path.suffix == ".gz" else content
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise MLBTError(f"Cannot read {path}: it is damaged, or not a gzip file ({error})") from error


@contextmanager
def paused_collection() -> Iterator[None]:
    """Parsing makes no cycles, and collecting garbage during it takes longer than a corpus's parse itself."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def parse_json(content: bytes, source: object) -> Any:
    """The value that `content` holds. An error names `source`."""
    try:
        with paused_collection():
            return json.loads(content)
    except RecursionError as error:
        raise MLBTError(f"{source} is not valid JSON: it is nested too deeply") from error
    except ValueError as error:
        raise MLBTError(f"{source} is not valid JSON: {error}") from error


def read_json(path: Path) -> Any:
    """The value in the JSON file `path`, which may be packed."""
    return parse_json(read_bytes(path), path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the block's `OSError` into an `MLBTError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise MLBTError(f"Cannot write {path}: {error.strerror or error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` in one step if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name[:_LONGEST_SCRATCH_STEM]}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def scratch_target(path: Path) -> str | None:
    """The name of the file that `path` was to replace, if `path` is a scratch file that `replacing` named."""
    found = _SCRATCH_NAME.fullmatch(path.name)
    return found["target"] if found else None


def packed(path: Path, content: bytes) -> bytes:
    """`content` as the file `path` stores it: compressed if its name ends in `.gz`."""
    return gzip.compress(content, GZIP_LEVEL, mtime=0) if path.suffix == ".gz" else content


def write_bytes(path: Path, content: bytes) -> None:
    """Replace one of the product's own files with `content` in one step. For users' files, see `outputs`."""
    with writing(path), replacing(path) as scratch:
        scratch.write_bytes(packed(path, content))


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    """Replace the file `path` with `value` as JSON, on one line unless `indent` is given."""
    write_bytes(path, json.dumps(value, indent=indent).encode() + b"\n")
