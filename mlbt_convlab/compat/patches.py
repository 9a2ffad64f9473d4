"""The workarounds that make ConvLab 3.0.1 and its master run on a current Python. They change no file."""

import builtins
import importlib
import os
import random
import sys
import threading
import warnings
from collections.abc import Callable
from functools import cache, lru_cache, wraps
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

from mlbt_convlab.compat import convlab2, sources
from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.compat.resources import data_file, goal_model
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.model.bundle import BUNDLED, read_spec

_SHIMS = Path(__file__).parent / "shims"
_READ_DATA = ("util.multiwoz.dbquery", "policy.rule.multiwoz.policy_agenda_multiwoz", "dst.rule.multiwoz.dst",
              "dst.rule.multiwoz.dst_util", "dst.rule.multiwoz.usr_dst")  # fmt: skip
_STRAY_LOGS = ("unknown_slot.log", "fuzzy_recognition.log")
_activating = threading.RLock()


def _import_convlab(package: Path) -> None:
    """ConvLab imports sentence_transformers for one helper. A stand-in defers that until the helper runs."""
    name = "sentence_transformers"
    standin = ModuleType(name)
    vars(standin).update(
        SentenceTransformer=lambda *args, **options: importlib.import_module(name).SentenceTransformer(
            *args, **options
        ),
        util=ModuleType("util"),
    )
    standin.util.__getattr__ = lambda attribute: getattr(importlib.import_module(f"{name}.util"), attribute)
    if str(package.parent) not in sys.path:
        sys.path.append(str(package.parent))
    sys.modules.setdefault(name, standin)
    try:
        importlib.import_module("convlab")
    finally:
        if sys.modules[name] is standin:
            del sys.modules[name]


def _replace(module: str, name: str, mend: Callable[[Any], Any]) -> None:
    """Replace a function in every ConvLab module that has already imported it."""
    original = getattr(importlib.import_module(f"convlab.{module}"), name)
    mended = wraps(original)(mend(original))
    for loaded_name, loaded in list(sys.modules.items()):
        if loaded_name.split(".")[0] == "convlab" and vars(loaded).get(name) is original:
            setattr(loaded, name, mended)


def _find_unified(original: Any) -> Callable[[str, str, str], str]:
    def find(dataset_name: str, filename: str, data_dir: str) -> str:
        own, name = Path(data_dir) / filename, f"unified_datasets/{dataset_name}/{filename}"
        if filename == "data.zip" and (sources.find(name) or name in sources.BLOB_IDS):
            return str(sources.obtain(name))
        if dataset_name == multiwoz.DATASET and not own.is_file() and (_SHIMS / filename).is_file():
            return str(_SHIMS / filename)
        return original(dataset_name, filename, data_dir)

    return find


def _ontology_without_corpus(original: Any) -> Callable[[str], Any]:
    def load_ontology(dataset_name: str) -> Any:
        if dataset_name != multiwoz.DATASET or sources.find(f"unified_datasets/{dataset_name}/data.zip"):
            return original(dataset_name)
        return read_spec(BUNDLED).schema.ontology()

    return load_ontology


def _empty_hotel(original: Any) -> Callable[[], Any]:
    def default_state() -> Any:
        state = original()
        state["belief_state"]["hotel"] = dict.fromkeys(state["belief_state"]["hotel"], "")
        return state

    return default_state


def _redirect_files(package: Path) -> None:
    """ConvLab reads `data/` beside its package, in one case while it is being imported."""
    data, plain_open = os.path.join(os.path.abspath(package.parent), "data", ""), builtins.open

    def redirected_open(file: Any, *args: Any, **options: Any) -> Any:
        if isinstance(file, str) and (path := os.path.abspath(file)).startswith(os.path.join(data, "multiwoz", "")):
            file = data_file(Path(path).relative_to(data).as_posix())
        return plain_open(os.devnull if file in _STRAY_LOGS else file, *args, **options)

    # Importing the old database also brings a warning about a speed-up for fuzzywuzzy, which we never reach.
    with patch.object(builtins, "open", redirected_open), warnings.catch_warnings(action="ignore"):
        for name in _READ_DATA:
            vars(importlib.import_module(f"convlab.{name}"))["open"] = redirected_open


def _mend_goals(generator: Any) -> None:
    """Use the goal model that is at hand, and leave the global seeds alone unless a seed is given."""
    original = generator.__init__

    @wraps(original)
    def initialise(self: Any, *args: Any, **options: Any) -> None:
        if not args and "goal_model_path" not in options:
            model = goal_model()
            options = {"goal_model_path": str(model.path), "sample_info_from_trainset": model.is_current} | options
        seeds = random.getstate(), np.random.get_state()
        original(self, *args, **options)
        if "seed" not in options:
            random.setstate(seeds[0])
            np.random.set_state(seeds[1])

    generator.__init__ = initialise


@cache
def _mend() -> None:
    package = require_convlab()
    _import_convlab(package)
    _replace("util.unified_datasets_util", "download_unified_datasets", _find_unified)
    _replace("util.unified_datasets_util", "load_ontology", _ontology_without_corpus)
    _replace("util.multiwoz.state", "default_state", _empty_hotel)
    _redirect_files(package)

    from convlab.policy.rule.multiwoz import policy_agenda_multiwoz as agenda
    from convlab.policy.rule.multiwoz.rule_based_multiwoz_bot import RuleBasedMultiwozBot
    from convlab.task.multiwoz.goal_generator import GoalGenerator
    from convlab.util.multiwoz.dbquery import Database

    # Python 3.11's `random.sample` refuses a dictionary's keys.
    agenda.random = SimpleNamespace(**vars(random) | {"sample": lambda items, k: random.sample(list(items), k)})
    user = agenda.UserPolicyAgendaMultiWoz
    user._normalize_value = staticmethod(lru_cache(1 << 14)(user._normalize_value))
    _mend_goals(GoalGenerator)
    Database.query = convlab2.indexed_query(Database.query)
    RuleBasedMultiwozBot.predict = convlab2.unified_predict(RuleBasedMultiwozBot.predict)
    # The vectoriser imports this name. Its parent packages stay free for the user's own `data`.
    if not (package.parent / "data/unified_datasets/multiwoz21/database.py").is_file():
        standin = importlib.import_module("mlbt_convlab.compat.shims.database")
        sys.modules.setdefault("data.unified_datasets.multiwoz21.database", standin)


def activate() -> None:
    """Mend ConvLab in memory, whether or not it is already imported. Calling it again does nothing."""
    with _activating:
        _mend()
