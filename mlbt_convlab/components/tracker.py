"""The tracker, as a ConvLab `DST`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from convlab.dst import DST

from mlbt_convlab.components import conversation
from mlbt_convlab.components.conversation import State
from mlbt_convlab.components.history import is_entry
from mlbt_convlab.components.loading import EngineUser, ModelPath
from mlbt_convlab.dialogue.tables import TableSource
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.errors import TurnError

_BATCH_SIZE = 64


class MLBTTracker(EngineUser, DST):
    """Text in; the belief state, the requests and the user's acts out. `state` holds the whole dialogue."""

    # A pickle names the class through the package, whose import patches ConvLab.
    __module__ = "mlbt_convlab"

    def __init__(
        self,
        model: ModelPath = None,
        device: object = None,
        tables: Mapping[str, TableSource] | None = None,
        *,
        domains: Collection[str] | None = None,
    ) -> None:
        """Load a model.

        Args:
            model: A bundle's folder or a paper's model by its name; None for the bundled model.
            device: A torch device; None for the CPU.
            tables: By domain, a file or a list of rows that replaces the model's table.
            domains: The domains to offer; None for all of the model's.
        """
        super().__init__(model, device, tables, domains)
        self.init_session()

    def init_session(self, **_: object) -> None:
        """Start a new dialogue."""
        self.state = conversation.new_state(self.engine.schema)

    def update(self, action: object = None) -> State:
        """Take in the user's text or acts, after any turns of `state["history"]` that are still unread.

        With no argument, the user's turn is read from the history too. Returns `state`.
        """
        conversation.update(self.engine, self.state, action)
        return self.state

    def update_turn(self, sys_utt: str | None, user_utt: str) -> State:
        """Take in the system's turn, None at the start, and the user's answer. Returns `state`."""
        self.state["history"] += [["sys", check_turn(sys_utt or "")], ["user", check_turn(user_utt)]]
        return self.update(user_utt)

    def track_batch(self, histories: Iterable[Sequence[Any]]) -> list[list[State]]:
        """Track many dialogues at once, each from its start. `state` is left as it is.

        Args:
            histories: Each dialogue's turns, as in `state["history"]`.

        Returns:
            For each dialogue and each of the user's turns in it, the keys of `state` that a tracker writes.
        """
        if isinstance(histories, str | Mapping) or not isinstance(histories, Iterable):
            raise TurnError(f"The histories must be a list of dialogues, not {type(histories).__name__}")
        listed, tracked = list(histories), []
        if any(map(is_entry, listed)):
            raise TurnError("The histories must be a list of dialogues, not one dialogue's turns")
        for start in range(0, len(listed), _BATCH_SIZE):
            tracked += conversation.track_batch(self.engine, listed[start : start + _BATCH_SIZE])
        return tracked
