"""Delexicalised text in the standard scorer's form, the references, and BLEU."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from sacrebleu.metrics import BLEU

from mlbt_convlab.data.dataset import Turn
from mlbt_convlab.dialogue.belief import is_specific, spelling_key
from mlbt_convlab.dialogue.conventions import multiwoz_schema

_SPELLINGS = {
    "NAME": "name",
    "TRAINID": "trainid id train trainnumber",
    "PHONE": "phone phonenumber telephone",
    "ADDRESS": "address addr",
    "POST": "postcode post postalcode",
    "REFERENCE": "reference ref referencenumber",
    "AREA": "area",
    "FOOD": "food",
    "TIME": "time booktime duration arriveby arrive leaveat leave",
    "DAY": "day bookday",
    "PLACE": "place departure destination depart dest",
    "PRICE": "price pricerange entrancefee fee ticket",
    "COUNT": "count stars people bookpeople stay bookstay choice",
    "TYPE": "type car",
    "INTERNET": "internet",
    "PARKING": "parking",
    "DEPARTMENT": "department",
    "OPEN": "open openhours",
}
_PREFIX = re.compile(r"value|booking|attraction|hospital|hotel|police|restaurant|taxi|train")
PLACEHOLDER = re.compile(r"\[([^\[\]]+)\](?:-?e?s\b)?")
"""A placeholder and its plural ending. The group is the text between the brackets."""
_ENDINGS = re.compile(r"-(?:s|ly)\b")
_WORDS_AND_STOPS = re.compile(r"[A-Za-z0-9 .,?!:]*")
_SENTENCE_BREAK = re.compile(r"(?<=[.?!]) ")
_bleu = BLEU(effective_order=True)


class BleuCounts(NamedTuple):
    """Numbers that add up over replies: the n-grams that the reference has too, all n-grams, and both lengths."""

    matched_1: float = 0
    matched_2: float = 0
    matched_3: float = 0
    matched_4: float = 0
    total_1: float = 0
    total_2: float = 0
    total_3: float = 0
    total_4: float = 0
    length: float = 0
    reference_length: float = 0


class _Span(NamedTuple):
    start: int
    end: int


def _class_of(key: str) -> str:
    return next((kind for kind, spellings in _SPELLINGS.items() if key in spellings.split()), "")


@lru_cache(1024)
def placeholder_class(name: str) -> str:
    """The class of a placeholder, such as NAME for `name`, `value_name` or `hotel-name`. Empty if it is unknown."""
    key = spelling_key(name)
    if kind := _class_of(key):
        return kind
    if known := _PREFIX.match(key):
        prefix, slot = known[0], key[known.end() :]
    else:
        prefix, _, slot = name.partition("_")
        slot = spelling_key(slot)
    return "ID" if slot == "id" and prefix not in ("value", "train") else _class_of(slot)


@cache
def _moses() -> Callable[[str], str]:
    from sacremoses import MosesDetokenizer, MosesTokenizer

    tokenizer, detokenizer = MosesTokenizer(), MosesDetokenizer()
    return lambda text: detokenizer.detokenize(tokenizer.tokenize(text))


@lru_cache(1 << 15)
def _retokenised(sentence: str) -> str:
    # On words and stops alone, Moses only moves spaces that BLEU's own tokeniser puts back.
    return sentence if _WORDS_AND_STOPS.fullmatch(sentence) else _moses()(sentence)


def standard_text(text: str) -> str:
    """Delexicalised `text` in lower case, with an upper-case class for each placeholder and Moses's spacing."""
    text = unicodedata.normalize("NFC", text).lower()
    text = PLACEHOLDER.sub(lambda found: placeholder_class(found[1]), text)
    text = " ".join(_ENDINGS.sub("", text).split())
    return " ".join(map(_retokenised, _SENTENCE_BREAK.split(text)))


def _free_span(value: str, text: str, taken: Iterable[_Span]) -> _Span | None:
    """The first place where `text` has `value` outside the spans that are taken."""
    for found in re.finditer(rf"\b{re.escape(value.lower())}\b", text.lower()):
        if all(found.end() <= span.start or span.end <= found.start() for span in taken):
            return _Span(*found.span())
    return None


def reference(turn: Turn) -> str:
    """The corpus's reply, with placeholders for its act spans and for the categorical values that its text has."""
    amenities = multiwoz_schema().amenities
    acts = [act for act in turn.reply_acts if act.slot not in amenities and is_specific(act.value)]
    slots = {_Span(act.start, act.end): act.slot for act in acts if act.start is not None and act.end is not None}
    for act in acts:
        if act.start is None and (span := _free_span(act.value, turn.reply, slots)):
            slots[span] = act.slot
    text, limit = turn.reply, len(turn.reply)
    for span in sorted(slots, reverse=True):
        if span.end <= limit:
            text = f"{text[: span.start]}[{slots[span]}]{text[span.end :]}"
            limit = span.start
    return text


def bleu_counts(hypothesis: str, target: str) -> BleuCounts:
    """Compare one reply, `hypothesis`, with its reference, `target`."""
    score = _bleu.sentence_score(hypothesis, [target])
    return BleuCounts._make([*score.counts, *score.totals, score.sys_len, score.ref_len])


def bleu(counts: BleuCounts) -> float | None:
    """SacreBLEU's corpus score from summed `counts`, or None if there was no reference."""
    if not counts.reference_length:
        return None
    matched = [counts.matched_1, counts.matched_2, counts.matched_3, counts.matched_4]
    totals = [counts.total_1, counts.total_2, counts.total_3, counts.total_4]
    length, reference_length = int(counts.length), int(counts.reference_length)
    return BLEU.compute_bleu(list(map(int, matched)), list(map(int, totals)), length, reference_length, "exp").score


def distinct_trigrams(texts: Iterable[str]) -> int:
    """How many different trigrams `texts` have, over words without punctuation, as the standard scorer counts them."""
    trigrams: set[tuple[str, ...]] = set()
    for text in texts:
        words = re.findall(r"[\w']+", text)
        trigrams.update(zip(words, words[1:], words[2:], strict=False))
    return len(trigrams)
