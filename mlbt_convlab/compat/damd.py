"""DAMD (Zhang et al. 2020), run offline from the weights in ConvLab's package, at its best speed."""

from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

import torch
from convlab.dialog_agent import Agent

from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.compat.resources import derived_file
from mlbt_convlab.compat.shims.preprocess import SLOTS
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_bytes

_CHECKPOINT = "all_aug_sample3_sd777_lr0.005_bs80_sp5_dc3"
_WEIGHTS = "model.pkl"
_PROCESSED = "data/multi-woz-processed"


def _data_files(package: Path) -> dict[str, bytes]:
    """What DAMD expects in its download, by path, from ConvLab's own files."""
    source = package / "e2e/damd/multiwoz"
    if not (source / _CHECKPOINT / _WEIGHTS).is_file():
        raise MLBTError(f"DAMD's weights are not in {source / _CHECKPOINT}")
    files = {"data/multi-woz/mapping.pair": read_bytes(package / "dst/trade/multiwoz/utils/mapping.pair")}
    for folder in ("db", _CHECKPOINT):
        for path in filter(Path.is_file, (source / folder).iterdir()):
            files[f"{folder}/{path.name}"] = read_bytes(path)
    for path in (source / _CHECKPOINT).glob("vocab*"):
        files[f"{_PROCESSED}/{path.name}"] = read_bytes(path)
    for name in ("delex_single_valdict", "delex_multi_valdict", "ambiguous_values"):
        files[f"{_PROCESSED}/{name}.json"] = b"{}"
    return files


def _data_folder() -> Path:
    """A folder in the cache that is laid out like DAMD's download."""
    for name, content in _data_files(require_convlab()).items():
        derived_file(f"damd/multiwoz/{name}", content)
    return cache_folder() / "derived" / "damd"


def _import_damd(folder: Path) -> ModuleType:
    """DAMD's module, set to read its files from `folder`."""
    damd, reader, cleaner = (
        import_module(f"convlab.e2e.damd.multiwoz.{name}") for name in ("damd", "reader", "clean_dataset")
    )
    vars(damd).update(DEFAULT_DIRECTORY=str(folder))
    vars(cleaner).update(DEFAULT_DIRECTORY=str(folder / "multiwoz"))
    # The reader loads a spaCy model that it never uses.
    vars(reader).update(
        DEFAULT_DIRECTORY=str(folder / "multiwoz"),
        default_path=str(folder / "multiwoz" / _PROCESSED),
        spacy=SimpleNamespace(load=lambda _: None),
    )
    damd.cfg.cuda = False
    return damd


class DamdAgent(Agent):
    """DAMD on the CPU, with the booking slots that it tracks in `dst.state`, where strict success reads them."""

    def __init__(self) -> None:
        """Load its weights."""
        super().__init__("sys")
        self._damd = _import_damd(_data_folder()).Damd()
        self.dst = SimpleNamespace(state={})
        self.init_session()

    def init_session(self, **_: object) -> None:
        """Start a new dialogue."""
        self._damd.init_session()
        self._show_bookings()

    def _booking_details(self, domain: str) -> dict[str, str]:
        wanted = self._damd.reader.constraint_dict.get(domain, {})
        slots = [slot for slot in SLOTS[domain] if slot.startswith(BOOKING_PREFIX)]
        return {slot: wanted.get(slot.removeprefix(BOOKING_PREFIX), "") for slot in slots}

    def _show_bookings(self) -> None:
        self.dst.state["belief_state"] = {domain: self._booking_details(domain) for domain in SLOTS}

    def response(self, observation: str) -> str:
        """The reply to the user's text."""
        with torch.no_grad():
            reply = self._damd.response(observation)
        self._show_bookings()
        return reply
