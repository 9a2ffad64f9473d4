"""Telling MultiWOZ's own table files, which need repairs, from those that a user has put in their place."""

import json

from mlbt_convlab.dialogue.conventions import multiwoz_table_repairs, repaired_table


def repaired_file(domain: str, content: bytes) -> object | None:
    """The repaired table, as if parsed from JSON, if `content` is one of the corpus's faulty files; else None."""
    repair = multiwoz_table_repairs().get(domain)
    if repair is None:
        return None
    try:
        rows = json.loads(content)
    except (ValueError, RecursionError):
        words = list(repair.parts)
        for parts in repair.parts.values():
            words += parts
        return repair.parts if words and all(word.encode() in content for word in words) else None
    is_table = isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
    is_corpus = repair.landmark and repair.landmark.encode() in content
    return repaired_table(domain, rows) if is_table and is_corpus else None
