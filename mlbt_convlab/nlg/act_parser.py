"""Reading the system acts in a delexicalised English sentence.

The one parser labels the corpus's replies for training, checks the generator's sentences
against the database, and gives the acts that the agent reports.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import ActType, SystemAct
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX, NAME, REFERENCE, Schema, SlotRole, SlotType
from mlbt_convlab.dialogue.templates import is_placeholder, placeholder_act, untagged

_NEVER = "(?!)"


def _any(*patterns: str) -> re.Pattern[str]:
    """Matches any of `patterns` as whole words, outside placeholders."""
    return re.compile(rf"(?<![\w\[])(?:{'|'.join(patterns)})(?![\w\]])")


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
_APOLOGY = re.compile(r"^(?:no|unfortunately|(?:i'm |i am )?sorry)\b")
_BOOKING = _any(r"book\w*|reserv\w+|purchased?|(?:un)?success\w*|confirmed|all set|arranged|secured|scheduled")
_VACANCY = _any(r"tables?|rooms?|period|availability|accommodate|full|\[book \w+\]|that (?:time|day) (?:is|was)")
_SEARCH = _any(r"such|match\w*|criteria|meets?|fits?|like that")
_DONE = _any(r"booked|reserved|success\w*|confirmed|made|complete\w*|able")
_OFFER = _any(r"can|could|happy|glad|if|once|before|in order|to (?:book|make|complete|reserve)|need")
_CONDITION = re.compile(r"\b(?:can|if|once)\b")
_TAKEN = _any(
    r"i(?:'ve| have)? got you|have you (?:down|in|on|at)|pick(?:ing)? you up|your (?:table|room|seats?|tickets?)",
    r"(?:able to|managed to|got|have)(?: \w+){0,3} (?:tables?|rooms?|seats?|tickets?|spot)",
    r"(?:able|managed) to (?:get|fit) you|(?:tables?|rooms?|seats?)(?: is| are)? available",
)
_INFORMATION = _any(r"listed|information|info|know|unknown|provided|sure|fees?|admission|on file")
_MANY = r"\[choice\]|-s|all|both|they(?:'re| are)|there are|those|these|options|choices|places|any|ones|results|venues"
_SOCIAL = {
    acts.MORE: _any(r"(?:any ?thing|something|what|how) else|any (?:other|more|further)|further|anything more|be all"),
    acts.BYE: _any(
        r"(?:good ?)?bye|have an? \w+ (?:day|trip|stay|time|night|evening|visit)|enjoy|for (?:using|contacting)"
    ),
    acts.WELCOME: _any(r"welcome(?! to)|my pleasure"),
    acts.RECOMMEND: _any(r"recommend|suggest|how about|what about"),
}
_ALTERNATIVE = _any(r"try|look|search|instead|different|another")
_VALUE_WITH_NOUN = re.compile(r"\[[^\]]+\]( \w+( range)?)?")
_UNFOUNDED = (
    r"\S*\d\S*|two|three|four|five|six|seven|eight|nine|ten|zero|dozen|couple|several|few|lots?|plenty|numerous"
    r"|multiple|variety|(?<!how )many|only|every|each|most|earliest|latest|closest|nearest|cheapest|first|last|next"
    r"|earlier|near|nearby|close|closed|open|total|payable|minutes?|hours?|pounds?|gbp|am(?= [.,])|pm|today's|tomorrow"
    r"|no (?:entrance |admission )?(?:fee|charge|cost)|popular|famous|rated as|reviews"
    r"|(?:is|have|found|only) one|e ?-? ?mail\w*|cancel\w*"
    r"|it(?:'s| is) an? (?!value)\w+ \.|either of|neither|the other|it (?:does|is) \.|they (?:do|are) \."
)


def _split(text: str) -> tuple[str, str]:
    """A sentence's statement, and the question that follows it."""
    if start := _QUESTION_START.search(text):
        return text[: start.start()], text[start.start() :]
    return ("", text) if text.endswith("?") else (text, "")


def _outcome(statement: str, negated: bool) -> SystemAct | None:
    """What a statement says of a search or a booking."""
    if negated:
        if _BOOKING.search(statement) or (_VACANCY.search(statement) and not _SEARCH.search(statement)):
            return acts.NO_BOOK
        return acts.UNKNOWN if _INFORMATION.search(statement) else acts.NO_OFFER
    if _BOOKING.search(statement):
        is_offer = _OFFER.search(statement) and (not _DONE.search(statement) or _CONDITION.search(statement))
        return acts.OFFER_BOOK if is_offer else acts.BOOKED
    return acts.BOOKED if _TAKEN.search(statement) else None


def is_question(sentence: Sequence[str]) -> bool:
    """Whether a sentence asks something, with or without a question mark."""
    return bool(_split(" ".join(sentence))[1])


