"""Labelled dialogues between ConvLab's simulated user and its rule policy, both speaking in templates.

They teach the tracker and the ear the templates' language. The user's goal supplies the labels.
"""

import json
import random
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.policy.rule.multiwoz import RulePolicy

from mlbt_convlab.benchmark.simulation import MAX_TURNS, seed_everything
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.components.rule_policy import UnifiedRulePolicy
from mlbt_convlab.data.dataset import Dataset
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.acts import applied, checked_acts
from mlbt_convlab.dialogue.belief import Act, Belief, spelling_key
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, Schema
from mlbt_convlab.files import replacing

FIRST_SEED = 2**31
"""Simulations draw their seeds below this, so no reported goal is trained on."""
_QUESTION_SHARE, _DESCRIPTION_SHARE = 0.2, 0.15


def _meant(act: Act, goal: dict[str, Any], names: dict[str, str]) -> Act:
    """The act with the value behind "the same day" or "the hotel"."""
    intent, domain, slot, value = act
    if "same" in value.split():
        wanted = {**goal[domain].get("book", {}), **goal[domain].get("fail_info", goal[domain]["info"])}
        key = spelling_key(slot.removeprefix(BOOKING_PREFIX))
        value = next((own for name, own in wanted.items() if spelling_key(name) == key), value)
    return [intent, domain, slot, names.get(value.removeprefix("the "), value) if domain == multiwoz.TAXI else value]


def _variation(schema: Schema, belief: Belief, domain: str) -> list[Act]:
    """Now and then, a question or a description that the rule policy would never give."""
    draw, values = random.random(), belief.get(domain, {})
    unfilled = [slot for slot in schema.tracked.get(domain, ()) if slot not in values and slot != "name"]
    database = multiwoz_database()
    rows = database.query(domain, values) if domain != multiwoz.TAXI else []
    if draw < _QUESTION_SHARE and unfilled:
        counted = len(rows) > 1 and "choice" in schema.slots[domain] and random.random() < 0.4
        asked = random.sample(unfilled, min(len(unfilled), random.randint(not counted, 2)))
        return [["inform", domain, "choice", str(len(rows))]] * counted + [
            ["request", domain, slot, "?"] for slot in asked
        ]
    if draw > 1 - _DESCRIPTION_SHARE and rows:
        entity = database.tables[domain][rows[0]]
        slots = dict.fromkeys([schema.identifier(domain), *random.sample(sorted(entity), random.randint(1, 3))])
        return [["inform", domain, slot, entity[slot]] for slot in slots if slot != "open hours"]
    return []


def _turn(speaker: str, text: str, acts: Iterable[Act]) -> dict[str, Any]:
    listed = [dict(zip(("intent", "domain", "slot", "value"), act, strict=True)) for act in acts]
    return {"speaker": speaker, "utterance": text, "dialogue_acts": {"categorical": listed}}


def write_synthetic_dataset(path: Path, corpus: Dataset, count: int) -> None:
    """Write `count` training dialogues as a unified dataset with the corpus's slots."""
    schema = corpus.schema
    user, system = RulePolicy(character="usr"), UnifiedRulePolicy()
    user_voice, system_voice = TemplateNLG(is_user=True), TemplateNLG(is_user=False)
    dialogues = []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        seed_everything(seed)
        user.init_session()
        belief: Belief = {}
        names: dict[str, str] = {}
        turns: list[dict[str, Any]] = []
        answer: list[Act] = []
        while len(turns) < 2 * MAX_TURNS and not (turns and user.is_terminated()):
            acts = user.predict(answer)
            belief = applied(belief, checked_acts([_meant(act, user.get_goal(), names) for act in acts]), schema)
            full, domain = schema.full_belief(belief), acts[-1][1]
            turns.append(_turn("user", user_voice.generate(acts), acts) | {"state": full})
            answer = _variation(schema, belief, domain) if domain in schema.slots else []
            answer = answer or system.predict({"belief_state": full, "user_action": acts})
            names |= {
                where: value.lower() for _, where, slot, value in acts + answer if slot == "name" and value != "?"
            }
            turns.append(_turn("system", system_voice.generate(answer), answer))
        dialogues.append({"dialogue_id": f"synthetic-{seed}", "data_split": "train", "turns": turns})
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in (
            ("ontology", schema.ontology()),
            ("dialogues", dialogues),
        ):
            archive.writestr(zipfile.ZipInfo(f"data/{name}.json"), json.dumps(content), zipfile.ZIP_DEFLATED)
