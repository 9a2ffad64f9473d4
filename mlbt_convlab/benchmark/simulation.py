"""One dialogue between ConvLab's simulated user and a system, judged by ConvLab's evaluator."""

import random
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from convlab.dialog_agent import BiSession, PipelineAgent
from convlab.evaluator.multiwoz_eval import MultiWozEvaluator
from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.nlu import NLU
from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.components.nlu import MLBTNLU
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.errors import MLBTError

MAX_TURNS = 40

Transcript = dict[str, Any]


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)


class _SystemError(Exception):
    """The system under test raised."""


class _Guarded:
    """Stands between the session and a system, so that the system's faults are told apart from the harness's."""

    def __init__(self, system: Any) -> None:
        self.system, self.name = system, "sys"
        self.acts: list[Act] | None = []

    @property
    def dst(self) -> Any:
        """The system's tracker, or a stand-in with the domains that the evaluator looks up."""
        tracker = getattr(self.system, "dst", None)
        belief = getattr(tracker, "state", {}).get("belief_state", {})
        if all(domain in belief for domain in ("hotel", "restaurant", "train", "attraction")):
            return tracker
        return SimpleNamespace(state={"belief_state": {domain: belief.get(domain, {}) for domain in multiwoz.DOMAINS}})

    def _call(self, method: str, *args: object) -> Any:
        try:
            return getattr(self.system, method)(*args)
        except Exception as error:
            raise _SystemError(f"{type(error).__name__}: {error}") from error

    def init_session(self) -> None:
        self.acts = []
        self._call("init_session")

    def response(self, observation: str) -> str:
        reply = self._call("response", observation)
        if not isinstance(reply, str):
            raise _SystemError(f"it replied with {type(reply).__name__}, not text")
        self.acts = self._call("get_out_da") if hasattr(self.system, "get_out_da") else None
        return reply


class _DirectEar(NLU):
    """At act level the user hears the system's acts, whatever its words."""

    def __init__(self, system: _Guarded) -> None:
        self._system = system

    def predict(self, utterance: str, context: object = ()) -> list[Act]:
        return self._system.acts or []


class Simulation:
    def __init__(self, system: Any, level: str) -> None:
        if level == "acts" and not hasattr(system, "get_out_da"):
            raise MLBTError("This system reports no acts (it has no `get_out_da`), so it needs --level text")
        self._system = _Guarded(system)
        parts = [
            MLBTNLU() if level == "text" else _DirectEar(self._system),
            RulePolicy(character="usr"),
            TemplateNLG(True),
        ]
        self._user = PipelineAgent(parts[0], None, parts[1], parts[2], "user")
        self._evaluator = MultiWozEvaluator()
        # ConvLab 3.0.1 starts a dialogue as it builds a session, where no system's fault could be caught.
        self._session = BiSession(SimpleNamespace(init_session=lambda: None), self._user, None, self._evaluator)
        self._session.sys_agent = self._system

    def _converse(self, seed: int, turns: list[dict[str, Any]]) -> None:
        # The goal is drawn first, so that every system meets the same one whatever it does with the seeds.
        seed_everything(seed)
        self._user.init_session()
        self._user.agent_saves.clear()
        goal = self._user.policy.policy.goal
        self._evaluator.add_goal(goal.domain_goals)
        self._session.init_session(goal=goal)
        reply, over = "", False
        while not over and len(turns) < MAX_TURNS:
            reply, said, over, _ = self._session.next_turn(reply)
            if turns:
                turns[-1]["heard_acts"] = self._user.get_in_da()
            turns.append(
                {"user": said, "user_acts": self._user.get_out_da(), "system": reply, "system_acts": self._system.acts}
            )

    def _failure(self, domain: str) -> str | None:
        """The first reason why the evaluator fails a domain."""
        evaluator = self._evaluator
        if evaluator.domain_success(domain):
            return None
        if evaluator.goal[domain].get("book") and not evaluator.booked[domain]:
            return "no booking"
        if evaluator.domain_reqt_inform_analyze(domain)[2]:
            return "request unanswered"
        if evaluator._final_goal_analyze_domain(domain)[1]:
            return "entity does not fit the goal"
        return "wrong booking details"

    def run(self, seed: int) -> Transcript:
        turns: list[dict[str, Any]] = []
        error = culprit = None
        try:
            self._converse(seed, turns)
        except _SystemError as raised:
            error, culprit = str(raised), "the system raised"
        except Exception as raised:
            if not turns:
                raise
            error, culprit = f"{type(raised).__name__}: {raised}", "a reply broke the simulated user"
        evaluator = self._evaluator
        success = not error and bool(evaluator.task_success())
        failures = {domain: culprit or (None if success else self._failure(domain)) for domain in evaluator.goal}
        book_rate, inform_f1 = evaluator.book_rate(), evaluator.inform_F1()[2]
        return {
            "seed": seed,
            "goal": evaluator.goal,
            "complete": not error and self._user.policy.policy.goal.task_complete(),
            "success": success,
            "book_rate": None if book_rate is None else float(book_rate),
            "inform_f1": inform_f1,
            "failures": failures,
            "error": error,
            "turns": turns,
        }