class ActParser:
    """English patterns for the acts, and a schema's cues for the slots."""

    def __init__(self, schema: Schema) -> None:
        """Compile the cues and the lexicon of `schema`."""
        self._schema, lexicon = schema, schema.lexicon
        amenity = "|".join(schema.amenities.values()) or _NEVER
        self._amenities = {slot: _any(cue) for slot, cue in schema.amenities.items()}
        self._lacking = _any(
            r"(?:no|without|(?:not|\w+n't)(?: (?:have|offer|include|provide))?) "
            rf"(?:free )?(?:{amenity})(?: n?or (?:free )?(?:{amenity}))?"
        )
        self._many = _any(_MANY, *(f"{re.escape(noun)}s" for noun in lexicon.entity_nouns))
        self._unfounded = _any(_UNFOUNDED, rf"(?<!feel )free(?! (?:{amenity}))", *lexicon.unfounded_words)
        self._cues = {
            slot: _any(schema.slot(slot).question_cue or re.escape(slot.removeprefix(BOOKING_PREFIX)))
            for _, slot in schema.pairs
        }
        self._names = {acts.inform(NAME)}
        for slot, spec in schema.slot_specs.items():
            if spec.role is SlotRole.IDENTIFIER and spec.type is not SlotType.CATEGORY:
                self._names.add(acts.inform(slot))
        self._parse = lru_cache(8192)(self._parse_words)

    def parse(self, sentence: Sequence[str], domain: str = "") -> frozenset[SystemAct]:
        """The acts in one sentence. It can ask only for the slots that `domain` tracks."""
        return self._parse(tuple(map(untagged, sentence)), domain)

    def parse_all(self, sentences: Iterable[Sequence[str]], domain: str = "") -> list[SystemAct]:
        """The acts of several sentences, each once, in the order of the sentences."""
        found = []
        for sentence in sentences:
            found += acts.in_order(self.parse(sentence, domain))
        return list(dict.fromkeys(found))

    def is_general(self, sentence: Sequence[str]) -> bool:
        """Whether a sentence is about the search as a whole, instead of one entity."""
        text = " ".join(map(untagged, sentence))
        statement, _ = _split(text)
        placeholders = set(map(placeholder_act, sentence))
        if acts.NO_OFFER in self._statement_acts(statement) or acts.MATCH_COUNT in placeholders:
            return True
        if placeholders & self._names or acts.inform(REFERENCE) in placeholders:
            return False
        return bool(self._many.search(statement)) or "[" not in statement

    def asks_twice(self, sentence: Sequence[str], domain: str) -> bool:
        """Whether two questions in a sentence ask for the same slot."""
        _, question = _split(" ".join(sentence))
        parts = re.split(r"(?:,|\band) (?:for )?(?=what|where|when|how|which)", question)
        cues = [self._cues[slot] for slot in self._schema.tracked.get(domain, ())]
        return len(parts) > len(set(parts)) or any(all(map(cue.search, parts)) for cue in cues if len(parts) > 1)

    def is_unfounded(self, sentence: Sequence[str]) -> bool:
        """Whether a sentence has a number, a comparison or another claim that no table can confirm."""
        return bool(self._unfounded.search(" ".join("value" if is_placeholder(word) else word for word in sentence)))

    def _parse_words(self, words: tuple[str, ...], domain: str) -> frozenset[SystemAct]:
        text = " ".join(words)
        statement, question = _split(text)
        found = {act for word in words if (act := placeholder_act(word))}
        found |= {act for act, pattern in _SOCIAL.items() if pattern.search(text)}
        found |= self._statement_acts(statement)
        if question:
            if _ALTERNATIVE.search(question):
                found.discard(acts.MORE)
            found |= self._question_acts(question, domain, is_social=bool(found & {acts.MORE, acts.RECOMMEND}))
        if not found & self._names:
            found.discard(acts.RECOMMEND)
        return frozenset({acts.QUESTION} if question and not found else found)

    def _statement_acts(self, statement: str) -> set[SystemAct]:
        lacking = " ".join(self._lacking.findall(statement))
        rest = self._lacking.sub("", _HARMLESS.sub("", statement))
        outcome = _outcome(rest, negated=bool(_NEGATION.search(_APOLOGY.sub("", rest) if lacking else rest)))
        found = {outcome} if outcome else set()
        for slot, pattern in self._amenities.items():
            if pattern.search(lacking):
                found.add(acts.amenity(slot, False))
            elif pattern.search(rest):
                is_general = outcome == acts.NO_OFFER or self._many.search(rest)
                found.add(acts.echo_amenity(slot) if is_general else acts.amenity(slot, True))
        return found

    def _question_acts(self, question: str, domain: str, is_social: bool) -> set[SystemAct]:
        facts, asked = set(), set()
        if acts.inform(NAME).label in question:
            facts = {act for act in self._statement_acts(question) if act.type in (ActType.HAS, ActType.LACKS)}
        else:
            bare = _VALUE_WITH_NOUN.sub("value", question)
            askable = self._schema.tracked.get(domain, ())
            asked = {acts.request(slot) for slot in askable if self._cues[slot].search(bare)}
        if not asked and _BOOKING.search(question):
            asked = {acts.OFFER_BOOK}
        if not asked and not is_social:
            asked = {acts.QUESTION}
        return facts | asked
