"""Delexicalised text. The placeholder `[area]` is the entity's value, and `[wanted area]` the user's."""

import re
from collections.abc import Iterable
from functools import lru_cache

from mlbt_convlab.dialogue.acts import SystemAct

PLURAL = "-s"
"""The word that makes the placeholder before it plural."""
SENTENCE_ENDS = (".", "?", "!")
PUNCTUATION = (*SENTENCE_ENDS, ",")
_WORD = re.compile(r"\[[^\]]+\]|(?:(?<=\])|(?<=\] ))-s|\w+(?:'\w+)?|[^\w\s]")
_DOMAIN_TAG = re.compile(r"(?<=\[)[^\]:]+:")

Sentence = list[str]


def is_placeholder(word: str) -> bool:
    """Whether `word` stands for a value."""
    return len(word) > 2 and word[0] == "["


def tagged(domain: str, slot: str) -> str:
    """A placeholder that carries its domain, as the MLBT paper's do."""
    return f"[{domain}:{slot}]"


def untagged(word: str) -> str:
    """`word` without the domain that a placeholder may carry."""
    return _DOMAIN_TAG.sub("", word) if ":" in word else word


@lru_cache(4096)
def placeholder_act(word: str) -> SystemAct | None:
    """The act that a placeholder makes, or None for an ordinary word."""
    return SystemAct.from_label(untagged(word)) if is_placeholder(word) else None


def split_words(template: str) -> list[str]:
    """The words, placeholders and punctuation marks of `template`."""
    return _WORD.findall(template)


def sentences(words: Iterable[str]) -> list[Sentence]:
    """`words` cut after each full stop, question mark and exclamation mark."""
    found: list[Sentence] = [[]]
    for word in words:
        if found[-1] or word not in PUNCTUATION:
            found[-1].append(word)
            if word in SENTENCE_ENDS:
                found.append([])
    return [sentence for sentence in found if sentence]
