"""Dialogues between a simulated user and a system, in ConvLab's session and followed by its evaluator.

ConvLab must be patched before this module is imported.
"""

import random
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from convlab.dialog_agent import BiSession
from convlab.evaluator.multiwoz_eval import MultiWozEvaluator
from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.benchmark.connections import ConnectionFailure, is_connection_failure
from mlbt_convlab.benchmark.guarded_system import GuardedSystem, SystemFailure
from mlbt_convlab.benchmark.noise import Noise
from mlbt_convlab.benchmark.simulated_user import SimulatedUser, rule_user
from mlbt_convlab.benchmark.simulation_judge import Judge
from mlbt_convlab.benchmark.transcripts import (
    Exchange,
    Goal,
    Progress,
    Transcript,
    Utterance,
    lost_transcript,
    plain_data,
)
from mlbt_convlab.benchmark.utterances import listed, load_templates, system_input, voiced
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.errors import MLBTError

MAX_TURNS = 40


def seed_everything(seed: int) -> None:
    """Seed the global generators, which ConvLab's parts draw from."""
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)


@cache
def _goal_source() -> Any:
    """A rule user's policy, which does nothing but draw goals."""
    return RulePolicy(character="usr").policy


def load_shared_parts() -> None:
    """Load what all the sessions of a process, and of its forks, can share."""
    multiwoz_database()
    load_templates()
    _goal_source()


class SimulatedSession:
    """One system and one simulated user, for any number of dialogues."""

    def __init__(
        self,
        system: Any,
        level: str | None = None,
        *,
        user: Any = None,
        noise: float = 0,
        on_progress: Callable[[Progress], None] = lambda _: None,
        on_users_turn: Callable[[], None] = lambda: None,
    ) -> None:
        """Set up the user and the evaluator.

        Args:
            system: An agent with `init_session` and `response`.
            level: "text" if the user reads the system's replies, "acts" if it is given their acts. With None it
                gets each reply as it comes, if it can take that.
            user: A simulated user, in place of ConvLab's rule user.
            noise: The chance that the system mishears a word, or an act.
            on_progress: Gets the dialogue so far before each call of the system.
            on_users_turn: Is called after each call of the system.
        """
        self._user = SimulatedUser(rule_user() if user is None else user)
        if level == "acts" and not self._user.takes_acts:
            raise MLBTError("This user reads only text, so it needs --level text")
        self._level, self._noise_rate, self._on_progress = level, noise, on_progress
        self._system_input, self._reports_acts = system_input(system), hasattr(system, "get_out_da")
        self._system = GuardedSystem(system, self._before_call, on_users_turn)
        self._evaluator = MultiWozEvaluator()
        self._judge = Judge(self._evaluator, self._system)
        # ConvLab 3.0.1 starts a dialogue as it builds a session, where no fault could be caught.
        nobody = SimpleNamespace(init_session=lambda: None)
        self._session = BiSession(nobody, nobody)
        self._session.sys_agent, self._session.user_agent = self._system, self._user
        self._session.evaluator = self._evaluator
        load_shared_parts()

    def run(self, seed: int, goal: Goal | None = None) -> Transcript:
        """Hold the dialogue that `seed` draws, and judge it. `goal` takes the place of the one that it draws.

        Raises:
            ConnectionFailure: If the system or the user could not be reached.
            MLBTError: If the user, or the level, cannot work at all.
        """
        self._progress = Progress(seed=seed, level=self._level or "text", goal={}, turns=[], unanswered=None)
        self._noise = Noise(self._noise_rate, seed)
        try:
            self._converse(seed, goal)
            return self._judge.transcript(self._progress, self._user.believes_goal_met())
        except Exception as error:
            is_the_systems = isinstance(error, SystemFailure)
            cause = str(error) if is_the_systems else f"{type(error).__name__}: {error}"
            if is_connection_failure(error):
                raise ConnectionFailure(cause) from error
            if is_the_systems:
                return lost_transcript(self._progress, "the system raised", cause)
            if self._progress["turns"]:
                return lost_transcript(self._progress, "a reply broke the simulated user", cause)
            if isinstance(error, MLBTError):
                raise
            raise MLBTError(f"The simulated user failed before any reply: {cause}") from error

    def _before_call(self, utterance: str | None) -> Utterance:
        """Report the dialogue so far, and return what the system hears of `utterance`."""
        turns = self._progress["turns"]
        if turns:
            turns[-1]["heard_acts"] = self._user.get_in_da()
        self._progress["goal"] = self._evaluator.goal
        self._progress["unanswered"] = utterance
        self._on_progress(self._progress)
        if utterance is None:
            return ""
        self._heard = self._noise.heard(utterance if self._system_input == "text" else self._user.get_out_da())
        return plain_data(self._heard)

    def _converse(self, seed: int, given_goal: Goal | None) -> None:
        # The goal is drawn first, so that every system meets the same one whatever it does with the seeds.
        seed_everything(seed)
        _goal_source().init_session()
        goal = _goal_source().goal
        if given_goal:
            goal.set_user_goal(plain_data(given_goal) | {"domain_ordering": list(given_goal)})
        self._evaluator.add_goal(goal.domain_goals)
        self._session.init_session(goal=goal)
        observation: Utterance = [] if self._level == "acts" else ""
        over = False
        while not over and len(self._progress["turns"]) < MAX_TURNS:
            reply, utterance, over, _ = self._session.next_turn(observation)
            observation = self._for_the_user(reply)
            self._record(utterance, observation if isinstance(observation, str) else reply)

    def _for_the_user(self, reply: Utterance) -> Utterance:
        passes_as_acts = not isinstance(reply, str) and self._user.takes_acts
        self._progress["level"] = self._level or ("acts" if passes_as_acts else "text")
        if self._progress["level"] == "text":
            return reply if isinstance(reply, str) else voiced(reply, is_user=False)
        if isinstance(reply, str) and not self._reports_acts:
            raise MLBTError("This system reports no acts (it has no `get_out_da`), so it needs --level text")
        return self._system.acts or []

    def _record(self, utterance: str, reply: Utterance) -> None:
        exchange = Exchange(
            user=utterance,
            user_acts=self._user.get_out_da(),
            system=reply if isinstance(reply, str) else listed(reply),
            system_acts=self._system.acts,
            state=self._system.belief,
        )
        if self._noise_rate:
            exchange["system_heard"] = self._heard
        self._progress["turns"].append(exchange)
        self._progress["unanswered"] = None
