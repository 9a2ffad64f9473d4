"""The network's policy head, as a ConvLab `Policy`."""

from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from convlab.policy import Policy

from mlbt_convlab.components.conversation import State
from mlbt_convlab.components.history import last_said, system_text
from mlbt_convlab.components.loading import EngineUser, ModelPath
from mlbt_convlab.dialogue.acts import checked_acts
from mlbt_convlab.dialogue.belief import filled, nested
from mlbt_convlab.dialogue.bookings import BookingFunction, BookingService, CancelFunction
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.tables import TableSource
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.dst.act_text import in_words
from mlbt_convlab.engine import Exchange
from mlbt_convlab.errors import MLBTError


def _latest_exchange(state: State) -> Exchange:
    """The user's text if the state has it, else their acts in words."""
    history, action = state.get("history", []), state.get("user_action")
    _, user_said = last_said(history, by_system=False)
    _, system_said = last_said(history, by_system=True)
    acts = checked_acts(action) if isinstance(action, list | tuple) else []
    texts = [said for said in (user_said, action) if isinstance(said, str)]
    text = check_turn(texts[0] if texts else in_words(acts, by_user=True))
    belief = nested(filled(state["belief_state"]))
    return Exchange(
        system_text(system_said or state.get("system_action")), text, belief, acts or None, is_paraphrase=not texts
    )


class MLBTPolicy(EngineUser, Policy):
    """State in, grounded acts out, behind any tracker. It remembers what it has offered and booked."""

    # A pickle names the class through the package, whose import patches ConvLab.
    __module__ = "mlbt_convlab"

    def __init__(
        self,
        model: ModelPath = None,
        device: object = None,
        tables: Mapping[str, TableSource] | None = None,
        book: BookingFunction | None = None,
        *,
        cancel: CancelFunction | None = None,
        domains: Collection[str] | None = None,
    ) -> None:
        """Load a model.

        Args:
            model: A bundle's folder or a paper's model by its name; None for the bundled model.
            device: A torch device; None for the CPU.
            tables: By domain, a file or a list of rows that replaces the model's table.
            book: The booking service; None for the simulated one.
            cancel: Cancels what `book` made.
            domains: The domains to offer; None for all of the model's.
        """
        super().__init__(model, device, tables, domains)
        self.engine.require_replies()
        self._service = BookingService(book, cancel)
        self.init_session()

    def init_session(self, **_: object) -> None:
        """Start a new dialogue."""
        self._dialogue, self._history_length = DialogueState(), 0

    def predict(self, state: State, **_: object) -> list[list[str]]:
        """The system's acts, each `[intent, domain, slot, value]`, for a tracker's `state`."""
        # `Environment` starts a dialogue without telling the policy.
        if len(state.get("history", ())) < self._history_length:
            self.init_session()
        dialogue = DialogueState.load(self._dialogue.dump())
        try:
            acts = self.engine.decide(dialogue, _latest_exchange(state), self._service)
        except BaseException:
            if dialogue.statuses() != self._dialogue.statuses():
                self._dialogue.adopt_bookings(dialogue)
            raise
        self._dialogue, self._history_length = dialogue, len(state.get("history", ()))
        return list(map(list, acts))

    def train(self, *_: object, **__: object) -> NoReturn:
        """Raise `MLBTError`. ConvLab's `BiSession.train_policy` calls this, and its default would do nothing."""
        raise MLBTError(
            "MLBTPolicy cannot learn in a session: see docs/training.md for training its network, or "
            "docs/policy-learning.md for reinforcement learning behind MLBTTracker"
        )

    def to_cache(self, *_: object) -> dict[str, Any]:
        """What it remembers, as plain data."""
        return {"memory": self._dialogue.dump(), "history_length": self._history_length}

    def from_cache(self, saved: Mapping[str, Any]) -> None:
        """Go on from what `to_cache` returned."""
        self._dialogue, self._history_length = DialogueState.load(saved["memory"]), saved["history_length"]
