"""The training loop: steps, validations and checkpoints, until the bundle is in its folder."""

import math
import shutil
import time
from contextlib import ExitStack, closing
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import Progress as ProgressBar

from mlbt_convlab.config import Config
from mlbt_convlab.data.batches import Batcher
from mlbt_convlab.data.corpus import data_fingerprint, load_corpus
from mlbt_convlab.errors import MLBTError, printable
from mlbt_convlab.model.bundle import WEIGHTS, write_spec
from mlbt_convlab.model.weights import allocating, write_weights
from mlbt_convlab.training.checkpoints import Checkpointer, Progress
from mlbt_convlab.training.folder import RunFolder
from mlbt_convlab.training.hardware import Hardware, keep_freed_memory
from mlbt_convlab.training.interrupts import DeferredInterrupt
from mlbt_convlab.training.logs import ScalarLog
from mlbt_convlab.training.relabelling import relabel
from mlbt_convlab.training.start import design, starting_network
from mlbt_convlab.training.stepping import Stepper, batches
from mlbt_convlab.training.transfer import bundle_folder
from mlbt_convlab.training.validation import Validator

_LOG_EVERY = 25


def train(config: Config, out: Path, device: str | None = None, restart: bool = False) -> None:
    """Train into a folder, going on from its checkpoint if it has one.

    Args:
        config: The data, the network and the schedule.
        out: The folder for the bundle, the checkpoint and the logs.
        device: A torch device; None for CUDA if there is a GPU.
        restart: Whether to replace the model or the run in `out` instead of resuming it.
    """
    if config.training.init_from and bundle_folder(config.training.init_from).resolve() == out.resolve():
        raise MLBTError(f"{out} is the model to start from; choose another --out")
    hardware = Hardware.choose(device, config.training.precision)
    console = Console(
        stderr=True, quiet=not hardware.is_first, soft_wrap=True, markup=False, emoji=False, highlight=False
    )
    folder = RunFolder(out)
    checkpointer = Checkpointer(folder.checkpoint, config, data_fingerprint(config.data))
    keep_freed_memory()
    with folder.claimed(hardware.rank, restart), allocating(), torch.random.fork_rng(devices=[]):
        progress = Progress() if restart else checkpointer.resume()
        if hardware.is_first:
            folder.recover(progress.staged_bundle)
        hardware.wait_for_all()
        if not folder.has_bundle:
            progress.best = None
        if progress.validations < config.training.validations or progress.best is None:
            Trainer(folder, checkpointer, progress, hardware, console).run()
        hardware.wait_for_all()
    console.print(printable(f"The model is in {out}."))


