"""Counting a party that the user describes, as in "me, my wife and our two boys" or "three couples"."""

import re

from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.understanding import ValueMention
from mlbt_convlab.dst.draft import Draft

_COUNT = rf"(?:\d\d?|{'|'.join(NUMBER_WORDS)})"
_AND = r",? (?:and|n|plus|with|&) |, | ?\+ ?"
_SELF = r"(?:me|myself)"
_KNOWN_PERSON = rf"{_SELF}|i|my|our|his|her|their|us|them|mr|mrs|ms|miss|dr|prof\w*"
_NO_PERSON = r"(?!night|day|table|room|car|dog|bag|high ?chair|ticket|seat|booking|reservation|for\b|on\b|at\b)"
_MEMBER = (
    rf"(?:{_SELF}|(?:the )?{_COUNT} of (?:us|them)|(?:mr|mrs|ms|miss|dr|prof\w*)\.? [a-z]+"
    rf"|(?:(?:my|our|his|her|their|the) (?:{_COUNT} )?|(?:{_COUNT}|an?) (?:of (?:my|our) )?){_NO_PERSON}[a-z]+)"
)
_LISTED = re.compile(rf"(?<![:.])\b{_MEMBER}(?:(?:{_AND})(?:{_MEMBER}|i(?! (?:need|want|would|will|am)\b)))+\b(?!')")
_AND_I = re.compile(r"(?:^|(?<=[.!,] ))my [a-z]+ and i\b")
_GROUPS = {"half a dozen": 6, "dozen": 12, "couple": 2, "pair": 2, "both": 2, "parents": 2, "twins": 2, "trio": 3}
_GROUP = re.compile(rf"\b(?:{'|'.join(_GROUPS)})")
_IN_PAIRS = re.compile(rf"\b{_COUNT} (?:couples|pairs)\b")
_AGE = re.compile(rf"\b{_COUNT}[ -](?:year|month)s?[ -]old\b|\baged? {_COUNT}")
_UNCOUNTED = re.compile(r"(?:[^su']s|children|family|people|team|group|party|everyone|\bus|them)$")
_TOTAL = re.compile(
    rf"(?:{_AND}){_MEMBER}\W+(?:so )?(?P<count>{_COUNT}) (?:of us |people )?(?:in total|in all|altogether|total)\b"
)
_OTHER_UNIT = re.compile(r" (?:\w+ )?(?:week|fortnight|day|hour|room|table)s?\b")
_ALONE = re.compile(rf"\b(?:(?:just|only) (?:for )?{_SELF}|on my own|by myself|for myself|alone|solo)\b")


def head_count(words: str) -> int | None:
    """How many people `words` describe, or None if any part of the party has no number."""
    counted, _, _ = words.partition(" includ")
    sizes = [_member_size(member) for member in re.split(_AND, counted)]
    return None if None in sizes else sum(filter(None, sizes))


def _member_size(member: str) -> int | None:
    counts = re.findall(rf"\b{_COUNT}\b", _AGE.sub("", member))
    group = _GROUP.search(member)
    if len(counts) > 1:
        return None
    if counts:
        count = int(NUMBER_WORDS.get(counts[0], counts[0]))
        return count * 2 if _IN_PAIRS.search(member) else count
    if group:
        return _GROUPS[group[0]]
    return None if _UNCOUNTED.search(member) else 1


def is_alone(text: str) -> bool:
    """Whether the turn says "just me", which is as plain as the number 1."""
    return bool(_ALONE.search(text)) and not _LISTED.search(text)


def described_party(draft: Draft, slot: str) -> str | None:
    """The size of the party, if the turn describes one. A total that it states beside that holds."""
    text = draft.turn.text
    if total := _TOTAL.search(text):
        return str(NUMBER_WORDS.get(total["count"], total["count"]))
    counts = [one for one in draft.turn.mentions if one.slot == slot and one.is_wish]
    for start, end in _descriptions(draft, slot):
        totals = [one for one in counts + _bare_counts(draft, slot) if not start <= one.start < end]
        if not totals and (size := head_count(text[start:end])):
            return str(size)
    return "1" if is_alone(text) and not counts else None


def _bare_counts(draft: Draft, slot: str) -> list[ValueMention]:
    """The numbers with no unit that the tracker took for the party."""
    pair = draft.domain, slot
    counts = [one for one in draft.evidence(pair, draft.new_values().get(pair, "")) if one.is_wish]
    return [one for one in counts if not _OTHER_UNIT.match(draft.turn.text, one.end)]


def _descriptions(draft: Draft, slot: str) -> list[tuple[int, int]]:
    """The spans that list people or count them in pairs, longest first."""
    text, turn, spans = draft.turn.text, draft.turn, []
    for mention in turn.mentions:
        if mention.type is SlotType.TEXT and mention.is_wish and _is_a_party(mention.value):
            spans.append((mention.start, mention.end))
    for found in [*_LISTED.finditer(text), *_IN_PAIRS.finditer(text), *_AND_I.finditer(text)]:
        inside = [one for one in turn.mentions if found.start() <= one.start < found.end()]
        is_people = re.search(rf"\b(?:{_SELF}|i)\b", found[0]) or _are_all_people(draft, found, slot)
        has_other_value = any(one.targets or one.slot not in ("", slot) for one in inside)
        is_aside = bool(inside) and not any(one.is_wish for one in inside)
        if is_people and not has_other_value and not is_aside:
            spans.append(found.span())
    return sorted(spans, key=lambda span: span[0] - span[1])


def _are_all_people(draft: Draft, listed: re.Match[str], slot: str) -> bool:
    """Whether each member has a word for a person or is marked as a value, unlike "2 people and a reference"."""
    person = re.compile(rf"\b(?:{'|'.join(draft.schema.slot(slot).units)}|couple|pair)s?\b")
    wishes = [one for one in draft.turn.mentions if one.is_wish and listed.start() <= one.start < listed.end()]
    marked = [draft.turn.text[one.start : one.end] for one in wishes]
    members = re.split(_AND, listed[0])
    return all(person.search(one) or any(words in one or one in words for words in marked) for one in members)


def _is_a_party(words: str) -> bool:
    is_a_list = re.search(_AND, words) and re.search(rf"\b(?:{_KNOWN_PERSON})\b", words)
    return bool(is_a_list or _GROUP.search(words))
