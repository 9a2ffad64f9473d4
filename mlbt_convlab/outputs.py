"""The files that a user asks a command to write.

Links, pipes and devices are written through, never replaced. A name that ends in `.gz` is packed.
"""

import errno
import gzip
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import GZIP_LEVEL, replacing, writing

_MANIFEST = "bundle.json"
_BUNDLE_FILES = (_MANIFEST, "weights.safetensors", "tokenizer.json", "tables.json", "checkpoint.safetensors")
_DATASET_FILES = ("data.zip", "dialogues.json", "ontology.json", "*_db.json")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Before a long job, make sure that its results can be written and replace nothing that must be kept.

    It creates no file and no folder.

    Args:
        outputs: The files that the job will write. None stands for an option that was not given.
        inputs: The files and folders that the job reads.

    Raises:
        MLBTError: An output is unwritable, a folder, an input, part of a bundle, or named twice.
    """
    sources = [Path(source) for source in inputs if source]
    checked: list[Path] = []
    for output in outputs:
        if not output:
            continue
        path = Path(output)
        with writing(path):
            _check_writable(path)
            if _is_pipe_or_device(path):
                continue
            if conflict := _conflict(_target(path), sources, checked):
                raise MLBTError(f"Cannot write {path}: {conflict}")
        checked.append(_target(path))


def write_output(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Write a whole file. An ordinary file is replaced in one step, and keeps its permissions.

    Args:
        path: The file. Missing folders are made.
        content: What it will hold, before packing, whole or in pieces.
    """
    pieces = [content] if isinstance(content, bytes) else content
    with writing(path):
        if _is_pipe_or_device(path) or _standard_stream(path):
            with open_output(path) as file:
                file.writelines(pieces)
            return
        target = _target(path)
        _check_writable(path)
        with replacing(target) as scratch:
            scratch.touch()
            if target.exists():
                shutil.copymode(target, scratch)
            with scratch.open("wb") as raw, _packing(path, raw) as file:
                file.writelines(pieces)


@contextmanager
def open_output(path: Path, append: bool = False) -> Iterator[BinaryIO]:
    """Open a file for results that come one at a time. What was written stays if the block fails.

    Args:
        path: The file. Missing folders are made.
        append: Whether to keep what the file holds. Otherwise it is emptied at once.

    Yields:
        A binary file. Call `flush` after each result to keep it even if the process is killed.
    """
    with ExitStack() as stack:
        with writing(path):
            file = stack.enter_context(io.BufferedWriter(_OutputFile(path, "a" if append else "w")))
        yield stack.enter_context(_packing(path, file))


def _packing(path: Path, file: Any) -> AbstractContextManager[Any]:
    """What to write to, so that `file` holds it as the name of `path` says."""
    return gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) if path.suffix == ".gz" else nullcontext(file)


class _OutputFile(io.FileIO):
    """A file whose failed writes name it."""

    def __init__(self, path: Path, mode: str) -> None:
        self._path = path
        if descriptor := _standard_stream(path):
            # Opening it again would empty a file that the shell redirects to, and write over what is printed.
            sys.stdout.flush()
            super().__init__(os.dup(descriptor), "w")
            return
        if not path.exists():
            _target(path).parent.mkdir(parents=True, exist_ok=True)
        super().__init__(path, mode)

    def write(self, content: Any) -> int:
        with writing(self._path):
            return super().write(content)


def _target(path: Path) -> Path:
    """Where `path` leads after every symbolic link."""
    return Path(os.path.realpath(path))


def _is_pipe_or_device(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def _standard_stream(path: Path) -> int | None:
    """The descriptor of standard output or standard error, if `path` is the same file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _check_writable(path: Path) -> None:
    """Raise the `OSError` that writing would."""
    if _standard_stream(path):
        return
    with suppress(FileNotFoundError):
        path.stat()
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if not _is_pipe_or_device(path):
        folder = next(parent for parent in _target(path).parents if parent.exists())
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\n")


def _conflict(target: Path, sources: list[Path], other_outputs: list[Path]) -> str | None:
    """Why `target` must not be written, if there is a reason."""
    if target.name in _BUNDLE_FILES and (target.parent / _MANIFEST).is_file():
        return f"it is part of the model in {target.parent}"
    for source in sources:
        if _same_file(target, source):
            return "this command reads it"
        if target.is_relative_to(_target(source)) and any(map(target.match, _DATASET_FILES)):
            return f"it is part of the dataset in {source}"
    for other in other_outputs:
        if _same_file(target, other):
            return "it is named for two outputs"
        if target.is_relative_to(other) or other.is_relative_to(target):
            return f"it and {other} cannot both be files"
    return None


def _same_file(target: Path, other: Path) -> bool:
    if target.exists() and other.exists():
        return target.samefile(other)
    return target == _target(other)
