"""Adapters for the parts of ConvLab that still speak ConvLab-2's slot names and state."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from types import SimpleNamespace
from typing import Any

from mlbt_convlab.compat.resources import Entity, multiwoz_database
from mlbt_convlab.compat.shims.preprocess import SLOTS, normalize_domain_slot_value, reverse_da
from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.dialogue.belief import DONTCARE, Act, Belief, is_specific
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX

COLUMNS = {"price range": "pricerange", "leave at": "leaveAt", "arrive by": "arriveBy", "train id": "trainID"}
"""By slot, the columns of ConvLab's tables that have another name."""
_INDEXED = ("day", "departure", "destination")
_MORE = ("reqmore", "general", "", "")


def _possible_rows(trains: list[Entity], constraints: Iterable[tuple[str, Any]]) -> list[int]:
    """The rows of the trains that run on the wanted day between the wanted stations."""
    rows = list(range(len(trains)))
    for column, value in constraints:
        if column in _INDEXED and isinstance(value, str) and is_specific(value):
            wanted = (value.strip().lower(), "?")
            rows = [row for row in rows if trains[row][column] in wanted]
    return rows


def indexed_query(query: Callable[..., list[Entity]]) -> Callable[..., list[Entity]]:
    """`Database.query`, accepting unified slot names, and run only on the trains that can match."""

    @wraps(query)
    def indexed(self: Any, domain: str, constraints: Iterable[Any], *args: Any, **options: Any) -> list[Entity]:
        constraints = [(COLUMNS.get(slot, slot), value) for slot, value in constraints]
        if domain != "train" or args or options:
            return query(self, domain, constraints, *args, **options)
        trains = self.dbs[domain]
        rows = _possible_rows(trains, constraints)
        narrowed = SimpleNamespace(dbs={domain: [trains[row] for row in rows]})
        found = query(narrowed, domain, constraints)
        for train in found:
            row = rows[int(train["Ref"])]
            train["Ref"] = f"{row:08}"
        return found

    return indexed


def _table_spelling(domain: str, slot: str, value: str) -> str:
    database = multiwoz_database()
    if not is_specific(value):
        return DONTCARE if value else ""
    if database.schema.slot(slot).is_bound or slot not in database.columns[domain]:
        return value
    keys = database.resolve(domain, slot, value)
    return database.columns[domain][slot].spellings[keys[0]] if keys else value


def _convlab2_belief(belief: Belief) -> dict[str, Belief]:
    """By domain, the constraints under "semi" and the booking's details under "book"."""
    converted = {}
    for domain in multiwoz_schema().domains:
        constraints, details = {}, {}
        for slot, value in belief.get(domain, {}).items():
            if slot.startswith(BOOKING_PREFIX):
                details[slot.removeprefix(BOOKING_PREFIX)] = value
            else:
                constraints[COLUMNS.get(slot, slot)] = _table_spelling(domain, slot, value)
        converted[domain] = {"semi": constraints, "book": details}
    return converted


def _convlab2_acts(acts: Iterable[DialogueAct]) -> list[Act]:
    converted = []
    for label, pairs in reverse_da({"acts": [act._asdict() for act in acts]}).items():
        domain, intent = label.split("-")
        converted += [[intent, domain, slot, value] for slot, value in pairs]
    return converted


def _booked_domain(user_acts: Sequence[DialogueAct], matches: Mapping[str, list[Entity]]) -> str:
    """The bot's booking names no domain. It is the first that has both a booking's detail and a match."""
    possible = [act for act in user_acts if matches.get(act.domain.capitalize())]
    detailed = [act for act in possible if act.slot.startswith(BOOKING_PREFIX)]
    return (detailed or possible or user_acts)[0].domain


def _unified_acts(convlab2_acts: Iterable[Act], booked_domain: str) -> list[Act]:
    acts = []
    for intent, domain, slot, value in convlab2_acts:
        if domain == "Booking":
            acts += [["book", booked_domain, "", ""], ["inform", booked_domain, "ref", value]]
        if slot == "Ref":
            # Elsewhere it is a row's number that the bot lets slip while recommending, with no booking behind it.
            continue
        # The bot also mentions columns that are not slots, such as a restaurant's type.
        with suppress(ValueError):
            domain, slot, text = normalize_domain_slot_value(domain, slot, str(value))
            acts.append([intent.lower(), domain, slot, "?" if intent == "Request" else text])
    return acts


def is_convlab2_state(state: Mapping[str, Any]) -> bool:
    """Whether a tracker's state nests each domain's slots as ConvLab-2 did."""
    return any("semi" in slots for slots in state["belief_state"].values())


def unified_predict(predict: Callable[..., list[Act]]) -> Callable[..., list[Act]]:
    """The rule bot's `predict`, for ConvLab-3's state and acts."""

    @wraps(predict)
    def unified(self: Any, state: dict[str, Any], **options: Any) -> list[Act]:
        if is_convlab2_state(state):
            return predict(self, state, **options)
        acts = [DialogueAct(*act) for act in state["user_action"] if act[1] in SLOTS]
        # The bot would answer a refusal to book with another offer, and the user would refuse again.
        acts = [act for act in acts if act.slot.lower() != "notbook"]
        if not acts:
            return [list(_MORE)]
        converted = {"belief_state": _convlab2_belief(state["belief_state"]), "user_action": _convlab2_acts(acts)}
        answer = predict(self, converted, **options)
        return _unified_acts(answer, _booked_domain(acts, self.kb_result)) or [list(_MORE)]

    return unified
