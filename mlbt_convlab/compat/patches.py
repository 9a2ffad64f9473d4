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
from mlbt_convlab.compat.import_hooks import after_import
from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.compat.resources import CORPUS, DATASET, data_file, goal_model
from mlbt_convlab.compat.subprocesses import run_first_in_workers
from mlbt_convlab.compat.vtrace import patch_vtrace
from mlbt_convlab.dialogue.conventions import multiwoz_schema

Function = Callable[..., Any]

_SHIMS = Path(__file__).parent / "shims"
_DATA_READERS = (
    "util.multiwoz.dbquery",
    "policy.rule.multiwoz.policy_agenda_multiwoz",
    "dst.rule.multiwoz.dst",
    "dst.rule.multiwoz.dst_util",
    "dst.rule.multiwoz.usr_dst",
)
_STRAY_LOGS = ("unknown_slot.log", "fuzzy_recognition.log")
_TRANSFORMERS = "sentence_transformers"
_activating = threading.RLock()


def _deferred_transformers() -> ModuleType:
    """A shim for `sentence_transformers` that imports the real package when it is first used."""

    def sentence_transformer(*args: Any, **options: Any) -> Any:
        return importlib.import_module(_TRANSFORMERS).SentenceTransformer(*args, **options)

    def util_attribute(name: str) -> Any:
        return getattr(importlib.import_module(f"{_TRANSFORMERS}.util"), name)

    shim, util = ModuleType(_TRANSFORMERS), ModuleType("util")
    vars(util).update(__getattr__=util_attribute)
    vars(shim).update(SentenceTransformer=sentence_transformer, util=util)
    return shim


def _import_convlab(package: Path) -> None:
    """Import ConvLab without `sentence_transformers`, which only one of its helpers needs."""
    if str(package.parent) not in sys.path:
        sys.path.append(str(package.parent))
    shim = _deferred_transformers()
    sys.modules.setdefault(_TRANSFORMERS, shim)
    try:
        importlib.import_module("convlab")
    finally:
        if sys.modules[_TRANSFORMERS] is shim:
            del sys.modules[_TRANSFORMERS]


def _replace(module: str, name: str, decorate: Callable[[Function], Function]) -> None:
    """Replace a function in every ConvLab module that has already imported it."""
    original = getattr(importlib.import_module(f"convlab.{module}"), name)
    patched = wraps(original)(decorate(original))
    for loaded_name, loaded in list(sys.modules.items()):
        if loaded_name.split(".")[0] == "convlab" and vars(loaded).get(name) is original:
            setattr(loaded, name, patched)


def _find_unified(original: Function) -> Function:
    """Look for a unified dataset where we keep it, and use a shim instead of downloading code."""

    def find(dataset_name: str, filename: str, data_dir: str) -> str:
        name = f"unified_datasets/{dataset_name}/{filename}"
        if filename == "data.zip" and (sources.find(name) or name in sources.BLOB_IDS):
            return str(sources.obtain(name))
        has_own = (Path(data_dir) / filename).is_file()
        if dataset_name == DATASET and not has_own and (_SHIMS / filename).is_file():
            return str(_SHIMS / filename)
        return original(dataset_name, filename, data_dir)

    return find


def _empty_hotel(original: Function) -> Function:
    def default_state() -> Any:
        state = original()
        state["belief_state"]["hotel"] = dict.fromkeys(state["belief_state"]["hotel"], "")
        return state

    return default_state


def _redirect_files(package: Path) -> None:
    """ConvLab reads `data/` beside its package, in one case while it is being imported."""
    data, builtin_open = Path(os.path.abspath(package.parent / "data")), builtins.open

    def redirected_open(file: Any, *args: Any, **options: Any) -> Any:
        if file in _STRAY_LOGS:
            file = os.devnull
        elif isinstance(file, str) and (path := Path(os.path.abspath(file))).is_relative_to(data / "multiwoz"):
            file = data_file(path.relative_to(data).as_posix())
        return builtin_open(file, *args, **options)

    # Importing ConvLab-2's database also brings a warning that fuzzywuzzy lacks an optional speed-up.
    with patch.object(builtins, "open", redirected_open), warnings.catch_warnings(action="ignore"):
        for name in _DATA_READERS:
            vars(importlib.import_module(f"convlab.{name}"))["open"] = redirected_open


