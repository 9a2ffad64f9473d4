"""Bringing typed text to the form that the network reads, in training and in use."""

import re
import textwrap
import unicodedata

from mlbt_convlab.dialogue.clock import COUNT_CUES, NUMBER_WORDS, standardise_times
from mlbt_convlab.errors import TurnError

MAX_TURN_CHARACTERS = 5000
_PASSAGE_CHARACTERS = 320
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_PUNCTUATION = str.maketrans("‘’‚`´ʼ“”„«»–—‑", "''''''\"\"\"\"\"---")
_DAYS_BY_START = {day[:3]: day for day in DAYS}
_SHORT_DAY = re.compile(
    r"(?<!\bthe )(?<!\bi )(?<!\bwe )(?<!\bbe )(?<!')\b(mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)\b(?! down)"
)
_NUMBER = "|".join(list(NUMBER_WORDS)[2:])
_COUNT = re.compile(
    rf"\b(?:{_NUMBER})(?=[ -](?:(?:{COUNT_CUES['modifiers']}) )?(?:{COUNT_CUES['nouns']})\b)"
    rf"|(?:(?<=\bfor )|(?<=\bof )|(?<=\bbe ))(?:{_NUMBER})\b(?! two)"
    rf"|^(?:{_NUMBER})(?=\W*(?:please|thanks)?\W*$)"
)


def _plain_character(character: str) -> str:
    """Nothing for an accent or an invisible mark, and a space for a control character or a symbol."""
    kind = unicodedata.category(character)
    if kind in ("Mn", "Me", "Cf"):
        return ""
    return " " if kind[0] == "C" or kind in ("So", "Sk") else character


def plain(text: str) -> str:
    """Lower case, with straight quotes, single spaces, and no accents or emoji."""
    if not (text.isascii() and text.isprintable()):
        decomposed = unicodedata.normalize("NFKD", text.translate(_PUNCTUATION))
        text = "".join(map(_plain_character, decomposed))
    return " ".join(text.lower().split())


def normalise(text: str) -> str:
    """`plain` text with times, counts and days written one way."""
    text = standardise_times(plain(text))
    text = _COUNT.sub(lambda match: str(NUMBER_WORDS[match[0]]), text)
    return _SHORT_DAY.sub(lambda match: _DAYS_BY_START[match[0][:3]], text)


def check_turn(text: object) -> str:
    """`text`, if it is text of a length that a turn may have. Raises `TurnError` otherwise."""
    if not isinstance(text, str):
        raise TurnError(f"A turn must be text or a list of acts, not {type(text).__name__}")
    if len(text) > MAX_TURN_CHARACTERS:
        raise TurnError(f"The turn has {len(text):,} characters; the limit is {MAX_TURN_CHARACTERS:,}")
    return text


def passages(text: str) -> list[str]:
    """A turn in pieces of ordinary length, cut between sentences where it can be."""
    if len(text) <= _PASSAGE_CHARACTERS:
        return [text]
    pieces = [""]
    for sentence in re.split(r"(?<=[.?!]) ", text):
        for piece in textwrap.wrap(sentence, _PASSAGE_CHARACTERS):
            if pieces[-1] and len(pieces[-1]) + len(piece) > _PASSAGE_CHARACTERS // 2:
                pieces.append("")
            pieces[-1] = f"{pieces[-1]} {piece}".lstrip()
    return pieces
