"""The simulated user's ear, as a ConvLab `NLU`."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from convlab.nlu import NLU

from mlbt_convlab.components.loading import ModelPath
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.nlu.inference import BUNDLED_NLU, ActTagger

_load_ear = cache(ActTagger)


class MLBTNLU(NLU):
    """Acts from either speaker's text. `model` is another ear's folder. It runs on the CPU for any `device`."""

    def __init__(self, model: ModelPath = None, device: object = None) -> None:
        self._folder = None if model is None else Path(model).expanduser().resolve()
        self._ear = _load_ear(self._folder or BUNDLED_NLU)
        self.info_dict: dict[str, Any] = {}

    def predict(self, utterance: str, context: Sequence[object] = ()) -> list[Act]:
        # A ConvLab session may open with an empty list of acts in place of the system's first turn.
        text = "" if utterance == [] else check_turn(utterance)
        return self._ear.hear(text, [said if isinstance(said, str) else "" for said in context])

    def __reduce__(self) -> tuple[type, tuple[Path | None]]:
        return type(self), (self._folder,)
