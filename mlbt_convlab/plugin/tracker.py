"""The tracker, as a ConvLab `DST`."""

from collections.abc import Mapping

from convlab.dst import DST

from mlbt_convlab.dialogue.tables import TableSource
from mlbt_convlab.dialogue.text import check_turn
from mlbt_convlab.inference import conversation
from mlbt_convlab.inference.conversation import State
from mlbt_convlab.plugin.loading import EngineUser, ModelPath


class MLBTTracker(EngineUser, DST):
    """Text in; the belief state, the requests and the user's acts out. `state` holds the whole dialogue."""

    def __init__(
        self, model: ModelPath = None, device: object = None, tables: Mapping[str, TableSource] | None = None
    ) -> None:
        super().__init__(model, device, tables)
        self.init_session()

    def init_session(self, **_: object) -> None:
        self.state = conversation.new_state(self.engine.schema)

    def update(self, action: object = "") -> State:
        """Take in the user's text, or acts. The system's last turn is read from `state['history']`."""
        conversation.update(self.engine, self.state, action)
        return self.state

    def update_turn(self, sys_utt: str | None, user_utt: str) -> State:
        """Take in the system's turn, None at the start, and the user's answer."""
        self.state["history"] += [["sys", check_turn(sys_utt or "")], ["user", check_turn(user_utt)]]
        return self.update(user_utt)
