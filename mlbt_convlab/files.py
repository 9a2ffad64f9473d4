"""Reading and writing files, with errors that name the file."""

import gc
import gzip
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from mlbt_convlab.errors import MLBTError


def cache_folder() -> Path:
    """The user's cache. `XDG_CACHE_HOME` moves it on every platform."""
    home = os.environ.get("XDG_CACHE_HOME")
    return Path(home) / "mlbt-convlab" if home else user_cache_path("mlbt-convlab")


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if its name ends in `.gz`."""
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix == ".gz" else content
    except (OSError, EOFError) as error:
        raise MLBTError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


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
    try:
        with paused_collection():
            return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise MLBTError(f"{source} is not valid JSON: {error}") from error


def read_json(path: Path) -> Any:
    return parse_json(read_bytes(path), path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` in one step if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically, packed if its name ends in `.gz`."""
    with replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    write_bytes(path, json.dumps(value, indent=indent).encode() + b"\n")
