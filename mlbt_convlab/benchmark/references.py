"""The booking references that ConvLab's evaluator accepts: an entity's row number in its table, as eight digits."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mlbt_convlab.benchmark.transcripts import Exchange
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.schema import NAME, REFERENCE
from mlbt_convlab.errors import MLBTError

BAD_REFERENCE = "booking reference is not a row number"
_IDENTIFIERS = {"train": "train id", "hospital": "department"}
# Many trains share an id.
_TRAIN_COLUMNS = ("day", "departure", "destination", "leave at")
_ROW_NUMBER = re.compile(r"[0-9]{8}")
_IN_TEXT = re.compile(
    r"\b(?i:ref|reference|confirmation)\b(?i:\W+(?:number|no|code|id|is)\b)*\W+([\w-]*\d[\w-]*|[A-Z]{5,}\b)"
)


def booking_reference(domain: str, entity: str | Mapping[str, object]) -> str:
    """The reference that ConvLab's evaluator takes as a booking of `entity`. It counts no other.

    Args:
        domain: One of MultiWOZ's domains but "taxi", whose bookings have no reference.
        entity: A venue's name, a train's id, or a row of the domain's table under unified or ConvLab-2 column names.

    Raises:
        MLBTError: If the table has no such entity, or several.
    """
    tables = multiwoz_database().tables
    bookable = [name for name in tables if name != "taxi"]
    if domain not in bookable:
        raise MLBTError(f"There are no booking references for {domain!r}; choose {', '.join(bookable)}")
    identifier = _IDENTIFIERS.get(domain, NAME)
    cells = entity if isinstance(entity, Mapping) else {identifier: entity}
    given = {spelling_key(str(column)): spelling_key(str(value)) for column, value in cells.items()}
    columns = [identifier, *_TRAIN_COLUMNS] if domain == "train" else [identifier]
    wanted = {column: given[spelling_key(column)] for column in columns if spelling_key(column) in given}
    if not wanted:
        raise MLBTError(f"The {domain} to book needs its '{identifier}'")
    rows = []
    for number, row in enumerate(tables[domain]):
        if all(spelling_key(row[column]) == key for column, key in wanted.items()):
            rows.append(number)
    if not rows:
        raise MLBTError(f"The {domain} table has no {entity!r}")
    if len(rows) > 1:
        raise MLBTError(f"The {domain} table has {len(rows)} rows for {entity!r}; give the whole row")
    return f"{rows[0]:08}"


def _references(turns: Sequence[Exchange], domain: str) -> Iterator[str]:
    """Those in the system's acts and the user's understanding, and those in replies to a user who is in `domain`."""
    topics: set[str] = set()
    for turn in turns:
        for _, own_domain, slot, value in [*(turn["system_acts"] or []), *turn.get("heard_acts", [])]:
            if (own_domain, slot) == (domain, REFERENCE):
                yield str(value)
        topics = {act[1] for act in turn["user_acts"]} - {"general"} or topics
        if domain in topics:
            yield from _IN_TEXT.findall(turn["system"])


def gave_only_bad_references(turns: Sequence[Exchange], domain: str) -> bool:
    """Whether the system gave a reference in `domain`, and none that the evaluator could accept."""
    size = len(multiwoz_database().tables[domain])
    accepted = [_ROW_NUMBER.fullmatch(given) and int(given) < size for given in _references(turns, domain)]
    return bool(accepted) and not any(accepted)
