"""Our parts in ConvLab's own pipelines, each serving the simulated user in ConvLab's own session.

python policies/pipelines.py
"""

import random

from mlbt_convlab import MLBTNLU, MLBTAgent, MLBTPolicy, MLBTTracker, UnifiedRulePolicy

# isort: split
import numpy as np
import typer
from convlab.dialog_agent import Agent, BiSession, PipelineAgent
from convlab.dst.rule.multiwoz import RuleDST
from convlab.evaluator.multiwoz_eval import MultiWozEvaluator
from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.policy.rule.multiwoz import RulePolicy


def tracker_with_rules() -> Agent:
    return PipelineAgent(None, MLBTTracker(), UnifiedRulePolicy(), TemplateNLG(is_user=False), "sys")


def tracker_with_our_policy() -> Agent:
    return PipelineAgent(None, MLBTTracker(), MLBTPolicy(), TemplateNLG(is_user=False), "sys")


def all_rules() -> Agent:
    return PipelineAgent(MLBTNLU(), RuleDST(), UnifiedRulePolicy(), TemplateNLG(is_user=False), "sys")


def success_rate(system: Agent, dialogues: int) -> float:
    """The percentage of simulated dialogues that `system` ends in strict success."""
    user = PipelineAgent(MLBTNLU(), None, RulePolicy(character="usr"), TemplateNLG(is_user=True), "user")
    session, successes = BiSession(system, user, None, MultiWozEvaluator()), 0
    for seed in range(dialogues):
        random.seed(seed)
        np.random.seed(seed)
        session.init_session()
        reply, over = "", False
        while not over:
            reply, _, over, _ = session.next_turn(reply)
        successes += session.evaluator.task_success()
    return 100 * successes / dialogues


def main(dialogues: int = 50) -> None:
    """Print each pipeline's success."""
    for build in (MLBTAgent, tracker_with_rules, tracker_with_our_policy, all_rules):
        print(f"{build.__name__}: {success_rate(build(), dialogues):.0f}% strict success")


if __name__ == "__main__":
    typer.run(main)
