"""Reading anyone's predictions in the exchange format, however they spell slots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mlbt_convlab.data.dataset import Dialogue
from mlbt_convlab.dialogue.belief import Pair, spelling_key
from mlbt_convlab.errors import MLBTError

_NO_VALUE = ("", "none", "not mentioned")


@dataclass
class Predicted:
    state: dict[Pair, str] | None
    response: str | None
    active_domains: list[str] | None
    overruled: bool | None


def slot_names(slots: Mapping[str, Sequence[str]]) -> dict[Pair, str]:
    """By domain and spelling key, each slot under its own name and its short ones (`leave`, `people`, `price`)."""
    names: dict[Pair, str] = {}
    for domain, own in slots.items():
        names |= {(domain, spelling_key(word)): slot for slot in own for word in slot.split() if word != "book"}
        names |= {(domain, spelling_key(slot)): slot for slot in own}
    return names


def _state(raw: Any, names: Mapping[Pair, str]) -> dict[Pair, str]:
    state = {}
    for domain, slots in raw.items():
        for slot, value in slots.items():
            if not isinstance(value, str | int | None):
                raise TypeError
            if (text := str("" if value is None else value).strip()).lower() not in _NO_VALUE:
                state[domain.lower(), names.get((domain.lower(), spelling_key(slot)), slot)] = text
    return state


def _turn(raw: Any, names: Mapping[Pair, str]) -> Predicted:
    state, response, domains = raw.get("state"), raw.get("response"), raw.get("active_domains")
    if (
        not isinstance(response, str | None)
        or not isinstance(domains, list | None)
        or (state is None and response is None)
    ):
        raise TypeError
    return Predicted(None if state is None else _state(state, names), response, domains, raw.get("overruled"))


def align(
    raw: Any, dialogues: Sequence[Dialogue], slots: Mapping[str, Sequence[str]], source: object, partial: bool = False
) -> list[tuple[Dialogue, list[Predicted]]]:
    """Each predicted dialogue beside the corpus's. Others are an error, unless `dialogues` is only `partial`."""
    if not isinstance(raw, dict):
        raise MLBTError(f"{source} must be an object that maps dialogue ids to lists of turns")
    known, names, found = {dialogue.name: dialogue for dialogue in dialogues}, slot_names(slots), {}
    for name, turns in raw.items():
        dialogue = known.get(name.strip().lower().removesuffix(".json"))
        if dialogue is None and partial:
            continue
        if dialogue is None:
            raise MLBTError(f"{source} has the dialogue '{name}', which is not in this split")
        if not isinstance(turns, list) or len(turns) > len(dialogue.turns):
            raise MLBTError(f"{source}, dialogue {name}: expected a list of at most {len(dialogue.turns)} turns")
        try:
            found[dialogue.name] = dialogue, [_turn(turn, names) for turn in turns]
        except (TypeError, AttributeError) as error:
            shape = "a 'response' text, a 'state' of {domain: {slot: value}}, or both"
            raise MLBTError(f"{source}, dialogue {name}: each turn must have {shape}") from error
    predicted = [turn for _, turns in found.values() for turn in turns]
    if not predicted:
        raise MLBTError(f"{source} has no turns to score")
    for field in ("state", "response"):
        if len({getattr(turn, field) is None for turn in predicted}) > 1:
            raise MLBTError(f"{source} has a '{field}' in some turns and none in others")
    return list(found.values())
