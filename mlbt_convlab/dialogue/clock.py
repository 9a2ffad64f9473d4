"""Times of day, as people write them and as the state holds them (24-hour `HH:MM`)."""

import re
from pathlib import Path

import yaml

MINUTES_A_DAY = 24 * 60
_NUMBER_NAMES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
NUMBER_WORDS = {word: number for number, word in enumerate(_NUMBER_NAMES.split())}
_COUNT_WORDS = yaml.safe_load(Path(__file__).with_name("counts.yaml").read_bytes())
COUNT_CUES: dict[str, str] = {kind: "|".join(words) for kind, words in _COUNT_WORDS.items()}
"""For each list of counts.yaml, a pattern for any of its words."""
_MINUTE_WORDS = {
    "quarter": 15, "half": 30, "five": 5, "ten": 10, "fifteen": 15, "twenty": 20,
    "twenty five": 25, "thirty": 30, "forty": 40, "forty five": 45, "fifty": 50,
}  # fmt: skip
_LATEST_AFTERNOON_GUESS = 7
"""A spoken hour up to this one, with nothing to say otherwise, is after noon."""

_HOUR = r"(?P<hour>[01]?\d|2[0-4]|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_HALF_DAY = r" ?(?P<half>[ap]\.m\b\.?|[ap]m\b|in the (?:morning|afternoon|evening)|at night|tonight)"
_NOT_A_TIME = rf"(?! ?(?:{COUNT_CUES['not_after_a_time']}|\d|[.:]\d))"
_SPOKEN = [
    rf"\b(?:a )?(?P<offset>quarter|half|twenty[ -]five|twenty|ten|five) (?P<way>past|after|to) {_HOUR}\b"
    rf"{_NOT_A_TIME}(?: o'? ?clock)?(?:{_HALF_DAY})?",
    rf"\b(?P<offset>half) {_HOUR}\b(?:{_HALF_DAY})?",
    rf"\b{_HOUR}[ -](?P<offset>fifteen|thirty|forty[ -]five|forty|fifty)\b(?:{_HALF_DAY})?",
    rf"(?<![:.\d])\b{_HOUR} ?o'? ?clock(?:{_HALF_DAY})?",
]
_WRITTEN = [
    r"(?:(?<=\bat )|(?<=\bby )|(?<=\bfrom )|(?<=\bafter )|(?<=\bbefore ))(?P<hour>[01]\d|2[0-3])(?P<minute>[0-5]\d)\b",
    rf"(?<![:.\d])\b{_HOUR}(?:[:. ]?(?P<minute>[0-5]\d))?{_HALF_DAY}",
    rf"(?<![:.\d£$])\b{_HOUR}[:.h](?P<minute>[0-5]\d)\b{_NOT_A_TIME}",
    r"(?<![:.\d])\b(?P<hour>1[3-9]|2[0-3]|[01]\d(?=\d\d))(?P<minute>[0-5]\d)?(?:h|hrs)\b",
]
_SPOKEN_PATTERNS = list(map(re.compile, _SPOKEN))
_WRITTEN_PATTERNS = list(map(re.compile, _WRITTEN))
_MAY_HOLD_TIME = re.compile(r"\d|half|quarter|past|clock|[ap]\.?m\b|noon|mid|morning|evening|night|fif|ty\b|[en] to ")
_NOON = re.compile(r"\b(?:12 )?(?:noon|midday)\b")
_STANDARD = re.compile(r"(\d\d?):(\d\d)")


def clock_time(total: int) -> str:
    """Minutes since midnight, as `HH:MM`."""
    return f"{total // 60:02}:{total % 60:02}"


def _hour(match: re.Match[str], is_spoken: bool) -> int:
    """The hour on the 24-hour clock."""
    hour = NUMBER_WORDS.get(match["hour"]) or int(match["hour"])
    half_day = match.groupdict().get("half") or ""
    if half_day.startswith(("am", "a.m")) or "morning" in half_day:
        return 0 if hour == 12 else hour
    is_after_noon = half_day or (is_spoken and hour <= _LATEST_AFTERNOON_GUESS)
    return hour + 12 if is_after_noon and hour < 12 else hour


def _from_spoken(match: re.Match[str]) -> str:
    parts = match.groupdict()
    on_the_hour = 60 * _hour(match, is_spoken=True)
    offset = _MINUTE_WORDS[parts["offset"].replace("-", " ")] if "offset" in parts else 0
    if parts.get("way") == "to":
        return clock_time((on_the_hour - offset) % MINUTES_A_DAY)
    return clock_time(on_the_hour + offset)


def _from_written(match: re.Match[str]) -> str:
    return clock_time(60 * _hour(match, is_spoken=False) + int(match["minute"] or 0))


def standardise_times(text: str) -> str:
    """Rewrite every time in lower-case `text` as `HH:MM`."""
    if not _MAY_HOLD_TIME.search(text):
        return text
    text = _NOON.sub("12:00", text)
    for pattern in _SPOKEN_PATTERNS:
        text = pattern.sub(_from_spoken, text)
    for pattern in _WRITTEN_PATTERNS:
        text = pattern.sub(_from_written, text)
    return text


def standard_time(value: str) -> str:
    """A slot value that is known to be a time, so that a bare `7` or `1930` is one too."""
    if value.isdecimal() and len(value) in (3, 4):
        value = f"{value[:-2]}:{value[-2:]}"
    elif value in NUMBER_WORDS or (value.isdecimal() and len(value) < 3 and int(value) <= 24):
        value += " o'clock"
    return standardise_times(value)


def minutes(value: str) -> int | None:
    """Minutes since midnight, or None if `value` holds no `H:MM`."""
    match = _STANDARD.search(value.replace(" ", ""))
    return int(match[1]) * 60 + int(match[2]) if match else None
