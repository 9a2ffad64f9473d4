"""The simulated user's NLU, as a ConvLab `NLU`."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from convlab.nlu import NLU

from mlbt_convlab.components.loading import ModelPath
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.nlu.inference import BUNDLED_NLU, ActTagger

_load_tagger = cache(ActTagger)


class MLBTNLU(NLU):
    """Acts from either speaker's text."""

    # A pickle names the class through the package, whose import patches ConvLab.
    __module__ = "mlbt_convlab"

    def __init__(self, model: ModelPath = None, device: object = None) -> None:
        """Load the model.

        Args:
            model: The folder of an NLU model other than the bundled one.
            device: Accepted as by the other components. The NLU always runs on the CPU.
        """
        self._folder = None if model is None else Path(model).expanduser().resolve()
        self._tagger = _load_tagger(self._folder or BUNDLED_NLU)
        self.info_dict: dict[str, Any] = {}

    def predict(self, utterance: str, context: Sequence[object] = ()) -> list[Act]:
        """The `[intent, domain, slot, value]` acts of `utterance`. `context` is the dialogue's earlier utterances."""
        # A ConvLab session may open with an empty list of acts in place of the system's first turn.
        text = "" if utterance == [] else check_turn(utterance)
        return self._tagger.predict(text, [said if isinstance(said, str) else "" for said in context])

    def __reduce__(self) -> tuple[type, tuple[Path | None]]:
        """Pickle where the model is, and no weights."""
        return type(self), (self._folder,)
