"""Turns that make two requests. The tracker learnt from turns that make one, so the agent takes these as two.

In "book it for two, and is there a museum nearby?" the second half would go unheard. In "yes, and we come back at six"
it would overwrite the first.
"""

import re

from mlbt_convlab.dialogue.schema import Schema, SlotRole
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.text import DAYS, normalise
from mlbt_convlab.dst.cues import speaks_of_returning
from mlbt_convlab.dst.intent_cues import asks_for_recap
from mlbt_convlab.dst.linking import Linker
from mlbt_convlab.dst.segments import is_a_landmark

_JOINING = r"(?:and|also|then|plus|now)\b,? +"
_BREAK = re.compile(rf"(?<=[.!?;,]) +(?:{_JOINING})*| +(?=and |plus )(?:{_JOINING})+", re.IGNORECASE)
_YES = r"(?:ye[sap]?h?|yup|sure|go ahead)"
_ONLY_YES = re.compile(rf"(?:{_YES}|ok|okay)(?:\W+(?:please|thanks|do|book it|{_YES}))*\W*")
_ACCEPTS = re.compile(rf"^{_YES}\b|\b(book|reserve|take) (it|that|this|\w+ (tickets?|seats?))\b")
_OF_A_PARTY = re.compile(r"\d|\b(book|reserve|take|us|me|one)\b")
_REQUESTS = re.compile(r"\b(need|want|looking|like|book|reserve|find|get|recommend|suggest|what|where)\b|\?")
_OBJECTS = re.compile(r"n't|\b(no|not|but|before|if|wait|cancel\w*|chang\w+|instead|rather)\b")
_CORRECTS = re.compile(r"n't|\b(no|not|but|if|wait|hold|sorry|actually|oh|instead|rather|make|only|first|before)\b")
_DETAIL = re.compile(rf"\d|\b({'|'.join(DAYS)}|tomorrow|tonight|later|earlier|more|extra|another)\b")
_WHEN = re.compile(rf"{_DETAIL.pattern}|\b(first|last|evening|afternoon)\b")
_FURTHER = re.compile(r"\b(as well|too|also)\b")
_MOST_BREAKS = 12


def is_due(state: DialogueState) -> bool:
    """Whether a deferred request can be taken now. A return journey waits until the outward one is booked."""
    if not state.deferred or state.is_booking():
        return False
    return bool(state.standing(state.domain)) or not speaks_of_returning(state.deferred.lower())


class TurnSplitter:
    """Finds where a turn's second request begins, from its words and the tables in use."""

    def __init__(self, schema: Schema, linker: Linker) -> None:
        """Know the domains of `schema` by their nouns, and by the values that `linker` finds."""
        self._schema, self._linker = schema, linker

    def split(self, state: DialogueState, text: str) -> tuple[str, str]:
        """The first request in `text`, and the rest. The rest is empty if there is only one."""
        breaks = list(_BREAK.finditer(text))
        for found in breaks if len(breaks) <= _MOST_BREAKS else ():
            first, rest = text[: found.start()], text[found.end() :]
            is_joined = bool(found[0].strip())
            is_a_sentence = first.endswith((".", "!", "?"))
            if (is_joined or is_a_sentence) and self._are_apart(state, normalise(first), normalise(rest), is_joined):
                return first, rest
        return text, ""

    def _are_apart(self, state: DialogueState, first: str, rest: str, is_joined: bool) -> bool:
        if state.proposal and _ONLY_YES.fullmatch(first):
            return self._follows_a_yes(state, state.proposal.domain, rest, is_joined)
        if _OBJECTS.search(first):
            return False
        opening = re.split(r"[.!?] |,? and ", rest)[0]
        if speaks_of_returning(opening) or asks_for_recap(opening):
            is_a_journey = bool(self._schema.places(self._first_subject(state, first)))
            is_outward = is_a_journey and is_joined and _DETAIL.search(first) and _WHEN.search(rest)
            return bool(self._accepts(state, first) or is_outward) and not speaks_of_returning(first)
        # A bare name or noun shares the first request's verb.
        stands_alone = _REQUESTS.search(opening) or opening.startswith(("a ", "an ", "some"))
        if not (stands_alone and (is_joined or _FURTHER.search(opening))):
            return False
        own, other = self._first_subject(state, first), self._subject(opening)
        return bool(own and other) and own != other

    def _follows_a_yes(self, state: DialogueState, domain: str, rest: str, is_joined: bool) -> bool:
        """Whether `rest` leaves a read-back in `domain` as it is, so that the yes before it can be carried out."""
        if _CORRECTS.search(rest):
            return False
        is_elsewhere = self._subject(rest) not in ("", domain)
        is_another = _FURTHER.search(rest) or speaks_of_returning(rest) or self._names_another(state, rest)
        is_further = is_joined and is_another
        is_a_question = bool("?" in rest or rest.startswith(("what", "how")) or asks_for_recap(rest))
        return bool(is_elsewhere or is_further) or (is_a_question and not _DETAIL.search(rest))

    def _names_another(self, state: DialogueState, text: str) -> bool:
        """Whether `text` opens with an entity, as in "then the Ashley from Tuesday"."""
        links = self._linker.link(text)
        is_a_name = links and self._schema.slot(links[0].targets[0].slot).role is SlotRole.IDENTIFIER
        return bool(is_a_name) and text[: links[0].start] in ("", "the ") and links[0].targets[0].domain == state.domain

    def _accepts(self, state: DialogueState, text: str) -> bool:
        own = state.domains.get(state.domain)
        return bool((state.proposal or (own and own.named)) and _ACCEPTS.search(text))

    def _first_subject(self, state: DialogueState, text: str) -> str:
        """The domain of words that are a whole request by themselves; empty for any others."""
        if self._accepts(state, text) and _OF_A_PARTY.search(text):
            return self._subject(text) or state.domain
        if not (_REQUESTS.search(text) and (_DETAIL.search(text) or self._linker.link(text))):
            return ""
        last_sentence = re.split(r"[.!?] ", text)[-1]
        return self._subject(last_sentence) or self._subject(text) or self._subject(text, with_landmarks=True)

    def _subject(self, text: str, with_landmarks: bool = False) -> str:
        """The first domain that `text` calls by a noun, or by a value that no other domain has."""
        nouns = []
        for domain in self._schema.domains:
            nouns += [(noun.start(), domain) for noun in self._schema.domain_noun(domain).finditer(text)]
        values = []
        for link in self._linker.link(text):
            domains = {target.domain for target in link.targets if not self._schema.slot(target.slot).is_place}
            values += [(link.start, domains.pop())] if len(domains) == 1 else []
        subjects = [domain for at, domain in sorted(nouns + values) if with_landmarks or not is_a_landmark(text, at)]
        return subjects[0] if subjects else ""
