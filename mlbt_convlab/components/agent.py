"""The end-to-end agent, as a ConvLab `Agent`."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from convlab.dialog_agent import Agent

from mlbt_convlab.components import conversation
from mlbt_convlab.components.loading import ModelPath
from mlbt_convlab.components.tracker import MLBTTracker
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.dialogue.bookings import BookingFunction
from mlbt_convlab.dialogue.tables import TableSource


class MLBTAgent(Agent):
    """Text in, text out. `tables` replace the model's entity tables, and `book` the simulated booking service."""

    policy = nlu = nlg = None
    """ConvLab's tools look for a pipeline's parts; here one network does all of their work."""

    def __init__(
        self,
        model: ModelPath = None,
        device: object = None,
        tables: Mapping[str, TableSource] | None = None,
        book: BookingFunction | None = None,
        name: str = "sys",
    ) -> None:
        super().__init__(name)
        self.dst, self._book = MLBTTracker(model, device, tables), book
        self.dst.engine.require_replies()
        self.info_dict: dict[str, Any] = {}

    def init_session(self, **_: object) -> None:
        self.dst.init_session()
        self.info_dict = {}

    def response(self, observation: object, **_: object) -> str:
        reply = conversation.respond(self.dst.engine, self.dst.state, observation, self._book)
        self.info_dict = {"template": reply.template, "overruled": reply.overruled}
        return reply.text

    @property
    def input_action(self) -> list[Act]:
        return self.dst.state["user_action"]

    @property
    def output_action(self) -> list[Act]:
        """The acts that the last reply expressed."""
        return self.dst.state["system_action"]

    @property
    def history(self) -> list[list[Any]]:
        return self.dst.state["history"]

    def get_in_da(self) -> list[Act]:
        return self.input_action

    def get_out_da(self) -> list[Act]:
        return self.output_action

    def is_terminated(self) -> None:
        """As for ConvLab's own systems, it is the user who ends a dialogue."""

    def get_reward(self) -> None:
        """Only a simulated user has a reward."""

    def state_return(self) -> dict[str, Any]:
        return {"history": deepcopy(self.history), "dst_state": self.dst.to_cache()}

    def state_replace(self, agent_state: Mapping[str, Any]) -> None:
        self.dst.from_cache(agent_state["dst_state"])
