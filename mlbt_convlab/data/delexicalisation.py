"""Delexicalising the corpus's replies into what the generator learns to write."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mlbt_convlab.data.examples import TargetSentence
from mlbt_convlab.data.spans import Span
from mlbt_convlab.dialogue import acts, templates
from mlbt_convlab.dialogue.acts import ActType, SystemAct
from mlbt_convlab.dialogue.belief import Pair
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import CHOICE, NAME, SlotType
from mlbt_convlab.dialogue.text import plain
from mlbt_convlab.nlg.act_parser import ActParser
from mlbt_convlab.nlg.verification import BOUND_WORDS

_TERSE_WORDS, _TERSE_WORDS_AN_ACT = 4, 4
_HEDGES = {"so", "a", "too", "how", "over", "about", "than", "around", "other"}
_NO_CHOICE = ("one", "1", "zero", "0")


@dataclass
class ParsedSentence:
    """A delexicalised sentence of the corpus.

    Attributes:
        words: Its words and placeholders.
        acts: Its system acts.
        domains: The domains of its values.
        sound: Whether the agent could say it truthfully, given the right values.
    """

    words: list[str]
    acts: frozenset[SystemAct]
    domains: set[str]
    sound: bool


def _numbered_template(text: str, spans: Sequence[Span]) -> list[str]:
    """The words of `text`, with `[0]`, `[1]`, ... for the spans."""
    text = text.replace("[", "(").replace("]", ")")
    for index, span in reversed(list(enumerate(spans))):
        ending = templates.PLURAL if span.plural else ""
        text = f"{text[: span.start]} [{index}]{ending} {text[span.end :]}"
    return templates.split_words(plain(text))


def matched_reply(text: str, spans: Sequence[Span]) -> list[str]:
    """The words of a whole reply, with a `[domain:slot]` tag for each of `spans`."""
    tags = {f"[{index}]": templates.tagged(span.domain, span.slot) for index, span in enumerate(spans)}
    return [tags.get(word, word) for word in _numbered_template(text, spans)]


def _without_bare_yes(words: list[str], said: frozenset[SystemAct]) -> list[str]:
    """A bare yes would answer a question that the agent has not checked."""
    if words[0] not in ("yes", "yep") or any(act.type is ActType.HAS for act in said):
        return words
    return words[2:] if words[1:2] in ([","], ["."], ["!"]) else words[1:]


class Delexicaliser:
    """Tells an entity's facts from the user's constraints, and sound sentences from the rest."""

    def __init__(self, database: Database) -> None:
        """Judge sentences by the columns and the schema of `database`."""
        self._database, self._schema, self._parser = database, database.schema, ActParser(database.schema)
        amenity = "|".join(self._schema.amenities.values()) or "(?!)"
        self._affirmation = re.compile(
            rf"(yes , )?(?P<who>it|they|(the )?\[name\]) (does |do )?(has|have|offers?) (free )?(?P<what>{amenity}) \."
        )

    def sentences(
        self, text: str, spans: Sequence[Span], state: Mapping[Pair, str], domain: str
    ) -> list[ParsedSentence]:
        """The sentences of a reply. A placeholder may be filled only once, so one that repeats it is unsound.

        Args:
            text: The reply.
            spans: The values in it.
            state: The belief state that it answers.
            domain: The turn's domain.
        """
        text, spans = self._reworded(text, spans)
        found: list[ParsedSentence] = []
        used: list[str] = []
        for template in templates.sentences(_numbered_template(re.sub(r"(?<=\bSt)\.", " ", text), spans)):
            sentence = self._sentence(template, spans, state, domain)
            placeholders = used + list(filter(templates.is_placeholder, sentence.words))
            sentence.sound &= len(set(placeholders)) == len(placeholders)
            if sentence.sound:
                used = placeholders
            found.append(sentence)
        return found

    def _reworded(self, text: str, spans: Sequence[Span]) -> tuple[str, Sequence[Span]]:
        for pattern, wording in self._schema.lexicon.reworded.items():
            for phrase in reversed(list(re.finditer(pattern, text, re.IGNORECASE))):
                shift = len(wording) - len(phrase[0])
                before = [span for span in spans if span.end <= phrase.start()]
                after = [span for span in spans if span.start >= phrase.end()]
                spans = before + [span._replace(start=span.start + shift, end=span.end + shift) for span in after]
                text = text[: phrase.start()] + wording + text[phrase.end() :]
        return text, spans

    def _sentence(
        self, template: list[str], spans: Sequence[Span], state: Mapping[Pair, str], domain: str
    ) -> ParsedSentence:
        placed = {at: spans[int(word[1:-1])] for at, word in enumerate(template) if templates.is_placeholder(word)}
        words = [acts.inform(placed[at].slot).label if at in placed else word for at, word in enumerate(template)]
        is_general, sound = self._parser.is_general(words), True
        for at, span in placed.items():
            words[at], is_sound = self._placeholder(span, words[at - 1] if at else "", state, is_general)
            sound &= is_sound
        said = self._parser.parse(words, domain)
        words = _without_bare_yes(words, said)
        sound &= any(word not in templates.PUNCTUATION for word in words) and not self._parser.is_unfounded(words)
        return ParsedSentence(words, said, {span.domain for span in placed.values()}, sound)

    def _placeholder(self, span: Span, before: str, state: Mapping[Pair, str], is_general: bool) -> tuple[str, bool]:
        """The word that stands for a value, and whether the agent could fill it truthfully."""
        spec, fact = self._schema.slot(span.slot), acts.inform(span.slot).label
        if span.slot == CHOICE:
            return fact, span.value.lower() not in _NO_CHOICE and before not in _HEDGES
        is_column = span.slot in self._database.columns.get(span.domain, ())
        if not is_column or self._schema.domain(span.domain).on_demand:
            return fact, spec.type is not SlotType.TIME or self._repeats_state(span, state)
        reads_as_bound = before in BOUND_WORDS.get(spec.role, ())
        if span.slot != NAME and (is_general or reads_as_bound) and self._repeats_state(span, state):
            return acts.echo(span.slot).label, reads_as_bound or not spec.is_bound
        return ("something", False) if is_general else (fact, True)

    def _repeats_state(self, span: Span, state: Mapping[Pair, str]) -> bool:
        spec, stated = self._schema.slot(span.slot), state.get((span.domain, span.slot), "")
        if spec.type is SlotType.TIME:
            return bool(stated) and minutes(stated) == minutes(span.value)
        return spec.key(stated) == spec.key(span.value)

    def _denial(self, sentence: ParsedSentence) -> ParsedSentence:
        """A plain "it has parking" as "it does not". Corpora have few denials, as most venues have most things."""
        found = self._affirmation.fullmatch(" ".join(sentence.words))
        if not found:
            return sentence
        verb = "do" if found["who"] == "they" else "does"
        words = templates.split_words(f"{found['who']} {verb} not have free {found['what']} .")
        return ParsedSentence(words, self._parser.parse(words), sentence.domains, True)

    def target(self, sentences: Sequence[ParsedSentence], may_refuse: bool) -> list[TargetSentence]:
        """The sound ones of `sentences`. "No match" is sound only if the agent `may_refuse`."""
        kept = [one for one in sentences if one.sound and (may_refuse or acts.NO_OFFER not in one.acts)]
        if zlib.crc32(repr([one.words for one in sentences]).encode()) % 2:
            kept = [self._denial(one) for one in kept]
        target = [TargetSentence(one.words, acts.labels(one.acts)) for one in kept]
        act_count = len(set().union(*(one.acts for one in kept)))
        if kept and sum(len(one.words) for one in kept) < _TERSE_WORDS + _TERSE_WORDS_AN_ACT * act_count:
            target[0].acts.append(acts.TERSE.label)
        return target
