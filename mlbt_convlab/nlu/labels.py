"""The NLU's view of text: words with their digits hidden, and the labels that it gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_json
from mlbt_convlab.model.bundle import MANIFEST, check_format
from mlbt_convlab.model.inputs import Tokens, padded

FORMAT_VERSION = 1
CONTEXT_TURNS = 8
GRAPH = "tagger"
OUTSIDE = "O"
PADDING, UNKNOWN = 0, 1
REQUESTED = "?"
_WORD = re.compile(r"\d+(?:[:.]\d+)+|\w+|[^\w\s]")
_DIGITS = str.maketrans("123456789", "0" * 9)
_CODE = re.compile(r"(?:cb|pe)0\w+|(?=\w*0)(?=\w*[a-z])\w{8}")
_REFERENCE_LENGTH = 8


class Tag(NamedTuple):
    """What a word inside a value is: its first word (edge `B`) or a later one (`I`), and the value's act."""

    edge: str
    intent: str
    slot: str

    @property
    def label(self) -> str:
        """The tag as a model's files store it."""
        return ":".join(self)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word of `text` starts and ends."""
    return [found.span() for found in _WORD.finditer(text)]


def _shape(word: str) -> str:
    if not _CODE.fullmatch(word):
        return word
    return "<postcode>" if len(word) < _REFERENCE_LENGTH else "<code>"


def shapes(text: str) -> list[str]:
    """The words of lower-case text, with all numbers, postcodes and references of one look alike."""
    return [_shape(word) for word in _WORD.findall(text.translate(_DIGITS))]


@dataclass(frozen=True)
class NLULabels:
    """An NLU model's vocabularies, each in the order that its network numbers them.

    Attributes:
        words: The shapes of the words that it knows.
        tags: `OUTSIDE`, and the label of each `Tag`.
        domains: The domains that a value may belong to.
        acts: The acts that have no span in the text.
        values: By a domain and slot joined with a space, the values of the slots that have few.
    """

    words: list[str]
    tags: list[str]
    domains: list[str]
    acts: list[list[str]]
    values: dict[str, list[str]]

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    def ids(self, text: str) -> list[int]:
        """The number of each word of lower-case `text`."""
        return [self._ids.get(word, UNKNOWN) for word in shapes(text)]


def read_nlu_labels(folder: Path) -> NLULabels:
    """The vocabularies of the NLU model in `folder`."""
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or "labels" not in manifest:
        raise MLBTError(f"{folder} does not hold an MLBTNLU model")
    check_format(manifest.get("format_version"), FORMAT_VERSION, folder)
    try:
        return NLULabels(**manifest["labels"])
    except TypeError as error:
        raise MLBTError(f"{folder / MANIFEST} is damaged: its 'labels' are not an MLBTNLU model's") from error


def context_array(contexts: Sequence[Sequence[list[int]]]) -> Tokens:
    """Each example's earlier utterances as `[batch, CONTEXT_TURNS, length]`, with the latest last."""
    rows = []
    for utterances in contexts:
        latest = utterances[-CONTEXT_TURNS:]
        rows += [[PADDING]] * (CONTEXT_TURNS - len(latest))
        rows += [ids or [PADDING] for ids in latest]
    return padded(rows).reshape(len(contexts), CONTEXT_TURNS, -1)
