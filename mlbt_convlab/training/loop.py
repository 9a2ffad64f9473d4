"""A training run, from its configuration to a bundle."""

import math
import time
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import Progress as ProgressBar
from tensorboardX import SummaryWriter

from mlbt_convlab.config import Config
from mlbt_convlab.data.batches import Batcher
from mlbt_convlab.data.corpus import data_fingerprint, load_corpus
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import MANIFEST, WEIGHTS, write_spec
from mlbt_convlab.model.weights import write_weights
from mlbt_convlab.training.checkpoints import CHECKPOINT, Checkpointer, Progress
from mlbt_convlab.training.hardware import Hardware, keep_freed_memory
from mlbt_convlab.training.relabelling import relabel
from mlbt_convlab.training.start import augmenter, design, starting_network
from mlbt_convlab.training.stepping import Stepper, batches
from mlbt_convlab.training.transfer import bundle_folder
from mlbt_convlab.training.validation import Validator

_LOG_EVERY = 25


class Run:
    """Only the first process validates, reports and writes."""

    def __init__(self, checkpointer: Checkpointer, progress: Progress, hardware: Hardware, console: Console) -> None:
        self._checkpointer, self._progress, self._hardware, self._console = checkpointer, progress, hardware, console
        self._out, self._config = checkpointer.path.parent, checkpointer.config.training
        with console.status("Preparing the examples"):
            self._corpus = corpus = load_corpus(checkpointer.config.data)
            relabel(corpus, checkpointer.config.data.teachers)
            spec, note = design(checkpointer.config, corpus)
        if note:
            console.print(note)
        self._spec, self._network = spec, starting_network(spec)
        parts = (spec.config, spec.schema, spec.vocabulary, spec.encoder)
        self._batcher = Batcher(*parts, corpus.train + corpus.extra, augmenter(spec))
        self._steps = self._config.max_steps or self._config.epochs * self._batcher.steps_per_epoch
        self._stepper = Stepper(self._network, self._config, hardware)
        self._validator = Validator(spec, corpus, self._stepper.objective, hardware)
        if progress.step:
            checkpointer.restore(self._network, self._stepper.optimiser)
            console.print(f"Resuming at step {progress.step:,}.")

    def _done(self, steps: float) -> float:
        """The share of the run that is over: of its steps or of its minutes, whichever is more."""
        timed = self._progress.seconds / 60 / self._config.max_minutes if self._config.max_minutes else 0
        return min(max(steps / self._steps, timed), 1)

    def _validate(self, log: SummaryWriter) -> None:
        progress, scores = self._progress, self._validator()
        if not math.isfinite(scores["loss"]):
            raise MLBTError(f"The loss is not finite at step {progress.step}; lower the learning rates")
        for name, value in scores.items():
            log.add_scalar(f"validation/{name}", value, progress.step)
        score = -scores["loss"] if self._config.select_by == "loss" else scores["joint_accuracy"]
        best = progress.best is None or score >= progress.best
        self._console.print(
            f"Step {progress.step:,} ({progress.seconds:.0f} s): validation loss {scores['loss']:.3f}, "
            f"joint accuracy {scores['joint_accuracy']:.2f}{' (saved)' if best else ''}"
        )
        if best:
            progress.best = score
            epochs = round(progress.step / self._batcher.steps_per_epoch, 2)
            cost = {"steps": progress.step, "epochs": epochs, "seconds": round(progress.seconds)}
            write_weights(self._out / WEIGHTS, self._network.state_dict())
            record = {**cost, "device": self._hardware.device.type, "validation": scores}
            write_spec(self._out, self._spec, self._corpus.tables, record)

    def finish(self) -> None:
        progress, config, leads = self._progress, self._config, self._hardware.rank == 0
        saved_at = progress.seconds
        with (
            closing(SummaryWriter(str(self._out / "logs"), purge_step=progress.step + 1, write_to_disk=leads)) as log,
            ProgressBar(console=self._console, disable=not leads) as bar,
        ):
            task = bar.add_task("Training", total=1)
            started = time.monotonic() - progress.seconds
            for arrays in batches(self._batcher, self._hardware, range(progress.step, self._steps)):
                losses = self._stepper(arrays, progress.step, self._done(progress.step + 0.5))
                progress.step += 1
                progress.seconds = self._hardware.agreed(time.monotonic() - started)
                done = self._done(progress.step)
                if progress.step % _LOG_EVERY == 0:
                    for name, loss in losses.items():
                        log.add_scalar(f"train/{name}", loss.item(), progress.step)
                bar.update(task, completed=done)
                due = int(done * config.validations) > progress.validations
                progress.validations = int(done * config.validations)
                if leads and due:
                    self._validate(log)
                if leads and (due or progress.seconds - saved_at >= config.checkpoint_seconds):
                    self._checkpointer.save(self._network, self._stepper.optimiser, progress)
                    saved_at = progress.seconds
                if done == 1:
                    break


def _claim(out: Path, config: Config, restart: bool) -> None:
    """Refuse to overwrite a model that this run did not make, unless told to."""
    if config.training.init_from and bundle_folder(config.training.init_from).resolve() == out.resolve():
        raise MLBTError(f"{out} is the model to start from; choose another --out")
    if not restart and (out / MANIFEST).exists() and not (out / CHECKPOINT).exists():
        raise MLBTError(f"{out} already holds a model; choose another --out, or pass --restart to replace it")
    for leftover in out.glob(".*.part"):
        leftover.unlink()


def train(config: Config, out: Path, device: str | None = None, restart: bool = False) -> None:
    """Train into `out`, going on from its checkpoint if it has one."""
    hardware = Hardware.choose(device, config.training.precision)
    console = Console(stderr=True, quiet=hardware.rank > 0, soft_wrap=True, markup=False, highlight=False)
    checkpointer = Checkpointer(out / CHECKPOINT, config, data_fingerprint(config.data))
    keep_freed_memory()
    try:
        with FileLock(out / f".training-{hardware.rank}.lock", timeout=0):
            if hardware.rank == 0:
                _claim(out, config, restart)
            progress = Progress() if restart else checkpointer.progress()
            if progress.validations < config.training.validations:
                Run(checkpointer, progress, hardware, console).finish()
    except Timeout as error:
        raise MLBTError(f"Another run is training into {out}") from error
    console.print(f"The model is in {out}.")