def _patch_rule_tracker() -> None:
    """`RuleDST` reads only the ontology's empty state, so it alone can do without the corpus."""
    from convlab.dst.rule.multiwoz import dst

    original = dst.load_ontology

    def load_ontology(dataset_name: str) -> dict[str, Any]:
        if dataset_name == DATASET and not sources.find(CORPUS):
            return {"state": multiwoz_schema().full_belief({})}
        return original(dataset_name)

    dst.load_ontology = load_ontology


def _patch_rule_user() -> None:
    from convlab.policy.rule.multiwoz import policy_agenda_multiwoz as agenda

    def sample(population: Any, k: int) -> list[Any]:
        """Python 3.11's `random.sample` refuses a dictionary's keys."""
        return random.sample(list(population), k)

    agenda.random = SimpleNamespace(**vars(random) | {"sample": sample})
    user = agenda.UserPolicyAgendaMultiWoz
    user._normalize_value = staticmethod(lru_cache(1 << 14)(user._normalize_value))


def _patch_goals() -> None:
    """Use the goal model that is at hand, and leave the global seeds alone unless a seed is given."""
    from convlab.task.multiwoz.goal_generator import GoalGenerator

    original = GoalGenerator.__init__

    @wraps(original)
    def initialise(self: Any, *args: Any, **options: Any) -> None:
        if not args and "goal_model_path" not in options:
            model = goal_model()
            options = {"goal_model_path": str(model.path), "sample_info_from_trainset": model.is_current} | options
        python_state, numpy_state = random.getstate(), np.random.get_state()
        original(self, *args, **options)
        if "seed" not in options:
            random.setstate(python_state)
            np.random.set_state(numpy_state)

    GoalGenerator.__init__ = initialise


def _patch_data_loader() -> None:
    """GDPL's reward estimator calls `next` as a method of torch's data iterators, which no longer have it."""
    from torch.utils.data.dataloader import _BaseDataLoaderIter

    _BaseDataLoaderIter.next = _BaseDataLoaderIter.__next__  # type: ignore[attr-defined]


def _patch_uncertainty_vector() -> None:
    """It reads its thresholds as soon as a state has probabilities, but sets them only if it was given some."""
    from convlab.policy.vector.vector_uncertainty import VectorUncertainty

    VectorUncertainty.confidence_thresholds = None


def _adapt_convlab2_parts() -> None:
    from convlab.policy.rule.multiwoz.rule_based_multiwoz_bot import RuleBasedMultiwozBot
    from convlab.util.multiwoz.dbquery import Database

    Database.query = convlab2.indexed_query(Database.query)
    RuleBasedMultiwozBot.predict = convlab2.unified_predict(RuleBasedMultiwozBot.predict)


def _supply_database(package: Path) -> None:
    """The vectoriser imports the database by this name. Its parent packages stay free for the user's own `data`."""
    if not (package.parent / "data/unified_datasets" / DATASET / "database.py").is_file():
        shim = importlib.import_module("mlbt_convlab.compat.shims.database")
        sys.modules.setdefault(f"data.unified_datasets.{DATASET}.database", shim)


@cache
def _patch() -> None:
    package = require_convlab()
    _import_convlab(package)
    _replace("util.unified_datasets_util", "download_unified_datasets", _find_unified)
    _replace("util.multiwoz.state", "default_state", _empty_hotel)
    _redirect_files(package)
    _patch_rule_tracker()
    _patch_rule_user()
    _patch_goals()
    _patch_data_loader()
    patch_vtrace()
    after_import("convlab.policy.vector.vector_uncertainty", _patch_uncertainty_vector)
    _adapt_convlab2_parts()
    _supply_database(package)
    run_first_in_workers(activate)


def activate() -> None:
    """Patch ConvLab in memory, here and in the workers that this process starts. Calling it again does nothing."""
    with _activating:
        _patch()
