"""Reading the moves in a delexicalised English sentence.

The one reader labels the corpus's replies for training, checks the generator's sentences
against the database, and gives the acts that the agent reports.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from mlbt_convlab.dialogue import moves, multiwoz
from mlbt_convlab.dialogue.multiwoz import ANY_AMENITY


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w\[])(?:{pattern})(?![\w\]])")


_QUESTION_START = re.compile(
    r"(?:^|(?<=[,;-] )|(?<=\band )|(?<=\bbut )|(?<=\bso ))"
    r"(?:what|which(?! (?:is|are|has|have|serves?|leaves|arrives|departs|offers|will)\b)|where|when|how"
    r"|(?:would|do|did|does|can|could|will|shall|should|may|is|are|was) (?:you|i|we|that|this|there|it|your)\b)"
    r"|\b(?:would you|do you|let me know (?:what|which|where|when|how|the|your)|please (?:tell|specify|provide|give)"
    r"|i(?:'ll| will)? (?:just )?need (?:to know|your|the|a))"
)
_HARMLESS = _any(
    r"(?:no|not a) (?:problem|worries|trouble)|(?:do not|don't) hesitate|if not|or not|sorry (?:about|for)"
)
_NEGATION = _any(
    r"no|not|none|nothing|\w+n't|cannot|unable|unfortunately|sorry|unsuccessful|unavailable|unknown|failed|full"
)
_BOOKING = _any(r"book\w*|reserv\w+|purchased?|(?:un)?success\w*|confirmed|all set|arranged|secured|scheduled")
_VACANCY = _any(r"tables?|rooms?|period|availability|accommodate|full|\[book \w+\]|that (?:time|day) (?:is|was)")
_SEARCH = _any(r"such|match\w*|criteria|meets?|fits?|like that")
_DONE = _any(r"booked|reserved|success\w*|confirmed|made|complete\w*|able")
_OFFER = _any(r"can|could|happy|glad|if|once|before|in order|to (?:book|make|complete|reserve)|need")
_TAKEN = _any(
    r"i(?:'ve| have)? got you|have you (?:down|in|on|at)|pick(?:ing)? you up|your (?:table|room|seats?|tickets?)"
)
_INFORMATION = _any(r"listed|information|info|know|unknown|provided|sure|fees?|admission|phone|on file")
_MANY = _any(
    r"\[choice\]|-s|all|both|they(?:'re| are)|there are|those|these|options|choices|places|any|ones"
    r"|(?:restaurant|hotel|train|attraction|house|result|venue)s"
)
_SOCIAL = {
    moves.MORE: _any(r"(?:any ?thing|something|what|how) else|any (?:other|more|further)|further|anything more|be all"),
    moves.BYE: _any(
        r"(?:good ?)?bye|have an? \w+ (?:day|trip|stay|time|night|evening|visit)|enjoy|for (?:using|contacting)"
    ),
    moves.WELCOME: _any(r"welcome(?! to)|my pleasure"),
    moves.RECOMMEND: _any(r"recommend|suggest|how about|what about"),
}
_ALTERNATIVE = _any(r"try|look|search|instead|different|another")
_AMENITIES = {slot: _any(pattern) for slot, pattern in multiwoz.AMENITIES.items()}
_LACKING = _any(
    r"(?:no|without|(?:not|\w+n't)(?: (?:have|offer|include|provide))?) "
    rf"(?:free )?(?:{ANY_AMENITY})(?: n?or (?:free )?(?:{ANY_AMENITY}))?"
)
_UNFOUNDED = _any(
    r"\S*\d\S*|two|three|four|five|six|seven|eight|nine|ten|zero|dozen|couple|several|few|lots?"
    r"|plenty|numerous|multiple"
    r"|variety|(?<!how )many|only|every|each|most|earliest|latest|closest|nearest|cheapest|first|last|next|earlier"
    r"|near|nearby|close|closed|open|total|payable|minutes?|hours?|pounds?|gbp|am(?= [.,])|pm"
    r"|today's|tomorrow|cambridge's"
    rf"|(?<!feel )free(?! (?:{ANY_AMENITY}))|no (?:entrance |admission )?(?:fee|charge|cost)|popular"
    rf"|famous|rated as|reviews"
    r"|(?:is|have|found|only) one|e ?-? ?mail\w*|cancel\w*|neither|the other|it (?:does|is) \.|they (?:do|are) \."
    rf"|{'|'.join(multiwoz.UNFOUNDED_WORDS)}"
)


@lru_cache(1024)
def _cue(slot: str) -> re.Pattern[str]:
    return _any(multiwoz.QUESTION_CUES.get(slot) or re.escape(slot.removeprefix("book ")))


def _split(text: str) -> tuple[str, str]:
    """A sentence's statement, and the question that follows it."""
    if start := _QUESTION_START.search(text):
        return text[: start.start()], text[start.start() :]
    return ("", text) if text.endswith("?") else (text, "")


