"""Delexicalising the corpus's replies into what the generator learns to write."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mlbt_convlab.data.spans import Span
from mlbt_convlab.dialogue import claims, moves, multiwoz
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.database import Database, value_key
from mlbt_convlab.dialogue.multiwoz import ANY_AMENITY
from mlbt_convlab.dialogue.state import Pair
from mlbt_convlab.dialogue.text import plain
from mlbt_convlab.dialogue.wording import BOUND_WORDS

_AFFIRMATION = re.compile(
    rf"(yes , )?(?P<who>it|they|(the )?\[name\]) (does |do )?(has|have|offers?) (free )?(?P<what>{ANY_AMENITY}) \."
)
_TERSE_WORDS, _TERSE_WORDS_A_MOVE = 4, 4
_HEDGED_COUNT = {"so", "a", "too", "how", "over", "about", "than", "around", "other"}


@dataclass
class Sentence:
    words: list[str]
    moves: frozenset[str]
    domains: set[str]
    sound: bool
    """Whether the agent could say it truthfully, given the right values."""


def _template(text: str, spans: Sequence[Span]) -> list[str]:
    """The words of `text`, with `[0]`, `[1]`, ... for the spans."""
    text = text.replace("[", "(").replace("]", ")")
    for index, span in reversed(list(enumerate(spans))):
        text = f"{text[: span.start]} [{index}]{moves.PLURAL * span.plural} {text[span.end :]}"
    return moves.split_words(plain(text))


def matched_reply(text: str, spans: Sequence[Span]) -> list[str]:
    """The whole reply, with a `[domain:slot]` tag for each value."""
    tags = {f"[{index}]": moves.tagged(span.domain, span.slot) for index, span in enumerate(spans)}
    return [tags.get(word, word) for word in _template(text, spans)]


def _repeats_state(span: Span, state: Mapping[Pair, str]) -> bool:
    stated = state.get((span.domain, span.slot), "")
    if span.slot in multiwoz.TIME_SLOTS:
        return bool(stated) and minutes(stated) == minutes(span.value)
    return value_key(span.slot, stated) == value_key(span.slot, span.value)


def _sentence(
    template: list[str], spans: Sequence[Span], state: Mapping[Pair, str], database: Database, askable: Sequence[str]
) -> Sentence:
    placed = {at: spans[int(word[1:-1])] for at, word in enumerate(template) if moves.is_placeholder(word)}
    words = [moves.fact(placed[at].slot) if at in placed else word for at, word in enumerate(template)]
    general, sound = claims.is_general(words), True
    for at, span in placed.items():
        before = words[at - 1] if at else ""
        column = span.slot in database.index.get(span.domain, ()) and span.domain != multiwoz.TAXI
        is_bound = before in BOUND_WORDS.get(span.slot, ())
        if span.slot == "choice":
            sound &= span.value.lower() not in ("one", "1", "zero", "0") and before not in _HEDGED_COUNT
        elif column and span.slot != "name" and (general or is_bound) and _repeats_state(span, state):
            words[at] = moves.wanted(span.slot)
            sound &= is_bound or span.slot not in multiwoz.BOUNDS
        elif not column and span.slot in multiwoz.TIME_SLOTS:
            sound &= _repeats_state(span, state)
        elif column and general:
            words[at], sound = "something", False
    said = claims.read_moves(words, askable)
    if words[0] in ("yes", "yep") and not any(move.startswith("has ") for move in said):
        # A bare yes would answer a question that the agent has not checked.
        words = words[2:] if words[1:2] in ([","], ["."], ["!"]) else words[1:]
    sound &= any(word not in ".?!," for word in words) and not claims.is_unfounded(words)
    return Sentence(words, said, {span.domain for span in placed.values()}, sound)


def grounded_sentences(
    text: str, spans: Sequence[Span], state: Mapping[Pair, str], database: Database, askable: Sequence[str]
) -> list[Sentence]:
    """The reply's sentences. A placeholder may be filled only once, so one that repeats it is unsound."""
    for pattern, wording in multiwoz.REWORDED.items():
        for phrase in reversed(list(pattern.finditer(text))):
            shift = len(wording) - len(phrase[0])
            before = [span for span in spans if span.end <= phrase.start()]
            after = [s._replace(start=s.start + shift, end=s.end + shift) for s in spans if s.start >= phrase.end()]
            spans, text = before + after, text[: phrase.start()] + wording + text[phrase.end() :]
    text = re.sub(r"(?<=\bSt)\.", " ", text)
    found: list[Sentence] = []
    used: list[str] = []
    for template in moves.sentences(_template(text, spans)):
        sentence = _sentence(template, spans, state, database, askable)
        placeholders = used + [word for word in sentence.words if moves.is_placeholder(word)]
        sentence.sound &= len(set(placeholders)) == len(placeholders)
        if sentence.sound:
            used = placeholders
        found.append(sentence)
    return found


def _denial(sentence: Sentence) -> Sentence:
    """A plain "it has parking" as "it does not". The corpus has few denials, as nearly every hotel has everything."""
    found = _AFFIRMATION.fullmatch(" ".join(sentence.words))
    if not found:
        return sentence
    verb = "do" if found["who"] == "they" else "does"
    words = moves.split_words(f"{found['who']} {verb} not have free {found['what']} .")
    return Sentence(words, claims.read_moves(words, ()), sentence.domains, True)


def generator_target(sentences: Sequence[Sentence], may_refuse: bool) -> list[tuple[list[str], list[str]]]:
    """The words and moves of the sound sentences. "No match" is sound only if the search has none."""
    kept = [one for one in sentences if one.sound and (may_refuse or moves.NO_OFFER not in one.moves)]
    if zlib.crc32(repr([one.words for one in sentences]).encode()) % 2:
        kept = [_denial(one) for one in kept]
    target = [(one.words, sorted(one.moves)) for one in kept]
    said = {move for one in kept for move in one.moves}
    if kept and sum(len(one.words) for one in kept) < _TERSE_WORDS + _TERSE_WORDS_A_MOVE * len(said):
        target[0][1].append(moves.TERSE)
    return target
