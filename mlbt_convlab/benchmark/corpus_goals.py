"""The goals that MultiWOZ gave its test split's users, in the form that ConvLab's simulated users take."""

from typing import Any

from mlbt_convlab.benchmark.transcripts import Goal
from mlbt_convlab.compat.resources import DATASET, multiwoz_database
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dialogue, read_dataset
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX
from mlbt_convlab.errors import MLBTError

_CONVLAB2_SLOTS = {"price range": "pricerange", "leave at": "leaveAt", "arrive by": "arriveBy", "train id": "trainID"}


def corpus_goals() -> list[Goal]:
    """Each test dialogue's goal, with its domains in the order in which the user should take them."""
    path = dataset_path(DATASET)
    goals = list(filter(None, map(_goal, read_dataset(path, ["test"]).splits["test"])))
    if not goals:
        raise MLBTError(f"--goals corpus needs goals, and the test split of {path} has none")
    return goals


def _goal(dialogue: Dialogue) -> Goal:
    mentioned: list[str] = []
    for turn in dialogue.turns:
        mentioned += [act.domain for act in turn.user_acts]
    domains = [
        domain for domain in dict.fromkeys([*mentioned, *dialogue.constraints]) if domain in dialogue.constraints
    ]
    # A taxi goes between the venues that come before it.
    domains.sort(key=lambda domain: domain == "taxi")
    return {
        domain: _part(domain, dialogue.constraints[domain], dialogue.requests.get(domain, [])) for domain in domains
    }


def _part(domain: str, constraints: dict[str, str], requests: list[str]) -> dict[str, Any]:
    """In the corpus, "a|b" means that the user tries a, which fails, and then b.

    A simulated user would settle for a first try that succeeded. So one is kept only if no entity fits it, and no
    booking's is.
    """
    first, wanted, booking = {}, {}, {}
    for slot, value in constraints.items():
        tries = value.split("|")
        if slot.startswith(BOOKING_PREFIX):
            booking[slot.removeprefix(BOOKING_PREFIX)] = tries[-1]
        else:
            first[slot], wanted[slot] = tries[0], tries[-1]
    part: dict[str, Any] = {"info": _renamed(domain, wanted)}
    if first != wanted and not multiwoz_database().query(domain, first):
        part["fail_info"] = _renamed(domain, first)
    if booking:
        part["book"] = booking
    if requests:
        part["reqt"] = [_convlab2_slot(domain, slot) for slot in requests]
    return part


def _renamed(domain: str, values: dict[str, str]) -> dict[str, str]:
    return {_convlab2_slot(domain, slot): value for slot, value in values.items()}


def _convlab2_slot(domain: str, slot: str) -> str:
    return "car type" if (domain, slot) == ("taxi", "type") else _CONVLAB2_SLOTS.get(slot, slot)
