"""The ear's view of text: words with their digits hidden, and the labels that it gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mlbt_convlab.model.inputs import Tokens, padded

CONTEXT_TURNS = 8
OUTSIDE = "O"
UNKNOWN = 1
_WORD = re.compile(r"\d+(?:[:.]\d+)+|\w+|[^\w\s]")
_DIGITS = str.maketrans("123456789", "0" * 9)
_CODE = re.compile(r"(?:cb|pe)0\w+|(?=\w*0)(?=\w*[a-z])\w{8}")


def word_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _WORD.finditer(text)]


def shapes(text: str) -> list[str]:
    """The words of lower-case text, with all numbers, postcodes and references of one look alike."""
    words = _WORD.findall(text.translate(_DIGITS))
    return [("<postcode>" if len(word) < 8 else "<code>") if _CODE.fullmatch(word) else word for word in words]


@dataclass(frozen=True)
class NLULabels:
    words: list[str]
    tags: list[str]
    """`O`, or `B` or `I`, an intent and a slot, joined by colons."""
    domains: list[str]
    acts: list[list[str]]
    """The acts that have no span in the text."""
    values: dict[str, list[str]]
    """The values of the slots that have few."""

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    def sizes(self) -> tuple[int, int, int, int]:
        return len(self.words), len(self.tags), len(self.domains), len(self.acts)

    def ids(self, text: str) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in shapes(text)]


def context_array(contexts: Sequence[Sequence[list[int]]]) -> Tokens:
    """`[batch, turns, length]`, with each row's latest utterance last."""
    rows = [ids or [0] for turns in contexts for ids in ([[0]] * CONTEXT_TURNS + list(turns))[-CONTEXT_TURNS:]]
    return padded(rows).reshape(len(contexts), CONTEXT_TURNS, -1)
