"""Reading one cell of a table into the form that its slot's type has in the state."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal

from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.schema import SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.text import DAYS

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_EXPORTED_BLANKS = {"", "?", "NaN", "nan", "NaT", "<NA>", "null", "NULL", "\\N", "N/A", "n/a", "#N/A", "-", "–", "—"}
_TYPED_BLANKS = {"nan", "null", "none", "nil", "na", "n/a", "n.a.", "--", "unknown", "not known", "tbc", "tbd", "tba"}
_FORMULA_ERROR = re.compile(r"#(?:REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)")
_GUARDED_TEXT = re.compile(r'="(.*)"')

_YES = {"yes", "y", "true", "t", "1", "1.0", "free", "available", "included", "✓", "✔", "✅"}
_NO = {"no", "n", "false", "f", "0", "0.0", "none", "unavailable", "not available", "✗", "✘", "❌"}

_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
_TIME = re.compile(
    r"(?!0\.\d+$)"  # 0.25 may be a spreadsheet's fraction of a day.
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?)? ?(?:(?P<half>[ap])\.? ?m\.?)?"
)
_LATEST_HOUR = 29  # A timetable's day runs on past 24:00.

_DAY_GROUPS = {"daily": DAYS, "everyday": DAYS, "weekday": DAYS[:5], "weekend": DAYS[5:]}
_DAY_RANGE = re.compile(r" ?[-–—] ?| (?:to|through|thru|until) ")
_DAY_SEPARATOR = re.compile(r"\band\b|[,;/|&+. ]")

_NUMBER = re.compile(r"(?P<digits>-?\d+(?:\.\d+|,\d\d?)?|[a-z]+?)(?:[ -]?[*★⭐]|[ -]?(?P<unit>(?<![a-z])[a-z]+))?")
_STAR_SIGNS = re.compile(r"([*★⭐]+)☆*")
_ROUNDED_CODE = re.compile(r"\d[.,]\d+e\+\d+", re.IGNORECASE)
_CODE_AS_FLOAT = re.compile(r"(\d+)\.0")


class CellError(Exception):
    """A cell that is not a value of its slot. The message goes on from "the value ..."."""


def cell_text(value: object) -> str:
    """A value from CSV, JSON or Python as one line of text, with a list's items joined by commas."""
    if value is None or isinstance(value, Mapping):
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, map(cell_text, value)))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and not math.isfinite(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    visible = _INVISIBLE.sub("", _CONTROL.sub(" ", str(value)))
    text = " ".join(visible.split())
    guarded = _GUARDED_TEXT.fullmatch(text)
    return guarded[1] if guarded else text


def is_unknown(text: str, spec: SlotSpec) -> bool:
    """Whether a cell's text stands for no value. An entity may well be called "Nan" or "Unknown"."""
    if text in _EXPORTED_BLANKS or _FORMULA_ERROR.fullmatch(text):
        return True
    if spec.role is SlotRole.IDENTIFIER or (spec.type is SlotType.BOOLEAN and text.lower() in _NO):
        return False
    return text.lower() in _TYPED_BLANKS


def _boolean(text: str) -> str:
    text = text.removesuffix(".")
    if text in _YES:
        return "yes"
    if text in _NO:
        return "no"
    raise CellError("is not clearly yes or no")


def _time(text: str) -> str:
    found = _TIME.fullmatch(_NAMED_TIMES.get(text, text))
    if not found or not (found["minute"] or found["half"]) or int(found["hour"]) > _LATEST_HOUR:
        raise CellError("is not clearly a time of day; write it like 17:15 or 5:15 pm")
    hour = int(found["hour"])
    if (found["half"] == "a" and hour > 12) or (found["half"] == "p" and not 0 < hour < 24):
        raise CellError("mixes the 12-hour and the 24-hour clock")
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    return f"{hour:02}:{found['minute'] or '00'}"


def _day_number(word: str) -> int:
    numbers = [number for number, day in enumerate(DAYS) if day.startswith(word)]
    if not numbers and word.endswith("s") and len(word) > len("mon"):
        return _day_number(word.removesuffix("s"))
    if len(numbers) != 1:
        raise CellError("is not clearly a day of the week; write it like Monday, Mon-Fri or 'Sat, Sun'")
    return numbers[0]


def _days_in(part: str) -> list[str]:
    """The days of one name, group or range. A range may run over the weekend."""
    if group := _DAY_GROUPS.get(part.removesuffix("s")):
        return list(group)
    first, dash, last = part.partition("-")
    start = _day_number(first)
    length = (_day_number(last) - start) % len(DAYS) + 1 if dash else 1
    return list((DAYS + DAYS)[start : start + length])


def _days(text: str) -> str:
    text = _DAY_RANGE.sub("-", text.replace("every day", "daily")).replace(".-", "-")
    parts = [part for part in _DAY_SEPARATOR.split(text) if part]
    named = set()
    for part in parts or [text]:
        named.update(_days_in(part))
    return ", ".join(day for day in DAYS if day in named)


def _number(text: str, slot: str) -> str:
    """The slot's own name may follow the number, as in "4 stars"."""
    if signs := _STAR_SIGNS.fullmatch(text):
        return str(len(signs[1]))
    found = _NUMBER.fullmatch(text)
    digits = str(NUMBER_WORDS.get(found["digits"], found["digits"])) if found else ""
    if not found or digits.isalpha() or (found["unit"] or "").removesuffix("s") not in slot.lower():
        raise CellError("is not clearly a number; write it like 4 or 4.5")
    return f"{Decimal(digits.replace(',', '.')).normalize():f}"


def _code(text: str) -> str:
    if _ROUNDED_CODE.fullmatch(text):
        raise CellError("has lost its digits to a spreadsheet's rounding; format the column as text")
    as_float = _CODE_AS_FLOAT.fullmatch(text)
    return as_float[1] if as_float else text


_READERS: dict[SlotType, Callable[[str], str]] = {SlotType.BOOLEAN: _boolean, SlotType.TIME: _time, SlotType.DAY: _days}


def read_cell(text: str, slot: str, spec: SlotSpec) -> str:
    """The clean form of a cell: yes or no, `HH:MM`, full day names, a bare number, or else its own text.

    Args:
        text: The cell, as `cell_text` gives it.
        slot: The name of its column's slot.
        spec: That slot's meaning.

    Returns:
        The value, or nothing if the cell says that it is unknown.

    Raises:
        CellError: If the cell is not a value of the slot's type, or could be several.
    """
    if is_unknown(text, spec):
        return ""
    if spec.type in _READERS:
        return _READERS[spec.type](text.lower())
    if spec.type is SlotType.NUMBER:
        return _number(text.lower(), slot)
    if spec.type is SlotType.CODE:
        return _code(text)
    if spec.is_place and ":" in text and _TIME.fullmatch(text.lower()):
        raise CellError(f"is a time, but '{slot}' is a place; rename the column")
    return text


def is_readable(text: str, slot: str, spec: SlotSpec) -> bool:
    """Whether `read_cell` accepts the cell."""
    try:
        read_cell(text, slot, spec)
    except CellError:
        return False
    return True
