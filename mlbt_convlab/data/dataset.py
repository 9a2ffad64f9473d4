"""Reading a dataset in ConvLab's unified format."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mlbt_convlab.compat.sources import ONTOLOGY
from mlbt_convlab.data.archive import DIALOGUES, fingerprint, read_files
from mlbt_convlab.data.dataset_tables import cells_by_slot, raw_tables
from mlbt_convlab.dialogue.belief import Belief, Pair, filled
from mlbt_convlab.dialogue.conventions import infer_schema, is_multiwoz
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.tables import Tables, clean_table
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import parse_json

__all__ = ["SPLITS", "Annotation", "Dataset", "Dialogue", "Turn", "fingerprint", "id_key", "read_dataset"]

SPLITS = ("train", "validation", "test")
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


class Annotation(NamedTuple):
    """A dialogue act of the corpus. `start` and `end` place its value in the utterance, where that is known."""

    intent: str
    domain: str
    slot: str
    value: str = ""
    start: int | None = None
    end: int | None = None


@dataclass
class Turn:
    """A user's turn, with the system's turns before and after it.

    Attributes:
        system_utterance: What the system said before it.
        user: What the user said.
        user_acts: The acts of that.
        state: The filled slots after it.
        reply: What the system said next.
        reply_acts: The acts of that.
        booked: The domains that the reply's `booked` field lists.
        position: Its place among both speakers' turns, from 0, which ConvLab calls `utt_idx`.
    """

    system_utterance: str
    user: str
    user_acts: list[Annotation]
    state: dict[Pair, str]
    reply: str = ""
    reply_acts: list[Annotation] = field(default_factory=list)
    booked: list[str] = field(default_factory=list)
    position: int = 0


@dataclass
class Dialogue:
    """A dialogue and its user's goal.

    Attributes:
        name: Its id in the original corpus, else in the dataset, in lower case. No other in its split has it.
        turns: The user's turns.
        constraints: The values that the goal wants.
        requests: By domain, the slots that the goal asks for.
        dialogue_id: Its id in the dataset, as written there.
    """

    name: str
    turns: list[Turn]
    constraints: Belief
    requests: dict[str, list[str]]
    dialogue_id: str = ""


def id_key(dialogue_id: object) -> str:
    """What the spellings of a dialogue's id share, such as `SNG0073.json` and `sng0073`."""
    return str(dialogue_id).strip().lower().removesuffix(".json")


@dataclass
class Dataset:
    """A unified dataset.

    Attributes:
        schema: Its slots and what they mean.
        possible_values: The values that the ontology lists for each slot.
        tables: The entities of the domains that have a table.
        splits: The dialogues of each split that was asked for.
    """

    schema: Schema
    possible_values: dict[Pair, list[str]]
    tables: Tables
    splits: dict[str, list[Dialogue]]


class _FieldError(Exception):
    """A fault at a place that the callers add to the message."""


@contextmanager
def _reading(path: Path, place: str) -> Iterator[None]:
    try:
        yield
    except _FieldError as error:
        raise MLBTError(f"{path}, {place}: {error}") from None


def _get(record: Any, name: str, kind: type, required: bool = True) -> Any:
    """A field of a JSON object, checked to be of `kind`. An optional one that is absent is empty."""
    if not isinstance(record, dict):
        raise _FieldError(f"expected an object with '{name}'")
    value = record.get(name)
    if value is None and not required:
        return kind()
    if not isinstance(value, kind):
        raise _FieldError(f"'{name}' is missing" if value is None else f"'{name}' must be {_KINDS[kind]}")
    return value


def _annotation(act: Any) -> Annotation:
    intent = _get(act, "intent", str)
    domain = _get(act, "domain", str, required=False)
    slot = _get(act, "slot", str, required=False)
    span = act.get("start"), act.get("end")
    if span != (None, None) and not all(isinstance(at, int) and at >= 0 for at in span):
        raise _FieldError(f"'start' and 'end' of the act for '{slot}' must be positions in the utterance")
    value = act.get("value")
    return Annotation(intent, domain, slot, "" if value is None else str(value), *span)


def _annotations(turn: Any) -> list[Annotation]:
    groups = _get(turn, "dialogue_acts", dict, required=False)
    found: list[Annotation] = []
    for group in groups:
        found += map(_annotation, _get(groups, group, list, required=False))
    return found


def _state(turn: Any, schema: Schema) -> dict[Pair, str]:
    state = _get(turn, "state", dict)
    for domain in state:
        for slot, value in _get(state, domain, dict).items():
            if value and slot not in schema.tracked.get(domain, ()):
                raise _FieldError(f"'state' has {domain}.{slot}, which the ontology's state lacks")
            if not isinstance(value, str):
                raise _FieldError(f"'state' must hold text for {domain}.{slot}, not {value!r}")
    return filled(state)


def _turns(records: list[Any], schema: Schema) -> list[Turn]:
    turns: list[Turn] = []
    system_utterance = ""
    for index, record in enumerate(records):
        try:
            speaker, text = _get(record, "speaker", str), _get(record, "utterance", str)
            acts = _annotations(record)
            if speaker == "user":
                turns.append(Turn(system_utterance, text, acts, _state(record, schema), position=index))
                system_utterance = ""
            elif speaker == "system":
                if turns and not system_utterance:
                    booked = _get(record, "booked", dict, required=False)
                    turns[-1].reply, turns[-1].reply_acts = text, acts
                    turns[-1].booked = [domain for domain, entries in booked.items() if entries]
                system_utterance = f"{system_utterance} {text}".strip()
            else:
                raise _FieldError(f"'speaker' must be 'user' or 'system', not '{speaker}'")
        except _FieldError as error:
            raise _FieldError(f"turn {index}: {error}") from None
    return turns


