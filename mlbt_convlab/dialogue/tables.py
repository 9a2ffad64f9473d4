"""Entity tables, from JSON or CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import parse_json, read_bytes

Row = dict[str, str]
Tables = dict[str, list[Row]]
TableSource = str | PathLike[str] | Sequence[Mapping[str, Any]]
TABLE_SUFFIXES = (".json", ".csv", ".tsv")
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f]")
_UNKNOWN = ("", "?")


def _csv_rows(content: bytes, slots: Sequence[str], source: object) -> list[dict[str, str]]:
    """The header is the line, and the separator the character, that yields most slot names."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise MLBTError(f"{source} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    keys = {spelling_key(slot) for slot in slots}
    try:
        readings = [
            list(csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True)) for mark in ",;\t|"
        ]
    except csv.Error as error:
        raise MLBTError(f"{source} is not valid CSV: {error}") from error
    headers = [(lines, start) for lines in readings for start in range(min(len(lines), 10))]
    if not headers:
        return []
    lines, start = max(headers, key=lambda found: len(keys & {spelling_key(cell) for cell in found[0][found[1]]}))
    header, rows = lines[start], []
    names = [spelling_key(cell) for cell in header]
    if repeated := [name for name in keys if names.count(name) > 1]:
        raise MLBTError(f"{source} has two columns named '{repeated[0]}'")
    for number, line in enumerate(lines[start + 1 :], start + 2):
        if not "".join(line).strip() or line == header:
            continue
        if "".join(line[len(header) :]).strip() or (len(line) == 1 < len(header)):
            raise MLBTError(f"{source}, row {number}: {len(line)} cells under a header of {len(header)}")
        rows.append(dict(zip(header, line, strict=False)))
    return rows


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join(_CONTROL.sub(" ", str(value)).split()) if isinstance(value, str | int | float) else ""


def clean_table(rows: Any, slots: Sequence[str], source: object) -> list[Row]:
    """Rows keyed by the schema's slot names, without other columns and unknown values."""
    if isinstance(rows, dict) and {"taxi_colors", "taxi_types"} <= rows.keys():
        rows = multiwoz.taxi_rows(rows)
    if not isinstance(rows, list | tuple) or not all(isinstance(row, Mapping) for row in rows):
        raise MLBTError(f"{source} must be a list of objects, one for each entity")
    by_key = {spelling_key(slot): slot for slot in slots}
    columns = {name: by_key.get(spelling_key(str(name))) for name in {name for row in rows for name in row}}
    table = [
        {
            slot: text
            for name, value in row.items()
            if (slot := columns[name]) and (text := _cell(value)) not in _UNKNOWN
        }
        for row in rows
    ]
    if not any(table):
        raise MLBTError(f"{source} has no rows with any of the columns {', '.join(slots)}")
    return table


def parse_table(content: bytes, name: str, slots: Sequence[str]) -> list[Row]:
    is_json = name.lower().endswith(".json")
    return clean_table(parse_json(content, name) if is_json else _csv_rows(content, slots, name), slots, name)


def read_tables(sources: Mapping[str, TableSource], schema: Schema) -> Tables:
    """Read a file or a list of rows for each domain."""
    tables, slots = {}, schema.slots
    for domain, source in sources.items():
        if domain not in slots:
            raise MLBTError(f"The model has no domain '{domain}' to give a table to; it has {', '.join(slots)}")
        if isinstance(source, str | PathLike):
            tables[domain] = parse_table(read_bytes(Path(source)), str(source), slots[domain])
        else:
            tables[domain] = clean_table(source, slots[domain], f"The {domain} table")
    return tables
