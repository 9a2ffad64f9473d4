"""Names that are in no table, as another policy's offers may be. A word that is not English gives them away."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from mlbt_convlab.dialogue.schema import Lexicon

_NO_NAME_WORD = (
    r"(?:is|has|was|would|will|does|serves|meets|matches|fits|offers|which|that|who|it|i|in|on|at|for|to|of|or|and|"
    r"as|with|from|by|if|but|are|can|please|located|sounds?|available|instead|too|also|the|an?|suits|costs|happens|\w+ly)\b"
)
_USERS_CUE = r"(?:called|named|about|(?:information|info|details) (?:on|for|of)|look\w* for|it's)"
_SYSTEMS_CUE = r"(?:called|named|about|recommend|suggest|have|try|like|booked|for|at|is|of)"
_NO_VENUE = re.compile(r"\b(cuisine|road|street|lane|avenue|way|rd|st|drive|row|square|parade|station|airport)$")
_SHORTEST_WORD = 5


class UnlistedNames:
    """Finds a name by the words that introduce it, if its first word is neither English nor a slip away from that."""

    def __init__(self, lexicon: Lexicon, words: Iterable[str], is_known: Callable[[str], bool]) -> None:
        """`words` are the English ones, and `is_known` accepts those and the words of the tables."""
        self._words, self._is_known = [word for word in words if word.isalpha()], is_known
        further_word = rf"(?:{lexicon.ending_pattern}\b| (?!{_NO_NAME_WORD})[a-z]+\b)"
        name = rf"(?P<name>(?P<first>[a-z]{{{_SHORTEST_WORD},}})\b{further_word}{{0,3}})"
        self._by_user = re.compile(rf"\b{_USERS_CUE} (?:the )?(?={name})")
        self._by_system = re.compile(rf"(?:^|[.!?,] |\b{_SYSTEMS_CUE} )(?:the )?(?={name})")
        self._is_foreign = lru_cache(4096)(self._check)

    def _check(self, word: str) -> bool:
        return (
            not self._is_known(word)
            and not self._is_known(word.removesuffix("s"))
            and not process.extractOne(word, self._words, scorer=OSA.distance, score_cutoff=1)
        )

    def _find(self, pattern: re.Pattern[str], text: str) -> list[str]:
        names = [found["name"] for found in pattern.finditer(text) if self._is_foreign(found["first"])]
        return [name for name in names if not _NO_VENUE.search(name)]

    def asked_for(self, text: str) -> list[str]:
        """Those that a user's normalised turn asks for."""
        return self._find(self._by_user, text)

    def offered(self, text: str) -> list[str]:
        """Those that a system's normalised turn speaks of."""
        return self._find(self._by_system, text)
