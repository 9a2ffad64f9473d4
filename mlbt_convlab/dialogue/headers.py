"""Deciding which slot each column of a table holds."""

import re
from collections.abc import Collection, Mapping, Sequence

from rapidfuzz.distance import OSA

from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.cells import is_readable, is_unknown
from mlbt_convlab.dialogue.schema import Schema, SlotRole, SlotType

Cells = Mapping[str, Collection[str]]
"""By header, the texts in a table's column."""

_REMARK = re.compile(r"\(.*\)|\[.*\]")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SHORTEST_MISSPELT = 5


class HeaderError(Exception):
    """Columns whose slots are in doubt. The message goes on from the table's name."""


def header_words(text: str) -> str:
    """The words of a header in lower case, whether spaces, underscores or capitals part them."""
    return " ".join(_WORD.findall(text)).lower()


class HeaderMatcher:
    """Matches headers to one domain's slots: by the slot's own name, else by a synonym."""

    def __init__(self, schema: Schema, domain: str) -> None:
        """Index the names and synonyms of the slots that `schema` gives `domain`."""
        self._schema, self._domain = schema, domain
        self._by_name = {spelling_key(slot): slot for slot in schema.slots[domain]}
        self._by_synonym: dict[str, list[str]] = {}
        for slot in schema.slots[domain]:
            synonyms = [slot, f"{domain} {slot}", *schema.slot(slot).synonyms]
            if slot == schema.identifier(domain):
                synonyms.append(domain)
            for key in set(map(spelling_key, synonyms)):
                self._by_synonym.setdefault(key, []).append(slot)

    def named(self, header: str) -> str | None:
        """The slot that has the header's name, whatever its case, spaces and punctuation."""
        return self._by_name.get(spelling_key(header))

    def candidates(self, header: str) -> list[str]:
        """The slots that the header is a name or a synonym of. A remark in brackets does not count."""
        return self._by_synonym.get(spelling_key(_REMARK.sub("", header)), [])

    def _may_hold(self, slot: str, cells: Collection[str]) -> bool:
        """Whether some cell looks like a value of `slot`. A "Price" of 25 is not a price range."""
        spec = self._schema.slot(slot)
        known = [cell for cell in cells if not is_unknown(cell, spec)]
        if spec.type is SlotType.CATEGORY:
            return any(any(map(str.isalpha, cell)) and not any(map(str.isdigit, cell)) for cell in known)
        return any(is_readable(cell, slot, spec) for cell in known)

    def _resembles(self, header: str, slot: str) -> bool:
        """Whether the header has a name of the slot among its words, or is one letter away from one."""
        for name in (slot, *self._schema.slot(slot).synonyms):
            key = spelling_key(name)
            if f" {header_words(name) or name} " in f" {header_words(header)} ":
                return True
            if len(key) >= _SHORTEST_MISSPELT and OSA.distance(key, spelling_key(header)) <= 1:
                return True
        return False

    def _by_synonyms(self, header: str, named: Collection[str], cells: Cells) -> str | None:
        free = [slot for slot in self.candidates(header) if slot not in named]
        slots = [slot for slot in free if self._may_hold(slot, cells[header])]
        if len(slots) > 1:
            raise HeaderError(f"has a column {header!r} that may be '{slots[0]}' or '{slots[1]}'; rename it")
        return slots[0] if slots else None

    def match(self, headers: Sequence[str], cells: Cells) -> dict[str, str]:
        """By slot, the header of its column.

        Args:
            headers: The headers that stand together in one row.
            cells: By header, the texts in that column of the whole table.

        Raises:
            HeaderError: If two columns are one slot, or one column may be two.
        """
        named = {slot for header in headers if (slot := self.named(header))}
        columns: dict[str, str] = {}
        for header in headers:
            slot = self.named(header) or self._by_synonyms(header, named, cells)
            if slot in columns:
                raise HeaderError(f"has two columns named for '{slot}': {columns[slot]!r} and {header!r}")
            if slot:
                columns[slot] = header
        return columns

    def check_others(self, found: Collection[str], cells: Cells) -> None:
        """Raise `HeaderError` if a column of no slot may be one of the searchable slots that are not in `found`."""
        others = [header for header in cells if not self.named(header) and not self.candidates(header)]
        for slot in self._schema.tracked.get(self._domain, ()):
            if slot in found or self._schema.slot(slot).role is SlotRole.DETAIL:
                continue
            for header in others:
                if self._resembles(header, slot) and self._may_hold(slot, cells[header]):
                    advice = f"name it '{slot}' if it is, and something unlike that if not"
                    raise HeaderError(f"has no column '{slot}', but {header!r} may be it; {advice}")
