"""Preparing a user's turn for the network, and keeping what that would otherwise lose."""

import re
from dataclasses import dataclass, field
from datetime import date

from mlbt_convlab.dialogue.clock import standardise_times
from mlbt_convlab.dialogue.text import normalise, plain
from mlbt_convlab.dst.dates import DatedText, resolve_dates

_HALF_DAY_FOLLOWS = r"(?! ?[ap]\.?m\b| in the | at night| tonight)"
_CAPITALISED = r"[A-Z][a-z][\w'’]*"
_NOT_A_PERSON = r"(?<!under )(?<!name is )(?<!name of )(?<!this is )(?<!I'm )(?<!I am )(?!Mrs?\b|Ms\b|Dr\b)"
_PROPER_NAME = re.compile(
    rf"(?<=[a-z,] ){_NOT_A_PERSON}{_CAPITALISED}(?:(?: of| of the)? {_CAPITALISED})+|(?<= the ){_CAPITALISED}"
)
_FILLER = re.compile(r"\b(?:um+|uh+|erm+),? (?=\w)(?!oh\b|huh\b)")
_NO_PLACE = r"(?:Town|City|Jan|Feb|March|April|May|June|July|Aug|Sep|Oct|Nov|Dec|England|Britain)"
_PLACE = re.compile(
    rf"(?<!interested)(?<!stay) in (?!{_NO_PLACE})({_CAPITALISED}(?: {_CAPITALISED})*)(?=[.,?!]|$| [a-z]{{2,4}} )"
)
_TWELVE_HOUR = re.compile(rf"(?<![\d:.])[1-9][:.][0-5]\d\b{_HALF_DAY_FOLLOWS}")
_SPOKEN_HOUR = re.compile(
    rf"\b(?:half past|half(?! past)|quarter (?:past|to)) \w+\b{_HALF_DAY_FOLLOWS}|\w+ o'? ?clock{_HALF_DAY_FOLLOWS}"
)


@dataclass(frozen=True)
class Utterance:
    """A user's turn.

    Attributes:
        text: The normalised text.
        derived_days: The weekdays in it that stand for a date.
        invalid_dates: The dates that could not be read.
        proper_names: The runs of words that the user capitalised as a name, in lower case.
        place: The capitalised words that follow "in", in lower case.
        twelve_hour_times: The times in it that were written with no sign of the half of the day.
    """

    text: str
    derived_days: list[str] = field(default_factory=list)
    invalid_dates: list[str] = field(default_factory=list)
    twelve_hour_times: list[str] = field(default_factory=list)
    proper_names: list[str] = field(default_factory=list)
    place: str = ""


def prepare(text: str, today: date | None = None) -> Utterance:
    """Normalise `text`. Its dates become weekdays if `today` is known, and otherwise stay as they are."""
    names = [] if text.istitle() else [plain(name) for name in _PROPER_NAME.findall(text)]
    place = None if text.istitle() else _PLACE.search(text)
    text = _FILLER.sub("", plain(text))
    dated = resolve_dates(text, today) if today else DatedText(text)
    unmarked = _TWELVE_HOUR.findall(dated.text) + _SPOKEN_HOUR.findall(dated.text)
    return Utterance(
        normalise(dated.text),
        dated.weekdays,
        dated.invalid,
        list(map(standardise_times, unmarked)),
        names,
        plain(place[1]) if place else "",
    )
