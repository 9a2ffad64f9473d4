"""The n-grams that the linear models read."""

from collections.abc import Sequence
from itertools import pairwise

from linear_nlu.values import Token

CONTEXT_TURNS = 8
_WORDY_TURNS = 3
_WINDOW = 3
_DOMAINS = ("attraction", "hospital", "hotel", "police", "restaurant", "taxi", "train")
_SENTENCE_ENDS = (".", "?", "!")


def _named_domains(tokens: Sequence[Token]) -> list[str]:
    """The domains that a word names, or that alone have one of the values."""
    named = []
    for token in tokens:
        domains = [domain for domain in _DOMAINS if domain in token.shape]
        if len(domains) == 1:
            named += domains
    return named


def context_features(reply: Sequence[Token], context: Sequence[Sequence[Token]]) -> list[str]:
    """What tells the domain: the words of the last utterances, and the domains that were named last."""
    features = []
    latest_first = list(reversed(context))
    for distance, tokens in enumerate(latest_first[:_WORDY_TURNS]):
        features += [f"before {distance} {token.shape}" for token in tokens]
    named = []
    for distance, tokens in enumerate([reply, *latest_first]):
        domains = _named_domains(tokens)
        features += [f"named {distance} {domain}" for domain in domains]
        named += reversed(domains)
    return features + [f"last named {domain}" for domain in named[:1]]


def reply_features(reply: Sequence[Token]) -> list[str]:
    """A reply's unigrams, bigrams and trigrams."""
    shapes = ["^", *(token.shape for token in reply), "$"]
    trigrams = zip(shapes, shapes[1:], shapes[2:], strict=False)
    return [*shapes, *map(" ".join, pairwise(shapes)), *map(" ".join, trigrams)]


def value_features(reply: Sequence[Token], place: int) -> list[str]:
    """The value's kind, the words next to it, and the words of its sentence."""
    shapes = [token.shape for token in reply]
    kind = shapes[place]
    features = [f"kind {kind}", f"value {reply[place].value}"]
    padded = ["^"] * _WINDOW + shapes + ["$"] * _WINDOW
    centre = place + _WINDOW
    for width in range(1, _WINDOW + 1):
        left, right = padded[centre - width : centre], padded[centre + 1 : centre + width + 1]
        features += [f"left {width} {left[0]}", f"right {width} {right[-1]}"]
        features += [" ".join([*left, kind]), " ".join([kind, *right])]
    for side, outwards in (("earlier", reversed(shapes[:place])), ("later", shapes[place + 1 :])):
        for shape in outwards:
            features.append(f"{side} {shape}")
            if shape in _SENTENCE_ENDS:
                break
    return features
