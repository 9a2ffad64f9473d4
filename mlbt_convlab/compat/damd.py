"""DAMD (Zhang et al. 2020), run offline from the weights in ConvLab's package, at its best speed."""

import shutil
import tempfile
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from convlab.dialog_agent import Agent

from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.compat.shims.preprocess import SLOTS
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder

_CHECKPOINT = "all_aug_sample3_sd777_lr0.005_bs80_sp5_dc3"


def _data_folder() -> Path:
    """The layout that DAMD expects of its download, built in the cache from ConvLab's own files."""
    package, target = require_convlab(), cache_folder() / "derived" / "damd"
    source = package / "e2e/damd/multiwoz"
    if not (source / _CHECKPOINT / "model.pkl").is_file():
        raise MLBTError(f"DAMD's weights are not in {source / _CHECKPOINT}")
    if not target.is_dir():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            root = Path(scratch) / "damd" / "multiwoz"
            shutil.copytree(source / "db", root / "db")
            shutil.copytree(source / _CHECKPOINT, root / _CHECKPOINT)
            processed = shutil.copytree(
                source / _CHECKPOINT, root / "data/multi-woz-processed", ignore=lambda *_: ["model.pkl"]
            )
            for name in ("delex_single_valdict", "delex_multi_valdict", "ambiguous_values"):
                (Path(processed) / f"{name}.json").write_text("{}")
            (root / "data/multi-woz").mkdir()
            shutil.copy(package / "dst/trade/multiwoz/utils/mapping.pair", root / "data/multi-woz")
            try:
                root.parent.rename(target)
            except OSError:
                if not target.is_dir():
                    raise
    return target


class DamdAgent(Agent):
    def __init__(self) -> None:
        super().__init__("sys")
        folder = _data_folder()
        damd, reader, cleaner = (
            import_module(f"convlab.e2e.damd.multiwoz.{name}") for name in ("damd", "reader", "clean_dataset")
        )
        vars(damd).update(DEFAULT_DIRECTORY=str(folder))
        vars(cleaner).update(DEFAULT_DIRECTORY=str(folder / "multiwoz"))
        # The reader loads a spaCy model that it never uses.
        vars(reader).update(
            DEFAULT_DIRECTORY=str(folder / "multiwoz"),
            default_path=str(folder / "multiwoz/data/multi-woz-processed"),
            spacy=SimpleNamespace(load=lambda _: None),
        )
        damd.cfg.cuda = False
        self._damd = damd.Damd()
        self.dst = SimpleNamespace(state={})
        self.init_session()

    def init_session(self, **_: object) -> None:
        self._damd.init_session()
        self._show_bookings()

    def _show_bookings(self) -> None:
        """Strict success reads the booking slots from the agent's state."""
        wanted = self._damd.reader.constraint_dict
        self.dst.state["belief_state"] = {
            domain: {
                s: wanted.get(domain, {}).get(s.removeprefix(BOOKING_PREFIX), "") for s in slots if BOOKING_PREFIX in s
            }
            for domain, slots in SLOTS.items()
        }

    def response(self, observation: Any) -> str:
        with torch.no_grad():
            reply = self._damd.response(observation)
        self._show_bookings()
        return reply
