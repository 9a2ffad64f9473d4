"""The patches for ConvLab's V-trace trainer, whose package imports `transformers` and so is patched only when used.

Its policy looks up stored RoBERTa embeddings of MultiWOZ's acts by position. ConvLab counts the acts again in the
installed corpus, and where that gives another list the positions are wrong. So the list is read from the descriptions
that are stored with the embeddings.
"""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from mlbt_convlab.compat.import_hooks import after_import
from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.compat.resources import DATASET
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_json

_SYSTEM, _USER = "system-", "user-"
_FLAGS = "use_temperature_list"
_DESCRIPTIONS = f"descriptions/semantic_information_descriptions_{DATASET}.json"
_EMBEDDINGS = f"transformer_model/embedded_descriptions_base_{DATASET}.pt"


def _folder() -> Path:
    return require_convlab() / "policy/vtrace_DPT"


def _has_embeddings(dataset_name: str) -> bool:
    return dataset_name == DATASET and (_folder() / _EMBEDDINGS).is_file()


def _respelt(key: str) -> str:
    """Release 3.0.1 stores an act's parts joined by hyphens, but looks them up joined by underscores."""
    found = re.fullmatch(f"({_SYSTEM}|{_USER})(.*)", key)
    return found[1] + found[2].replace("-", "_") if found else key


def stored_descriptions(folder: Path) -> dict[str, str]:
    """By feature, the text of which V-trace's `folder` stores an embedding, in the embeddings' order."""
    import torch

    path = folder / _DESCRIPTIONS
    descriptions = read_json(path)
    rows = len(torch.load(folder / _EMBEDDINGS, map_location="cpu", weights_only=True))
    if len(descriptions) != rows:
        raise MLBTError(
            f"{path} has {len(descriptions)} descriptions for {rows} stored embeddings, because a run without "
            "the patches rewrote it; restore ConvLab's own file"
        )
    return {_respelt(key): text for key, text in descriptions.items()}


def _acts(descriptions: dict[str, str], prefix: str) -> list[tuple[str, ...]]:
    return [tuple(key.removeprefix(prefix).split("_")) for key in descriptions if key.startswith(prefix)]


def _patch_vectoriser() -> None:
    from convlab.policy.vector.vector_nodes import VectorNodes

    original = VectorNodes.load_action_dicts

    @wraps(original)
    def load_action_dicts(self: Any) -> None:
        if not _has_embeddings(self.dataset_name):
            original(self)
            return
        descriptions = stored_descriptions(_folder())
        self.da_voc = _acts(descriptions, _SYSTEM)
        self.da_voc_opp = _acts(descriptions, _USER)
        self.generate_dict()

    VectorNodes.load_action_dicts = load_action_dicts


def _patch_node_embedder() -> None:
    """ConvLab would describe the corpus's acts afresh, and overwrite the stored descriptions with them."""
    from convlab.policy.vtrace_DPT.transformer_model.node_embedder import NodeEmbedderRoberta

    original = NodeEmbedderRoberta.init_description_dict

    @wraps(original)
    def init_description_dict(self: Any) -> None:
        if self.semantic_descriptions and _has_embeddings(self.dataset_name):
            self.description_dict = stored_descriptions(_folder())
        else:
            original(self)

    NodeEmbedderRoberta.init_description_dict = init_description_dict


def with_temperature_flags(original: Callable[..., None]) -> Callable[..., None]:
    """Master's `Memory.update_episode` wants a flag for each turn. Workers send none, and no update uses them."""
    import torch

    signature = inspect.signature(original)
    if _FLAGS not in signature.parameters:
        return original

    @wraps(original)
    def update_episode(*args: Any, **options: Any) -> None:
        given = signature.bind_partial(*args, **options).arguments
        given.setdefault(_FLAGS, [torch.zeros(1) for _ in given["reward_list"]])
        original(**given)

    return update_episode


def _patch() -> None:
    from convlab.policy.vtrace_DPT.memory import Memory

    _patch_vectoriser()
    _patch_node_embedder()
    Memory.update_episode = with_temperature_flags(Memory.update_episode)


def patch_vtrace() -> None:
    """Patch V-trace when its package is imported."""
    after_import("convlab.policy.vtrace_DPT", _patch)
