"""The wordings and cues in phrases.yaml, which describes each of them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml


@dataclass(frozen=True, kw_only=True)
class Phrases:
    """The content of phrases.yaml."""

    new_minds: list[str]
    corrections: list[str]
    indifference: list[str]
    confirmations: list[str]
    answers: list[str]
    questions: dict[str, list[str]]
    with_value: dict[str, list[str]]
    slot_nouns: dict[str, list[str]]
    same_as: dict[str, list[str]]
    domain_nouns: dict[str, list[str]]
    wishes: list[str]
    wanted: dict[str, list[str]]
    trips: list[str]
    off_topic: list[str]
    afterthoughts: list[str]
    landmarks: list[str]
    system_turns: dict[str, list[str]]
    slot_names: dict[str, list[str]]
    stand_in_values: dict[str, list[str]]
    may_have: dict[str, str]
    hedge: str


@cache
def phrases() -> Phrases:
    """Read the file, once."""
    return Phrases(**yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()))
