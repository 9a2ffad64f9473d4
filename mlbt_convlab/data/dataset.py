"""Reading a dataset in ConvLab's unified format. Archives are read in memory and never unpacked."""

import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import Belief, Pair, filled, spelling_key
from mlbt_convlab.dialogue.conventions import infer_schema
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.tables import TABLE_SUFFIXES, Tables, parse_table
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import parse_json

SPLITS = ("train", "validation", "test")
MAX_UNPACKED_BYTES = 2**30
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


class Annotation(NamedTuple):
    intent: str
    domain: str
    slot: str
    value: str = ""
    start: int | None = None
    end: int | None = None


@dataclass
class Turn:
    """A user's turn, with the system's turns before and after it."""

    system_utterance: str
    user: str
    user_acts: list[Annotation]
    state: dict[Pair, str]
    reply: str = ""
    reply_acts: list[Annotation] = field(default_factory=list)
    booked: list[str] = field(default_factory=list)
    """The domains that the reply's `booked` field lists."""


@dataclass
class Dialogue:
    name: str
    turns: list[Turn]
    constraints: Belief
    requests: dict[str, list[str]]


@dataclass
class Dataset:
    schema: Schema
    possible_values: dict[Pair, list[str]]
    tables: Tables
    splits: dict[str, list[Dialogue]]


class _FieldError(Exception):
    """A fault at a place that the callers add to the message."""


def _get(record: Any, name: str, kind: type, required: bool = True) -> Any:
    if not isinstance(record, dict):
        raise _FieldError(f"expected an object with '{name}'")
    value = record.get(name)
    if value is None and not required:
        return kind()
    if not isinstance(value, kind):
        raise _FieldError(f"'{name}' is missing" if value is None else f"'{name}' must be {_KINDS[kind]}")
    return value


def _annotations(turn: dict[str, Any]) -> list[Annotation]:
    found = []
    groups = _get(turn, "dialogue_acts", dict, required=False)
    for group in groups:
        for act in _get(groups, group, list, required=False):
            intent, domain, slot = (_get(act, name, str, name == "intent") for name in ("intent", "domain", "slot"))
            span = act.get("start"), act.get("end")
            if span != (None, None) and not all(isinstance(at, int) and at >= 0 for at in span):
                raise _FieldError(f"'start' and 'end' of the act for '{slot}' must be positions in the utterance")
            value = act.get("value")
            found.append(Annotation(intent, domain, slot, "" if value is None else str(value), *span))
    return found


def _state(turn: dict[str, Any], tracked: dict[str, list[str]]) -> dict[Pair, str]:
    state = _get(turn, "state", dict)
    for domain in state:
        for slot, value in _get(state, domain, dict).items():
            if value and slot not in tracked.get(domain, ()):
                raise _FieldError(f"'state' has {domain}.{slot}, which the ontology's state lacks")
            if not isinstance(value, str):
                raise _FieldError(f"'state' must hold text for {domain}.{slot}, not {value!r}")
    return filled(state)


def _turns(raw: list[Any], dataset: Dataset) -> list[Turn]:
    turns: list[Turn] = []
    heard = ""
    for index, turn in enumerate(raw):
        try:
            speaker, text = _get(turn, "speaker", str), _get(turn, "utterance", str)
            acts = _annotations(turn)
            if speaker == "user":
                turns.append(Turn(heard, text, acts, _state(turn, dataset.schema.tracked)))
                heard = ""
            elif speaker == "system":
                if turns and not heard:
                    booked = [domain for domain, entries in _get(turn, "booked", dict, False).items() if entries]
                    turns[-1].reply, turns[-1].reply_acts, turns[-1].booked = text, acts, booked
                heard = f"{heard} {text}".strip()
            else:
                raise _FieldError(f"'speaker' must be 'user' or 'system', not '{speaker}'")
        except _FieldError as error:
            raise _FieldError(f"turn {index}: {error}") from None
    return turns


