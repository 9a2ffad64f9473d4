"""Reading an agent's reply for the corpus metrics, which need placeholders and the domains that it is about."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mlbt_convlab.benchmark.predicted_turns import TurnReader
from mlbt_convlab.benchmark.prediction_names import NameReader
from mlbt_convlab.data.dataset import Annotation, Dataset
from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Belief
from mlbt_convlab.dialogue.database import Database

if TYPE_CHECKING:
    from mlbt_convlab.data.spans import SpanFinder


def reported_acts(agent: Any) -> list[Annotation]:
    """The acts of the agent's last reply, if its `get_out_da` gives them in ConvLab's shape."""
    acts = agent.get_out_da() if hasattr(agent, "get_out_da") else None
    found = []
    for act in acts if isinstance(acts, list | tuple) else ():
        if isinstance(act, list | tuple) and len(act) == len(DialogueAct._fields):
            intent, domain, slot, value = map(str, act)
            found.append(Annotation(intent.lower(), domain.lower(), slot.lower(), value))
    return found


def act_domains(acts: Sequence[Annotation]) -> list[str]:
    """The domains of `acts`, in order, without that of greetings and farewells."""
    return list(dict.fromkeys(act.domain for act in acts if act.domain != "general"))


class ReplyDelexicaliser:
    """Finds the values in a reply from the dataset's tables, and the agent's own acts and state."""

    def __init__(self, dataset: Dataset) -> None:
        """Know the values of `dataset`."""
        self._dataset, self._reader = dataset, TurnReader(NameReader(dataset.schema))

    @cached_property
    def _finder(self) -> "SpanFinder":
        from mlbt_convlab.data.spans import SpanFinder

        return SpanFinder(self._dataset, Database(self._dataset.tables, self._dataset.schema))

    def template(self, reply: str, acts: Sequence[Annotation], belief: Belief) -> str:
        """`reply` with a placeholder for each value. It expresses `acts`, and was written from `belief`."""
        state = self._reader.read({"state": belief}).filled_state
        likely = [*act_domains(acts), *(domain for domain, _ in state), *self._dataset.schema.slots]
        topics = [Annotation("", domain, "") for domain in dict.fromkeys(likely)]
        for span in reversed(self._finder.find(reply, [*topics, *acts], state, likely[0])):
            reply = f"{reply[: span.start]}[{span.slot.replace(' ', '')}]{reply[span.end :]}"
        return reply
