"""Finding the values in a turn, by linking and parsing, and giving each the role that the network sees in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.dialogue.clock import COUNT_CUES, NUMBER_WORDS
from mlbt_convlab.dialogue.intents import ValueRole
from mlbt_convlab.dialogue.schema import Schema, SlotRole, SlotType
from mlbt_convlab.dialogue.text import DAYS
from mlbt_convlab.dialogue.understanding import LIKELY, SURE, ValueMention
from mlbt_convlab.dst.cues import is_ordered
from mlbt_convlab.dst.linking import Link
from mlbt_convlab.dst.utterance import Utterance

Span = tuple[int, int]
_TIME = re.compile(r"(?<![\w:])\d{1,2}:\d\d(?![\d:])|\b(?:1[3-9]|[2-9]\d) ?[ap]m\b")
_DAY = re.compile(rf"\b({'|'.join(DAYS)})s?\b")
_NUMBER = re.compile(
    rf"(?<![\w:.£$])(?:(?<![\w-])-|minus )?(\d{{1,9}}(?:\.\d+)?|{'|'.join(NUMBER_WORDS)})(?!\w|[:.]\d)"
)
_MODIFIER = f"{COUNT_CUES['modifiers']}|extra|young|small"
_NEGATION = re.compile(
    r"n't|\b(no|not|non|nor|neither|nothing|never|dont|except|but|without|avoid\w*|hates?|than|instead|apart|sick|tired)\b"
)
_DISLIKE = re.compile(
    r"(n't|\b(not|no|neither|none|nobody|never|dont))\b(?: [\w']+){0,3} (want|like|keen|fancy|fans?|into|eats?|stand)\b"
    r"|\b(hates?|dislikes?|avoid\w*|(sick|tired|enough) of|allergic)\b"
)
_JUST_NEGATED = re.compile(r"\b(not|no|nothing|without)(?! just| only| sure| fuss| bother| pref)( [a-z]+){0,2} $")
_JUST = re.compile(r"(?<!not )\b(just|only) (an? )?$")
_FAINT = 0.03
_BEFORE_A_PRONOUN = re.compile(r"\b(the|that|this|which|any|other|first|second|third|last|next|\w+(er|est)) $")
_RULED_OUT = re.compile(r"\b(any(thing|where| \w+) but|except( for| on)?|other than|less) (the )?$")
_REFUSED = re.compile(
    r"(?:(?:n't|\b(?:not|dont|neither|none|nobody))(?: (?!know|care|mind|sure|if|but|and|just|only)\w+){0,4}"
    r" (?:keen on|fans? of|want|like|fancy|eats?|stand)|\b(?:prefer|rather) not(?: to)?(?: have| eat)?) (?:any )?$"
)
_ALTERNATIVE = re.compile(r",? n?or (the )?")
_CLAUSE_END = re.compile(r"[.;!?]|,(?= (?:but|and|so|as)\b)")
_WORD_CHARACTER = re.compile(r"[\w']")


@dataclass(frozen=True)
class TokenRoles:
    """The role head's view of a turn.

    Attributes:
        roles: The head's classes.
        spans: The characters of each token.
        probabilities: `[tokens, roles]`.
    """

    roles: Sequence[ValueRole]
    spans: Sequence[Span]
    probabilities: NDArray[Any]

    def assign(self, mention: ValueMention) -> ValueMention:
        """`mention` with the likeliest role of its tokens."""
        mean = self._mean(mention)
        if mean is None:
            return mention
        role = self.roles[int(mean.argmax())]
        # A code, such as a service's number, is always a value.
        if mention.type is SlotType.CODE and role is ValueRole.NONE:
            return mention
        return replace(mention, role=role, confidence=float(mean.max()))

    def probability(self, mention: ValueMention, role: ValueRole) -> float:
        """That the tokens of `mention` have `role`."""
        mean = self._mean(mention)
        return 0.0 if mean is None else float(mean[self.roles.index(role)])

    def _mean(self, mention: ValueMention) -> NDArray[Any] | None:
        rows = [at for at, (start, _) in enumerate(self.spans) if mention.start <= start < mention.end]
        return self.probabilities[rows].mean(0) if rows else None

    def marked(self, text: str) -> Iterator[Span]:
        """The runs of whole words in `text` that are likely to be a value."""
        is_value = self.probabilities[:, self.roles.index(ValueRole.NONE)] < LIKELY
        edges = np.flatnonzero(np.diff(is_value, prepend=False, append=False)).reshape(-1, 2)
        for first, after in edges.tolist():
            start, end = self.spans[first][0], self.spans[after - 1][1]
            while start and _WORD_CHARACTER.match(text, start - 1):
                start -= 1
            while _WORD_CHARACTER.match(text, end):
                end += 1
            yield start, end


def overlap(one: ValueMention, other: ValueMention) -> bool:
    """Whether two mentions share a character."""
    return one.start < other.end and other.start < one.end


class MentionFinder:
    """Knows the units and the amenities of one schema."""

    def __init__(self, schema: Schema) -> None:
        """Compile the cues of `schema`."""
        self._schema = schema
        self._units = {
            slot: re.compile(rf"[ -]?(?:(?:{_MODIFIER}) )?(?:{'|'.join(spec.units)})s?\b")
            for slot, spec in schema.slot_specs.items()
            if spec.units
        }
        self._codes = {
            slot: re.compile(spec.value_pattern)
            for slot, spec in schema.slot_specs.items()
            if spec.role is SlotRole.IDENTIFIER and spec.value_pattern
        }
        self._amenities = {
            slot: re.compile(rf"\b(?:free )?(?:{cue.replace(' - ', '[ -]')})\b")
            for slot, cue in schema.amenities.items()
        }

    def find(self, utterance: Utterance, links: Sequence[Link], roles: TokenRoles | None) -> list[ValueMention]:
        """The values in `utterance`, in order. Without the role head's `roles`, all of them are wanted."""
        text, found = utterance.text, []
        for link in links:
            slot_type = self._schema.slot(link.targets[0].slot).type
            words, exact = text[link.start : link.end], not link.misspelt
            found.append(
                ValueMention(
                    start=link.start, end=link.end, type=slot_type, value=words, targets=link.targets, exact=exact
                )
            )
        for mention in self._parsed(utterance):
            if not any(overlap(mention, other) for other in found):
                found.append(mention)
        if roles:
            found = _with_roles(found, text, roles)
        for name in utterance.proper_names:
            found = _with_proper_name(found, text, name)
        return sorted(found, key=lambda mention: mention.start)

    def _parsed(self, utterance: Utterance) -> Iterator[ValueMention]:
        text = utterance.text
        for slot, pattern in self._codes.items():
            for found in pattern.finditer(text):
                yield ValueMention(start=found.start(), end=found.end(), type=SlotType.CODE, value=found[0], slot=slot)
        for found in _TIME.finditer(text):
            exact = found[0] not in utterance.twelve_hour_times
            yield ValueMention(start=found.start(), end=found.end(), type=SlotType.TIME, value=found[0], exact=exact)
        for found in _DAY.finditer(text):
            exact = found[1] not in utterance.derived_days
            yield ValueMention(start=found.start(), end=found.end(), type=SlotType.DAY, value=found[1], exact=exact)
        yield from self._numbers(text)
        for slot, cue in self._amenities.items():
            for found in cue.finditer(text):
                yield ValueMention(start=found.start(), end=found.end(), type=SlotType.BOOLEAN, value="yes", slot=slot)

    def _numbers(self, text: str) -> Iterator[ValueMention]:
        for found in _NUMBER.finditer(text):
            sign = "" if found[0] == found[1] else "-"
            number = f"{sign}{NUMBER_WORDS.get(found[1], found[1])}"
            unit = next((slot for slot, cue in self._units.items() if cue.match(text, found.end())), "")
            if unit or not (found[0] == "one" and _BEFORE_A_PRONOUN.search(text, 0, found.start())):
                yield ValueMention(start=found.start(), end=found.end(), type=SlotType.NUMBER, value=number, slot=unit)


