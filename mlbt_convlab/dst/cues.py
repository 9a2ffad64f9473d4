"""Cues in a turn's words and acts: for models without the understanding heads, and as a second check on them."""

import re
from collections.abc import Sequence

from mlbt_convlab.dialogue.acts import INFORM, NOT_BOOK, DialogueAct
from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.understanding import LIKELY, POSSIBLE, SURE

_ORDER = re.compile(r"\b(book|reserve)\b")
_NOT_PLAIN = re.compile(r"\b(no|not|never|if|before|later|how|what|when|whether|cancel|might|maybe|did)\b|n't")
_YES = re.compile(r"(yes|yeah|yep|sure|ok|okay|correct|go ahead|please do)(\W+(please|thanks|thank you|go ahead))*\W*")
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
_CUES = {
    Intent.DECLINE: re.compile(r"^(no|nope)\b"),
    Intent.CANCEL: re.compile(r"\bcancel\b"),
    Intent.ENQUIRE: re.compile(r"\bhow much\b"),
}

_POLITE = r"(?:(?:and|also|no|nah|ok|okay|now|then|please|pls|kindly|just|(?:can|could|would|will) you)\W+)*"
_COMMANDS = {
    Intent.ORDER: re.compile(rf"(?:^|[.!] ){_POLITE}(?:book|reserve)\b"),
    Intent.CANCEL: re.compile(rf"(?:^|[.!,] ){_POLITE}(?:(?:i|we)(?:'d like| would like| want| need) to )?cancel\b"),
}
_SUPPORT = {
    Intent.LIST: re.compile(r"\b(list|names|options)\b"),
    Intent.ANOTHER: re.compile(r"\b(other|another|different)\b"),
    Intent.PICK: re.compile(r"\bthe (first|second|third|fourth|fifth|last|former|latter)\b"),
    Intent.RECAP: re.compile(r"\b(my|our|me|us|did i|have i)\b.*\?"),
    Intent.CANCEL: re.compile(r"(?<!n't )(?<!not )(?<!dont )\bcancel\b"),
    Intent.CHANGE: re.compile(r"\b(meant|change|move|switch|instead)\b"),
}
_WANTS_A_LIST = re.compile(
    r"\b(what|which) (are (my|our|the) )?(options|choices|ones)\b|\b(tell|give|show|name|list)( me| us)? (them )?all\b"
    r"|\bwhat(('ve| have) you got| there is)\b|\bshow (me|us) (the|some) (\w+ )?\w+s\b|(^|[.!] )which (\w+ )?\w+s are\b"
    r"|(^|[.!,] )(please |(can|could|would) you (please )?)?list\b"
)
_ASKS_TO_CANCEL = re.compile(
    r"\b(would|could|can|may|is) (it|you|i|we)\b[^.?!]* cancel(ling)? (the|this|that|my|our|it)\b"
)
_ABOUT_THE_TERMS = re.compile(r"\b(if|later|fees?|charg\w+|free|polic\w+|refund\w*|how|when|not)\b|n't")
_CLOSING = re.compile(
    r"\b(that|this)('s| is| was|'ll be| (will|should|would) be) (all|everything|it)\b(?! right)|have an? \w+ day"
)
_COMPARING = re.compile(r"\b(cheaper|dearer|pricier|(more|less) expensive|same \w+|compare\w*)\b")
_SLIGHT = POSSIBLE / 2
_STEPS = {
    Intent.LATER: re.compile(r"\b(later|next|after|too early)\b"),
    Intent.EARLIER: re.compile(r"\b(earlier|previous|before|sooner|too late)\b"),
}
_QUESTION_OF_FACT = re.compile(
    r"(?:^|[.!,] )(?:(?:is|are|does|do|has|will) (?!you|i\b|there|that|this)[^.!]*\?$|what time|how (?:far|big|old))"
)
_ABOUT_THE_FOCUS = re.compile(r"(and |so )?(is|are|does|do) (it|that|this|they)\b[^.!?]*\??")
_LEFT_TO_THE_AGENT = re.compile(
    r"\b(recommend|suggest|you (pick|choose)|(pick|choose) (one|for)|surprise me|no preference|which ?ever"
    r"|any( one| of (them|those))? (will|would|is)|one of (them|those|these)|your (favou?rite|choice|pick))\b"
)
NEARBY = r"\b(near|close to|next to|opposite|outside|behind|not far from|walking distance \w+) (the )?"
_INDIFFERENCE = re.compile(r"(n't|\bnot|\bno|dont) (need|fussed|bothered|care|mind|matter|(have (an?y? )?)?preference)")
_OF_A_BOOKING = re.compile(r"\b(book|reserv|ticket|seat|table|room|yes|please|get|need|put|order)")
_ORDERED = re.compile(r"(?<!n't )(?<!not )(?<!dont )\b(book|reserve) (the )?$")
_FOLLOW_UP = re.compile(r"(and|(and )?(what|how) about) (the )?\W*")
_CLAUSE = re.compile(r"[^,.;!?](?:(?!\b(?:but|except|and (?=keep|leave)))[^,.;!?])*")
_KEEPS = re.compile(
    r"\b(keep|leave|(?<!my )(?<!our )stays?|stands?|still|touch|fine|not (the|my|our)|(not|n't) cancel)\b|^except"
)


