"""In a corpus, the recorded system speaks in the agent's place. The user answers it, so the state must follow it."""

import re

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import REFERENCE
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.templates import sentences, split_words
from mlbt_convlab.dialogue.text import plain
from mlbt_convlab.nlg.act_parser import ActParser
from mlbt_convlab.policy.context import DomainContext, domain_context

_OFFERS_OTHER_DETAILS = re.compile(r"\b(unable|booked up|shorter|(another|other|different) (day|date|time))\b")


class SystemFollower:
    """Reads the text of the corpus's last system turn, which is part of the next turn's context. It sees no label."""

    def __init__(self, database: Database) -> None:
        """Follow turns about the entities of `database`."""
        self._database, self._parser = database, ActParser(database.schema)

    def follow(self, state: DialogueState, utterance: str) -> None:
        """Note what `utterance` refused, offered and asked, as if the agent had said it."""
        if state.domain not in self._database.schema.tracked:
            return
        text, context = plain(utterance), domain_context(self._database, state, state.domain)
        said, own = self._parser.parse_all(sentences(split_words(text)), state.domain), context.state
        if self._refuses(state, utterance, said):
            state.bookings = [booking for booking in state.bookings if booking.domain != state.domain]
            own.ordered, own.doubtful, state.proposal = True, [], None
        own.booking_offered |= acts.OFFER_BOOK in said
        own.asked = sorted({*own.asked, *(slot for slot in context.askable if acts.request(slot) in said)})
        if (row := self._offered(context, text)) is not None:
            own.name(row)

    def _refuses(self, state: DialogueState, utterance: str, said: list[acts.SystemAct]) -> bool:
        """Whether the agent has booked, or is about to, where the corpus's system does not."""
        if acts.NO_BOOK in said:
            return bool(state.standing(state.domain) or state.proposal)
        pattern = self._database.schema.slot(REFERENCE).value_pattern
        has_just_booked = any(
            booking.receipt.get(REFERENCE, "\n") in state.last_reply for booking in state.standing(state.domain)
        )
        is_confirmed = pattern and re.search(pattern, utterance, re.IGNORECASE)
        is_refusal = acts.NO_OFFER in said or _OFFERS_OTHER_DETAILS.search(plain(utterance))
        return has_just_booked and bool(is_refusal) and not is_confirmed

    def _offered(self, context: DomainContext, text: str) -> int | None:
        """The first match whose code, such as a service's number, is in `text`."""
        slot = context.name.slot
        pattern = context.schema.slot(slot).value_pattern
        codes = [code.replace(" ", "") for code in re.findall(pattern, text)] if pattern else []
        table = self._database.tables.get(context.domain, [])
        rows = {table[row].get(slot, "").lower(): row for row in context.result.matches} if codes else {}
        return next((rows[code] for code in codes if code in rows), None)
