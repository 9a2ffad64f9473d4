"""Finding the header and the rows in a CSV file."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mlbt_convlab.dialogue.headers import HeaderMatcher
from mlbt_convlab.errors import MLBTError

_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 10
_UNIT = re.compile(r"\W*|\(\D*\)|\[\D*\]")
_TOTAL = re.compile(r"(?:grand |sub ?)?totals?:?|sum|average", re.IGNORECASE)


class _Record(NamedTuple):
    number: int
    cells: list[str]
    lines: list[str]


def _records(lines: list[str], separator: str) -> Iterator[_Record]:
    """The rows, numbered as a spreadsheet numbers them, each with the lines that it takes up."""
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for number, cells in enumerate(reader, 1):
        yield _Record(number, cells, lines[start : reader.line_num])
        start = reader.line_num


def _find_header(lines: list[str], matcher: HeaderMatcher) -> tuple[str, _Record]:
    """The separator and the row that yield most slots."""

    def slots_in(choice: tuple[str, _Record]) -> tuple[int, int]:
        cells = set(choice[1].cells)
        named = [cell for cell in cells if matcher.named(cell)]
        known = [cell for cell in cells if cell in named or matcher.candidates(cell)]
        return len(known), len(named)

    choices = []
    for separator in _SEPARATORS:
        choices += [(separator, record) for record in islice(_records(lines, separator), _MOST_TITLE_ROWS)]
    return max(choices, key=slots_in)


def _has_open_quote(record: _Record, separator: str, width: int) -> bool:
    """Whether a quote runs on to the end of the file, or to a quote that belongs to a later row."""
    is_long = len(record.lines) > 1
    try:
        list(csv.reader(record.lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return is_long or record.lines[0].count('"') % 2 == 1
    return is_long and width > 1 and all(line.count(separator) == width - 1 for line in record.lines)


def _holds_no_entity(cells: list[str]) -> bool:
    """Whether a row is empty, or holds only units, or only the word "Total" and some columns' sums."""
    texts = [cell.strip() for cell in cells]
    if all(map(_UNIT.fullmatch, texts)):
        return True
    words = [text for text in texts if any(map(str.isalpha, text))]
    return len(words) == 1 and bool(_TOTAL.fullmatch(words[0])) and "" in texts


def _rows(lines: list[str], matcher: HeaderMatcher, source: str) -> dict[int, dict[str, str]]:
    separator, header = _find_header(lines, matcher)
    names, rows = header.cells, {}
    for name in names:
        if names.count(name) > 1 and (matcher.named(name) or matcher.candidates(name)):
            raise MLBTError(f"{source} has two columns named {name!r}")
    for record in islice(_records(lines, separator), header.number - 1, None):
        cells = record.cells
        if _has_open_quote(record, separator, len(names)):
            raise MLBTError(f"{source}, row {record.number}: a quotation mark is opened and not closed")
        if _holds_no_entity(cells) or cells == names:
            continue
        if "".join(cells[len(names) :]).strip() or len(cells) == 1 < len(names):
            raise MLBTError(f"{source}, row {record.number}: {len(cells)} cells under a header of {len(names)}")
        rows[record.number] = dict(zip(names, cells, strict=False))
    return rows


def csv_rows(content: bytes, matcher: HeaderMatcher, source: str) -> dict[int, dict[str, str]]:
    """By row number, the cells under each header. Rows that hold no entity are left out.

    Args:
        content: The file, in UTF-8.
        matcher: Tells the header from the rows above it.
        source: What errors call the file.
    """
    try:
        lines = list(io.StringIO(content.decode("utf-8-sig"), newline=""))
        return _rows(lines, matcher, source) if lines else {}
    except UnicodeDecodeError as error:
        raise MLBTError(f"{source} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise MLBTError(f"{source} is not valid CSV ({error}); look for a quotation mark that is not closed") from error
