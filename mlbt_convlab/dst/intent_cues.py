"""Intents from a turn's words and acts: a second check on the intent head, and all that a model without one has."""

import re
from collections.abc import Sequence

from mlbt_convlab.dialogue.acts import INFORM, NOT_BOOK, DialogueAct
from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.understanding import LIKELY, POSSIBLE, SURE
from mlbt_convlab.dst.cues import is_about_the_focus, wavers

_ORDER = re.compile(r"\b(book|reserve)\b")
_NOT_PLAIN = re.compile(r"\b(no|not|never|if|before|later|how|what|when|whether|cancel|might|maybe|did)\b|n't")
_YES = re.compile(r"(yes|yeah|yep|sure|ok|okay|correct|go ahead|please do)(\W+(please|thanks|thank you|go ahead))*\W*")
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
    Intent.CHANGE: re.compile(r"\b(meant|change|move|switch|instead|(hours?|min\w*) (later|earlier))\b"),
    Intent.RETURN: re.compile(r"\b((coming|going|way|journey|trip|one|(first|last|next) \w+) back|return)\b"),
}
_WANTS_A_LIST = re.compile(
    r"\b(what|which) (are (my|our|the) )?(options|choices|ones)\b|\b(tell|give|show|name|list)( me| us)? (them )?all\b"
    r"|\bwhat(('ve| have) you got| there is)\b|\bshow (me|us) (the|some) (\w+ )?\w+s\b|(^|[.!] )which (\w+ )?\w+s are\b"
    r"|\bwhat (\w+ ){0,2}\w+s are there\b|\bwhat are (they|all \w+|those|the \w+s)( all)? called\b|^what are they\W*$"
    r"|(^|[.!,] )(please |(can|could|would) you (please )?)?list\b"
)
_ASKS_TO_CANCEL = re.compile(
    r"\b(would|could|can|may|is) (it|you|i|we)\b[^.?!]* cancel(ling)? (the|this|that|my|our|it)\b"
)
_ASKS_TO_CHANGE = re.compile(
    rf"(?:^|[.!,] ){_POLITE}(?:(?:can|could|may) (?:i|we) )?(?:change|switch|swap|move) (?:my|our|it|that|to the)\b"
)
_ASKS_WHETHER = re.compile(
    r"(?:^|[.!,] )(?:is|are|do|does|has|have)\b[^.!?]*\b(?:available|availability|vacan\w+|free on|space|room for)\b"
)
_ANOTHER_JOURNEY = re.compile(r"\bto (the|an?) (\w+ ){0,3}(later|earlier|next)\b")
_ACTING = (Intent.CHANGE, Intent.CANCEL, Intent.ORDER, Intent.SEARCH)
_MY_BOOKINGS = re.compile(
    r"\b(list|show|tell|what|sum up|summar\w+|remind)\b.*\b(my|our) (bookings|reservations)\b"
    r"|\b(summary of|recap|sum up) (everything|it all)\b|\bwhat('s| is) (left|still booked)\W*$"
    r"|\b(a summary|a recap|summari[sz]e)\b(?! of (the|its|their))"
    r"|\b(everything|what) (i|we)('ve| have)( got)? booked\b"
)
_ABOUT_THE_TERMS = re.compile(r"\b(if|later|fees?|charg\w+|free|polic\w+|refund\w*|how|when|not)\b|n't")
_CLOSING = re.compile(
    r"\b(that|this)('s| is| was|'ll be| (will|should|would) be) (all|everything|it)\b(?! right)|have an? \w+ day"
    r"|\ball set\b|\byou('ve| have) been\b"
)
_WANTS_HELP = re.compile(r"\b(can|could) you help( me| us)?\W*$|\b(looking for|need) (some )?(help|information)\W*$")
_LAST_RESORTS = {Intent.THANKS: _CLOSING, Intent.HELP: _WANTS_HELP}
_SLIGHT = POSSIBLE / 2
_STEPS = {
    Intent.LATER: re.compile(r"\b(later|next|after|too early)\b"),
    Intent.EARLIER: re.compile(r"\b(earlier|previous|before|sooner|too late)\b"),
}
_QUESTION_OF_FACT = re.compile(
    r"(?:^|[.!,] )(?:(?:is|are|does|do|has|will) (?!you|i\b|there|that|this)[^.!]*\?$|what time|how (?:far|big|old))"
)


