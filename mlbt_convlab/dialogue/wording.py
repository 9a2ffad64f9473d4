"""From the generator's words to what the user reads, and to the acts that it expresses."""

import re
from collections.abc import Sequence

from mlbt_convlab.dialogue import claims, moves, multiwoz
from mlbt_convlab.dialogue.situation import Situation
from mlbt_convlab.dialogue.state import Act

_NATIONALITY = re.compile(r"(?!veg|artisan)\w+(an|ese|ish)|french|thai|greek|swiss|welsh")
_PROPER_SLOTS = ("name", "day", "book day", *multiwoz.TAXI_PLACES)
_SMALL_WORDS = {"and", "of", "the", "at", "by", "on", "from", "du", "de", "or"}
_LIMITED = re.compile(r"\b(such|match|meet|fit|criteria|request|requirement|description|specifi|need|name\b)")
BOUND_WORDS = {multiwoz.LEAVE: ("after",), multiwoz.ARRIVE: ("by", "before")}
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
_CAPITALS = {"i": "I", "i'm": "I'm", "i'll": "I'll", "i've": "I've", "i'd": "I'd", "id": "ID", "cambridge": "Cambridge"}


def is_supported(sentence: Sequence[str], situation: Situation) -> bool:
    """Whether everything that a sentence asserts is true of the database and the bookings."""
    said = claims.read_moves(sentence, situation.askable)
    if any(moves.is_assertion(move) and move not in situation.allowed for move in said) or situation.books(set(said)):
        return False
    if "both" in sentence and len(situation.matches) != 2 and situation.name not in said:
        return False
    for before, word in zip(["", *sentence], sentence, strict=False):
        if moves.is_placeholder(word):
            slot = moves.slot_of(word)
            if word == moves.wanted(slot):
                if slot in BOUND_WORDS and before not in BOUND_WORDS[slot]:
                    return False
            elif slot in situation.entity and claims.is_general(sentence) and not situation.is_shared(slot):
                return False
    return not claims.is_unfounded(sentence)


def qualified(sentence: list[str], situation: Situation) -> list[str]:
    """Limit a count to the user's search, if it is untrue of the constraints that the sentence names."""
    said = claims.read_moves(sentence, situation.askable)
    stated = {slot for slot in situation.constraints if {moves.wanted(slot), moves.wanted_amenity(slot)} & said}
    nouns = [at for at, word in enumerate(sentence) if word.startswith((situation.domain, "[wanted ", "place"))]
    counts = moves.NO_OFFER in said or (moves.CHOICE in said and stated and situation.name not in said)
    if not (counts and nouns) or _LIMITED.search(" ".join(sentence)):
        return sentence
    if situation.count_with(stated) == len(situation.matches):
        return sentence
    end = next((at for at in range(nouns[0], len(sentence)) if sentence[at] in ".,?!"), len(sentence))
    return [*sentence[:end], "meeting", "your", "criteria", *sentence[end:]]


def _display(slot: str, value: str) -> str:
    value = multiwoz.READABLE.get(value, value)
    if slot == "food":
        return value.capitalize() if _NATIONALITY.fullmatch(value) else value
    if slot not in _PROPER_SLOTS or not value.islower():
        return value
    return " ".join(word if word in _SMALL_WORDS else word[:1].upper() + word[1:] for word in value.split())


def _plural(noun: str) -> str:
    return noun if noun.endswith("s") else noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s")


def realise(sentence: Sequence[str], situation: Situation) -> str:
    """Fill in a sentence's placeholders, and set its capitals and punctuation."""
    guesthouse = situation.entity.get("type") == "guesthouse" and not claims.is_general(sentence)
    words: list[str] = []
    for word in sentence:
        if moves.is_placeholder(word):
            words.append(_display(moves.slot_of(word), situation.values[moves.untagged(word)]))
        elif word == moves.PLURAL:
            words[-1:] = map(_plural, words[-1:])
        else:
            words.append("guesthouse" if guesthouse and word == "hotel" else _CAPITALS.get(word, word))
    if words[-1:] and words[-1] not in ".?!":
        words.append("?" if claims.is_question(sentence) else ".")
    text = " ".join(words)
    for pattern, replacement in _POLISH:
        text = pattern.sub(replacement, text)
    return text[:1].upper() + text[1:]


def expressed_acts(said: Sequence[str], situation: Situation, new_booking: bool) -> list[Act]:
    """ConvLab's acts for the moves that a reply made."""
    domain = situation.domain
    acts: list[Act] = [["book", domain, "", ""]] if new_booking else []
    echo = moves.NO_OFFER if moves.NO_OFFER in said else "inform"
    for move in said:
        kind, _, slot = move.partition(" ")
        if moves.is_placeholder(move):
            slot = moves.slot_of(move)
            intent = moves.RECOMMEND if move == situation.name and moves.RECOMMEND in said else "inform"
            acts.append([echo if move == moves.wanted(slot) else intent, domain, slot, situation.values[move]])
        elif kind in ("has", "lacks", "with"):
            acts.append([echo if kind == "with" else "inform", domain, slot, "no" if kind == "lacks" else "yes"])
        elif kind == "request":
            acts.append([kind, domain, slot, "?"])
        elif move in moves.GENERAL:
            acts.append([move, "general", "", ""])
        elif move in (moves.NO_OFFER, moves.NO_BOOK, moves.OFFER_BOOK):
            acts.append([move, domain, "", ""])
    return acts
