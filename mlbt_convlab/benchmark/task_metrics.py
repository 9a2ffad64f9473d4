"""Inform and Success, by the rules of Nekvinda and Dušek (2021)."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mlbt_convlab.benchmark.entity_matching import EntityMatcher
from mlbt_convlab.benchmark.state_metrics import State
from mlbt_convlab.benchmark.text_metrics import placeholder_class
from mlbt_convlab.data.dataset import Dialogue
from mlbt_convlab.dialogue.belief import nested
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX

_REQUESTED_CLASSES = frozenset({"PHONE", "ADDRESS", "POST", "TRAINID"})
_ALWAYS_MATCHED = ("taxi", "police", "hospital")


class SystemTurn(NamedTuple):
    """What the metrics see of one of a system's turns.

    Attributes:
        text: The reply, as `standard_text` gives it.
        state: The state that the reply was written from.
        domains: The domains that the reply is about.
    """

    text: str
    state: State
    domains: list[str]


class DomainOutcome(NamedTuple):
    """How one domain of a goal went.

    Attributes:
        matched: Whether the last offer fits the goal.
        answered: Whether every request was answered.
        leniently_matched: Whether the last offer fits the goal by the MLBT authors' rule.
    """

    matched: bool
    answered: bool
    leniently_matched: bool


class TaskCounts(NamedTuple):
    """Dialogues that have a goal, and those of them that count for Inform and for Success, by each rule."""

    dialogues: float = 0
    informed: float = 0
    succeeded: float = 0
    leniently_informed: float = 0
    leniently_succeeded: float = 0


def task_counts(outcomes: Collection[DomainOutcome]) -> TaskCounts:
    """One dialogue's counts, from the outcomes of its goal's domains. Without any, it is not counted."""
    if not outcomes:
        return TaskCounts()
    informed = all(outcome.matched for outcome in outcomes)
    leniently_informed = all(outcome.leniently_matched for outcome in outcomes)
    answered = all(outcome.answered for outcome in outcomes)
    return TaskCounts(
        dialogues=1,
        informed=int(informed),
        succeeded=int(informed and answered),
        leniently_informed=int(leniently_informed),
        leniently_succeeded=int(leniently_informed and answered),
    )


def active_domains(states: Sequence[State]) -> Iterator[list[str]]:
    """The domain of each of a dialogue's turns, judged from where its `states` change. Empty until one does."""
    current: list[str] = []
    before: State = {}
    last_changed: list[str] = []
    for state in states:
        belief = nested(state)
        changed = list(nested({pair: value for pair, value in state.items() if before.get(pair) != value}))
        if changed and set(current).isdisjoint(changed):
            current = [max(changed, key=lambda domain: len(belief[domain]))]
        elif not changed and len(last_changed) > 1:
            waiting = [domain for domain in last_changed if domain in belief and domain not in current]
            current = waiting[:1] or current
        before, last_changed = state, changed
        yield current


def goal_domains(dialogue: Dialogue) -> list[str]:
    """The domains in which the user wants or asks something."""
    return list({**dialogue.constraints, **dialogue.requests})


def goal_requests(dialogue: Dialogue, domain: str) -> set[str]:
    """The classes of placeholder that the user must be given in `domain`."""
    classes = {placeholder_class(slot) for slot in dialogue.requests.get(domain, ())} & _REQUESTED_CLASSES
    if any(slot.startswith(BOOKING_PREFIX) for slot in dialogue.constraints.get(domain, ())):
        classes.add("REFERENCE")
    return classes


def _booked_domains(dialogue: Dialogue, index: int) -> list[str]:
    """The corpus lists a booking one turn after it is made."""
    if index + 1 < len(dialogue.turns):
        return dialogue.turns[index + 1].booked
    last = dialogue.turns[index]
    return last.booked + [act.domain for act in last.reply_acts if act.intent == "book"]


def _provided_classes(dialogue: Dialogue, domain: str, turns: Sequence[SystemTurn]) -> set[str]:
    provided = set()
    for index, turn in enumerate(turns):
        if domain in turn.domains:
            provided |= {kind for kind in _REQUESTED_CLASSES if kind in turn.text}
            if "REFERENCE" in turn.text and domain in _booked_domains(dialogue, index):
                provided.add("REFERENCE")
    return provided


def _offers(matcher: EntityMatcher, domain: str, turns: Sequence[SystemTurn], *also: str) -> Iterator[set[int]]:
    """The matches of the state in each turn that names an entity, or that has one of the classes in `also`."""
    classes = ("TRAINID" if domain == "train" else "NAME", *also)
    for turn in turns:
        if domain in turn.domains and any(kind in turn.text for kind in classes):
            values = nested(turn.state).get(domain)
            yield matcher.matching(domain, values) if values else set()


def _last_offer(matcher: EntityMatcher, domain: str, turns: Sequence[SystemTurn]) -> set[int]:
    """An offer stands for as long as every entity in it still matches the state."""
    offer: set[int] = set()
    for matching in _offers(matcher, domain, turns):
        if not offer or not offer <= matching:
            offer = matching
    return offer


def _last_lenient_offer(matcher: EntityMatcher, domain: str, turns: Sequence[SystemTurn]) -> set[int]:
    """The MLBT authors' rule: a reference is an offer too, and an offer is of one match. They draw it at random."""
    offers = [matching for matching in _offers(matcher, domain, turns, "REFERENCE") if matching]
    return {min(offers[-1])} if offers else set()


def _is_matched(
    matcher: EntityMatcher, dialogue: Dialogue, domain: str, turns: Sequence[SystemTurn], is_lenient: bool = False
) -> bool:
    goal = {slot: value.split("|")[-1] for slot, value in dialogue.constraints.get(domain, {}).items()}
    if "name" in goal or domain in _ALWAYS_MATCHED:
        return True
    offer = (_last_lenient_offer if is_lenient else _last_offer)(matcher, domain, turns)
    if offer:
        return offer <= matcher.matching(domain, goal)
    return domain == "train" and "TRAINID" not in goal_requests(dialogue, domain)


def task_outcomes(matcher: EntityMatcher, dialogue: Dialogue, turns: Sequence[SystemTurn]) -> dict[str, DomainOutcome]:
    """How each domain of the dialogue's goal went.

    Args:
        matcher: Searches the dataset's tables.
        dialogue: The corpus's dialogue, with its goal and bookings.
        turns: The system's turns in it, from the first.
    """
    outcomes = {}
    for domain in goal_domains(dialogue):
        answered = goal_requests(dialogue, domain) <= _provided_classes(dialogue, domain, turns)
        outcomes[domain] = DomainOutcome(
            matched=_is_matched(matcher, dialogue, domain, turns),
            answered=answered,
            leniently_matched=_is_matched(matcher, dialogue, domain, turns, is_lenient=True),
        )
    return outcomes
