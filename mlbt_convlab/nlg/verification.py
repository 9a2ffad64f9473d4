"""Checking a generated sentence against the database and the bookings."""

import re
from collections.abc import Sequence

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import ActType
from mlbt_convlab.dialogue.schema import SlotRole
from mlbt_convlab.dialogue.templates import PUNCTUATION, Sentence, placeholder_act, split_words
from mlbt_convlab.nlg.act_parser import ActParser
from mlbt_convlab.policy.context import DomainContext
from mlbt_convlab.policy.mask import ActionMask

BOUND_WORDS = {SlotRole.START: ("after",), SlotRole.END: ("by", "before")}
"""The words that show a time to be the user's bound, and not an entity's own."""
_PRAISE = re.compile(
    r"\b(?:very |really )?(?:nice|great|good|lovely|wonderful|excellent|fantastic|fun|beautiful) (?!day)"
)
_ONLY_PRAISE = re.compile(
    rf"(?:the )?(?P<name>\[[\w ]*\]) (?:is|would be) (?:an? )?{_PRAISE.pattern}(?:\w+ )?(?:to \w+ )?(?=[,.!] |$)"
)
_SERVICE_THANKS = re.compile(r"\bthanks?(?: you)? for (?:contacting|using|calling)\b[^.!\[]*?(?: and\b|[.!,])")
_RETRY = re.compile(r"\btry (an?other|a different|a shorter|something else)\b")
"""Implies that a search or a booking has failed."""
_LIMITED = re.compile(r"\b(such|match|meet|fit|criteria|request|requirement|description|specifi|need|name\b)")


def without_yes_or_no(sentence: Sentence) -> Sentence:
    """A "yes" would answer a question that the generator has not checked. Scripted acts answer those."""
    is_answer = sentence[0] in ("yes", "yep", "no") and set(sentence[1:2]) <= set(PUNCTUATION)
    return sentence[2:] if is_answer else sentence[1:] if sentence[0] == "yes" else sentence


def without_service_name(words: list[str]) -> list[str]:
    """The corpus thanks its users for contacting its own help desk. That goes, if the reply has more to say."""
    return split_words(_SERVICE_THANKS.sub("", " ".join(words))) or words


def without_opinions(sentence: Sentence) -> Sentence:
    """No table says that an entity is nice. A clause that says no more than that becomes a recommendation."""
    text = _ONLY_PRAISE.sub(r"i recommend \g<name> ", " ".join(sentence) + " ")
    return split_words(_PRAISE.sub("", text)) if "[" in text else sentence


def is_supported(sentence: Sequence[str], mask: ActionMask, parser: ActParser) -> bool:
    """Whether everything that `sentence` asserts is true, and `mask` allows it."""
    context = mask.context
    said = set(parser.parse(sentence, context.domain))
    if any(act.is_assertion for act in said - mask.allowed) or context.announces_booking(said):
        return False
    if "both" in sentence and len(context.result.matches) != 2 and context.name not in said:
        return False
    if _RETRY.search(" ".join(sentence)) and not context.result.is_empty:
        return False
    if parser.asks_twice(sentence, context.domain) or _says_twice(sentence, context):
        return False
    return _values_are_in_place(sentence, context, parser) and not parser.is_unfounded(sentence)


def _says_twice(sentence: Sequence[str], context: DomainContext) -> bool:
    """Whether a sentence gives a value as the user's wish, and again as the entity's."""
    said = [act for word in sentence if (act := placeholder_act(word))]
    values = [(act.slot, context.values.get(act, "").lower()) for act in said]
    return len(set(values)) < len(values)


def _values_are_in_place(sentence: Sequence[str], context: DomainContext, parser: ActParser) -> bool:
    """A bound must read as one, and a sentence about all matches may give only the values that they share."""
    result = context.result
    for before, word in zip(["", *sentence], sentence, strict=False):
        act = placeholder_act(word)
        if act is None:
            continue
        if act.type is ActType.ECHO:
            role = context.schema.slot(act.slot).role
            if role in BOUND_WORDS and before not in BOUND_WORDS[role]:
                return False
        elif act.slot in result.entity and parser.is_general(sentence) and not result.is_shared(act.slot):
            return False
    return True


def qualified(sentence: Sentence, context: DomainContext, parser: ActParser) -> Sentence:
    """`sentence`, with its count limited to the user's search if it is untrue of the constraints that it names."""
    sentence = _without_unasked_district(sentence, context, parser)
    said, result = parser.parse(sentence, context.domain), context.result
    stated = {act.slot for act in said if act.type in (ActType.ECHO, ActType.WITH)} & set(result.constrained_slots)
    counts_matches = acts.MATCH_COUNT in said and bool(stated) and context.name not in said
    nouns = [at for at, word in enumerate(sentence) if _is_entity_noun(word, context.domain)]
    if not (acts.NO_OFFER in said or counts_matches) or not nouns or _LIMITED.search(" ".join(sentence)):
        return sentence
    if result.count_with(stated) == len(result.matches):
        return sentence
    end = next((at for at in range(nouns[0], len(sentence)) if sentence[at] in PUNCTUATION), len(sentence))
    return [*sentence[:end], "meeting", "your", "criteria", *sentence[end:]]


def _without_unasked_district(sentence: Sentence, context: DomainContext, parser: ActParser) -> Sentence:
    """A search that named no part of town did not fail "in that area"."""
    slot = context.schema.district_slot(context.domain)
    if not slot or slot in context.result.constrained_slots or acts.NO_OFFER not in parser.parse(sentence):
        return sentence
    return split_words(re.sub(rf" in (the|that) {re.escape(slot)}\b", "", " ".join(sentence)))


def _is_entity_noun(word: str, domain: str) -> bool:
    act = placeholder_act(word)
    return act.type is ActType.ECHO if act else word.startswith((domain, "place"))
