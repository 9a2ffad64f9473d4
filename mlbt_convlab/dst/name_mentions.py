"""Finding the names that a turn is about, linked or not, and the entities that each can mean."""

import re
from dataclasses import replace

from rapidfuzz import fuzz

from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.names import Mention, name_words
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import SURE, ValueMention
from mlbt_convlab.dst.cues import NEARBY, is_ordered
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.mentions import overlap

_ALIKE = 60
_NEARBY = re.compile(f"{NEARBY}$")
_PRONOUN = re.compile(r"\b(its|their|there)\b")
_PLACE_IN_LIST = re.compile(r"\bthe (?:(?P<first>former|first one)|latter|second one)\b")
_END_OF_A_RIDE = re.compile(r"\b(from|to) (the )?$")
_INSTEAD = re.compile(r"\b(instead|rather|not|than|forget|tried|full|closed)\b")
_PERSONAL = re.compile(r"(and|just|only|my|our|his|her|your|me|us|we|i|it|that|this|them|each|both|all|1|place)\b")
_OWNER = re.compile(r"\b(?:of|for) (?:the )?([a-z][a-z' &]{3,40}?)(?:\W+(?:please|pls|thanks))?\W*$")
_COORDINATION = re.compile(r"\W*(and|or|&|,|vs)?( also| of| for)?( the)?\W*")
_ABOUT_AN_ENTITY = (Intent.ABOUT, Intent.ORDER, Intent.CHECK, Intent.ENQUIRE, Intent.COMPARE, Intent.UNKNOWN)


def is_no_name(draft: Draft, words: str) -> bool:
    """Such as "just me" or "that gallery". No table has them, and they are the user's own words."""
    is_linked = any(mention.targets and mention.value in words for mention in draft.turn.mentions)
    has_determiner = " " not in words and re.search(
        rf"\b(that|this|which|an?( \w+)?) {re.escape(words)}\b", draft.turn.text
    )
    is_a_noun = has_determiner and any(words in name.split() for name in draft.state.offered.values())
    return bool(_PERSONAL.match(words) or is_a_noun) and not is_linked and words in draft.turn.text


def is_identifier(draft: Draft, mention: ValueMention) -> bool:
    """Whether `mention` is linked to an entity's name or number."""
    return mention.type is not SlotType.CATEGORY and any(
        draft.schema.slot(target.slot).role is SlotRole.IDENTIFIER for target in mention.targets
    )


def _is_a_place(draft: Draft, mention: ValueMention) -> bool:
    """Whether the name is one end of a journey."""
    if is_ordered(draft.turn.text, mention.start):
        return False
    wants_a_ride = any(draft.schema.domain(domain).on_demand for domain in draft.turn.domains)
    if wants_a_ride and _END_OF_A_RIDE.search(draft.turn.text, 0, mention.start):
        return True
    places = [value for (_, slot), value in draft.new_values().items() if draft.schema.slot(slot).is_place]
    if any(fuzz.partial_ratio(mention.value, place) >= 90 for place in places):
        return True
    return draft.schema.domain(draft.domain).on_demand and not draft.turn.requests


def name_mentions(draft: Draft, tracked: list[str]) -> list[ValueMention]:
    """The linked names that the user means, and the words that were taken for a name and have no link."""
    turn = draft.turn
    if turn.has_only(Intent.CHAT, Intent.THANKS, Intent.CANCEL, Intent.RECAP):
        return []
    links = [one for one in turn.mentions if is_identifier(draft, one) and not _is_a_place(draft, one)]
    unlinked = [one for one in _unlinked_names(draft, tracked) if _is_another_name(draft, one, links)]
    unlinked = [one for one in unlinked if not is_no_name(draft, one.value) and _is_beside(turn.text, one, links)]
    unlinked = [one for one in unlinked if not is_incidental(draft, one, links)]
    unlinked = [] if draft.schema.has_parts(draft.domain) and not tracked else unlinked
    links = [one for one in links if not any(overlap(one, other) for other in unlinked)]
    unlinked += [one for one in turn.mentions if one.type is SlotType.CODE and one.is_wish and not one.targets]
    meant = [one for one in links if one.is_wish or one.role is ValueRole.ASKED or _is_tracked(one, tracked)]
    named = sorted(meant + unlinked, key=lambda mention: mention.start) or _owner_of_request(draft, links)
    if turn.has(Intent.SEARCH) or len(named) > 1 or set(turn.domains) - {draft.domain}:
        named = [one for one in named if not _NEARBY.search(turn.text, 0, one.start)]
    return _asked_about(draft, named)