def clauses(text: str, keeping: bool) -> list[re.Match[str]]:
    """The clauses that say what is to stay as it is, or all the others."""
    return [clause for clause in _CLAUSE.finditer(text) if bool(_KEEPS.search(clause[0])) is keeping]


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


def is_ordered(text: str, start: int) -> bool:
    """Whether what begins at `start` directly follows "book" or "reserve"."""
    return bool(_ORDERED.search(text, 0, start))


def will_see_to_it(text: str) -> bool:
    """Whether the user means to make the booking without the agent, or later."""
    return bool(re.search(rf"\b{_WILL_SEE_TO_IT}\b", text))


def leaves_choice(text: str) -> bool:
    """Whether the user asks the agent to choose."""
    return bool(_LEFT_TO_THE_AGENT.search(text))


def with_cues(predicted: dict[Intent, float], text: str, has_requests: bool) -> dict[Intent, float]:
    """Where the intent head leans one way and the plainest wording agrees, the two together decide."""
    intents = dict(predicted)
    for intent, cue in _COMMANDS.items():
        if cue.search(text):
            intents |= _of_a_command(intents, intent, text)
    for intent, cue in _SUPPORT.items():
        if intents[intent] >= (POSSIBLE if intent is Intent.RECAP else _SLIGHT) and cue.search(text):
            intents[intent] = max(intents[intent], LIKELY)
    steps = [intent for intent, cue in _STEPS.items() if cue.search(text)]
    if len(steps) == 1:
        intents |= dict.fromkeys(_STEPS, 0.0) | {steps[0]: max(predicted[step] for step in _STEPS)}
    if _YES.fullmatch(text):
        intents[Intent.AGREE] = 1.0
    if max(intents.values()) < LIKELY and _CLOSING.search(text):
        intents[Intent.THANKS] = LIKELY
    return intents | _of_a_question(intents, text, has_requests)


def _of_a_command(intents: dict[Intent, float], command: Intent, text: str) -> dict[Intent, float]:
    """A command that the head doubts is only ever read back."""
    if intents[command] >= LIKELY:
        return {command: max(intents[command], SURE)}
    if "?" in text or (command is Intent.ORDER and wavers(text)):
        return {}
    return {command: LIKELY} | {rival: min(intents[rival], POSSIBLE) for rival in (Intent.ENQUIRE, Intent.DECLINE)}


def _of_a_question(intents: dict[Intent, float], text: str, has_requests: bool) -> dict[Intent, float]:
    if _WANTS_A_LIST.search(text) and not has_requests:
        return {Intent.LIST: max(intents[Intent.LIST], LIKELY)}
    if _ASKS_TO_CANCEL.search(text) and not _ABOUT_THE_TERMS.search(text) and intents[Intent.CANCEL] < LIKELY:
        return {Intent.CANCEL: LIKELY, Intent.ENQUIRE: min(intents[Intent.ENQUIRE], POSSIBLE), Intent.UNKNOWN: 0.0}
    is_small_talk = intents[Intent.CHAT] > max(intents[Intent.SEARCH], LIKELY)
    if is_small_talk:
        return {Intent.SEARCH: 0.0}
    if intents[Intent.CHECK] >= _SLIGHT and intents[Intent.UNKNOWN] < LIKELY and is_about_the_focus(text):
        return {Intent.SEARCH: 0.0, Intent.CHECK: max(intents[Intent.CHECK], LIKELY)}
    if max(intents.values()) >= LIKELY or has_requests:
        return {}
    if intents[Intent.UNKNOWN] >= POSSIBLE:
        return {Intent.UNKNOWN: LIKELY}
    return {Intent.CHECK: LIKELY} if _QUESTION_OF_FACT.search(text) else {}


def wavers(text: str) -> bool:
    """A check that is independent of the network. It can only turn an action into a question."""
    return bool(_WAVERING.search(text))


def intents_from_words(text: str) -> dict[Intent, float]:
    """Only a plain "book" or "reserve", and a plain yes, are sure. Anything else gets read back."""
    intents = {intent: LIKELY for intent, cue in _CUES.items() if cue.search(text)}
    if _ORDER.search(text):
        intents[Intent.ORDER] = LIKELY if _NOT_PLAIN.search(text) else 1.0
    if _YES.fullmatch(text):
        intents[Intent.AGREE] = 1.0
    return intents


def intents_from_acts(acts: Sequence[DialogueAct], schema: Schema) -> dict[Intent, float]:
    """In ConvLab's acts, to inform a booking's detail is to order the booking, or to change it."""
    intents = {}
    for act in acts:
        if act.slot == NOT_BOOK:
            intents[Intent.DECLINE] = 1.0
        elif act.intent == INFORM and act.domain in schema.tracked and act.slot in detail_slots(schema, act.domain):
            intents |= {Intent.ORDER: 1.0, Intent.CHANGE: 1.0}
    return intents
