"""What is special to MultiWOZ. Each entry applies only where a dataset has that domain or slot."""

import json
import re
from typing import Any

DATASET = "multiwoz21"
DOMAINS = ("attraction", "hospital", "hotel", "police", "restaurant", "taxi", "train")

TAXI = "taxi"
TAXI_RECEIPT = ("type", "phone")
TAXI_PLACES = ("departure", "destination")
LEAVE, ARRIVE = "leave at", "arrive by"
BOUNDS = (LEAVE, ARRIVE)
TIME_SLOTS = (*BOUNDS, "book time")

NAME_SLOTS = {"train": "train id", "hospital": "department"}
"""The slot that identifies an entity, where it is not `name`."""
NEEDED_TO_OFFER = {"train": ("departure", "destination", "day")}
"""Slots without which no single entity is worth offering."""
POINTER_STARTS = {"train": (1, 3, 6, 11, 41)}
"""The least count in each database pointer bucket after the empty one, where it is not 1 to 5."""

AMENITIES = {"parking": r"parking", "internet": r"internet|wifi|wi - fi"}
"""Yes-or-no columns, which replies express in words instead of placeholders."""
ANY_AMENITY = "|".join(AMENITIES.values())

NAME_ENDINGS = r" (guest house|guesthouse|hotel|restaurant|bed and breakfast|lodge guest house)$"
"""Endings that speakers leave off a venue's name."""
COMMON_WORDS = {"place", "bridge", "ask", "j", "cambridge lodge", "riverside"}
"""Short forms of names that are too ordinary to count as a mention."""

SYNONYMS = {
    "center": "centre",
    "central": "centre",
    "mutliple sports": "multiple sports",
    "moderately": "moderate",
    "moderately priced": "moderate",
    "moderate priced": "moderate",
    "guest house": "guesthouse",
    "night club": "nightclub",
    "swimming pool": "swimmingpool",
    "concert hall": "concerthall",
    "theater": "theatre",
}
"""Other spellings of the database's values."""
READABLE = {"swimmingpool": "swimming pool", "concerthall": "concert hall"}

QUESTION_CUES = {
    "area": r"area|(part|side|section|end) of (the )?(town|city)|location|where in",
    "price range": r"price|budget",
    "food": r"food|cuisine|(type|kind) of restaurant",
    "type": r"(type|kind|sort)s?",
    "stars": r"stars?|rating",
    "name": r"the name",
    "day": r"day|date|when (would|will|do|are) you (\w+ ){0,3}travel\w*",
    "book day": r"days?(?! (will|would|do|are) you (\w+ ){1,2}stay)|date|when",
    "book stay": r"many (nights|days)|how long|length|number of (nights|days)|shorter",
    "book people": r"how many(?! (nights|days|stars))|number of (people|tickets|guests)|size",
    "book time": r"time|when",
    "departure": r"where (\w+ ){1,7}(from|depart\w*|leav\w+|picked up)|(leaving|departing|depart|leave|coming) from"
    r"|departure (site|location|station|city|point|and)|pick ?up location",
    "destination": r"destination|where (\w+ ){1,6}(go|going|headed|heading|travel\w* to)|going to \?|where to",
    "leave at": r"(time|when) (\w+ ){0,8}(leave|leaving|depart|departing|travel|traveling|picked up|pick you up)"
    r"|(departure|leave|pick ?up) (or \w+ )?time|(leave|depart) (by|at|after)",
    "arrive by": r"(time|when) (\w+ ){0,10}(arrive|arriving)|arriv\w+ (or \w+ )?time|arrive by",
    **AMENITIES,
}
"""How a question asks for a slot. Other slots are recognised by their own name."""

REQUEST_CUES = {
    "phone": r"phone|contact|telephone|their number",
    "postcode": r"post ?code|postal|zip",
    "ref": r"reference|confirmation",
    "entrance fee": r"fee|admission|cost",
    "duration": r"travel time|how long|duration",
    "price": r"price|cost|how much|fare",
    "train id": r"\bid\b|train number",
}
"""How a user asks for a slot, to repair missing request labels. Other slots go by their own name."""

