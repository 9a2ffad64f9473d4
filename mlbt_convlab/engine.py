"""One turn, top to bottom: track the state, apply the rules and book, plan the rest, and write the reply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import Belief, changed_pairs, filled
from mlbt_convlab.dialogue.bookings import BookingService
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.text import normalise
from mlbt_convlab.dst.compounds import is_due
from mlbt_convlab.dst.given import with_given_acts, with_given_belief
from mlbt_convlab.dst.tracking import StateTracker
from mlbt_convlab.dst.updates import add_system_turn, add_user_turn
from mlbt_convlab.dst.utterance import prepare
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.runtime import Runtime, TrackerOutput
from mlbt_convlab.nlg.generation import Reply, ReplyGenerator
from mlbt_convlab.nlg.phrasing import phrase
from mlbt_convlab.policy.planning import Planner
from mlbt_convlab.policy.plans import convlab_acts
from mlbt_convlab.policy.rules import apply_rules

SIMULATED = BookingService()


@dataclass(frozen=True)
class Exchange:
    """The input of one turn.

    Attributes:
        system: What the system said last; empty at the start.
        user: The user's turn after it.
        belief: The belief state after that turn, if it is known from elsewhere. It replaces the tracker's.
        acts: The user's acts, if they are known from elsewhere. They replace the tracker's.
        is_paraphrase: Whether the user said only those acts, and `user` is their wording by us.
        today: The day that dates count from. Without it, they are not read.
    """

    system: str
    user: str
    belief: Belief | None = None
    acts: list[DialogueAct] | None = None
    is_paraphrase: bool = False
    today: date | None = None


class Engine:
    """One loaded model and its database, shared by any number of dialogues and threads.

    It keeps nothing of a dialogue. Each method takes dialogue states and changes them in place.
    """

    def __init__(self, spec: ModelSpec, runtime: Runtime, database: Database, is_elsewhere: bool = False) -> None:
        """Run the model that `spec` describes with `runtime`, over `database`.

        If `is_elsewhere`, the tables are not the model's own, and its corpus's names mean nothing.
        """
        self.spec, self.schema, self.runtime, self.database = spec, spec.schema, runtime, database
        database.prepare()
        self.tracker = StateTracker(spec, runtime, database, is_elsewhere=is_elsewhere)
        if spec.can_reply:
            self._planner = Planner(spec, runtime, database)
            self._generator = ReplyGenerator(spec, runtime, database)

    def respond(
        self,
        states: Sequence[DialogueState],
        exchanges: Sequence[Exchange],
        service: BookingService = SIMULATED,
        rules: bool = True,
    ) -> list[Reply]:
        """Take a whole turn in each dialogue.

        Args:
            states: The dialogues.
            exchanges: Each one's new input.
            service: What makes and cancels bookings.
            rules: False lets the network's first choices stand, and gives replies that have only a template.
        """
        self.require_replies()
        if not rules:
            output = self.track(states, exchanges)
            return self._generator.generate_freely(self._planner.plan(states, output, scripts=None))
        replies = self._reply(states, exchanges, service)
        for state, exchange, reply in zip(states, exchanges, replies, strict=True):
            while is_due(state):
                rest = Exchange(reply.text, state.take_deferred(), today=exchange.today)
                reply.extend(*self._reply([state], [rest], service))
                state.last_reply = reply.text
            if state.deferred and not state.before_deferred:
                self._note_deferred_values(state)
        return replies

    def _note_deferred_values(self, state: DialogueState) -> None:
        """The belief state has all that the user has said of other domains, though in doubt until it is dealt with."""
        _, (update,) = self.tracker.track([state], [prepare(state.deferred)])
        for domain, slot in changed_pairs(filled(state.belief), filled(update.belief)):
            if domain != state.domain and slot in update.belief.get(domain, {}):
                state.before_deferred.setdefault(domain, dict(state.belief.get(domain, {})))
                state.belief = state.belief | {domain: update.belief[domain]}
                state.supports = state.supports | {domain: update.supports.get(domain, {})}
                state.of(domain).doubtful = sorted({*state.of(domain).doubtful, slot})

    def _reply(
        self, states: Sequence[DialogueState], exchanges: Sequence[Exchange], service: BookingService
    ) -> list[Reply]:
        """Reply to the first request of each turn, and defer any other."""
        parts = list(map(self._split, states, exchanges))
        output = self.track(states, [first for first, _ in parts])
        for state, (_, rest) in zip(states, parts, strict=True):
            state.deferred = rest or state.deferred
        scripts = [apply_rules(self.database, state, service) for state in states]
        planned = self._planner.plan(states, output, scripts)
        replies = self._generator.generate(planned, scripts)
        for state, reply in zip(states, replies, strict=True):
            state.last_reply = reply.text
        return replies

    def _split(self, state: DialogueState, exchange: Exchange) -> tuple[Exchange, str]:
        if exchange.belief is not None or exchange.acts is not None:
            return exchange, ""
        first, rest = self.tracker.splitter.split(state, exchange.user)
        return replace(exchange, user=first), rest

    def track(self, states: Sequence[DialogueState], exchanges: Sequence[Exchange]) -> TrackerOutput:
        """Write each exchange into its dialogue's state. Returns the network's view of the turns."""
        for state, exchange in zip(states, exchanges, strict=True):
            add_system_turn(state, normalise(exchange.system), self.database)
            state.offered |= self.tracker.unlisted_offer(state)
        utterances = [prepare(exchange.user, exchange.today) for exchange in exchanges]
        output, updates = self.tracker.track(states, utterances)
        for state, exchange, update in zip(states, exchanges, updates, strict=True):
            if exchange.belief is not None:
                update = with_given_belief(update, state, exchange.belief)
            if exchange.acts is not None:
                update = with_given_acts(update, self.schema, exchange.acts, exchange.is_paraphrase)
            add_user_turn(
                state, self.schema, turn=update.turn, belief=update.belief, acts=update.acts, domain=update.domain
            )
            state.gate, state.supports = update.gate, update.supports
        return output

    def decide(
        self, state: DialogueState, exchange: Exchange, service: BookingService = SIMULATED
    ) -> list[DialogueAct]:
        """Take a turn as far as ConvLab's acts, for another component to put into words."""
        self.require_replies()
        output = self.track([state], [exchange])
        script, decided = apply_rules(self.database, state, service), []
        for scripted in filter(None, [*script.statements, script.question]):
            decided += phrase(self.database, scripted).acts
        for plan in self._planner.plan([state], output, [script]).plans:
            decided += convlab_acts(plan, acts.in_order(plan.acts))
            plan.context.record(plan.acts)
        return list(dict.fromkeys(decided)) or [DialogueAct(acts.MORE.label, "general")]

    def require_replies(self) -> None:
        """Raise MLBTError if the model is only a tracker."""
        if not self.spec.can_reply:
            raise MLBTError("This model is a tracker only: use it as MLBTTracker, or with --system tracker-rule")
