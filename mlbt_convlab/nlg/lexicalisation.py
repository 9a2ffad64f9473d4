"""From a delexicalised sentence to the text that the user reads. The generator's words give way; values never do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.schema import SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.templates import PLURAL, SENTENCE_ENDS, placeholder_act
from mlbt_convlab.nlg.act_parser import ActParser, is_question
from mlbt_convlab.policy.context import DomainContext

_WORD_START = re.compile(r"(?:^(?!the )|(?<=[ -])(?!(?:and|of|the|at|by|on|from|du|de|or)\b))[a-z]")
_SIDE_OF_TOWN = re.compile(r"^(north|south|east|west)\w*$|\b(cent(re|er)|old town|side|end|quarter|district)$")
_ARTICLES = ("the", "a", "an")
_VOWEL_SOUND = re.compile(r"[aio8]|e(?!u)|u(?!n[ai]|s)", re.IGNORECASE)
_SINGULARS = {"people": "person"} | {f"{noun}s": noun for noun in ("night", "day", "ticket", "seat", "star", "guest")}
_CAPITALS = {"i": "I", "i'm": "I'm", "i'll": "I'll", "i've": "I've", "i'd": "I'd", "id": "ID"}
_SHORTEST_REPEAT = 4
_VALUE = "\0"
_SPACING = [
    (re.compile(r" (?=[.,?!:;)])|(?<=[(#]) "), ""),
    (re.compile(r" (?=' ?s\b)|(?<= ') (?=s\b)"), ""),
    (re.compile(r"(?<=[\w\0]) - (?=(?:star|fi|up)\b)"), "-"),
]


@dataclass
class _Piece:
    text: str
    is_value: bool = False


_PART_OF_TOWN = re.compile(
    r"\b(?:in|on)\nthe\n(\[[^\]]+\])(?:(?:\n[a-z]+)?\nof\n(?:town|the\ncity)|(?=\n(?:[.,?!]|and|with|that)(?:\n|$)))"
)


def display(spec: SlotSpec, value: str) -> str:
    """A table's value as a reply writes it. Only a value in lower case gets capitals."""
    value = spec.display.get(value, value)
    if spec.capitalised and " or " in value:
        return " or ".join(display(spec, one) for one in value.split(" or "))
    if spec.capitalised and re.fullmatch(spec.capitalised, value):
        return value.capitalize()
    if spec.type not in (SlotType.NAME, SlotType.DAY) or not value.islower():
        return value
    return _WORD_START.sub(lambda found: found[0].upper(), value)


def takes_article(area: str) -> bool:
    """Whether `area` is a side of town, as in "in the north", and not a district's name, as in "in Soho"."""
    return bool(_SIDE_OF_TOWN.search(area.lower()))


def article(word: str) -> str:
    """The indefinite article for `word`."""
    return "an" if _VOWEL_SOUND.match(word) else "a"


def is_countable(kind: str) -> bool:
    """Whether one entity can be called by `kind`: "a museum", but not "an architecture"."""
    return not kind.lower().endswith(("ture", "ment", "sports"))


def plural(noun: str) -> str:
    """The regular plural of `noun`."""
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


def _without_part_of_town(sentence: Sequence[str], context: DomainContext) -> list[str]:
    """The corpus says "in the north of town". A district with a proper name is only "in Soho"."""

    def shortened(found: re.Match[str]) -> str:
        act = placeholder_act(found[1])
        is_category = act and context.schema.slot(act.slot).type is SlotType.CATEGORY
        is_district = act and is_category and not context.schema.slot(act.slot).scale
        return f"in\n{found[1]}" if act and is_district and not takes_article(context.values[act]) else found[0]

    return _PART_OF_TOWN.sub(shortened, "\n".join(sentence)).split("\n")


def _ends_bare_kind(pieces: Sequence[_Piece], word: str) -> bool:
    """Whether `word` follows "an architecture", which lacks a noun."""
    is_after_kind = len(pieces) > 1 and pieces[-2].text in ("a", "an") and pieces[-1].is_value
    return is_after_kind and not is_countable(pieces[-1].text) and word in (".", ",", "in", "located", "and", "on")


def _pieces(sentence: Sequence[str], context: DomainContext, parser: ActParser) -> list[_Piece]:
    pieces: list[_Piece] = []
    for word in _without_part_of_town(sentence, context):
        if act := placeholder_act(word):
            pieces.append(_Piece(display(context.schema.slot(act.slot), context.values[act]), is_value=True))
        elif _ends_bare_kind(pieces, word):
            pieces += [_Piece(context.domain), _Piece(word)]
        elif word == PLURAL and pieces and not is_countable(pieces[-1].text):
            pieces.append(_Piece(plural(context.domain)))
        elif word == PLURAL:
            pieces[-1:] = [_Piece(plural(piece.text), piece.is_value) for piece in pieces[-1:]]
        elif word == context.domain and not parser.is_general(sentence):
            pieces.append(_Piece(_entity_noun(context)))
        else:
            pieces.append(_Piece(_CAPITALS.get(word, word)))
    return pieces


def _is_redundant(word: str, before: str, after: _Piece) -> bool:
    """Whether a word of the generator's repeats its neighbour, as in "the The Gandhi" or "Gonville Hotel hotel"."""
    first_after = after.text.lower().partition(" ")[0]
    if word in _ARTICLES:
        return first_after == "the"
    is_repeat = spelling_key(before).endswith(word.lower()) or (after.is_value and first_after == word.lower())
    return len(word) >= _SHORTEST_REPEAT and is_repeat and word.isalpha()


def _agreeing(pieces: list[_Piece]) -> list[_Piece]:
    """Drop the generator's redundant words, and make its articles and nouns agree with the values."""
    kept: list[_Piece] = []
    for piece, after in zip(pieces, [*pieces[1:], _Piece("")], strict=True):
        before = kept[-1] if kept else _Piece("")
        repeatable = before.text if before.is_value or before.text == piece.text else ""
        if piece.is_value:
            kept.append(piece)
        elif _is_redundant(piece.text, repeatable, after):
            continue
        elif piece.text in ("a", "an"):
            kept.append(_Piece(article(after.text)))
        else:
            kept.append(_Piece(_SINGULARS.get(piece.text, piece.text)) if before.text == "1" else piece)
    return kept


def lexicalise(sentence: Sequence[str], context: DomainContext, parser: ActParser) -> str:
    """Fill in the placeholders of `sentence` from `context`, and set its capitals and punctuation."""
    pieces = _agreeing(_pieces(sentence, context, parser))
    if pieces and pieces[-1].text == "," and not pieces[-1].is_value:
        pieces.pop()
    if pieces and pieces[-1].text not in SENTENCE_ENDS:
        pieces.append(_Piece("?" if is_question(sentence) else "."))
    text = " ".join(_VALUE if piece.is_value else piece.text for piece in pieces)
    for pattern, replacement in _SPACING:
        text = pattern.sub(replacement, text)
    values = (piece.text for piece in pieces if piece.is_value)
    text = re.sub(_VALUE, lambda _: next(values), text)
    return text[:1].upper() + text[1:]