def _dialogue(record: Any, name: str, dialogue_id: str, schema: Schema) -> Dialogue:
    goal = _get(record, "goal", dict, required=False)
    wanted = _get(goal, "inform", dict, required=False)
    asked = _get(goal, "request", dict, required=False)
    constraints = {}
    for domain in wanted:
        constraints[domain] = {slot: str(value) for slot, value in _get(wanted, domain, dict).items()}
    requests = {domain: list(_get(asked, domain, dict)) for domain in asked}
    return Dialogue(name, _turns(_get(record, "turns", list), schema), constraints, requests, dialogue_id)


def _records_by_split(content: bytes, path: Path) -> dict[str, dict[str, Any]]:
    """By `data_split`, which may be any name, and then by id, the dialogues as JSON has them."""
    records = parse_json(content, f"{DIALOGUES} in {path}")
    if not isinstance(records, list):
        raise MLBTError(f"{path}, {DIALOGUES}: it must be a list of dialogues")
    splits: dict[str, dict[str, Any]] = {}
    for index, record in enumerate(records):
        given = record.get("dialogue_id") if isinstance(record, dict) else None
        dialogue_id = str(index if given is None else given)
        with _reading(path, f"dialogue {dialogue_id}"):
            split = splits.setdefault(_get(record, "data_split", str), {})
            if dialogue_id in split:
                raise _FieldError("two dialogues have this 'dialogue_id'")
        split[dialogue_id] = record
    return splits


def _dialogues(records: Mapping[str, Any], limit: int | None, schema: Schema, path: Path) -> list[Dialogue]:
    """The first `limit` of one split. Several may stem from one original, and then the later ones go by their id."""
    dialogues: dict[str, Dialogue] = {}
    for dialogue_id, record in list(records.items())[:limit]:
        original = record.get("original_id")
        name = (original.removesuffix(".json") if isinstance(original, str) else dialogue_id).lower()
        if name in dialogues:
            name = dialogue_id.lower()
        with _reading(path, f"dialogue {dialogue_id}"):
            if name in dialogues:
                raise _FieldError("another dialogue has this id, in upper or lower case")
            dialogues[name] = _dialogue(record, name, dialogue_id, schema)
    return list(dialogues.values())


def _bare_schema(ontology: Any) -> Schema:
    """The ontology's slots, without their meanings."""
    state, domains = _get(ontology, "state", dict), _get(ontology, "domains", dict)
    tracked = {domain: list(_get(state, domain, dict)) for domain in state if state[domain]}
    if not tracked:
        raise _FieldError("'state' lists no slots to track")
    slots = {}
    for domain in domains | tracked:
        described = _get(_get(domains, domain, dict, required=False), "slots", dict, required=False)
        if names := list(dict.fromkeys([*described, *tracked.get(domain, ())])):
            slots[domain] = names
    return Schema(slots=slots, tracked=tracked)


def _possible_values(ontology: Any) -> dict[Pair, list[str]]:
    values = {}
    for domain, description in ontology["domains"].items():
        for slot, details in _get(description, "slots", dict, required=False).items():
            values[domain, slot] = list(map(str, _get(details, "possible_values", list, required=False)))
    return values


def _state_values(dialogues: list[Dialogue]) -> dict[str, set[str]]:
    """By slot, the values in the states. A bar joins the alternatives of one value."""
    values: dict[str, set[str]] = {}
    for dialogue in dialogues:
        for turn in dialogue.turns:
            for (_, slot), value in turn.state.items():
                values.setdefault(slot, set()).update(value.split("|"))
    return values


def _slot_values(possible_values: Mapping[Pair, list[str]], train: list[Dialogue]) -> dict[str, set[str]]:
    """By slot, the values that the ontology lists, else those of the training states."""
    listed: dict[str, set[str]] = {}
    for (_, slot), values in possible_values.items():
        if values:
            listed.setdefault(slot, set()).update(values)
    return _state_values(train) | listed


def read_dataset(path: Path, splits: Collection[str] = SPLITS, limit: int | None = None) -> Dataset:
    """Read a dataset. Its schema and tables are the same whichever dialogues are asked for.

    Args:
        path: A zip archive, or a folder that one was unzipped into.
        splits: The values of `data_split` to read. One that the dataset lacks is empty.
        limit: The most dialogues to read of each split, from its start.

    Raises:
        MLBTError: If the dataset is malformed. It names the place.
    """
    files = read_files(path)
    with _reading(path, ONTOLOGY):
        ontology = parse_json(files[ONTOLOGY], f"{ONTOLOGY} in {path}")
        bare, possible_values = _bare_schema(ontology), _possible_values(ontology)
    records = _records_by_split(files.pop(DIALOGUES), path)
    train = [] if is_multiwoz(bare) else _dialogues(records.get("train", {}), None, bare, path)
    values = _slot_values(possible_values, train)
    raw = raw_tables(files, infer_schema(bare, values), path)
    schema = infer_schema(bare, values, cells_by_slot(raw, bare))
    return Dataset(
        schema=schema,
        possible_values=possible_values,
        tables={domain: clean_table(table, schema, domain) for domain, table in raw.items()},
        splits={split: _dialogues(records.get(split, {}), limit, schema, path) for split in splits},
    )
