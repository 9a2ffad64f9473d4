"""From a delexicalised sentence to the text that the user reads."""

import re
from collections.abc import Sequence

from mlbt_convlab.dialogue.schema import SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.templates import PLURAL, SENTENCE_ENDS, placeholder_act
from mlbt_convlab.nlg.act_parser import ActParser, is_question
from mlbt_convlab.policy.context import DomainContext

_SMALL_WORDS = {"and", "of", "the", "at", "by", "on", "from", "du", "de", "or"}
_POLISH = [
    (re.compile(r" (?=[.,?!:;)])|(?<=[(#]) "), ""),
    (re.compile(r" (?=' ?s\b)|(?<= ') (?=s\b)"), ""),
    (re.compile(r"(?<=\w) - (?=(?:star|fi|up)\b)"), "-"),
    (re.compile(r"\b(?:the|an?) (?=the\b)", re.IGNORECASE), ""),
    (re.compile(r"\b(\w{4,}|guest house) (?=\1\b)", re.IGNORECASE), ""),
    (re.compile(r"\ba(?= (?:[aio]|e(?!u)|[AIO]|E(?!u)))"), "an"),
    (re.compile(r"\ban(?= (?:[^aeiouAEIOU8]|[eE]u))"), "a"),
    (re.compile(r"\b1 people\b"), "1 person"),
    (re.compile(r"\b1 (night|day|ticket|seat|star|guest)s\b"), r"1 \1"),
]
_CAPITALS = {"i": "I", "i'm": "I'm", "i'll": "I'll", "i've": "I've", "i'd": "I'd", "id": "ID"}


def display(spec: SlotSpec, value: str) -> str:
    """A table's value as a reply writes it. Only a value in lower case gets capitals."""
    value = spec.display.get(value, value)
    if spec.capitalised and re.fullmatch(spec.capitalised, value):
        return value.capitalize()
    if spec.type not in (SlotType.NAME, SlotType.DAY) or not value.islower():
        return value
    return " ".join(word if word in _SMALL_WORDS else word[:1].upper() + word[1:] for word in value.split())


def _plural(noun: str) -> str:
    if noun.endswith("s"):
        return noun
    return noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s")


def _entity_noun(context: DomainContext) -> str:
    """What the entity in focus is called: a guesthouse is no hotel."""
    for slot in context.schema.slots_with_role(context.domain, SlotRole.KIND):
        kind = context.result.entity.get(slot, "")
        if kind in context.schema.domain(context.domain).called_by_kind:
            return kind
    return context.domain


def lexicalise(sentence: Sequence[str], context: DomainContext, parser: ActParser) -> str:
    """Fill in the placeholders of `sentence` from `context`, and set its capitals and punctuation."""
    words: list[str] = []
    for word in sentence:
        if act := placeholder_act(word):
            words.append(display(context.schema.slot(act.slot), context.values[act]))
        elif word == PLURAL:
            words[-1:] = map(_plural, words[-1:])
        elif word == context.domain and not parser.is_general(sentence):
            words.append(_entity_noun(context))
        else:
            words.append(
                word.capitalize() if word in context.schema.lexicon.proper_nouns else _CAPITALS.get(word, word)
            )
    if words and words[-1] not in SENTENCE_ENDS:
        words.append("?" if is_question(sentence) else ".")
    text = " ".join(words)
    for pattern, replacement in _POLISH:
        text = pattern.sub(replacement, text)
    return text[:1].upper() + text[1:]