class Trainer:
    """One process's part in a run. Only the first process validates, reports and writes."""

    def __init__(
        self, folder: RunFolder, checkpointer: Checkpointer, progress: Progress, hardware: Hardware, console: Console
    ) -> None:
        """Prepare the examples and the network, as they were when the run had made `progress`."""
        self._folder, self._checkpointer, self._progress = folder, checkpointer, progress
        self._hardware, self._console = hardware, console
        self._config = checkpointer.config.training
        self._log: ScalarLog | None = None
        self._saved_at = progress.seconds
        with console.status("Preparing the examples"):
            self._corpus = corpus = load_corpus(checkpointer.config.data)
            relabel(corpus, checkpointer.config.data.teachers)
            spec, note = design(checkpointer.config, corpus)
        if note:
            console.print(printable(note))
        hardware.check_memory(spec)
        self._spec, self._network = spec, starting_network(spec)
        self._batcher = Batcher(spec, corpus.train + corpus.extra, corpus.tables, training=True)
        self._steps = self._config.max_steps or self._config.epochs * self._batcher.steps_per_epoch
        self._stepper = Stepper(self._network, self._config, hardware)
        self._validator = Validator(spec, corpus, self._stepper.objective, hardware)
        if progress.step:
            checkpointer.restore(self._network, self._stepper.optimiser)
            console.print(f"Resuming at step {progress.step:,}.")

    def run(self) -> None:
        """Train to the end. Ctrl-C takes effect after the step that it falls in has been saved."""
        progress, is_first = self._progress, self._hardware.is_first
        with DeferredInterrupt() as interrupt, ExitStack() as stack:
            if is_first:
                self._folder.mark()
                self._log = stack.enter_context(closing(ScalarLog(self._folder.logs, progress.step + 1)))
            if self._done(progress.step) < 1:
                self._take_steps(interrupt)
            elif is_first:
                # The run was over, but its bundle is gone.
                self._validate_and_save()
        if self._done(progress.step) < 1:
            raise KeyboardInterrupt

    def _take_steps(self, interrupt: DeferredInterrupt) -> None:
        progress, hardware = self._progress, self._hardware
        started = time.monotonic() - progress.seconds
        with ProgressBar(console=self._console, disable=not hardware.is_first) as bar:
            task = bar.add_task("Training", total=1)
            for batch in batches(self._batcher, hardware, range(progress.step, self._steps)):
                losses = self._stepper(batch, progress.step, self._done(progress.step + 0.5))
                progress.step += 1
                progress.seconds = hardware.agreed(time.monotonic() - started)
                if self._log and progress.step % _LOG_EVERY == 0:
                    self._log.add("train", {name: loss.item() for name, loss in losses.items()}, progress.step)
                bar.update(task, completed=self._done(progress.step))
                if hardware.is_first:
                    self._save_if_due()
                if self._done(progress.step) == 1:
                    return
                if hardware.in_any_process(interrupt.is_pending):
                    self._stop()
                    return

    def _done(self, steps: float) -> float:
        """The share of the run that is over: of its steps or of its minutes, whichever is more."""
        timed = self._progress.seconds / 60 / self._config.max_minutes if self._config.max_minutes else 0
        return min(max(steps / self._steps, timed), 1)

    def _save_if_due(self) -> None:
        progress = self._progress
        validations_due = int(self._done(progress.step) * self._config.validations)
        if validations_due > progress.validations:
            progress.validations = validations_due
            self._validate_and_save()
        elif progress.seconds - self._saved_at >= self._config.checkpoint_seconds:
            self._save_checkpoint()

    def _stop(self) -> None:
        if self._hardware.is_first:
            self._save_checkpoint()
            self._console.print(f"Stopped and saved at step {self._progress.step:,}. Resume it without --restart.")
        # `torchrun` ends every process as soon as one has ended.
        self._hardware.wait_for_all()

    def _save_checkpoint(self) -> None:
        self._checkpointer.save(self._network, self._stepper.optimiser, self._progress)
        self._saved_at = self._progress.seconds
        if self._log:
            self._log.flush()

    def _validate_and_save(self) -> None:
        """Save a checkpoint, and a bundle too if the network is the best so far."""
        progress = self._progress
        scores, self._spec.calibration = self._validator()
        if not math.isfinite(scores["loss"]):
            raise MLBTError(f"The loss is not finite at step {progress.step}; lower the learning rates")
        if self._log:
            self._log.add("validation", scores, progress.step)
        score = -scores["loss"] if self._config.select_by == "loss" else scores["joint_accuracy"]
        is_best = progress.best is None or score >= progress.best
        if is_best:
            staging = self._stage_bundle(scores)
            progress.best, progress.staged_bundle = score, staging.name
            self._save_checkpoint()
            self._folder.publish(staging)
        else:
            self._save_checkpoint()
        self._console.print(
            f"Step {progress.step:,} ({progress.seconds:.0f} s): validation loss {scores['loss']:.3f}, "
            f"joint accuracy {scores['joint_accuracy']:.2f}{' (saved)' if is_best else ''}"
        )

    def _stage_bundle(self, scores: dict[str, float]) -> Path:
        """Write the network as a bundle, into a new staging folder."""
        record = {
            "steps": self._progress.step,
            "epochs": round(self._progress.step / self._batcher.steps_per_epoch, 2),
            "seconds": round(self._progress.seconds),
            "device": self._hardware.device.type,
            "validation": scores,
        }
        staging = self._folder.new_staging_folder()
        try:
            write_weights(staging / WEIGHTS, self._network.state_dict())
            write_spec(staging, self._spec, self._corpus.tables, record)
        except MLBTError:
            shutil.rmtree(staging, ignore_errors=True)
            raise
        return staging
