"""A run's output folder: which of its files are the run's, and how its bundle is replaced.

A new bundle is written whole into a staging folder. A checkpoint that names that folder is saved next, and only then
are the files moved into place. So a run that stops at any moment has either the old bundle, or the means to finish
moving in the new one.
"""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import scratch_target, writing
from mlbt_convlab.model.bundle import BUNDLE_FILES, MANIFEST, is_bundle
from mlbt_convlab.training.checkpoints import CHECKPOINT, is_checkpoint

_MARKER = ".mlbt-run"
"""An empty file, which shows that the folder is a run's even if its other files are damaged."""
_STAGING = "new-bundle"


class RunFolder:
    """The folder `path`, which may hold other people's files too."""

    def __init__(self, path: Path) -> None:
        """Touches nothing."""
        self.path = path
        self.checkpoint = path / CHECKPOINT
        self.logs = path / "logs"

    @property
    def has_bundle(self) -> bool:
        """Whether all the files of a bundle are there."""
        return all((self.path / name).is_file() for name in BUNDLE_FILES) and is_bundle(self.path)

    @contextmanager
    def claimed(self, rank: int, restart: bool) -> Iterator[None]:
        """Hold the folder for one run, unless that would replace what the run may not.

        Args:
            rank: The number of this process among the run's.
            restart: Whether the user allowed an earlier model or run to be replaced.
        """
        with ExitStack() as stack:
            with writing(self.path):
                self._check_free(restart)
                self.path.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(FileLock(self.path / f".training-{rank}.lock", timeout=0))
                except Timeout as error:
                    raise MLBTError(f"Another run is training into {self.path}") from error
            yield

    def _check_free(self, restart: bool) -> None:
        for folder in (self.path, self.logs):
            if os.path.lexists(folder) and not folder.is_dir():
                raise MLBTError(f"{folder} is not a folder; move it, or choose another --out")
        is_ours = (self.path / _MARKER).exists() or is_checkpoint(self.checkpoint) or is_bundle(self.path)
        for name in (*BUNDLE_FILES, CHECKPOINT):
            if os.path.lexists(self.path / name) and not is_ours:
                raise MLBTError(
                    f"{self.path / name} is not part of a model or a run, and training would replace it; "
                    "move it, or choose another --out"
                )
        if (self.path / MANIFEST).exists() and not self.checkpoint.exists() and not restart:
            raise MLBTError(f"{self.path} already holds a model; choose another --out, or pass --restart to replace it")

    def mark(self) -> None:
        """Record that a run writes here."""
        with writing(self.path):
            (self.path / _MARKER).touch()

    def recover(self, staged: str | None) -> None:
        """Finish moving in the bundle `staged` that the checkpoint names, and delete a run's other scratch files."""
        with writing(self.path):
            for path in self.path.glob(".*.part"):
                if path.name == staged and (path / MANIFEST).is_file():
                    self.publish(path)
                elif scratch_target(path) == _STAGING:
                    shutil.rmtree(path)
                elif scratch_target(path) in (*BUNDLE_FILES, CHECKPOINT):
                    path.unlink()

    def new_staging_folder(self) -> Path:
        """A place for the next bundle, which does not exist yet."""
        return self.path / f".{_STAGING}.{uuid.uuid4().hex}.part"

    def publish(self, staging: Path) -> None:
        """Move in the files that are in `staging`. Until the last is in, the folder is no bundle at all."""
        with writing(self.path):
            (self.path / MANIFEST).unlink(missing_ok=True)
            for name in BUNDLE_FILES:
                if name != MANIFEST and (staging / name).exists():
                    (staging / name).replace(self.path / name)
            (staging / MANIFEST).replace(self.path / MANIFEST)
            staging.rmdir()
