"""A run's TensorBoard log."""

import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar

from mlbt_convlab.files import writing


class ScalarLog:
    """Writes on the calling thread. `SummaryWriter` has its own, which dies on a full disk and leaves a run waiting."""

    def __init__(self, folder: Path, first_step: int) -> None:
        """Start a new file in `folder`. TensorBoard hides what earlier files hold from `first_step` on."""
        self._folder = folder
        with writing(folder):
            folder.mkdir(exist_ok=True)
            self._writer = EventsWriter(str(folder.absolute() / "events"), f".{uuid.uuid4().hex[:8]}")
        self._write(first_step, session_log=SessionLog(status=SessionLog.START))

    def add(self, group: str, values: Mapping[str, float], step: int) -> None:
        """Log each of `values` as `group/name` at `step`."""
        for name, value in values.items():
            self._write(step, summary=scalar(f"{group}/{name}", value))

    def close(self) -> None:
        """Write what is still buffered."""
        with writing(self._folder):
            self._writer.close()

    def flush(self) -> None:
        """Let TensorBoard see all that was added."""
        with writing(self._folder):
            self._writer.flush()

    def _write(self, step: int, **content: Any) -> None:
        with writing(self._folder):
            self._writer.write_event(Event(wall_time=time.time(), step=step, **content))
