"""Inform and Success, by the rules of Nekvinda and Dušek (2021)."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import fuzz

from mlbt_convlab.benchmark.text_metrics import placeholder_class
from mlbt_convlab.data.dataset import Dialogue
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import Pair, is_specific, nested
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.constraints import Operator
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX

REQUESTED_CLASSES = ("PHONE", "ADDRESS", "POST", "TRAINID")
_FUZZY_SLOTS = ("name", "food", *multiwoz.TAXI_PLACES)
_ALWAYS_MATCHED = ("taxi", "police", "hospital")
_FUZZY_RATIO = 90


def active_domains(states: Sequence[Mapping[Pair, str]]) -> Iterator[list[str]]:
    """Each turn's domain, judged from where the state changes."""
    current: list[str] = []
    before: Mapping[Pair, str] = {}
    last_changed: list[str] = []
    for state in states:
        belief = nested(state)
        changed = [
            domain for domain, slots in belief.items() if any(before.get((domain, s)) != v for s, v in slots.items())
        ]
        if not changed and len(last_changed) > 1:
            current = [domain for domain in last_changed if domain in belief and domain not in current][:1] or current
        elif changed and not set(current) & set(changed):
            current = [max(changed, key=lambda domain: len(belief[domain]))]
        before, last_changed = state, changed
        yield current


def goal_requests(dialogue: Dialogue, domain: str) -> set[str]:
    classes = {placeholder_class(slot) for slot in dialogue.requests.get(domain, ())} & set(REQUESTED_CLASSES)
    books = any(slot.startswith(BOOKING_PREFIX) for slot in dialogue.constraints.get(domain, ()))
    return classes | ({"REFERENCE"} if books else set())


def _booked(dialogue: Dialogue, index: int) -> list[str]:
    if index + 1 < len(dialogue.turns):
        return dialogue.turns[index + 1].booked
    last = dialogue.turns[index]
    return last.booked + [act.domain for act in last.reply_acts if act.intent == "book"]


class TaskScorer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._resolve = lru_cache(None)(self._matching_keys)

    def _matching_keys(self, domain: str, slot: str, value: str) -> list[str]:
        if slot not in _FUZZY_SLOTS:
            return [self._database.schema.slot(slot).key(value)]
        spellings = {key: text.lower() for key, text in self._database.columns[domain][slot].spellings.items()}
        same = self._database.resolve(domain, slot, value)
        text = spellings[same[0]] if len(same) == 1 else value.lower()
        return [known for known, spelling in spellings.items() if fuzz.partial_ratio(text, spelling) >= _FUZZY_RATIO]

    def _entities(self, domain: str, values: Mapping[str, str]) -> set[int]:
        times = {s: "00:00" for s in multiwoz.BOUNDS if is_specific(values.get(s, "")) and minutes(values[s]) is None}
        rows = set(range(len(self._database.tables.get(domain, ()))))
        for one in self._database.constraints(domain, {**values, **times}):
            column = self._database.columns[domain][one.slot]
            if not one.is_bound:
                keys = [key for value in one.values for key in self._resolve(domain, one.slot, value)]
                rows &= set().union(*(column.rows.get(key, ()) for key in keys))
            elif (bound := minutes(one.values[0])) is not None:
                sign = 1 if one.operator is Operator.AT_LEAST else -1
                rows = {
                    row for row in rows if (time := column.magnitudes[row]) is not None and sign * (time - bound) >= 0
                }
        return rows

    def score(
        self,
        dialogue: Dialogue,
        texts: Sequence[str],
        states: Sequence[Mapping[Pair, str]],
        domains: Sequence[list[str]],
    ) -> dict[str, tuple[bool, bool]]:
        """For each of the goal's domains, whether it matched and whether its requests were answered."""
        results = {}
        for domain in {**dialogue.constraints, **dialogue.requests}:
            offered: set[int] = set()
            provided: set[str] = set()
            for index, (text, state, active) in enumerate(zip(texts, states, domains, strict=True)):
                if domain not in active:
                    continue
                if ("TRAINID" if domain == "train" else "NAME") in text and domain not in _ALWAYS_MATCHED:
                    values = nested(state).get(domain)
                    matching = self._entities(domain, values) if values else set()
                    offered = offered if offered and offered <= matching else matching
                provided |= {kind for kind in REQUESTED_CLASSES if kind in text}
                if "REFERENCE" in text and domain in _booked(dialogue, index):
                    provided.add("REFERENCE")
            goal = {slot: value.split("|")[-1] for slot, value in dialogue.constraints.get(domain, {}).items()}
            requested = goal_requests(dialogue, domain)
            exempt = domain == "train" and not offered and "TRAINID" not in requested
            matched = exempt or "name" in goal or domain in _ALWAYS_MATCHED
            results[domain] = (
                matched or bool(offered and offered <= self._entities(domain, goal)),
                requested <= provided,
            )
        return results
