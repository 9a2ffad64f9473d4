"""Finding what may be a slot's value, by the tables and by patterns."""

import re
from typing import NamedTuple

from mlbt_convlab.dialogue.tables import Tables

_TOKEN = re.compile(r"\d+(?:[:.]\d+)+|[a-z0-9]+|[.?!,]")
_COLUMNS = ("name", "address", "area", "food", "type", "price range", "day", "departure", "department", "entrance fee")
_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_COUNTS = ("several", "many", "a few", "a lot", "lots", "a number", "quite a few", "plenty", "a couple")
_SPELLINGS = {"center": "centre", "moderately": "moderate", "moderately priced": "moderate", "theater": "theatre"}
_PATTERNS = {
    "time": re.compile(r"\d\d?:\d\d"),
    "phone": re.compile(r"\d{10,11}|\d{5} \d{6}"),
    "postcode": re.compile(r"(?:cb|pe)\d{1,3}[a-z]{2}"),
    "train id": re.compile(r"tr\d{4}"),
    "ref": re.compile(r"(?=[a-z]*\d)[a-z0-9]{8}"),
    "money": re.compile(r"[\d.]+ (?:pounds?|gbp)|\d+\.\d\d"),
    "duration": re.compile(r"\d+ minutes?"),
    "number": re.compile(r"\d{1,4}"),
}
_LONGEST_PATTERN = 2
_LONGEST_VALUE = 12


class Token(NamedTuple):
    """A word, or a possible value. `shape` is the word itself, or the value's kinds in angle brackets."""

    shape: str
    value: str | None = None


def words(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def value_key(text: str) -> str:
    """What the spellings of one value have in common."""
    return "".join(word for word in words(text) if word not in ".?!,")


class ValueFinder:
    """Cuts text into tokens, taking the longest value at each word."""

    def __init__(self, tables: Tables) -> None:
        self._known = _listed_values(tables)
        for key, token in list(self._known.items()):
            if "type" in token.shape:
                self._known.setdefault(key + "s", token)
            if key.startswith("the") and token.value and token.value.startswith("the "):
                self._known.setdefault(key.removeprefix("the"), token)
        for car in tables["taxi"]:
            make = car["type"].split()[-1]
            self._known[make] = Token("<taxi type>", make)
        for spelling, value in _SPELLINGS.items():
            self._known[value_key(spelling)] = self._known[value]
        for number, word in enumerate(_NUMBERS):
            self._known[word] = Token("<number word>", str(number))
        for count in _COUNTS:
            self._known[value_key(count)] = Token("<count>", count)
        self._beginnings = {key[:end] for key in self._known for end in range(1, len(key) + 1)}

    def tokens(self, text: str) -> list[Token]:
        rest, tokens = words(text), []
        while rest:
            matches = [(0, Token(rest[0])), *self._listed(rest), *_patterned(rest)]
            length, token = max(matches, key=lambda match: match[0])
            tokens.append(token)
            rest = rest[max(length, 1) :]
        return tokens

    def _listed(self, rest: list[str]) -> list[tuple[int, Token]]:
        """The known values that `rest` begins with, each with its length in words."""
        key, matches = "", []
        for length, word in enumerate(rest[:_LONGEST_VALUE], 1):
            if word in ".?!," and key:
                continue
            key += word
            if key not in self._beginnings:
                break
            if key in self._known:
                matches.append((length, self._known[key]))
        return matches


def _patterned(rest: list[str]) -> list[tuple[int, Token]]:
    if rest[0].isalpha():
        return []
    matches = []
    for length in range(1, min(_LONGEST_PATTERN, len(rest)) + 1):
        text = " ".join(rest[:length])
        matches += [(length, Token(f"<{kind}>", text)) for kind, form in _PATTERNS.items() if form.fullmatch(text)]
    return matches


def _listed_values(tables: Tables) -> dict[str, Token]:
    spellings: dict[str, str] = {}
    kinds: dict[str, set[str]] = {}
    for domain, rows in tables.items():
        for row in rows:
            for column in row.keys() & _COLUMNS:
                key = value_key(row[column])
                spellings.setdefault(key, row[column].lower())
                kinds.setdefault(key, set()).add(f"{domain} {column}")
    return {key: Token(f"<{'|'.join(sorted(kinds[key]))}>", spellings[key]) for key in kinds if key}
