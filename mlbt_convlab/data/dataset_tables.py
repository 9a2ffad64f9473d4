"""The tables that come with a dataset."""

from collections.abc import Mapping
from pathlib import Path

from mlbt_convlab.compat.corpus_tables import repaired_file
from mlbt_convlab.data.archive import table_names
from mlbt_convlab.dialogue.conventions import is_multiwoz, multiwoz_table_repairs
from mlbt_convlab.dialogue.headers import HeaderMatcher
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.tables import RawTable, listed_table, parse_table


def raw_tables(files: Mapping[str, bytes], schema: Schema, path: Path) -> dict[str, RawTable]:
    """By domain, the tables among the `files` of the dataset at `path`. MultiWOZ's own are repaired."""
    repairs = multiwoz_table_repairs() if is_multiwoz(schema) else {}
    tables = {}
    for domain, name in table_names(files, schema.domains, path).items():
        source = f"{path}, {name}"
        if domain in repairs and (repaired := repaired_file(domain, files[name])):
            tables[domain] = listed_table(repaired, domain, source)
        else:
            tables[domain] = parse_table(files[name], source, schema, domain)
    # ConvLab never reads the file that lists parts, so a copy of the corpus may well lack it.
    for domain, repair in repairs.items():
        if repair.parts and tables and domain not in tables:
            tables[domain] = listed_table(repair.parts, domain, str(path))
    return tables


def cells_by_slot(tables: Mapping[str, RawTable], schema: Schema) -> dict[str, set[str]]:
    """By slot, the texts in the columns that have its name."""
    found: dict[str, set[str]] = {}
    for domain, table in tables.items():
        matcher = HeaderMatcher(schema, domain)
        for header, cells in table.cells.items():
            if slot := matcher.named(header):
                found.setdefault(slot, set()).update(cells)
    return found