def _is_echo(draft: Draft, words: str) -> bool:
    """Whether `words` are from a fact that the agent has just given, such as a street."""
    facts = []
    for domain, own in draft.state.domains.items():
        row = draft.database.tables[domain][own.focus] if own.named and own.focus is not None else {}
        facts += [value.lower() for slot, value in row.items() if draft.schema.slot(slot).role is SlotRole.CONTACT]
    return words in "".join(draft.state.utterances[-1:]) and any(words in fact for fact in facts)


def is_incidental(draft: Draft, name: ValueMention, links: list[ValueMention]) -> bool:
    """Whether words that are no entity's name only echo the agent, or follow a question about a linked name's "its"."""
    follows_a_question = any(_PRONOUN.search(draft.turn.text, link.end, name.start) for link in links)
    return (_is_echo(draft, name.value) or follows_a_question) and not meant_entities(draft, name)


def _is_beside(text: str, name: ValueMention, links: list[ValueMention]) -> bool:
    """In a turn that wants a listed entity, other words name one too only if they extend it or are joined to it."""
    wanted = [link for link in links if link.is_wish]
    for link in wanted:
        gap = text[min(name.end, link.end) : max(name.start, link.start)]
        if overlap(name, link) or _COORDINATION.fullmatch(gap) or _INSTEAD.search(text):
            return True
    return not wanted


def _owner_of_request(draft: Draft, links: list[ValueMention]) -> list[ValueMention]:
    """A request with no other subject is about a name that came up in passing, or about what follows "of"."""
    turn, own = draft.turn, draft.state.domains.get(draft.domain)
    if not turn.requests or turn.has(Intent.SEARCH) or draft.new_values():
        return []
    passing = [one for one in links if one.role is ValueRole.ASIDE and not (own and own.named)]
    passing += [one for one in links if one.role is ValueRole.NONE and " " in one.value]
    if passing:
        return [one for one in passing if any(target.domain == draft.domain for target in one.targets)][-1:]
    owner = _OWNER.search(turn.text)
    if not owner or turn.mentions or turn.domains or _PERSONAL.match(owner[1]) or not turn.has(Intent.UNKNOWN):
        return []
    return [ValueMention(start=owner.start(1), end=owner.end(1), type=SlotType.TEXT, value=owner[1], exact=False)]


def _asked_about(draft: Draft, named: list[ValueMention]) -> list[ValueMention]:
    """Of names that are not joined by "and" or "or", a question about "its" phone means the last."""
    text = draft.turn.text
    if len(named) > 1 and (place := _PLACE_IN_LIST.search(text, named[-1].end)):
        return [named[-2 if place["first"] else -1]]
    if len(named) < 2 or draft.turn.has(Intent.COMPARE) or not _PRONOUN.search(text, named[-1].end):
        return named
    return named if _COORDINATION.fullmatch(text, named[-2].end, named[-1].start) else named[-1:]


def _is_tracked(mention: ValueMention, tracked: list[str]) -> bool:
    return any(fuzz.partial_ratio(mention.value, name) >= 90 for name in tracked)


def _unlinked_names(draft: Draft, tracked: list[str]) -> list[ValueMention]:
    """A name that the tracker copied whole, else the marked words that it tried to copy or that a question is about."""
    text, found = draft.turn.text, []
    marked = [one for one in draft.turn.mentions if one.type is SlotType.TEXT and one.role is ValueRole.WANTED]
    for name in tracked:
        start = text.find(name)
        if start >= 0:
            copied = ValueMention(start=start, end=start + len(name), type=SlotType.TEXT, value=name, exact=False)
            wider = [one for one in marked if one.start <= start and one.end >= copied.end and one.confidence >= SURE]
            found.append(_trimmed(draft, wider[0] if wider else copied))
        else:
            found += [one for one in marked if fuzz.partial_ratio(one.value, name) >= _ALIKE][:1]
    is_about_one = bool(draft.turn.requests) or draft.turn.has(*_ABOUT_AN_ENTITY)
    explained = any(not draft.evidence(*new) for new in draft.new_values().items() if new[0][1] != NAME)
    if is_about_one and not explained and not draft.turn.has(Intent.SEARCH):
        spare = [
            one for one in draft.unused() if one in marked and (one.confidence >= SURE or meant_entities(draft, one))
        ]
        spare = [one for one in spare if not _PERSONAL.match(one.value) and not _is_a_slot(draft, one)]
        found += [one for one in spare if not _is_a_place(draft, one) and not _has_parsed_value(draft, one)]
    if is_about_one and not explained and not _has_linked_name(draft):
        proper = [one for one in marked if one.is_capitalised]
        found += [one for one in proper if not _is_a_place(draft, one) and not _is_a_slot(draft, one)]
    for name in draft.turn.unlisted_names:
        found += [one for one in marked if one.value.startswith(name.split()[0]) and not _is_a_place(draft, one)][:1]
    return [one for at, one in enumerate(found) if not any(overlap(one, other) for other in found[:at])]


