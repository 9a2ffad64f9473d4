"""Speakers hear and speak either text or acts. This finds out which, and turns acts into text.

ConvLab must be patched before this module is imported.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from convlab.dialog_agent import PipelineAgent
from convlab.nlg.template.multiwoz import TemplateNLG

from mlbt_convlab.benchmark.connections import is_connection_failure
from mlbt_convlab.benchmark.systems import LEVELS
from mlbt_convlab.dialogue.belief import Act
from mlbt_convlab.errors import MLBTError

_ACT_PARTS = 4


def are_acts(said: object) -> bool:
    """Whether `said` is a list of `[intent, domain, slot, value]`."""
    if not isinstance(said, list | tuple):
        return False
    return all(isinstance(act, list | tuple) and len(act) == _ACT_PARTS for act in said)


def listed(acts: Sequence[Act]) -> str:
    """Acts as a line of a transcript."""
    return "; ".join(" ".join(str(part) for part in act if part not in ("", None)) for act in acts)


@cache
def _templates(is_user: bool) -> TemplateNLG:
    return TemplateNLG(is_user=is_user)


def load_templates() -> None:
    """Call this before a dialogue is seeded, for ConvLab's templates reset the seeds as they load."""
    _templates(True)
    _templates(False)


def voiced(acts: Sequence[Act], *, is_user: bool) -> str:
    """Acts in the words of ConvLab's templates, or listed if the templates cannot say them."""
    with suppress(Exception):
        return _templates(is_user).generate(acts)
    return listed(acts)


def declared_input(speaker: Any) -> str | None:
    """What a speaker's attribute `hears` says that it takes, "text" or "acts", if it has one."""
    hears = getattr(speaker, "hears", None)
    if hears not in (None, *LEVELS):
        raise MLBTError(f"The `hears` of {type(speaker).__name__} must be 'text' or 'acts', not {hears!r}")
    return hears


def lacks_nlu(speaker: Any) -> bool:
    """Whether `speaker` is a pipeline that hands what it hears straight to its tracker or policy."""
    return isinstance(speaker, PipelineAgent) and speaker.nlu is None


def system_input(system: Any) -> str:
    """Whether a system takes "text" or "acts". Only a trial shows which the tracker of a pipeline with no NLU reads."""
    if declared := declared_input(system):
        return declared
    if not lacks_nlu(system):
        return "text"
    error = _trial(system, "I need a hotel in the north.")
    if error is None or is_connection_failure(error):
        return "text"
    return "text" if _trial(system, [["inform", "hotel", "area", "north"]]) else "acts"


def _trial(system: PipelineAgent, said: object) -> BaseException | None:
    """What the system raises on hearing `said`, if anything."""
    try:
        system.init_session()
        system.response(said)
    except (Exception, SystemExit) as error:
        return error
    return None
