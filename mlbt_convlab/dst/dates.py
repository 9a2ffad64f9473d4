"""Dates. A booking has only a weekday, so each date in a turn is rewritten as its own before the network reads it."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from mlbt_convlab.dialogue.clock import COUNT_CUES, NUMBER_WORDS
from mlbt_convlab.dialogue.text import DAYS

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)"
)
_ORDINAL_WORDS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()
_ORDINALS = {word: number for number, word in enumerate(_ORDINAL_WORDS, 1)}
_ORDINALS |= {f"twenty {word}": 20 + number for number, word in enumerate(_ORDINAL_WORDS[:9], 1)}
_ORDINALS |= {"thirtieth": 30, "thirty first": 31}
_SPELT_ORDINAL = "|".join(word.replace(" ", "[ -]") for word in sorted(_ORDINALS, key=len, reverse=True))
_SPELT_DAY = re.compile(
    rf"\b(?:{_SPELT_ORDINAL})(?= of {_MONTH}\b)|(?P<month>\b{_MONTH} (?:the )?)(?:{_SPELT_ORDINAL})\b"
)
_SUFFIX, _YEAR = r"(?:st|nd|rd|th)", r"(?:,? 20\d\d\b)?"
_NO_UNIT = r"(?![:.]\d| ?[ap]\.?m\b| (?:people|nights?|guests|of us))"
_DATE = re.compile(
    rf"(?:\b(?P<weekday>{'|'.join(DAYS)}),? )?(?:\bthe )?\b(?P<date>"
    rf"(?<![:.])\d\d?{_SUFFIX}? ?(?:of )?{_MONTH}\b(?! (?:be|come|join|have|need)\b){_YEAR}"
    rf"|{_MONTH}\.? (?:the )?\d\d?{_SUFFIX}?\b{_NO_UNIT}{_YEAR}"
    r"|\d{4}-\d\d-\d\d\b|(?!24/7)\d\d?/\d\d?(?:/\d\d(?:\d\d)?)?\b(?! star)|\d\d?[.-]\d\d?[.-]20\d\d\b"
    rf"|(?:(?<=on the )|(?<=for the )|(?<=from the )|(?<=day the ))"
    rf"\d\d?{_SUFFIX}\b(?! (?:one|option|floor|place|{COUNT_CUES['modifiers']}))"
    r")"
)
_NUMERIC = re.compile(r"(\d\d?)[/.-](\d\d?)\b")
_RELATIVE = re.compile(
    r"\b(?:(?:the )?day after tomorrow|tomorrow|tmrw|today|tonight|this (?:evening|afternoon|morning)"
    rf"|in (?P<days>\d\d?|{'|'.join(NUMBER_WORDS)}) days(?:'? time)?)\b(?!')"
)
_IN_PASSING = re.compile(
    r"\b(help\w*|assist\w*|information|info|hurry|rush|busy|all|everything|else|enough|are you)\b"
    r"(?! .*\b(book|reserv|leav|arriv|travel|go))( [\w']+){0,5} $"
)
_DAY_NUMBER, _UNTIL = rf"\d\d?{_SUFFIX}?", r"(?: ?- ?| (?:to|until|till|through) (?:the )?)"
_RANGE = re.compile(
    rf"\b(?P<before>{_MONTH}) (?P<first>{_DAY_NUMBER}){_UNTIL}(?P<last>{_DAY_NUMBER})\b{_NO_UNIT}(?! (?:of )?{_MONTH})"
    rf"|(?<![\w:./-])(?P<start>{_DAY_NUMBER}){_UNTIL}(?P<end>{_DAY_NUMBER}) (?:of )?(?P<after>{_MONTH})\b"
)
_WEEKDAY = re.compile("|".join(DAYS))
_MONTHS_A_YEAR = 12


@dataclass
class DatedText:
    """A text with weekdays in place of its dates.

    Attributes:
        text: The new text.
        weekdays: The weekdays that were worked out.
        invalid: The dates that do not exist, are past, could be two days, or contradict their weekday.
    """

    text: str
    weekdays: list[str] = field(default_factory=list)
    invalid: list[str] = field(default_factory=list)


def _in_digits(found: re.Match[str]) -> str:
    month = found["month"] or ""
    return f"{month}{_ORDINALS[found[0].removeprefix(month).replace('-', ' ')]}th"


def _as_two_dates(found: re.Match[str]) -> str:
    """Both ends of "12-14 March" get the month. An end that comes before its start is left as it is."""
    month, first, last = (
        found["before"] or found["after"],
        found["first"] or found["start"],
        found["last"] or found["end"],
    )
    is_in_order = int(first.rstrip("stndrh")) < int(last.rstrip("stndrh"))
    return f"{first} {month} to {last} {month}" if is_in_order else found[0]


def _next_date(words: str, today: date) -> date | None:
    """The first such date from today on, or None if there is not just one."""
    if numeric := _NUMERIC.match(words):
        first, second = map(int, numeric.groups())
        if first != second and max(first, second) <= _MONTHS_A_YEAR:
            return None
        words = f"{min(first, second)}/{max(first, second)}{words[numeric.end() :].replace('.', '/').replace('-', '/')}"
    step = relativedelta(months=1) if re.fullmatch(rf"\d+{_SUFFIX}", words) else relativedelta(years=1)
    for start in (today, today + step):
        try:
            found = parser.parse(words.replace("the ", ""), default=datetime(start.year, start.month, 1)).date()
        except (ValueError, OverflowError):
            continue
        # The parser takes an impossible day, such as 45, for a year.
        if found >= today and re.search(rf"(?<!\d)0?{found.day}(?!\d)", words):
            return found
    return None


def _days_ahead(found: re.Match[str]) -> int:
    if found["days"]:
        return NUMBER_WORDS.get(found["days"]) or int(found["days"].replace("zero", "0"))
    if "after" in found[0]:
        return 2
    return 1 if found[0] in ("tomorrow", "tmrw") else 0


def resolve_dates(text: str, today: date) -> DatedText:
    """Rewrite the dates in `plain` text, counting from `today`."""
    dated = DatedText(text)

    def absolute(found: re.Match[str]) -> str:
        day = _next_date(found["date"], today)
        if day is None or found["weekday"] not in (None, DAYS[day.weekday()]):
            dated.invalid.append(found[0])
            return "that date"
        dated.weekdays.append(DAYS[day.weekday()])
        return dated.weekdays[-1]

    def relative(found: re.Match[str]) -> str:
        if found[0] == "today" and _IN_PASSING.search(found.string, 0, found.start()):
            return found[0]
        dated.weekdays.append(DAYS[(today + timedelta(_days_ahead(found))).weekday()])
        # "Tonight" also says which half of the day an hour is in.
        return f"tonight on {dated.weekdays[-1]}" if found[0] in ("tonight", "this evening") else dated.weekdays[-1]

    dated.text = _DATE.sub(absolute, _RANGE.sub(_as_two_dates, _SPELT_DAY.sub(_in_digits, text)))
    if not _WEEKDAY.search(text) or "tomorrow" in text:
        dated.text = _RELATIVE.sub(relative, dated.text)
    return dated
