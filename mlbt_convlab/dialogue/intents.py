"""What a user's turn does, and what each value in it is. Neither depends on a domain."""

from enum import StrEnum


class Intent(StrEnum):
    """Something that a turn does. A turn may do several."""

    ORDER = "order"
    AGREE = "agree"
    DECLINE = "decline"
    CHANGE = "change"
    CANCEL = "cancel"
    ENQUIRE = "enquire"
    """Asks about the price or the possibility of a booking, without ordering it."""
    SEARCH = "search"
    ABOUT = "about"
    CHECK = "check"
    """Asks a yes-or-no question."""
    UNKNOWN = "unknown"
    """Asks for a fact of a kind that tables do not hold."""
    LIST = "list"
    ANOTHER = "another"
    PICK = "pick"
    FIRST = "first"
    LAST = "last"
    LATER = "later"
    EARLIER = "earlier"
    CHEAPEST = "cheapest"
    RETURN = "return"
    COMPARE = "compare"
    REPEAT = "repeat"
    RECAP = "recap"
    RESTART = "restart"
    HELP = "help"
    CHAT = "chat"
    GREET = "greet"
    THANKS = "thanks"


class ValueRole(StrEnum):
    """What the user means by a value."""

    NONE = "none"
    """The words are no value."""
    WANTED = "wanted"
    EXCLUDED = "not"
    EITHER = "or"
    AT_LEAST = "min"
    AT_MOST = "max"
    EXACT = "exact"
    """The time of a journey that the user picks, instead of a bound."""
    ASKED = "ask"
    ASIDE = "aside"
    """Mentioned in passing, or the old value in a correction."""
    MORE = "more"
    """An amount by which a booking's detail goes up, as in "two extra nights" or "an hour later"."""
    LESS = "less"


WISHES = (ValueRole.WANTED, ValueRole.EITHER, ValueRole.AT_LEAST, ValueRole.AT_MOST, ValueRole.EXACT)
"""The roles of a value that sets its slot."""