_NUMBER = r"\b(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|zero)"
VALUE_PATTERNS = {
    "ref": r"\b(?-i:(?=[A-Z]*\d|[A-Z]{8}\b)(?!TR\d{4})[A-Z\d]{8})\b",
    "phone": r"\b0\d{4}[ -]?\d{3}[ -]?\d{2,3}\b",
    "postcode": r"\b(?:cb|pe)\d{1,2} ?\d[a-z]{2}\b|\bc\.b\.? ?\d{1,2},? ?\d ?[a-z]\.[a-z]\b",
    "train id": r"\btr ?\d{3,4}\b",
    "price": r"£?\b\d+(?:\.\d\d?)? ?(?:pounds?|gbp)\b",
    "entrance fee": rf"£?{_NUMBER}(?:\.\d\d?)? ?(?:pounds?|gbp)\b",
    "duration": r"\b\d+ minutes?\b",
    "stars": rf"{_NUMBER}(?=[ -]stars?\b)",
    "book people": rf"{_NUMBER}(?= (?:people|person|guests?|adults?|(?:train )?tickets?|seats?)\b)",
    "book stay": rf"{_NUMBER}(?= (?:nights?|days?)\b)",
    "choice": rf"(?:(?<=there are )|(?<=i have )|(?<=we have )|(?<=found )){_NUMBER}(?= [a-z])",
}
"""The look of values that need no table. An earlier entry wins an overlap."""

NOT_VALUES = re.compile(
    r"free (to (?!enter|get|visit)|park|wi|internet)|cambridge (town ?info|system)|(?<=info )cent", re.IGNORECASE
)
"""Phrases that only begin like a value."""

REWORDED = {
    re.compile(
        r"[,.]? ?(and )?(the|your) total (fee|cost|price) (is|of|will be) .{0,40}?payable at the (train )?station"
        r"|the table will be (reserved|held) for 15 minutes\.?",
        re.IGNORECASE,
    ): "",
    re.compile(r"(the )?addens?brooke?'?s?( hospital)?", re.IGNORECASE): "the hospital",
}
"""Stock phrases of the corpus that no table supports, and what replaces them."""

UNFOUNDED_WORDS = """affordable airport alpha anthropology archaeology art botanic bunch campus centrally cheaper church
    churches club college complimentary daily dozens eastside gallery hourly hundred inexpensive liverpool london milton
    museum music northern online park parkside pool pools sports st street tons upscale western""".split()
"""Pieces of names and descriptions, which a reply may give only through a placeholder."""

_ABSENT_FROM_RELEASE = {
    "hospital": {"address": "hills rd , cambridge", "postcode": "cb20qq"},
    "police": {"postcode": "cb11jg"},
}


def completed_table(domain: str, rows: Any) -> Any:
    """A table of ConvLab's PyPI release, as ConvLab's repository has it."""
    if not isinstance(rows, list):
        return rows
    return [
        {**_ABSENT_FROM_RELEASE.get(domain, {}), **row}
        | ({"type": "multiple sports"} if row.get("type") == "mutliple sports" else {})
        for row in rows
    ]


_TAXIS = {
    "taxi_colors": "black white red yellow blue grey".split(),
    "taxi_types": "toyota skoda bmw honda ford audi lexus volvo volkswagen tesla".split(),
}


def mended_files(files: dict[str, bytes]) -> dict[str, bytes]:
    """The corpus's own taxi file is not valid JSON, and two of its tables lack what ConvLab adds to them."""
    mended = {"taxi_db.json": _TAXIS}
    for domain in _ABSENT_FROM_RELEASE:
        if content := files.get(f"{domain}_db.json"):
            mended[f"{domain}_db.json"] = completed_table(domain, json.loads(content))
    return {name: json.dumps(table).encode() for name, table in mended.items()}


def taxi_rows(table: dict[str, list[str]]) -> list[dict[str, str]]:
    """The taxi file lists colours and makes instead of rows."""
    return [{"type": f"{colour} {make}"} for colour in table["taxi_colors"] for make in table["taxi_types"]]
