"""Entity tables, from JSON, CSV or rows in memory."""

import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from mlbt_convlab.dialogue.cells import CellError, cell_text, read_cell
from mlbt_convlab.dialogue.conventions import rows_from_parts
from mlbt_convlab.dialogue.csv_rows import csv_rows
from mlbt_convlab.dialogue.extra_columns import ExtraColumn
from mlbt_convlab.dialogue.headers import HeaderError, HeaderMatcher
from mlbt_convlab.dialogue.schema import Schema, SlotRole
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import parse_json, read_bytes

Row = dict[str, str]
"""By slot or extra column, an entity's known values."""
Tables = dict[str, list[Row]]
"""By domain, its entities."""
TableSource = str | PathLike[str] | Sequence[Mapping[str, Any]]
"""A file, or a list of rows."""

TABLE_SUFFIXES = (".json", ".csv", ".tsv")
_LONGEST_QUOTED = 60


@dataclass(frozen=True)
class RawTable:
    """A table before its columns are matched to slots.

    Attributes:
        source: What errors call it.
        rows: By the number that its author would give a row, the text under each header.
    """

    source: str
    rows: dict[int, dict[str, str]]

    @cached_property
    def cells(self) -> dict[str, set[str]]:
        """By header, the column's distinct texts."""
        cells: dict[str, set[str]] = {}
        for row in self.rows.values():
            for header, text in row.items():
                cells.setdefault(header, set()).add(text)
        return cells


def _as_text(rows: Mapping[int, Mapping[Any, object]], source: str) -> RawTable:
    string_text = cache(cell_text)
    texts: dict[int, dict[str, str]] = {number: {} for number in rows}
    for number, row in rows.items():
        for header, value in row.items():
            if isinstance(value, Mapping):
                texts[number] |= {f"{part} {header}": cell_text(cell) for part, cell in value.items()}
            else:
                texts[number][str(header)] = string_text(value) if isinstance(value, str) else cell_text(value)
    return RawTable(source, texts)


def listed_table(rows: object, domain: str, source: str) -> RawTable:
    """The table in a list of rows, as JSON or a program gives it."""
    rows = rows_from_parts(domain, rows) or rows
    if not isinstance(rows, list | tuple) or not all(isinstance(row, Mapping) for row in rows):
        raise MLBTError(f"{source} must be a list of objects, one for each entity")
    try:
        return _as_text(dict(enumerate(rows, 1)), source)
    except RecursionError:
        raise MLBTError(f"{source} has a cell of lists that are nested too deeply") from None


def parse_table(content: bytes, source: str, schema: Schema, domain: str) -> RawTable:
    """The table in a file's `content`: JSON if the name `source` says so, else CSV."""
    if source.lower().removesuffix(".gz").endswith(".json"):
        return listed_table(parse_json(content, source), domain, source)
    return _as_text(csv_rows(content, HeaderMatcher(schema, domain), source), source)


def _needed_slots(schema: Schema, domain: str) -> list[str]:
    """What replies call an entity by: its identifier or, for a journey, the part of the receipt that a row gives."""
    if schema.domain(domain).on_demand:
        slots = [slot for slot in schema.receipt_slots(domain) if schema.slot(slot).role is not SlotRole.CONTACT]
    else:
        slots = [schema.identifier(domain)]
    return [slot for slot in slots if slot in schema.slots[domain]]


def _check_needed(table: RawTable, rows: Sequence[Row], found: Collection[str], schema: Schema, domain: str) -> None:
    headers = textwrap.shorten(", ".join(map(repr, table.cells)), 3 * _LONGEST_QUOTED)
    for slot in _needed_slots(schema, domain):
        if slot not in found:
            raise MLBTError(f"{table.source} needs values in a column '{slot}'; its columns are {headers}")
        lacking = [number for number, row in zip(table.rows, rows, strict=True) if slot not in row]
        if lacking and schema.domain(domain).on_demand:
            raise MLBTError(f"{table.source}, row {lacking[0]}: '{slot}' is empty, and a booking must give it")


def _typed_rows(table: RawTable, matcher: HeaderMatcher, schema: Schema) -> list[Row]:
    columns_of = cache(lambda headers: matcher.match(headers, table.cells))
    value_of = cache(lambda text, slot: read_cell(text, slot, schema.slot(slot)))
    rows = []
    for number, texts in table.rows.items():
        row = {}
        for slot, header in columns_of(tuple(texts)).items():
            try:
                value = value_of(texts[header], slot)
            except CellError as error:
                quoted = repr(texts[header][:_LONGEST_QUOTED])
                raise MLBTError(f"{table.source}, row {number}, column {header!r}: {quoted} {error}") from None
            if value:
                row[slot] = value
        rows.append(row)
    return rows


def _add_extra_columns(table: RawTable, rows: list[Row], matcher: HeaderMatcher, schema: Schema, domain: str) -> None:
    """Add the columns that hold no slot of the domain."""
    used: set[str] = set()
    for headers in set(map(tuple, table.rows.values())):
        used.update(matcher.match(headers, table.cells).values())
    for header in [header for header in table.cells if header not in used]:
        column = ExtraColumn(header, table.cells[header], schema, domain)
        values = {cell: column.read(cell) for cell in table.cells[header]}
        for row, texts in zip(rows, table.rows.values(), strict=True):
            if value := values.get(texts.get(header, "")):
                row.setdefault(column.name, value)


def clean_table(table: RawTable, schema: Schema, domain: str) -> list[Row]:
    """The rows by slot or extra column, each value in its type's clean form, without the unknown values."""
    matcher = HeaderMatcher(schema, domain)
    try:
        rows = _typed_rows(table, matcher, schema)
        found = set().union(*rows)
        if not found:
            raise HeaderError(f"has no rows with any of the columns {', '.join(schema.slots[domain])}")
        matcher.check_others(found, table.cells)
    except HeaderError as error:
        raise MLBTError(f"{table.source} {error}") from None
    _check_needed(table, rows, found, schema, domain)
    _add_extra_columns(table, rows, matcher, schema, domain)
    return rows


def _raw_table(source: TableSource, schema: Schema, domain: str) -> RawTable:
    if domain not in schema.slots:
        raise MLBTError(f"The model has no domain '{domain}' to give a table to; it has {', '.join(schema.slots)}")
    if isinstance(source, str | PathLike):
        return parse_table(read_bytes(Path(source)), str(source), schema, domain)
    return listed_table(source, domain, f"The {domain} table")


def read_tables(sources: Mapping[str, TableSource], schema: Schema) -> Tables:
    """Read a file or a list of rows for each domain.

    Raises:
        MLBTError: If a table cannot be read in one way only. It names the file, and the row and column.
    """
    return {
        domain: clean_table(_raw_table(source, schema, domain), schema, domain) for domain, source in sources.items()
    }


def read_saved_tables(saved: Mapping[str, TableSource], schema: Schema) -> Tables:
    """A bundle's tables. One that `read_tables` would refuse stays as its model was trained on it."""
    tables = {}
    for domain, source in saved.items():
        table = _raw_table(source, schema, domain)
        try:
            tables[domain] = clean_table(table, schema, domain)
        except MLBTError:
            tables[domain] = list(table.rows.values())
    return tables
