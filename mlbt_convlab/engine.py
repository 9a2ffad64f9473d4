"""One turn, top to bottom: track the state, plan the system acts, book, and write the reply."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Belief
from mlbt_convlab.dialogue.bookings import BookingFunction
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.text import normalise
from mlbt_convlab.dst.tracking import StateTracker
from mlbt_convlab.dst.updates import add_system_turn, add_user_turn
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.runtime import Runtime, TrackerOutput
from mlbt_convlab.nlg.generation import Reply, ReplyGenerator
from mlbt_convlab.policy.planning import PlannedTurns, Planner
from mlbt_convlab.policy.plans import apply_booking, convlab_acts


@dataclass(frozen=True)
class Exchange:
    """The input of one turn.

    Attributes:
        system: What the system said last; empty at the start.
        user: The user's turn after it.
        belief: The belief state after that turn, if it is known from elsewhere. It replaces the tracker's.
        acts: The user's acts, if they are known from elsewhere. They replace the tracker's.
    """

    system: str
    user: str
    belief: Belief | None = None
    acts: list[DialogueAct] | None = None


class Engine:
    """One loaded model and its database, shared by any number of dialogues and threads.

    It keeps nothing of a dialogue. Each method takes a batch of dialogue states and changes them in place.
    """

    def __init__(self, spec: ModelSpec, runtime: Runtime, database: Database) -> None:
        """Run the model that `spec` describes with `runtime`, over `database`."""
        self.spec, self.schema, self.runtime, self.database = spec, spec.schema, runtime, database
        self.tracker = StateTracker(spec, runtime)
        if spec.can_reply:
            self._planner = Planner(spec, runtime, database)
            self._generator = ReplyGenerator(spec, runtime)

    def respond(
        self,
        states: Sequence[DialogueState],
        exchanges: Sequence[Exchange],
        book: BookingFunction | None = None,
        rules: bool = True,
    ) -> list[Reply]:
        """Take a whole turn in each dialogue.

        Args:
            states: The dialogues.
            exchanges: Each one's new input.
            book: The booking service; None for the simulated one.
            rules: False lets the network's first choices stand, and gives replies that have only a template.
        """
        self.require_replies()
        output = self.track(states, exchanges)
        planned = self._plan_and_book(states, output, book, rules)
        return self._generator.generate(planned, rules)

    def track(self, states: Sequence[DialogueState], exchanges: Sequence[Exchange]) -> TrackerOutput:
        """Write each exchange into its dialogue's state. Returns the network's view of the turns."""
        for state, exchange in zip(states, exchanges, strict=True):
            add_system_turn(state, normalise(exchange.system), self.database)
        texts = [normalise(exchange.user) for exchange in exchanges]
        output, updates = self.tracker.track(states, texts)
        for state, exchange, text, update in zip(states, exchanges, texts, updates, strict=True):
            user_acts, domain = update.acts, update.domain
            if exchange.acts is not None:
                user_acts = [act for act in exchange.acts if act.domain in self.schema.slots]
                domain = user_acts[-1].domain if user_acts else domain
            belief = update.belief if exchange.belief is None else exchange.belief
            add_user_turn(state, self.schema, text=text, belief=belief, acts=user_acts, domain=domain)
            state.gate = update.gate
        return output

    def _plan_and_book(
        self, states: Sequence[DialogueState], output: TrackerOutput, book: BookingFunction | None, rules: bool
    ) -> PlannedTurns:
        planned = self._planner.plan(states, output, rules)
        for plan in planned.plans:
            apply_booking(plan, book)
        return planned

    def decide(
        self, state: DialogueState, exchange: Exchange, book: BookingFunction | None = None
    ) -> list[DialogueAct]:
        """Take a turn as far as ConvLab's acts, for another component to put into words."""
        self.require_replies()
        output = self.track([state], [exchange])
        decided = []
        for plan in self._plan_and_book([state], output, book, rules=True).plans:
            decided += convlab_acts(plan, acts.in_order(plan.acts))
            plan.context.record(plan.acts)
        return decided or [DialogueAct(acts.MORE.label, "general")]

    def require_replies(self) -> None:
        """Raise MLBTError if the model is only a tracker."""
        if not self.spec.can_reply:
            raise MLBTError("This model is a tracker only: it was trained without replies or without a database")