def _with_roles(found: list[ValueMention], text: str, roles: TokenRoles) -> list[ValueMention]:
    """`found` and the further words that the role head marks, each with its role."""
    found = list(found)
    for start, end in _up_to_a_day_or_time(roles.marked(text), found):
        marked = ValueMention(start=start, end=end, type=SlotType.TEXT, value=text[start:end], exact=False)
        if _adds_words(marked, found, text):
            found.append(marked)
    found = sorted((_check_exclusion(roles.assign(one), text, roles) for one in found), key=lambda one: one.start)
    # In "anywhere but north or east", the second value is as unwanted as the first.
    for at in range(1, len(found)):
        first, second = found[at - 1], found[at]
        is_joined = first.type is second.type and _ALTERNATIVE.fullmatch(text, first.end, second.start)
        if first.role is ValueRole.EXCLUDED and is_joined:
            found[at] = replace(second, role=first.role, confidence=first.confidence)
    return found


def _with_proper_name(found: list[ValueMention], text: str, name: str) -> list[ValueMention]:
    """Words that the user capitalised are a name, unless they are already something better."""
    start = text.find(name)
    named = ValueMention(start=start, end=start + len(name), type=SlotType.TEXT, value=name, is_capitalised=True)
    rivals = [other for other in found if overlap(named, other)]
    parsed = [other for other in rivals if other.type is not SlotType.TEXT]
    is_wider = any(other.is_wish and other.start <= start and len(other.value) > len(name) for other in rivals)
    is_new = all(other.type is SlotType.CATEGORY for other in parsed) and _adds_words(named, parsed, text)
    if start < 0 or is_wider or not is_new:
        return found
    return [other for other in found if other in parsed or other not in rivals] + [named]


