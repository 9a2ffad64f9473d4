"""Cues in a turn's words that the network has no head for, or that check it independently."""

import re

from mlbt_convlab.dialogue.clock import COUNT_CUES

_WILL_SEE_TO_IT = (
    r"(?:i|we)(?:'ll| will| can) (?:just )?(?:buy|book|reserve|sort|arrange|call|ring|check|think|let you know)"
)
_COMMITMENT = (
    r"book|reserv|confirm|order|commit|cancel|chang|go ahead|do (?:it|that|any)|yet|sure|ready|decid|now|today"
)
_WAVERING = re.compile(
    rf"\b(?:(?:(?<!why )don't|dont|do not|won't|not|haven't)(?: [\w']+){{0,3}} (?:{_COMMITMENT})\w*"
    r"|wait|hold (?:on|off)|hang on|might|maybe|perhaps|probably|never ?mind|ignore|scratch|unless|only if"
    r"|provided|suppos\w+|thinking (?:of|about)|considering|tempted|before (?:i|we|you)"
    r"|(?<!for )(?<!just )(?<!only )(?<!and )(?<!by )(?<!'s )(?:my|our)sel(?:f|ves)(?! and| plus|, my)"
    rf"|{_WILL_SEE_TO_IT}"
    r"|let (?:me|us)(?! have| get| know| book)|(?:need|have|want) to (?:think|ask|check)"
    r"|already|yesterday|ago)\b"
)
_COMPARING = re.compile(r"\b(cheaper|dearer|pricier|(more|less) expensive|same \w+|compare\w*)\b")
_ABOUT_THE_FOCUS = re.compile(r"(and |so )?(is|are|does|do) (it|that|this|they)\b[^.!?]*\??")
_LEFT_TO_THE_AGENT = re.compile(
    r"\b(recommend|suggest|you (pick|choose)|(pick|choose) (one|for)|surprise me|no preference|which ?ever"
    r"|any( one| of (them|those))? (will|would|is)|one of (them|those|these)|your (favou?rite|choice|pick))\b"
)
NEARBY = r"\b(near|close to|next to|opposite|outside|behind|not far from|walking distance \w+) (the )?"
_INDIFFERENCE = re.compile(r"(n't|\bnot|\bno|dont) (need|fussed|bothered|care|mind|matter|(have (an?y? )?)?preference)")
_OF_A_BOOKING = re.compile(r"\b(book|reserv|ticket|seat|table|room|yes|please|get|need|put|order)")
_ORDERED = re.compile(r"(?<!n't )(?<!not )(?<!dont )\b(book|reserve) (the )?$")
_TOTAL = re.compile(
    rf"\b((total|overall) ({COUNT_CUES['costs']}|for|be)|(in|the|a) total(?! \w*[a-z]{{4}})|altogether|in all"
    r"|(would|will|does|do|that)( \w+){0,3} comes? to\b(?! \w)|add up|per (person|night)"
    rf"|(how much|{COUNT_CUES['costs']})\b[^.?!]* for (both|all|(the )?\w+ (of us|people|adults|tickets|nights))"
    r"|(how much|what) (is|are|would|will|do) \w+ (tickets|nights))"
)
_RETURNING = re.compile(
    r"\b((com|go|head|travel)\w* (back|home)|(one|way|journey|trip|ride) (back|home)\b(?! to you)"
    r"|(a|the|our|my) (\w+day )?return|return(ing)? (on|at|after|by|the|that|same|\w+day|journey|trip|ticket)\w*)\b"
)
_FOLLOW_UP = re.compile(r"(and|(and )?(what|how) about) (the )?\W*")
_CLAUSE = re.compile(r"[^,.;!?](?:(?!\b(?:but|except|and (?=keep|leave)))[^,.;!?])*")
_KEEPS = re.compile(
    r"\b(keep|leave|(?<!my )(?<!our )stays?|stands?|still|touch|fine|not (the|my|our)|(not|n't) cancel)\b|^except"
)


def clauses(text: str, keeping: bool) -> list[re.Match[str]]:
    """The clauses that say what is to stay as it is, or all the others."""
    return [clause for clause in _CLAUSE.finditer(text) if bool(_KEEPS.search(clause[0])) is keeping]


def asks_for_total(text: str) -> bool:
    """Whether the turn asks what everything costs together."""
    return bool(_TOTAL.search(text))


def speaks_of_returning(text: str) -> bool:
    """Whether the turn has words for the way back."""
    return bool(_RETURNING.search(text))


def is_only_a_name(unlinked: str) -> bool:
    """Whether a turn, with its names taken out, is no more than "and the ...?"."""
    return bool(_FOLLOW_UP.fullmatch(unlinked))


def is_about_the_focus(text: str) -> bool:
    """Whether the turn is one yes-or-no question about "it"."""
    return bool(_ABOUT_THE_FOCUS.fullmatch(text))


def is_comparing(text: str) -> bool:
    """Whether the turn has a word that weighs one entity against another."""
    return bool(_COMPARING.search(text))


def is_nearby(text: str) -> bool:
    """Whether the turn places one thing by another."""
    return bool(re.search(NEARBY, text))


def is_indifferent(text: str) -> bool:
    """Whether the user says that something does not matter to them."""
    return bool(_INDIFFERENCE.search(text))


def speaks_of_booking(text: str) -> bool:
    """Whether the turn has any word for a booking, or for getting one."""
    return bool(_OF_A_BOOKING.search(text))


def names_a_booking(text: str) -> bool:
    """Whether the turn has a word that is used only of a booking, or of what is booked."""
    return bool(re.search(r"\b(book|reserv|res\b|ticket|tix|seat|table|room|bed|order|buy|put (me|us))", text))


def points_to_an_offer(text: str) -> bool:
    """Whether the turn orders "it" or "that one"."""
    return bool(re.search(r"\b(book|reserve|take) (it|that|this)\b", text))


def is_ordered(text: str, start: int) -> bool:
    """Whether what begins at `start` directly follows "book" or "reserve"."""
    return bool(_ORDERED.search(text, 0, start))


def will_see_to_it(text: str) -> bool:
    """Whether the user means to make the booking without the agent, or later."""
    return bool(re.search(rf"\b{_WILL_SEE_TO_IT}\b", text))


def leaves_choice(text: str) -> bool:
    """Whether the user asks the agent to choose."""
    return bool(_LEFT_TO_THE_AGENT.search(text))


def wavers(text: str) -> bool:
    """A check that is independent of the network. It can only turn an action into a question."""
    return bool(_WAVERING.search(text))