def _trimmed(draft: Draft, name: ValueMention) -> ValueMention:
    """`name` without what comes before it: a noun for its domain, or words that the user left uncapitalised."""
    words = name.value
    for proper in draft.turn.proper_names:
        words = proper if words.endswith(f" {proper}") and not words.startswith("the ") else words
    noun, _, rest = words.partition(" ")
    if noun in draft.schema.domains and " " in rest:
        words = rest
    return replace(name, start=name.end - len(words), value=words)


def _has_linked_name(draft: Draft) -> bool:
    return any(is_identifier(draft, mention) for mention in draft.turn.mentions)


def _is_a_slot(draft: Draft, mention: ValueMention) -> bool:
    return any(mention.value in (slot, *spec.synonyms) for slot, spec in draft.schema.slot_specs.items())


def _has_parsed_value(draft: Draft, mention: ValueMention) -> bool:
    parsed = (SlotType.NUMBER, SlotType.TIME, SlotType.DAY, SlotType.BOOLEAN)
    return any(other.type in parsed and overlap(mention, other) for other in draft.turn.mentions)


def _is_subject_of_question(text: str, link: ValueMention) -> bool:
    """As in "is the Golden Wok pricey?"."""
    return bool(re.search(r"\bis (the )?$", text[: link.start]) and re.match(r" \w+\?", text[link.end :]))


def _is_another_name(draft: Draft, mention: ValueMention, links: list[ValueMention]) -> bool:
    """Words that add only a noun such as "restaurant" to a linked name are that name. Any others are not."""
    inside = [link for link in links if overlap(mention, link)]
    if not inside:
        return True
    if any(link.start <= mention.start and mention.end <= link.end for link in inside):
        return False
    # In "is the Golden Wok wheelchair accessible?", the word after the name begins the question.
    runs_into_question = draft.turn.has(Intent.UNKNOWN) and not draft.turn.requests and mention.end > inside[0].end
    runs_into_question |= draft.turn.has(Intent.CHECK) and _is_subject_of_question(draft.turn.text, inside[0])
    if runs_into_question or meant_entities(draft, mention) == meant_entities(draft, inside[0]):
        return False
    schema = draft.schema
    fillers = ["the and or", *schema.lexicon.name_endings, *schema.lexicon.proper_nouns, *schema.domains]
    fillers += [other.value for other in draft.turn.mentions if other.targets]
    return bool(set(name_words(mention.value)) - set(name_words(" ".join(fillers))))


def meant_entities(draft: Draft, mention: ValueMention) -> list[Mention]:
    """All that the name can mean; only those of the turn's domain if it has any."""
    database, found = draft.database, []
    for target in mention.targets:
        rows = database.columns[target.domain][target.slot].rows[target.key]
        found += [Mention(target.domain, row) for row in sorted(rows)]
    for domain, columns in database.columns.items() if not mention.targets else ():
        if NAME in columns:
            found += [Mention(domain, row) for row in database.query(domain, {NAME: mention.value})]
    for domain in [*draft.turn.domains, draft.domain] if mention.targets or draft.turn.domains else ():
        if own := [entity for entity in found if entity.domain == domain]:
            return _fitting(draft, own)
    return _fitting(draft, found)


def _fitting(draft: Draft, entities: list[Mention]) -> list[Mention]:
    """Of several entities with a name, the one that the agent has just offered, or that alone fits the search."""
    if len(entities) < 2:
        return entities
    fitting = [entity for entity in entities if entity in draft.state.options]
    if len(fitting) == 1:
        return fitting
    fitting = []
    for domain in {entity.domain for entity in entities}:
        values = {slot: value for (own, slot), value in draft.values.items() if own == domain and slot != NAME}
        state = draft.state.domains.get(domain)
        if state and state.named and Mention(domain, state.focus or 0) in entities:
            return [Mention(domain, state.focus or 0)]
        rows = draft.database.query(domain, values)
        fitting += [entity for entity in entities if entity.domain == domain and entity.row in rows]
    return fitting if len(fitting) == 1 else entities
