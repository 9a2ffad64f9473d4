"""Dialogues in ConvLab's `Environment`, played for their scores or for a PPO update. ConvLab must be patched first."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch
from convlab.dialog_agent.env import Environment
from convlab.policy.ppo.ppo import DEVICE, PPO
from convlab.util.custom_util import set_seed

MOST_TURNS = 50
"""Where ConvLab's trainer cuts a dialogue off."""

State = dict[str, Any]
Acts = list[list[str]]


class Episode(NamedTuple):
    """One dialogue: each turn's reward, the number of system acts in all, and whether it was a strict success."""

    rewards: list[float]
    acts: int
    is_success: bool


class Choice(NamedTuple):
    """One system turn: the state's features, the acts that were drawn, and the mask over acts."""

    features: torch.Tensor
    acts: torch.Tensor
    mask: torch.Tensor


def _tensor(numbers: Any) -> torch.Tensor:
    return torch.tensor(numbers, dtype=torch.float32, device=DEVICE)


def play(environment: Environment, decide: Callable[[State], Acts], seed: int) -> Episode:
    """Run the dialogue whose goal and chance events follow from `seed`."""
    set_seed(seed)
    state = environment.reset()
    rewards, act_count, is_over = [], 0, False
    while not is_over and len(rewards) < MOST_TURNS:
        acts = decide(state)
        state, reward, is_over = environment.step(acts)
        rewards.append(reward)
        act_count += len(acts)
    return Episode(rewards, act_count, is_over and bool(environment.evaluator.task_success()))


class Explorer:
    """Draws each act with the policy's probability, as PPO assumes. `PPO.predict` always takes the likeliest."""

    def __init__(self, policy: PPO) -> None:
        self._policy = policy
        self.choices: list[Choice] = []

    @torch.no_grad()
    def predict(self, state: State) -> Acts:
        vector, network = self._policy.vector, self._policy.policy
        features, mask = map(_tensor, vector.state_vectorize(state))
        acts = torch.bernoulli(torch.sigmoid(network(features) + mask))
        self.choices.append(Choice(features, acts, mask))
        return vector.action_devectorize(acts.cpu().numpy())


def train_epoch(environment: Environment, policy: PPO, seeds: Iterable[int], epoch: int) -> None:
    """Play a dialogue for each seed, and give their turns to ConvLab's `PPO.update`."""
    explorer = Explorer(policy)
    rewards, continues = [], []
    for seed in seeds:
        episode = play(environment, explorer.predict, seed)
        rewards += episode.rewards
        continues += [1] * (len(episode.rewards) - 1) + [0]
    features, acts, masks = map(torch.stack, zip(*explorer.choices, strict=True))
    policy.update(epoch, len(rewards), features, acts, _tensor(rewards), _tensor(continues), masks)