def _dialogue(raw: Any, index: int, dataset: Dataset) -> Dialogue:
    goal = _get(raw, "goal", dict, required=False)
    wants, asks = (_get(goal, part, dict, required=False) for part in ("inform", "request"))
    original = raw.get("original_id")
    name = original.removesuffix(".json") if isinstance(original, str) else str(raw.get("dialogue_id", index))
    return Dialogue(
        name.lower(),
        _turns(_get(raw, "turns", list), dataset),
        {domain: {slot: str(value) for slot, value in _get(wants, domain, dict).items()} for domain in wants},
        {domain: list(_get(asks, domain, dict)) for domain in asks},
    )


def _from_ontology(ontology: Any) -> Dataset:
    state, domains = _get(ontology, "state", dict), _get(ontology, "domains", dict)
    tracked = {domain: list(_get(state, domain, dict)) for domain in state if state[domain]}
    if not tracked:
        raise _FieldError("'state' lists no slots to track")
    described = {domain: _get(_get(domains, domain, dict), "slots", dict, required=False) for domain in domains}
    slots = {domain: list({**described.get(domain, {}), **state.get(domain, {})}) for domain in {**domains, **tracked}}
    values = {
        (domain, slot): list(map(str, _get(details, "possible_values", list, required=False)))
        for domain in described
        for slot, details in described[domain].items()
    }
    schema = Schema(slots={domain: names for domain, names in slots.items() if names}, tracked=tracked)
    return Dataset(infer_schema(schema, {slot: known for (_, slot), known in values.items()}), values, {}, {})


def _read_members(path: Path) -> dict[str, bytes]:
    """By file name, the archive's JSON and CSV files."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [(PurePosixPath(info.filename.replace("\\", "/")).name, info) for info in archive.infolist()]
            members = [(n, info) for n, info in members if n.lower().endswith(TABLE_SUFFIXES) and n[0] != "."]
            if sum(info.file_size for _, info in members) > MAX_UNPACKED_BYTES:
                raise MLBTError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
            if len(dict(members)) < len(members):
                raise MLBTError(f"{path} holds two files of one name in different folders")
            return {name: archive.open(info).read(info.file_size) for name, info in members}
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise MLBTError(f"Cannot read the dataset {path}: {getattr(error, 'strerror', None) or error}") from error


def _tables(members: dict[str, bytes], slots: dict[str, list[str]]) -> Tables:
    """A table is `<domain>_db.json` or `.csv`. With one domain, any name that ends in `db` will do."""
    tables = {}
    if set(slots) == set(multiwoz.DOMAINS):
        members = members | multiwoz.mended_files(members)
    for name, content in members.items():
        stem = spelling_key(PurePosixPath(name).stem)
        for domain in slots:
            if stem == spelling_key(domain) + "db" or (len(slots) == 1 and stem.endswith("db")):
                tables[domain] = parse_table(content, name, slots[domain])
    return tables


def read_dataset(path: Path, splits: Collection[str] = SPLITS, limit: int | None = None) -> Dataset:
    """Read the first `limit` dialogues of each of `splits`."""
    members = _read_members(path)
    for name in ("ontology.json", "dialogues.json"):
        if name not in members:
            raise MLBTError(f"{path} has no {name}, so it is not in ConvLab's unified format")
    place = "ontology.json"
    try:
        dataset = _from_ontology(parse_json(members[place], f"{place} in {path}"))
        dataset.tables = _tables(members, dataset.schema.slots)
        dataset.splits = {split: [] for split in splits}
        place = "dialogues.json"
        dialogues = parse_json(members.pop(place), f"{place} in {path}")
        if not isinstance(dialogues, list):
            raise _FieldError("it must be a list of dialogues")
        for index, raw in enumerate(dialogues):
            place = f"dialogue {raw.get('dialogue_id', index) if isinstance(raw, dict) else index}"
            split = _get(raw, "data_split", str)
            if split not in SPLITS:
                raise _FieldError(f"'data_split' must be one of {', '.join(SPLITS)}, not '{split}'")
            if split in splits and len(dataset.splits[split]) != limit:
                dataset.splits[split].append(_dialogue(raw, index, dataset))
    except _FieldError as error:
        raise MLBTError(f"{path}, {place}: {error}") from None
    return dataset
