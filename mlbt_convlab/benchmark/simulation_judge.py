"""What ConvLab's evaluator makes of a finished dialogue, and why."""

from collections.abc import Callable
from typing import Any

from mlbt_convlab.benchmark.guarded_system import GuardedSystem
from mlbt_convlab.benchmark.references import BAD_REFERENCE, gave_only_bad_references
from mlbt_convlab.benchmark.transcripts import Exchange, Outcome, Progress, Transcript


class Judge:
    """Reads the scores off a `MultiWozEvaluator` that has followed a dialogue with `system`."""

    def __init__(self, evaluator: Any, system: GuardedSystem) -> None:
        """Both serve for any number of dialogues."""
        self._evaluator, self._system = evaluator, system

    def transcript(self, progress: Progress, complete: bool | None) -> Transcript:
        """The record of the dialogue that has just ended. `complete` is the user's own verdict."""
        evaluator, turns = self._evaluator, progress["turns"]
        # The evaluator passes any booking that was made with no booking slots in the state.
        unchecked = [domain for domain in evaluator.goal if self._is_unchecked(domain)]
        outcome = self._outcome(evaluator.task_success, checked=not unchecked)
        domains: dict[str, Outcome] = {}
        failures: dict[str, str | None] = {}
        for domain in evaluator.goal:
            domains[domain] = self._domain_outcome(domain, outcome, checked=domain not in unchecked)
            failures[domain] = self._failure(domain, turns) if domains[domain]["success"] is False else None
        hidden = bool(unchecked) or not self._system.showed_details
        book_rate = evaluator.book_rate()
        _, _, inform_f1 = evaluator.inform_F1()
        return Transcript(
            seed=progress["seed"],
            level=progress["level"],
            goal=evaluator.goal,
            complete=complete,
            success=outcome["success"],
            lenient_success=bool(outcome["lenient_success"]),
            success_reason=self._system.hidden_reason if hidden else None,
            book_rate=None if book_rate is None else float(book_rate),
            inform_f1=inform_f1,
            domains=domains,
            failures=failures,
            error=None,
            unanswered=None,
            turns=turns,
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

    def _failure(self, domain: str, turns: list[Exchange]) -> str:
        """The first reason why the evaluator fails a domain."""
        evaluator = self._evaluator
        if evaluator.goal[domain].get("book") and not evaluator.booked[domain]:
            return BAD_REFERENCE if gave_only_bad_references(turns, domain) else "no booking"
        _, _, unanswered, *_ = evaluator.domain_reqt_inform_analyze(domain)
        if unanswered:
            return "request unanswered"
        _, mismatches = evaluator._final_goal_analyze_domain(domain)
        return "entity does not fit the goal" if mismatches else "wrong booking details"
