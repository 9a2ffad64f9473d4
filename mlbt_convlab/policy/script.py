"""Scripted acts: what a rule decides to say, where no corpus teaches it or no word may be left to chance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from mlbt_convlab.dialogue.bookings import BookingService
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.understanding import Understanding
from mlbt_convlab.policy.context import DomainContext, domain_context


class Say(StrEnum):
    """What a scripted act does. Each value is a key of nlg/phrasings.yaml."""

    BOOKED = "booked"
    CHANGED = "changed"
    CANCELLED = "cancelled"
    STANDS = "stands"
    RECEIPT = "receipt"
    STILL_STANDS = "still stands"
    WAS_CANCELLED = "was cancelled"
    REFUSED = "refused"
    NOT_CANCELLED = "not cancelled"
    CANNOT_CANCEL = "cannot cancel"
    NO_BOOKING = "no booking"
    NOTHING_BOOKED = "nothing booked"
    NOT_BOOKABLE = "not bookable"
    NEEDS_DETAILS = "needs details"
    LEFT_ALONE = "left alone"
    READ_BACK = "read back"
    READ_BACK_CHANGE = "read back change"
    READ_BACK_CANCEL = "read back cancel"
    READ_BACK_CANCEL_ALL = "read back cancel all"
    WHICH_TO_CANCEL = "which to cancel"
    TO_CANCEL = "to cancel"
    ASK = "ask"
    ASK_CHANGE = "ask change"
    NO_AVAILABILITY = "no availability"
    OFFER_BOOK = "offer book"
    INVALID_NUMBER = "invalid number"
    INVALID_TIME = "invalid time"
    INVALID_DAY = "invalid day"
    ABOUT = "about"
    SHARED_FACTS = "shared facts"
    FACTS = "facts"
    YES = "affirm"
    NO = "deny"
    CHEAPER = "cheaper"
    GREATER = "greater"
    LESSER = "lesser"
    LEVEL = "level"
    DONT_KNOW = "dont know"
    DONT_KNOW_OF = "dont know of"
    UNCHECKED = "unchecked"
    UNKNOWN_PLACE = "unknown place"
    NONE_WITHOUT = "none without"
    NOTHING_TO_BOOK = "nothing to book"
    NOT_FOUND = "not found"
    WHICH_OF = "which of"
    WHICH = "which"
    LIST = "list"
    LIST_PART = "list part"
    LIST_REST = "list rest"
    JOURNEY = "journey"
    NO_OTHER = "no other"
    ONLY_PARTS = "only parts"
    TOTAL = "total"
    TOTAL_OF_NIGHTS = "total of nights"
    LEAST = "least"
    GREATEST = "greatest"
    NONE_KNOWN = "none known"
    SOME_UNKNOWN = "some unknown"
    SAME_DISTRICT = "same district"
    ROUTED_JOURNEY = "routed journey"
    NONE_CHEAPER = "none cheaper"
    REPEAT = "repeat"
    AGAIN = "again"
    RESTARTED = "restarted"
    HELP = "help"
    GREETING = "greeting"
    OUT_OF_SCOPE = "out of scope"
    NOT_OFFERED = "not offered"
    NOT_UNDERSTOOD = "not understood"
    MORE = "more"


@dataclass(frozen=True, kw_only=True)
class ScriptedAct:
    """A system act that names its own domain and entities, so that one reply can speak of several.

    Attributes:
        domain: Its domain, if it has one.
        rows: The entities that it is about.
        slots: The slots that it gives or asks for.
        value: Words of the user's, or a sum.
        count: A number of matches, tickets or nights.
        kind: What the entities are called, if not by the domain's name.
        details: A booking's details.
        receipt: A booking's receipt.
    """

    type: Say = field(kw_only=False)
    domain: str = field(default="", kw_only=False)
    rows: tuple[int, ...] = ()
    slots: tuple[str, ...] = ()
    value: str = ""
    count: int = 0
    kind: str = ""
    details: Mapping[str, str] = field(default_factory=dict)
    receipt: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Script:
    """The part of a reply that rules decided.

    Attributes:
        statements: What opens the reply.
        question: What closes it. The network then adds only what is owed in other domains.
        settled: The domains that the network is to say nothing of.
        words_to_avoid: The last reply, unless the user wants to hear it again.
    """

    statements: list[ScriptedAct] = field(default_factory=list)
    question: ScriptedAct | None = None
    settled: set[str] = field(default_factory=set)
    words_to_avoid: str = ""


@dataclass(frozen=True)
class Decision:
    """One turn, as the rules see it and act on it."""

    database: Database
    state: DialogueState
    service: BookingService
    script: Script = field(default_factory=Script)

    @property
    def schema(self) -> Schema:
        """What the slots mean."""
        return self.database.schema

    @property
    def turn(self) -> Understanding:
        """What was understood of the user's turn."""
        return self.state.turn

    def context(self, domain: str) -> DomainContext:
        """What is known of `domain` now."""
        return domain_context(self.database, self.state, domain)

    def say(self, act: ScriptedAct) -> None:
        """Add a statement, and leave its domain and the turn's own, if it has none, to the rules."""
        self.script.statements.append(act)
        self.script.settled.add(act.domain or self.state.domain)

    def ask(self, act: ScriptedAct) -> None:
        """Close the reply with a question, unless it has one."""
        self.script.question = self.script.question or act
        self.script.settled.add(act.domain or self.state.domain)
