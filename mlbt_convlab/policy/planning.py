"""Choosing each reply's system acts with the policy head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import SystemAct
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dst.compounds import is_due
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.runtime import Array, Runtime, TrackerOutput
from mlbt_convlab.model.vocabulary import multi_hot
from mlbt_convlab.policy.features import policy_features
from mlbt_convlab.policy.mask import without_bookings
from mlbt_convlab.policy.plans import Plan, aside, book_as_planned, empty_plan, other_domains
from mlbt_convlab.policy.script import Script

_FORBIDDEN = -100.0
_RARITY_COST = 0.02
"""What a set of acts loses each time its rank by frequency doubles."""


@dataclass(frozen=True)
class PlannedTurns:
    """The plans of a batch of turns.

    Attributes:
        plans: Every turn's plans, in the order in which they are said.
        turns: For each plan, the turn that it belongs to.
        sources: The keys, values and biases that the generator attends to, with one row for each plan.
    """

    plans: list[Plan]
    turns: list[int]
    sources: Sequence[Array]


def _is_a_bare_count(planned: set[SystemAct]) -> bool:
    """Whether a reply would say how many matches there are, and give the user nothing to go on with."""
    return acts.MATCH_COUNT in planned and all(act.type is acts.ActType.ECHO for act in planned - {acts.MATCH_COUNT})


def _is_closing(act: SystemAct) -> bool:
    return act.type is acts.ActType.REQUEST or act in (*acts.GENERAL, acts.QUESTION, acts.OFFER_BOOK)


class Planner:
    """Picks among the sets of acts that training replies made. A set gains each act's probability less a threshold."""

    def __init__(self, spec: ModelSpec, runtime: Runtime, database: Database) -> None:
        """Plan with the model that `spec` describes and `runtime` runs, over `database`."""
        self._spec, self._runtime, self._database = spec, runtime, database
        self._threshold, self._act_ids = spec.config.decoding.move_threshold, spec.vocabulary.act_ids
        self._act_sets = [set(map(SystemAct.from_label, labels)) for labels in spec.vocabulary.plans]
        self._act_matrix = multi_hot(self._act_sets, self._act_ids)
        self._prior = (-_RARITY_COST * np.log2(np.arange(len(self._act_sets)) + 2)).astype(np.float32)

    def plan(
        self, states: Sequence[DialogueState], output: TrackerOutput, scripts: Sequence[Script] | None
    ) -> PlannedTurns:
        """Choose the acts for the part of each reply that its script leaves open.

        Args:
            states: The dialogues, with their latest turns tracked.
            output: The network's view of those turns.
            scripts: What the rules decided for each. None lets the network's first choices stand, and book.
        """
        plans, turns = [], []
        for turn, state in enumerate(states):
            own = self._open_plans(state, scripts[turn]) if scripts else [self._free_plan(state)]
            plans += own
            turns += [turn] * len(own)
        if not plans:
            return PlannedTurns([], [], [])
        probabilities, *sources = self._run_head(plans, np.array(turns), states, output)
        for plan, turn, row in zip(plans, turns, self._runtime.numpy(probabilities), strict=True):
            if not scripts:
                plan.acts = self._best(row - self._threshold) if self._spec.config.network.policy else set()
                book_as_planned(plan, states[turn])
            elif not plan.is_aside:
                self._choose(plan, row - self._threshold, goes_on=is_due(states[turn]))
        return PlannedTurns(plans, turns, sources)

    def _free_plan(self, state: DialogueState) -> Plan:
        return empty_plan(self._database, state, state.domain or self._spec.schema.domains[0])

    def _open_plans(self, state: DialogueState, script: Script) -> list[Plan]:
        masks = [without_bookings(mask) for mask in other_domains(self._database, state)]
        plans = [aside(mask) for mask in masks if mask.context.domain not in script.settled]
        if state.domain not in script.settled:
            mask = without_bookings(self._free_plan(state).mask)
            plans.append(aside(mask) if script.question else Plan(mask=mask))
        return [plan for plan in plans if plan]

    def _run_head(
        self, plans: Sequence[Plan], turns: NDArray[Any], states: Sequence[DialogueState], output: TrackerOutput
    ) -> Sequence[Array]:
        domains = self._spec.schema.domains
        pointed = domains if "database" in self._spec.config.network.generator_blocks else []
        return self._runtime.run(
            "plan",
            output.memory[turns],
            output.segments[turns],
            output.slots[turns],
            np.array([self._database.pointer(states[turn].belief, pointed) for turn in turns], np.int64),
            np.array([domains.index(plan.context.domain) for plan in plans]),
            multi_hot([policy_features(plan.context) for plan in plans], self._spec.vocabulary.feature_ids),
        )

    def _choose(self, plan: Plan, gains: NDArray[Any], goes_on: bool) -> None:
        """If the reply `goes_on` to a second request, its questions are left to that part."""
        if not self._spec.config.network.policy:
            plan.acts = plan.mask.complete(())
            return
        first = self._best(gains)
        if first - plan.mask.allowed or plan.mask.required - first:
            allowed, required = multi_hot([plan.mask.allowed, plan.mask.required], self._act_ids)
            plan.acts = self._best(np.where(allowed > 0, gains + required, _FORBIDDEN).astype(np.float32))
        plan.acts = plan.mask.complete(plan.acts or first)
        if goes_on:
            plan.acts = {act for act in plan.acts if not _is_closing(act)} | plan.mask.required
        awaited = set(map(acts.request, plan.context.result.awaited)) & plan.mask.allowed
        if plan.acts <= {acts.QUESTION} and awaited:
            plan.acts = awaited
        is_empty_handed = plan.acts <= {acts.QUESTION} and bool(plan.context.state.changed)
        if (_is_a_bare_count(plan.acts) or is_empty_handed) and plan.context.name in plan.mask.allowed:
            plan.acts |= {plan.context.name, acts.RECOMMEND}
        plan.overruled = plan.acts != first

    def _best(self, gains: NDArray[Any]) -> set[SystemAct]:
        # einsum stays on the calling thread, where a BLAS product would wake a pool.
        scores = np.einsum("pm,m->p", self._act_matrix, gains) + self._prior
        if not len(scores) or scores.max() <= _FORBIDDEN / 2:
            return set()
        return set(self._act_sets[scores.argmax()])
