"""Dialogues between ConvLab's simulated user and a system, judged by ConvLab's evaluator.

ConvLab must be patched before this module is imported.
"""

import random
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from convlab.dialog_agent import BiSession
from convlab.evaluator.multiwoz_eval import MultiWozEvaluator
from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.benchmark.guarded_system import GuardedSystem, SystemFailure
from mlbt_convlab.benchmark.simulated_user import SimulatedUser, rule_user
from mlbt_convlab.benchmark.transcripts import Exchange, Outcome, Progress, Transcript, Utterance, lost_transcript
from mlbt_convlab.errors import MLBTError

MAX_TURNS = 40


def seed_everything(seed: int) -> None:
    """Seed the global generators, which ConvLab's parts draw from."""
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)


class SimulatedSession:
    """One system and one simulated user, for any number of dialogues."""

    def __init__(
        self, system: Any, level: str, on_progress: Callable[[Progress], None] | None = None, *, user: Any = None
    ) -> None:
        """Set up the user and the evaluator.

        Args:
            system: An agent with `init_session` and `response`.
            level: "text" if the user reads the system's replies, "acts" if it is given their acts.
            on_progress: Gets the dialogue so far before each call of the system.
            user: A simulated user, in place of ConvLab's rule user.
        """
        if level == "acts" and not hasattr(system, "get_out_da"):
            raise MLBTError("This system reports no acts (it has no `get_out_da`), so it needs --level text")
        self._on_progress = on_progress
        self._progress = Progress(seed=0, goal={}, turns=[], unanswered=None)
        self._system = GuardedSystem(system, self._before_call)
        self._user = SimulatedUser(user or rule_user())
        if level == "text" and self._user.needs_acts:
            raise MLBTError("This user has no NLU, so it needs --level acts")
        self._level = level
        self._goals = RulePolicy(character="usr").policy
        self._evaluator = MultiWozEvaluator()
        # ConvLab 3.0.1 starts a dialogue as it builds a session, where no fault could be caught.
        nobody = SimpleNamespace(init_session=lambda: None)
        self._session = BiSession(nobody, nobody)
        self._session.sys_agent, self._session.user_agent = self._system, self._user
        self._session.evaluator = self._evaluator

    def run(self, seed: int) -> Transcript:
        """Hold the dialogue that `seed` draws, and judge it."""
        self._progress = Progress(seed=seed, goal={}, turns=[], unanswered=None)
        try:
            self._converse(seed)
            return self._judged()
        except SystemFailure as error:
            return lost_transcript(self._progress, "the system raised", str(error))
        except Exception as error:
            if not self._progress["turns"]:
                raise
            failure = "a reply broke the simulated user"
            return lost_transcript(self._progress, failure, f"{type(error).__name__}: {error}")

    def _before_call(self, utterance: str | None) -> None:
        turns = self._progress["turns"]
        if turns:
            turns[-1]["heard_acts"] = self._user.get_in_da()
        self._progress["goal"] = self._evaluator.goal
        self._progress["unanswered"] = utterance
        if self._on_progress:
            self._on_progress(self._progress)

    def _converse(self, seed: int) -> None:
        # The goal is drawn first, so that every system meets the same one whatever it does with the seeds.
        seed_everything(seed)
        self._goals.init_session()
        goal = self._goals.goal
        self._evaluator.add_goal(goal.domain_goals)
        self._session.init_session(goal=goal)
        turns = self._progress["turns"]
        reply, over = "", False
        while not over and len(turns) < MAX_TURNS:
            reply, utterance, over, _ = self._session.next_turn(self._for_the_user(reply))
            user_acts = self._user.get_out_da()
            turns.append(Exchange(user=utterance, user_acts=user_acts, system=reply, system_acts=self._system.acts))
            self._progress["unanswered"] = None

    def _for_the_user(self, reply: str) -> Utterance:
        return reply if self._level == "text" else self._system.acts or []

    def _judged(self) -> Transcript:
        evaluator = self._evaluator
        # The evaluator passes any booking that was made with no booking slots in the state.
        unchecked = [domain for domain in evaluator.goal if self._is_unchecked(domain)]
        outcome = self._outcome(evaluator.task_success, checked=not unchecked)
        domains: dict[str, Outcome] = {}
        failures: dict[str, str | None] = {}
        for domain in evaluator.goal:
            domains[domain] = self._domain_outcome(domain, outcome, checked=domain not in unchecked)
            failures[domain] = self._failure(domain) if domains[domain]["success"] is False else None
        hidden = bool(unchecked) or not self._system.showed_details
        book_rate = evaluator.book_rate()
        _, _, inform_f1 = evaluator.inform_F1()
        return Transcript(
            seed=self._progress["seed"],
            goal=evaluator.goal,
            complete=self._user.believes_goal_met(),
            success=outcome["success"],
            lenient_success=bool(outcome["lenient_success"]),
            success_reason=self._system.hidden_reason if hidden else None,
            book_rate=None if book_rate is None else float(book_rate),
            inform_f1=inform_f1,
            domains=domains,
            failures=failures,
            error=None,
            unanswered=None,
            turns=self._progress["turns"],
        )

    def _is_unchecked(self, domain: str) -> bool:
        return bool(self._evaluator.goal[domain].get("book")) and self._evaluator.booked_states[domain] == {}

    def _outcome(self, judge: Callable[[], int], checked: bool) -> Outcome:
        """Ask one of the evaluator's judges with the check of booking details and, if that fails, without."""
        self._evaluator.check_book_constraints = True
        if judge():
            return Outcome(success=True if checked else None, lenient_success=True)
        self._evaluator.check_book_constraints = False
        return Outcome(success=False, lenient_success=bool(judge()))

    def _domain_outcome(self, domain: str, whole: Outcome, checked: bool) -> Outcome:
        if whole["success"] is False:
            return self._outcome(lambda: self._evaluator.domain_success(domain), checked)
        return Outcome(success=True if checked else None, lenient_success=True)

    def _failure(self, domain: str) -> str:
        """The first reason why the evaluator fails a domain."""
        evaluator = self._evaluator
        if evaluator.goal[domain].get("book") and not evaluator.booked[domain]:
            return "no booking"
        _, _, unanswered, *_ = evaluator.domain_reqt_inform_analyze(domain)
        if unanswered:
            return "request unanswered"
        _, mismatches = evaluator._final_goal_analyze_domain(domain)
        return "entity does not fit the goal" if mismatches else "wrong booking details"
