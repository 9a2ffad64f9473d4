"""Linking: finding the spans of a text that match something in the tables in use."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.names import SpellingIndex
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dialogue.text import normalise, plain
from mlbt_convlab.dialogue.understanding import Target
from mlbt_convlab.model.inputs import LinkSpan
from mlbt_convlab.model.sequence import link_label

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?|&")
_CLAUSE_BREAK = re.compile(r"[,;:?!]|\. ")
_LETTERS_A_SLIP = 6
_SHORTEST_MISSPELT_WORD = 4
_SHORTEST_SHORT_FORM = 4


@dataclass(frozen=True)
class Link:
    """A span of text, and the values that it matches equally well.

    Attributes:
        start: Its first character.
        end: The character after its last.
        targets: The values.
        misspelt: Whether a word had to be corrected.
    """

    start: int
    end: int
    targets: tuple[Target, ...]
    misspelt: bool = False

    @property
    def span(self) -> LinkSpan:
        """What the encoder is shown of it: the slot, and the domain if there is only one."""
        domains = {target.domain for target in self.targets}
        return LinkSpan(
            self.start, self.end, link_label(domains.pop() if len(domains) == 1 else "", self.targets[0].slot)
        )


def _comparable(word: str) -> str:
    return "and" if word == "&" else word.replace("'", "")


def _words(text: str) -> list[str]:
    return [_comparable(word) for word in _WORD.findall(text)]


class Linker:
    """Knows the names, places and categories of one database. The longest match wins."""

    def __init__(self, database: Database, is_word: Callable[[str], bool]) -> None:
        """`is_word` tells English words, which are never taken for misspellings, from the rest."""
        self._schema, self._is_word = database.schema, is_word
        self._targets: dict[str, list[Target]] = {}
        self._beginnings: set[str] = set()
        self._known_words: set[str] = set()
        values = list(self._linkable_values(database))
        for target, spelling in values:
            self._add(target, self._full_forms(target, spelling))
        # A short form never hides another entity's full name.
        taken = set(self._targets)
        for target, spelling in values:
            if target.slot == NAME:
                self._add(target, [form for form in self._short_forms(spelling) if "".join(_words(form)) not in taken])
        self._vocabulary = SpellingIndex(sorted(self._known_words))
        self._corrected = lru_cache(4096)(self._correct)

    def _linkable_values(self, database: Database) -> Iterator[tuple[Target, str]]:
        for domain, columns in database.columns.items():
            if domain not in self._schema.slots or self._schema.domain(domain).on_demand:
                continue
            for slot in self._schema.slots[domain]:
                spec = self._schema.slot(slot)
                is_linkable = spec.type in (SlotType.NAME, SlotType.CATEGORY) or spec.role is SlotRole.IDENTIFIER
                if is_linkable and slot in columns:
                    for key, spelling in columns[slot].spellings.items():
                        yield Target(domain, slot, key), plain(spelling).removeprefix("the ")

    def _full_forms(self, target: Target, spelling: str) -> list[str]:
        spec = self._schema.slot(target.slot)
        if target.slot == NAME and spelling in self._schema.lexicon.ordinary_names:
            return []
        synonyms = [other for other, value in spec.value_synonyms.items() if spec.key(value) == target.key]
        # A turn is normalised before it is linked, which rewrites a name such as "Sun Inn" or "Table for Two".
        return [spelling, *synonyms, *([normalise(spelling)] if target.slot == NAME else [])]

    def _short_forms(self, name: str) -> list[str]:
        lexicon = self._schema.lexicon
        rest, _, last = name.rpartition(" ")
        is_town = last in lexicon.proper_nouns and " " not in rest
        short = rest if is_town else lexicon.without_ending(name)
        first, _, after = name.partition(" ")
        if first in lexicon.name_endings and (" " in after or not self._is_word(after)):
            short = after
        return [short] if len(short) >= _SHORTEST_SHORT_FORM and short not in lexicon.ordinary_names else []

    def _add(self, target: Target, forms: list[str]) -> None:
        for form in forms:
            words, joined = _words(form), ""
            self._known_words.update(words)
            for word in words:
                joined += word
                self._beginnings.add(joined)
            if joined and target not in self._targets.setdefault(joined, []):
                self._targets[joined].append(target)

    def _correct(self, word: str) -> str:
        if len(word) < _SHORTEST_MISSPELT_WORD or not word.isalpha():
            return word
        if word in self._known_words or word.removesuffix("s") in self._known_words or self._is_word(word):
            return word
        slips = 1 if len(word) < 2 * _LETTERS_A_SLIP - 3 else 2
        close = process.extractOne(word, self._vocabulary.near(word, slips), scorer=OSA.distance, score_cutoff=slips)
        return close[0] if close else word

    def knows(self, word: str) -> bool:
        """Whether `word` is part of a value in the tables."""
        return word in self._known_words

    def link(self, text: str) -> list[Link]:
        """The links of a normalised text, in order and without overlaps."""
        words, links, at = list(_WORD.finditer(text)), [], 0
        while at < len(words):
            link, length = self._longest(text, words, at)
            links += [link] if link else []
            at += length
        return links

    def _longest(self, text: str, words: list[re.Match[str]], first: int) -> tuple[Link | None, int]:
        """The longest link that starts at word `first`, and how many words it takes."""
        best, length, joined, slips = None, 1, "", 0
        for last in range(first, len(words)):
            if last > first and _CLAUSE_BREAK.search(text, words[last - 1].end(), words[last].start()):
                break
            word = _comparable(words[last][0])
            corrected = word if joined + word in self._beginnings else self._corrected(word)
            slips += 0 if corrected == word else 1
            joined += corrected
            targets = self._targets.get(joined) or self._inflected(joined, words[last][0])
            if targets and slips * _LETTERS_A_SLIP <= len(joined):
                best = Link(words[first].start(), words[last].end(), tuple(targets), misspelt=slips > 0)
                length = last - first + 1
            # A word may be the first half of one that the table writes without a space.
            if joined not in self._beginnings and last > first:
                break
        return best, length

    def _inflected(self, joined: str, last_word: str) -> list[Target]:
        """The values that `joined` is a plural or a possessive of. A station or an area has no plural."""
        targets = self._targets.get(joined.removesuffix("s"), []) or self._targets.get(joined.removesuffix("es"), [])
        if last_word.endswith("'s"):
            return targets
        roles = (SlotRole.KIND, SlotRole.IDENTIFIER)
        return [target for target in targets if self._schema.slot(target.slot).role in roles]