def _up_to_a_day_or_time(runs: Iterator[Span], found: Sequence[ValueMention]) -> list[Span]:
    """A terse turn, such as "stansted friday 09:00", has no word between a place and the next value."""
    starts = [one.start for one in found if one.type in (SlotType.DAY, SlotType.TIME)]
    return [(start, min([end, *(other - 1 for other in starts if start < other < end)])) for start, end in runs]


def _check_exclusion(mention: ValueMention, text: str, roles: TokenRoles) -> ValueMention:
    """Where the role head is unsure that a value is excluded, a negation in its clause decides."""
    is_refused = mention.type is SlotType.CATEGORY and _REFUSED.search(text, 0, mention.start)
    if is_refused or _RULED_OUT.search(text, 0, mention.start):
        return replace(mention, role=ValueRole.EXCLUDED, confidence=1.0)
    if mention.role is ValueRole.EXCLUDED and (is_ordered(text, mention.start) or _JUST.search(text, 0, mention.start)):
        return replace(mention, role=ValueRole.WANTED)
    if mention.confidence >= SURE:
        return mention
    clause = _CLAUSE_END.split(text[: mention.start])[-1] + _CLAUSE_END.split(text[mention.start :])[0]
    if mention.role is ValueRole.EXCLUDED:
        return replace(mention, confidence=SURE if _NEGATION.search(clause) else 0.0)
    may_be_excluded = mention.type is SlotType.CATEGORY and roles.probability(mention, ValueRole.EXCLUDED) >= _FAINT
    if may_be_excluded and (_DISLIKE.search(clause) or _JUST_NEGATED.search(text, 0, mention.start)):
        return replace(mention, role=ValueRole.EXCLUDED, confidence=SURE)
    return mention


def _adds_words(marked: ValueMention, others: Sequence[ValueMention], text: str) -> bool:
    """Whether `marked` has a word that no other mention accounts for."""
    characters = list(text)
    for other in others:
        characters[other.start : other.end] = " " * (other.end - other.start)
    words = re.findall(r"\w\w+", "".join(characters[marked.start : marked.end]))
    return bool(set(words) - {"the", "and", "or"})