def _statement_moves(statement: str) -> set[str]:
    found = set()
    lacking = " ".join(_LACKING.findall(statement))
    rest = _LACKING.sub("", _HARMLESS.sub("", statement))
    if _NEGATION.search(re.sub(r"^(?:no|unfortunately|(?:i'm |i am )?sorry)\b", "", rest) if lacking else rest):
        if _BOOKING.search(rest) or (_VACANCY.search(rest) and not _SEARCH.search(rest)):
            found.add(moves.NO_BOOK)
        else:
            found.add(moves.UNKNOWN if _INFORMATION.search(rest) else moves.NO_OFFER)
    elif _BOOKING.search(rest):
        offered = _OFFER.search(rest) and (not _DONE.search(rest) or re.search(r"\b(?:can|if|once)\b", rest))
        found.add(moves.OFFER_BOOK if offered else moves.BOOKED)
    elif _TAKEN.search(rest):
        found.add(moves.BOOKED)
    for slot, pattern in _AMENITIES.items():
        if pattern.search(lacking):
            found.add(moves.amenity(slot, False))
        elif pattern.search(rest):
            general = moves.NO_OFFER in found or _MANY.search(rest)
            found.add(moves.wanted_amenity(slot) if general else moves.amenity(slot, True))
    return found


@lru_cache(8192)
def _read(words: tuple[str, ...], askable: tuple[str, ...]) -> frozenset[str]:
    text = " ".join(words)
    found = {word for word in words if moves.is_placeholder(word)}
    found |= {move for move, pattern in _SOCIAL.items() if pattern.search(text)}
    statement, question = _split(text)
    found |= _statement_moves(statement)
    if question:
        about_entity = "[name]" in question
        if about_entity:
            found |= {move for move in _statement_moves(question) if move.startswith(("has ", "lacks "))}
        bare = re.sub(r"\[[^\]]+\]( \w+( range)?)?", "value", question)
        asked = {moves.request(slot) for slot in askable if _cue(slot).search(bare) and not about_entity}
        if _ALTERNATIVE.search(question):
            found.discard(moves.MORE)
        if not asked and _BOOKING.search(question):
            asked = {moves.OFFER_BOOK}
        found |= asked or (set() if found & {moves.MORE, moves.RECOMMEND} else {moves.QUESTION})
    if not found & {"[name]", "[train id]"}:
        found.discard(moves.RECOMMEND)
    return frozenset(found or ([moves.QUESTION] if question else []))


def read_moves(sentence: Sequence[str], askable: Sequence[str]) -> frozenset[str]:
    """The moves in one sentence. `askable` are the slots that the domain tracks."""
    return _read(tuple(map(moves.untagged, sentence)), tuple(askable))


def is_general(sentence: Sequence[str]) -> bool:
    """Whether a sentence is about the search as a whole, instead of one entity."""
    text = " ".join(map(moves.untagged, sentence))
    statement, _ = _split(text)
    if moves.NO_OFFER in _statement_moves(statement) or moves.CHOICE in text:
        return True
    named = "[name]" in text or "[train id]" in text or "[ref]" in text
    return not named and (bool(_MANY.search(statement)) or "[" not in statement)


def is_unfounded(sentence: Sequence[str]) -> bool:
    """Whether a sentence has a number, a comparison or another claim that no table can confirm."""
    return bool(_UNFOUNDED.search(" ".join("value" if moves.is_placeholder(word) else word for word in sentence)))


def is_question(sentence: Sequence[str]) -> bool:
    return bool(_split(" ".join(sentence))[1])
