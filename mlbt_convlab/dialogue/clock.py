"""Times of day, as people write them and as the state holds them (24-hour `HH:MM`)."""

import re

MINUTES_A_DAY = 24 * 60
NUMBER_WORDS = {
    word: number
    for number, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty".split()
    )
}
_MINUTE_WORDS = {
    "quarter": 15, "half": 30, "five": 5, "ten": 10, "fifteen": 15, "twenty": 20,
    "twenty five": 25, "thirty": 30, "forty": 40, "forty five": 45, "fifty": 50,
}  # fmt: skip
_LATEST_AFTERNOON_GUESS = 7
"""A spoken hour up to this one, with nothing to say otherwise, is after noon."""

_HOUR = r"(?P<hour>[01]?\d|2[0-4]|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_HALF_DAY = r" ?(?P<half>[ap]\.m\b\.?|[ap]m\b|in the (?:morning|afternoon|evening)|at night|tonight)"
_NOT_A_TIME = r"(?! ?(?:pounds?|gbp|people|nights?|stars?|days?|guests?|tickets?|\d|[.:]\d))"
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
]
_PATTERNS = [(re.compile(pattern), pattern in _SPOKEN) for pattern in _SPOKEN + _WRITTEN]
_MAY_HOLD_TIME = re.compile(r"\d|half|quarter|past|clock|[ap]\.?m\b|noon|mid|morning|evening|night|fif|ty\b|[en] to ")
_NOON = re.compile(r"\b(?:12 )?(?:noon|midday)\b")
_STANDARD = re.compile(r"(\d\d?):(\d\d)")


def clock_time(total: int) -> str:
    """Minutes since midnight, as `HH:MM`."""
    return f"{total // 60:02}:{total % 60:02}"


def _standard(match: re.Match[str], spoken: bool) -> str:
    parts = match.groupdict()
    hour = NUMBER_WORDS.get(parts["hour"]) or int(parts["hour"])
    half = parts.get("half") or ""
    if half.startswith(("am", "a.m")) or "morning" in half:
        hour = 0 if hour == 12 else hour
    elif hour < 12 and (half or (spoken and hour <= _LATEST_AFTERNOON_GUESS)):
        hour += 12
    offset = _MINUTE_WORDS[parts["offset"].replace("-", " ")] if parts.get("offset") else int(parts.get("minute") or 0)
    total = hour * 60 + offset if parts.get("way") != "to" else (hour * 60 - offset) % MINUTES_A_DAY
    return clock_time(total)


def standardise_times(text: str) -> str:
    """Rewrite every time in lower-case `text` as `HH:MM`."""
    if not _MAY_HOLD_TIME.search(text):
        return text
    text = _NOON.sub("12:00", text)
    for pattern, spoken in _PATTERNS:
        text = pattern.sub(lambda match, spoken=spoken: _standard(match, spoken), text)  # type: ignore[misc]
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
