"""Checking a dialogue's replies against the MultiWOZ database from their text alone.

It shares no logic with the agent's own checks, so that it can catch their mistakes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from mlbt_convlab.dialogue.database import Database

_FACTS = {
    "phone": r"\b01\d{9}\b",
    "postcode": r"\b(?:cb|pe)\d{2,3}[a-z]{1,2}\b",
    "price|entrance fee": r"\b[\d.]+ pounds?\b",
    "duration": r"\b\d+ minutes\b",
    "leave at": r"\b(?:leaves?|leaving|departs?|departing|departure time)(?: \w+){0,5}? (?:at|is) (\d\d:\d\d)",
    "arrive by": r"\b(?:arrives?|arriving|arrival time)(?: \w+){0,5}? (?:at|is) (\d\d:\d\d)",
    "area": r"\b(?:in|on) the (north|south|east|west|centre)\b",
    "price range": r"\b(cheap|moderate|expensive)\b",
    "stars": r"\b(\d)[ -]star",
}
_ABOUT_THE_SEARCH = re.compile(
    r"\b(there (are|is no)|sorry|i have no|have \d+ |found \d+ |we have|they are all|both|would you|any)\b"
)
_AMENITY = re.compile(r"(\bno |not (?:have |offer )?|n't (?:have |offer )?)?(?:free )?(parking|wifi|internet)")


def _faults(sentence: str, entities: Sequence[Mapping[str, str]], references: set[int]) -> Iterator[str]:
    for slots, pattern in _FACTS.items():
        for value in re.findall(pattern, sentence):
            if not any(entity.get(slot, "").lower() == value for entity in entities for slot in slots.split("|")):
                yield f"{slots} {value}"
    for denial, word in _AMENITY.findall(sentence):
        slot = "parking" if word == "parking" else "internet"
        if not any(entity.get(slot) == ("no" if denial else "yes") for entity in entities):
            yield slot
    for reference in re.findall(r"\b\d{8}\b", sentence):
        if int(reference) not in references:
            yield f"reference {reference}"


def audit(turns: Sequence[Mapping[str, str]], database: Database) -> list[str]:
    """Each unfilled placeholder, and each fact or reference that fits no entity that the system last named."""
    named = {domain: set(range(len(database.tables[domain]))) for domain in ("police", "hospital")}
    found = []
    for turn in turns:
        text = turn["system"].lower()
        named |= {domain: {row} for domain, row in database.mentions(text)}
        # This attraction's name is too ordinary to be a mention, except by its capitals.
        if "The Place" in turn["system"]:
            named["attraction"] = database.columns["attraction"]["name"].rows["place"]
        for train in re.findall(r"\btr\d{4}\b", text):
            named["train"] = database.columns["train"]["train id"].rows.get(train, set())
        entities = [database.tables[domain][row] for domain, rows in named.items() for row in rows]
        references = {row for domain in ("hotel", "restaurant", "train") for row in named.get(domain, ())}
        found += [f"placeholder in: {turn['system']}"] * ("[" in text)
        for sentence in re.split(r"(?<=[.?!]) ", text):
            if not _ABOUT_THE_SEARCH.search(sentence) and "taxi" not in text:
                found += [f"{fault} in: {turn['system']}" for fault in _faults(sentence, entities, references)]
    return found
