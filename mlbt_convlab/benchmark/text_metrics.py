"""Delexicalised text in the scorer's standard form, the references, and BLEU."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from sacrebleu.metrics import BLEU

from mlbt_convlab.data.dataset import Turn
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import is_specific, spelling_key

_CLASSES = {
    name: kind
    for kind, names in {
        "NAME": "name", "TRAINID": "trainid id train", "PHONE": "phone", "ADDRESS": "address addr",
        "POST": "postcode post", "REFERENCE": "reference ref", "AREA": "area", "FOOD": "food",
        "TIME": "time booktime duration arriveby arrive leaveat leave", "DAY": "day bookday",
        "PLACE": "place departure destination depart dest", "PRICE": "price pricerange entrancefee fee ticket",
        "COUNT": "count stars people bookpeople stay bookstay choice", "TYPE": "type car", "INTERNET": "internet",
        "PARKING": "parking", "DEPARTMENT": "department", "OPEN": "open openhours",
    }.items()
    for name in names.split()
}  # fmt: skip
_PLACEHOLDER = re.compile(r"\[([^\[\]]+)\](?:-?e?s\b)?")
_ENDINGS = re.compile(r"-(?:s|ly)\b")
_PLAIN = re.compile(r"[A-Za-z0-9 .,?!:]*")
_bleu = BLEU(effective_order=True)


@lru_cache(1024)
def placeholder_class(name: str) -> str:
    """Empty for an unknown placeholder."""
    prefix, _, rest = name.strip().partition("_")
    if rest == "id" and prefix not in ("value", "train"):
        return "ID"
    return _CLASSES.get(spelling_key(name)) or _CLASSES.get(spelling_key(rest), "")


@cache
def _moses() -> Callable[[str], str]:
    from sacremoses import MosesDetokenizer, MosesTokenizer

    tokenizer, detokenizer = MosesTokenizer(), MosesDetokenizer()
    return lambda text: detokenizer.detokenize(tokenizer.tokenize(text))


@lru_cache(1 << 15)
def _retokenised(sentence: str) -> str:
    # On plain words and stops, Moses only moves spaces that BLEU's own tokeniser puts back.
    return sentence if _PLAIN.fullmatch(sentence) else _moses()(sentence)


def standard_text(text: str) -> str:
    text = _ENDINGS.sub("", _PLACEHOLDER.sub(lambda found: placeholder_class(found[1]), text.lower()))
    return " ".join(map(_retokenised, re.split(r"(?<=[.?!]) ", " ".join(text.split()))))


def reference(turn: Turn) -> str:
    """The reply with its act spans, and its categorical values where the text has them, replaced."""
    text = turn.reply
    acts = [act for act in turn.reply_acts if act.slot not in multiwoz.AMENITIES and is_specific(act.value)]
    spans = {(act.start, act.end): act.slot for act in acts if act.start is not None and act.end is not None}
    for act in acts:
        if act.start is None:
            for found in re.finditer(rf"\b{re.escape(act.value.lower())}\b", text.lower()):
                if all(found.end() <= start or end <= found.start() for start, end in spans):
                    spans[found.span()] = act.slot
                    break
    limit = len(text)
    for (start, end), slot in sorted(spans.items(), reverse=True):
        if end <= limit:
            text, limit = f"{text[:start]}[{slot}]{text[end:]}", start
    return text


def bleu_counts(hypothesis: str, target: str) -> list[int]:
    """Ten numbers that add up over a corpus: matched and total n-grams, and both lengths."""
    score = _bleu.sentence_score(hypothesis, [target])
    return [*score.counts, *score.totals, score.sys_len, score.ref_len]


def bleu(counts: Sequence[float]) -> float:
    whole = [int(count) for count in counts]
    return BLEU.compute_bleu(whole[:4], whole[4:8], whole[8], whole[9], smooth_method="exp").score


def distinct_trigrams(texts: Sequence[str]) -> int:
    """Over words without punctuation, as the standard scorer counts them."""
    split = [re.findall(r"[\w']+", text) for text in texts]
    return len({tuple(words[at : at + 3]) for words in split for at in range(len(words) - 2)})
