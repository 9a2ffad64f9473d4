"""Reading one turn of the exchange format. What has one meaning is read, and the rest is refused."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mlbt_convlab.benchmark.prediction_names import NameReader
from mlbt_convlab.benchmark.text_metrics import PLACEHOLDER
from mlbt_convlab.dialogue.belief import Pair, spelling_key
from mlbt_convlab.errors import MLBTError

NONE = "none"
_EMPTY = ("", "not mentioned")
_FIELDS = {
    "state": "state",
    "belief": "state",
    "beliefstate": "state",
    "dialogstate": "state",
    "dialoguestate": "state",
    "response": "response",
    "activedomain": "active_domains",
    "activedomains": "active_domains",
    "overruled": "overruled",
    "stateless": "stateless",
}


@dataclass(kw_only=True)
class PredictedTurn:
    """What a system predicted for one turn. A field is None if the system does not give it.

    Attributes:
        state: The state after the user's turn.
        response: The delexicalised reply.
        active_domains: The domains that the reply is about.
        overruled: Whether a rule changed the network's first choice.
        stateless: Whether the reply came from no known state, so that the labelled one cannot stand in for it.
        unknown_names: The domains, slots and placeholders that the dataset lacks, each described for a message.
    """

    state: dict[Pair, str] | None = None
    response: str | None = None
    active_domains: list[str] | None = None
    overruled: bool | None = None
    stateless: bool = False
    unknown_names: list[str] = field(default_factory=list)

    @property
    def filled_state(self) -> dict[Pair, str]:
        """The state without its `none` values, as joint accuracy reads it."""
        return {pair: value for pair, value in (self.state or {}).items() if value.lower() != NONE}


def _might_be_missing_field(key: str, value: object, fields: Mapping[str, Any]) -> bool:
    if "domain" in key.lower() and "active_domains" not in fields:
        return True
    return isinstance(value, str | list | dict) and not {"state", "response"} <= fields.keys()


def _fields(raw: object) -> dict[str, Any]:
    """A turn's values under the format's own keys. Another key is passed over only if it cannot be one of them."""
    if not isinstance(raw, dict):
        raise MLBTError("a turn must be an object with a 'response', a 'state' or both")
    fields, others = {}, {}
    for key, value in raw.items():
        name = _FIELDS.get(spelling_key(key))
        if name is None:
            others[key] = value
        elif name in fields:
            raise MLBTError(f"'{key}' gives the {name} a second time")
        elif value is not None:
            fields[name] = value
    for key, value in others.items():
        if _might_be_missing_field(key, value, fields):
            raise MLBTError(
                f"the key '{key}' is unknown; rename it 'state', 'response' or 'active_domains', or remove it"
            )
    return fields


def _value_text(name: str, value: object) -> str:
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise MLBTError(f"the value of '{name}' must be text, not {reprlib.repr(value)}")
    text = str(value).strip()
    return "" if text.lower() in _EMPTY else text


class TurnReader:
    """Reads turns with one dataset's names."""

    def __init__(self, names: NameReader) -> None:
        """Spell domains and slots as `names` does."""
        self._names = names

    def read(self, raw: object) -> PredictedTurn:
        """Read a turn as JSON gives it. Raises MLBTError, without the place, for one that is not in the format."""
        fields, turn = _fields(raw), PredictedTurn()
        if "state" not in fields and "response" not in fields:
            raise MLBTError("a turn must have a 'response', a 'state' or both")
        if "state" in fields:
            turn.state = self._state(fields["state"], turn.unknown_names)
        if "response" in fields:
            turn.response = self._response(fields["response"], turn.unknown_names)
        if "active_domains" in fields:
            turn.active_domains = self._active_domains(fields["active_domains"], turn.unknown_names)
        if isinstance(fields.get("overruled"), bool):
            turn.overruled = fields["overruled"]
        turn.stateless = fields.get("stateless") is True and turn.state is None
        return turn

    def _state(self, raw: object, unknown: list[str]) -> dict[Pair, str]:
        if not isinstance(raw, dict):
            raise MLBTError(f"the state must be {{domain: {{slot: value}}}}, not {reprlib.repr(raw)}")
        state: dict[Pair, str] = {}
        for name, content in raw.items():
            if isinstance(content, dict):
                values = self._domain_values(name, content, unknown)
            elif pair := self._names.pair(name):
                values = [(pair, _value_text(name, content))]
            else:
                raise MLBTError(f"the state's '{name}' is neither a domain with its slots nor a known 'domain-slot'")
            for pair, text in values:
                if text and state.setdefault(pair, text) != text:
                    raise MLBTError(f"the state has two values for {' '.join(pair)}")
        return state

    def _domain_values(self, name: str, content: Mapping[str, object], unknown: list[str]) -> list[tuple[Pair, str]]:
        """Unknown names stay in the state, where they count when the active domain is judged."""
        domain, values = self._names.domain(name), []
        for slot_name, value in content.items():
            text = _value_text(slot_name, value)
            slot = self._names.slot(domain, slot_name) if domain else None
            if text and not slot:
                unknown.append(f"the {domain} slot '{slot_name}'" if domain else f"the domain '{name}'")
            values.append(((domain or name, slot or slot_name), text))
        return values

    def _response(self, raw: object, unknown: list[str]) -> str:
        if not isinstance(raw, str):
            raise MLBTError(f"the response must be text, not {reprlib.repr(raw)}")
        for name in PLACEHOLDER.findall(raw.lower()):
            if not self._names.is_placeholder(name):
                unknown.append(f"the placeholder '[{name}]'")
        return raw

    def _active_domains(self, raw: object, unknown: list[str]) -> list[str]:
        names = [raw] if isinstance(raw, str) else raw
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise MLBTError(f"'active_domains' must be a list of names, not {reprlib.repr(raw)}")
        domains = []
        for name in filter(None, names):
            if domain := self._names.domain(name):
                domains.append(domain)
            else:
                unknown.append(f"the domain '{name}'")
        return domains
