"""Learn a policy by imitation and then by ConvLab's PPO, behind our tracker, and draw its learning curve.

mlbt run policies/learn.py runs/ppo
"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

# This import patches ConvLab, so it comes first.
from mle import imitate

# isort: split
import torch
import typer
from convlab.dialog_agent.env import Environment
from convlab.policy.ppo import PPO
from convlab.util import load_dataset
from convlab.util.custom_util import env_config, get_config
from curve import Curve
from episodes import play, train_epoch

from mlbt_convlab import MLBTError
from mlbt_convlab.files import read_json, write_json
from mlbt_convlab.outputs import check_outputs

PIPELINE = Path(__file__).with_name("pipeline.json")
LEAST_VALUES = {"seed": 0, "epoch": 1, "num_train_dialogues": 1, "eval_frequency": 1, "num_eval_dialogues": 1}


def read_pipeline(path: Path) -> dict[str, Any]:
    """A config of ConvLab's PPO trainer that has all that the recipe needs."""
    pipeline = read_json(path)
    if not isinstance(pipeline, dict) or not pipeline.get("vectorizer_sys"):
        raise MLBTError(f"{path} names no vectoriser under vectorizer_sys; see {PIPELINE}")
    model = pipeline.get("model", {})
    for key, least in LEAST_VALUES.items():
        if not isinstance(model.get(key), int) or model[key] < least:
            raise MLBTError(f"{path}: model.{key} must be a whole number, at least {least}")
    if model.get("load_path") or model.get("use_pretrained_initialisation"):
        raise MLBTError(f"{path} names a policy to start from, but this recipe starts from its own imitation")
    return pipeline


def seeds_of(model: dict[str, Any]) -> list[range]:
    """The evaluation's seeds, and then each epoch's. Runs with different seeds share only the evaluation's."""
    epochs, size = model["epoch"], model["num_train_dialogues"]
    evaluation = range(model["num_eval_dialogues"])
    first = evaluation.stop + model["seed"] * epochs * size
    return [evaluation, *(range(start, start + size) for start in range(first, first + epochs * size, size))]


def reinforce(environment: Environment, policy: PPO, model: dict[str, Any], out: Path) -> None:
    """Train and evaluate as a config's `model` section says."""
    evaluation_seeds, *epochs = seeds_of(model)
    curve = Curve(out)

    def evaluate(trained_on: int) -> None:
        policy.save(str(out), "last")
        curve.add(trained_on, [play(environment, policy.predict, seed) for seed in evaluation_seeds])

    evaluate(0)
    for epoch, seeds in enumerate(epochs, 1):
        train_epoch(environment, policy, seeds, epoch)
        if epoch % model["eval_frequency"] == 0 or epoch == len(epochs):
            evaluate(epoch * len(seeds))


def main(
    out: Annotated[Path, typer.Argument(help="A new or empty folder for the policies and the curve.")],
    config: Annotated[Path, typer.Option(help="A config of ConvLab's PPO trainer.")] = PIPELINE,
    limit: Annotated[int, typer.Option(min=1, help="Training dialogues of the corpus to imitate.")] = 4000,
    imitation_epochs: Annotated[int, typer.Option(min=1, help="Passes over those dialogues.")] = 6,
    policy_lr: Annotated[float, typer.Option(min=0, help="PPO's learning rate for the policy.")] = 3e-4,
    value_lr: Annotated[float, typer.Option(min=0, help="PPO's learning rate for the critic.")] = 1e-3,
) -> None:
    """Imitate the corpus, save that policy, and improve it with PPO against the simulated user."""
    pipeline = read_pipeline(config)
    check_outputs([out / "curve.json"])
    if out.is_dir() and any(out.iterdir()):
        raise MLBTError(f"{out} is not empty; choose another folder")
    torch.set_num_threads(1)
    # Weight decay shrinks unused weights to denormal numbers, which are slow to compute with.
    torch.set_flush_denormal(True)
    model = pipeline["model"]
    with redirect_stdout(sys.stderr):
        parts = get_config(str(config), [])
        vector = parts["vectorizer_sys_activated"]
        policy = PPO(is_train=True, seed=model["seed"], vectorizer=vector)
        environment, _ = env_config(parts, policy)
        network = imitate(vector, load_dataset(vector.dataset_name)["train"][:limit], imitation_epochs)
    policy.policy.load_state_dict(network.state_dict())
    policy.save(str(out), "imitation")
    write_json(out / "config.json", pipeline | {"model": model | {"load_path": str(out.resolve() / "imitation")}}, 2)
    policy.policy_optim.param_groups[0]["lr"] = policy_lr
    policy.value_optim.param_groups[0]["lr"] = value_lr
    reinforce(environment, policy, model, out)


if __name__ == "__main__":
    typer.run(main)
