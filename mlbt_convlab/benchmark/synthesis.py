"""Labelled dialogues between ConvLab's simulated user and its rule policy, both speaking in templates.

They teach the tracker and the NLU the templates' language. The user's goal supplies the labels.
"""

import json
import random
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.benchmark.simulated_session import MAX_TURNS, seed_everything
from mlbt_convlab.benchmark.transcripts import Goal
from mlbt_convlab.benchmark.workers import SEED_LIMIT
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.components.rule_policy import UnifiedRulePolicy
from mlbt_convlab.data.dataset import Dataset
from mlbt_convlab.dialogue.acts import applied, checked_acts
from mlbt_convlab.dialogue.belief import Act, Belief, spelling_key
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, CHOICE, NAME, Schema
from mlbt_convlab.files import replacing

FIRST_SEED = SEED_LIMIT
"""Simulations draw their seeds below this, so no reported goal is trained on."""
_QUESTION_SHARE, _DESCRIPTION_SHARE, _COUNT_SHARE = 0.2, 0.15, 0.4

UnifiedTurn = dict[str, Any]
"""A turn as JSON, in ConvLab's unified format."""


def write_synthetic_dataset(path: Path, corpus: Dataset, count: int) -> None:
    """Write `count` training dialogues to `path`, as a unified dataset with the slots of `corpus`."""
    speakers = _Speakers(corpus.schema)
    dialogues = []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        dialogues.append({"dialogue_id": f"synthetic-{seed}", "data_split": "train", "turns": speakers.converse(seed)})
    members = {"ontology": corpus.schema.ontology(), "dialogues": dialogues}
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(f"data/{name}.json"), json.dumps(content), zipfile.ZIP_DEFLATED)


class _Speakers:
    """The simulated user and the rule policy, each with its templates."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._user, self._system = RulePolicy(character="usr"), UnifiedRulePolicy()
        self._user_nlg, self._system_nlg = TemplateNLG(is_user=True), TemplateNLG(is_user=False)

    def converse(self, seed: int) -> list[UnifiedTurn]:
        seed_everything(seed)
        self._user.init_session()
        belief: Belief = {}
        names: dict[str, str] = {}
        turns: list[UnifiedTurn] = []
        system_acts: list[Act] = []
        for _ in range(MAX_TURNS):
            user_acts = self._user.predict(system_acts)
            resolved = [_resolved(act, self._schema, self._user.get_goal(), names) for act in user_acts]
            belief = applied(belief, checked_acts(resolved), self._schema)
            state = self._schema.full_belief(belief)
            turns.append(_turn("user", self._user_nlg.generate(user_acts), user_acts) | {"state": state})

            _, domain, _, _ = user_acts[-1]
            system_acts = _variation(self._schema, domain, belief.get(domain, {}))
            system_acts = system_acts or self._system.predict({"belief_state": state, "user_action": user_acts})
            turns.append(_turn("system", self._system_nlg.generate(system_acts), system_acts))
            names |= _names(user_acts + system_acts)
            if self._user.is_terminated():
                break
        return turns


def _names(acts: Iterable[Act]) -> dict[str, str]:
    """The last entity that `acts` name in each domain."""
    return {domain: value.lower() for _, domain, slot, value in acts if slot == NAME and value != "?"}


def _resolved(act: Act, schema: Schema, goal: Goal, names: dict[str, str]) -> Act:
    """The act with the value behind "the same day" or "the hotel"."""
    intent, domain, slot, value = act
    if "same" in value.split():
        part = goal[domain]
        wanted = part.get("book", {}) | part.get("fail_info", part["info"])
        key = spelling_key(slot.removeprefix(BOOKING_PREFIX))
        value = next((own for name, own in wanted.items() if spelling_key(name) == key), value)
    if schema.domain(domain).on_demand:
        value = names.get(value.removeprefix("the "), value)
    return [intent, domain, slot, value]


def _variation(schema: Schema, domain: str, values: dict[str, str]) -> list[Act]:
    """Now and then, a question or a description that the rule policy would never give."""
    if domain not in schema.slots:
        return []
    draw = random.random()
    unfilled = [slot for slot in schema.tracked.get(domain, ()) if slot not in values and slot != NAME]
    database = multiwoz_database()
    rows = [] if schema.domain(domain).on_demand else database.query(domain, values)
    if draw < _QUESTION_SHARE and unfilled:
        return _question(schema, domain, unfilled, len(rows))
    if draw > 1 - _DESCRIPTION_SHARE and rows:
        return _description(schema, domain, database.tables[domain][rows[0]])
    return []


def _question(schema: Schema, domain: str, unfilled: list[str], matches: int) -> list[Act]:
    acts = []
    if matches > 1 and CHOICE in schema.slots[domain] and random.random() < _COUNT_SHARE:
        acts.append(["inform", domain, CHOICE, str(matches)])
    count = random.randint(0 if acts else 1, 2)
    asked = random.sample(unfilled, min(len(unfilled), count))
    return acts + [["request", domain, slot, "?"] for slot in asked]


def _description(schema: Schema, domain: str, entity: dict[str, str]) -> list[Act]:
    drawn = random.sample(sorted(entity), random.randint(1, 3))
    slots = dict.fromkeys([schema.identifier(domain), *drawn])
    return [["inform", domain, slot, entity[slot]] for slot in slots if slot != "open hours"]


def _turn(speaker: str, text: str, acts: Iterable[Act]) -> UnifiedTurn:
    listed = [dict(zip(("intent", "domain", "slot", "value"), act, strict=True)) for act in acts]
    return {"speaker": speaker, "utterance": text, "dialogue_acts": {"categorical": listed}}
