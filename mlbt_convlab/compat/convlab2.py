"""Adapters for the parts of ConvLab that still speak ConvLab-2's slot names and state."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from types import SimpleNamespace
from typing import Any

from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.compat.shims.preprocess import SLOTS, normalize_domain_slot_value, reverse_da
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import DONTCARE, Act, Belief, is_specific
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX

_COLUMNS = {"price range": "pricerange", "leave at": "leaveAt", "arrive by": "arriveBy", "train id": "trainID"}
_INDEXED = ("day", "departure", "destination")
_MORE = ["reqmore", "general", "", ""]


def indexed_query(query: Any) -> Callable[..., Any]:
    """`Database.query`, accepting unified slot names, and run only on the trains that can match."""

    @wraps(query)
    def indexed(self: Any, domain: str, constraints: Iterable[Any], *args: Any, **options: Any) -> Any:
        constraints = [(_COLUMNS.get(slot, slot), value) for slot, value in constraints]
        if domain != "train" or args or options:
            return query(self, domain, constraints, *args, **options)
        trains = self.dbs[domain]
        rows: Iterable[int] = range(len(trains))
        for slot, value in constraints:
            if slot in _INDEXED and isinstance(value, str) and is_specific(value):
                wanted = (value.strip().lower(), "?")
                rows = [row for row in rows if trains[row][slot] in wanted]
        rows = list(rows)
        found = query(SimpleNamespace(dbs={domain: [trains[row] for row in rows]}), domain, constraints)
        return [train | {"Ref": f"{rows[int(train['Ref'])]:08}"} for train in found]

    return indexed


def _table_spelling(domain: str, slot: str, value: str) -> str:
    database = multiwoz_database()
    if not is_specific(value):
        return value and DONTCARE
    if slot in multiwoz.BOUNDS or slot not in database.columns[domain]:
        return value
    keys = database.resolve(domain, slot, value)
    return database.columns[domain][slot].spellings[keys[0]] if keys else value


def _older_belief(belief: Belief) -> dict[str, Any]:
    older: dict[str, Any] = {domain: {"semi": {}, "book": {}} for domain in multiwoz.DOMAINS}
    for domain in older.keys() & belief.keys():
        for slot, value in belief[domain].items():
            if slot.startswith(BOOKING_PREFIX):
                older[domain]["book"][slot.removeprefix(BOOKING_PREFIX)] = value
            else:
                older[domain]["semi"][_COLUMNS.get(slot, slot)] = _table_spelling(domain, slot, value)
    return older


def _unified_acts(older: Iterable[list[str]], booked_domain: str) -> list[Act]:
    acts = []
    for intent, domain, slot, value in older:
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


def unified_predict(predict: Any) -> Callable[..., Any]:
    """The rule bot's `predict`, for ConvLab-3's state and acts."""

    @wraps(predict)
    def unified(self: Any, state: dict[str, Any], **options: Any) -> Any:
        if any("semi" in slots for slots in state["belief_state"].values()):
            return predict(self, state, **options)
        # The bot would answer a refusal to book with another offer, and the user would refuse again.
        acts = [act for act in state["user_action"] if act[1] in SLOTS and act[2].lower() != "notbook"]
        if not acts:
            return [list(_MORE)]
        named = reverse_da(
            {"acts": [dict(zip(("intent", "domain", "slot", "value"), act, strict=True)) for act in acts]}
        )
        older = [[*reversed(key.split("-")), *pair] for key, pairs in named.items() for pair in pairs]
        answer = predict(self, {"belief_state": _older_belief(state["belief_state"]), "user_action": older})
        booking = [domain for _, domain, slot, _ in acts if slot.startswith(BOOKING_PREFIX)] or [acts[-1][1]]
        return _unified_acts(answer, booking[0]) or [list(_MORE)]

    return unified
