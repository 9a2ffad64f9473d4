"""All that is remembered of one dialogue. It holds only plain data, so it can be saved anywhere."""

import re
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import BOOKING_PREFIX
from mlbt_convlab.dialogue.state import Act, Belief, changed_pairs, filled

_KEPT_UTTERANCES = 44
_WANTS_ANOTHER = re.compile(
    r"\b(another|a different|any other|some other) (one|options?|places?|suggestions?|choices?|recommendations?)\b"
    r"|\b(suggest|recommend) (something else|another)\b|\b(don't|do not) (like|want) (that|this)\b"
)
_DECLINES_BOOKING = re.compile(
    r"(\bno need|(n't|\bnot) (need|want|looking|ready|interested)|\b(do not"
    r"|(?<!why )don't)(?= book)) (\w+ ){0,4}(book|reserv)"
)


@dataclass
class Topic:
    """What has been said and done in one domain."""

    focus: int | None = None
    named: bool = False
    """Whether the agent has named the focus since the search last changed."""
    ever_named: bool = False
    by_name: bool = False
    """Whether the user's latest constraint is a name, which then outranks the others."""
    rejected: list[int] = field(default_factory=list)
    open_requests: list[str] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    """Slots that the agent has asked for, once for each time, since the user last answered."""
    booking_offered: bool = False
    booking_declined: bool = False
    booked: dict[str, Any] = field(default_factory=dict)
    """The `row`, `details` and `receipt` of the latest booking."""
    changed: list[str] = field(default_factory=list)
    mentioned: list[str] = field(default_factory=list)
    """The slots that the user's latest turn changed, and those it stated, changed or not."""


@dataclass
class Memory:
    belief: Belief = field(default_factory=dict)
    utterances: list[str] = field(default_factory=list)
    """The latest normalised turns of both speakers."""
    offered: dict[str, str] = field(default_factory=dict)
    """The entity that the system named last in each domain."""
    user_acts: list[Act] = field(default_factory=list)
    domain: str = ""
    previous_domain: str = ""
    topics: dict[str, Topic] = field(default_factory=dict)
    gate: list[list[float]] = field(default_factory=list)
    """The progressive gate's last output."""

    def dump(self) -> dict[str, Any]:
        return {**vars(self), "topics": {domain: vars(topic) for domain, topic in self.topics.items()}}

    @classmethod
    def load(cls, saved: dict[str, Any]) -> "Memory":
        """Shares nothing with `saved` that a turn changes in place, so a turn that fails leaves it whole."""
        topics = {domain: Topic(**{k: copy(v) for k, v in topic.items()}) for domain, topic in saved["topics"].items()}
        return cls(**{**saved, "offered": dict(saved["offered"]), "topics": topics})

    def topic(self, domain: str) -> Topic:
        return self.topics.setdefault(domain, Topic())

    def hear_system(self, text: str, database: Database) -> None:
        """Note a normalised system turn. The first entity it names in a domain becomes the focus."""
        self.utterances = [*self.utterances[-_KEPT_UTTERANCES:], text]
        for domain, row in reversed(database.mentions(text)):
            name = database.tables[domain][row]["name"]
            self.offered[domain] = name.lower()
            self.topic(domain).focus = row

    def hear_user(self, text: str, belief: Belief, acts: list[Act], domain: str) -> None:
        """Note a normalised user turn and what was understood of it."""
        for topic in self.topics.values():
            topic.changed, topic.mentioned = [], []
        for where, slot in changed_pairs(filled(self.belief), filled(belief)):
            self.topic(where).changed.append(slot)
        for intent, where, slot, _ in acts:
            if intent == "request" and slot not in self.topic(where).open_requests:
                self.topic(where).open_requests.append(slot)
            elif intent == "inform" and slot:
                self.topic(where).mentioned.append(slot)
        self.utterances = [*self.utterances[-_KEPT_UTTERANCES:], text]
        self.belief, self.user_acts = belief, acts
        self.previous_domain, self.domain = self.domain, domain
        for topic in self.topics.values():
            self._follow_search(topic)
        if domain:
            self._follow_wishes(self.topic(domain), text)

    def _follow_search(self, topic: Topic) -> None:
        topic.asked = [slot for slot in topic.asked if slot not in topic.changed]
        search = [slot for slot in topic.changed if not slot.startswith(BOOKING_PREFIX)]
        if "name" in search or set(search) - set(topic.open_requests):
            topic.by_name = "name" in search
        if set(search) - {"name"}:
            topic.named, topic.rejected = False, []
        if set(search) & set(multiwoz.BOUNDS):
            topic.focus = None

    def _follow_wishes(self, topic: Topic, text: str) -> None:
        if any(slot.startswith(BOOKING_PREFIX) for slot in topic.changed + topic.mentioned):
            topic.booking_declined = False
        if "NotBook" in topic.mentioned or _DECLINES_BOOKING.search(text):
            topic.booking_declined = True
        if topic.named and topic.focus is not None and not topic.booked and _WANTS_ANOTHER.search(text):
            topic.rejected.append(topic.focus)
            topic.focus, topic.named = None, False