def asks_for_recap(text: str) -> bool:
    """Whether the turn plainly asks what has been booked."""
    return bool(_MY_BOOKINGS.search(text))


def with_cues(predicted: dict[Intent, float], text: str, has_requests: bool) -> dict[Intent, float]:
    """Where the intent head leans one way and the plainest wording agrees, the two together decide."""
    intents = dict(predicted)
    for intent, cue in _COMMANDS.items():
        if cue.search(text):
            intents |= _of_a_command(intents, intent, text)
    for intent, cue in _SUPPORT.items():
        if intents[intent] >= (POSSIBLE if intent is Intent.RECAP else _SLIGHT) and cue.search(text):
            intents[intent] = max(intents[intent], LIKELY)
    intents |= _of_a_step(predicted, text)
    if _YES.fullmatch(text):
        intents[Intent.AGREE] = 1.0
    if max(intents.values()) < LIKELY and not has_requests:
        intents |= {intent: LIKELY for intent, cue in _LAST_RESORTS.items() if cue.search(text)}
    if _ASKS_WHETHER.search(text) and not _ORDER.search(text):
        intents[Intent.ENQUIRE] = max(intents[Intent.ENQUIRE], POSSIBLE)
    intents |= _of_a_plain_request(intents, text, has_requests)
    return intents | _of_a_question(intents, text, has_requests)


def _of_a_step(predicted: dict[Intent, float], text: str) -> dict[Intent, float]:
    """The words decide between a later and an earlier journey."""
    steps = [intent for intent, cue in _STEPS.items() if cue.search(text)]
    if len(steps) != 1:
        return {}
    least = LIKELY if predicted[Intent.CHANGE] >= LIKELY and _ANOTHER_JOURNEY.search(text) else 0.0
    return dict.fromkeys(_STEPS, 0.0) | {steps[0]: max(least, *(predicted[step] for step in _STEPS))}


def _of_a_command(intents: dict[Intent, float], command: Intent, text: str) -> dict[Intent, float]:
    """A command that the head doubts is only ever read back."""
    if intents[command] >= LIKELY:
        return {command: max(intents[command], SURE)}
    if "?" in text or (command is Intent.ORDER and wavers(text)):
        return {}
    return {command: LIKELY} | {rival: min(intents[rival], POSSIBLE) for rival in (Intent.ENQUIRE, Intent.DECLINE)}


def _of_a_plain_request(intents: dict[Intent, float], text: str, has_requests: bool) -> dict[Intent, float]:
    """These wordings mean one thing, whatever the head finds. An action among them is only ever read back."""
    if asks_for_recap(text) and max(intents[Intent.CANCEL], intents[Intent.CHANGE]) < POSSIBLE:
        return {
            Intent.RECAP: max(intents[Intent.RECAP], LIKELY),
            Intent.LIST: 0.0,
            Intent.ENQUIRE: 0.0,
            Intent.ABOUT: 0.0,
        }
    if _ASKS_TO_CHANGE.search(text) and max(intents[one] for one in _ACTING) < LIKELY:
        return {Intent.CHANGE: LIKELY}
    if _WANTS_A_LIST.search(text) and not has_requests:
        return {Intent.LIST: max(intents[Intent.LIST], LIKELY)}
    if _ASKS_TO_CANCEL.search(text) and not _ABOUT_THE_TERMS.search(text) and intents[Intent.CANCEL] < SURE:
        return {Intent.CANCEL: LIKELY, Intent.ENQUIRE: min(intents[Intent.ENQUIRE], POSSIBLE), Intent.UNKNOWN: 0.0}
    return {}


def _of_a_question(intents: dict[Intent, float], text: str, has_requests: bool) -> dict[Intent, float]:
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
