"""Grounding the two ends of a journey."""

import re
from dataclasses import replace

from rapidfuzz import fuzz, process

from mlbt_convlab.dialogue.belief import Pair, is_specific, spelling_key
from mlbt_convlab.dialogue.constraints import Constraint, Operator
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import LIKELY, ValueMention
from mlbt_convlab.dst.cues import speaks_of_returning
from mlbt_convlab.dst.draft import Draft

_ALIKE, _SAME = 60, 90
_OTHER_END = {SlotRole.ORIGIN: SlotRole.DESTINATION, SlotRole.DESTINATION: SlotRole.ORIGIN}
_DETERMINER = r"(?:(?:the|my|our|that|this) )*"
_PRONOUNS = ("there", "here", "it", "me", "us", "place", "one")
_PREPOSITIONS = {
    SlotRole.ORIGIN: r"\b(?:from|leav\w+|depart\w*|(?:up|collect \w+|meet \w+) (?:at|outside)"
    r"|(?:we're|we are|i'm|i am)(?: now| currently)? (?:at|in|outside))",
    SlotRole.DESTINATION: r"\b(?:to|into|reach\w*|arriv\w+|(?:arriv\w+|off|be|get|drop \w+) (?:at|in))",
}


def ground_places(draft: Draft) -> None:
    """Hold each new origin and destination to the turn's words, or to a venue of the dialogue."""
    for pair, value in draft.new_values(SlotType.NAME).items():
        if draft.schema.slot(pair[1]).is_place and _is_a_reference(draft, value):
            draft.revert(pair)
        elif draft.schema.slot(pair[1]).is_place:
            _ground_place(draft, pair, value)
            _check_station(draft, pair)
    for domain in dict.fromkeys([draft.domain, *(domain for domain, _ in draft.new_values(SlotType.NAME))]):
        if len(draft.schema.places(domain)) == 2:
            _ground_journey(replace(draft, domain=domain))


def _check_station(draft: Draft, pair: Pair) -> None:
    """Words that fit several stations search them all. Words that fit none do not redirect "the next one"."""
    if pair not in draft.values or pair[1] not in draft.database.columns.get(pair[0], ()):
        return
    value, turn = draft.values[pair], draft.turn
    said = [one.value for one in turn.mentions if one.type is SlotType.TEXT and one.value in value]
    words = value if value in turn.text or not said else said[0]
    if len(draft.database.resolve(*pair, words)) > 1:
        turn.doubts.add(pair)
        draft.constrain(pair[0], Constraint(pair[1], Operator.ONE_OF, (words,)))
    if turn.has(Intent.LATER, Intent.EARLIER) and pair in draft.before and not draft.database.resolve(*pair, value):
        draft.revert(pair)


def _ground_journey(draft: Draft) -> None:
    places = [(draft.domain, slot) for slot in draft.schema.places(draft.domain)]
    _fill_asked_slot_only(draft, places)
    if not draft.turn.has(Intent.CHAT, Intent.CANCEL, Intent.RECAP, Intent.UNKNOWN):
        _follow_prepositions(draft, places)
        _keep_ends_apart(draft, places)
    _answer_with_a_venue(draft, places)
    if draft.turn.has(Intent.RETURN) or _follows_outward_journey(draft):
        _turn_round(draft, *places)
    elif not draft.schema.domain(draft.domain).on_demand:
        _complete_reversal(draft, places)
    if draft.schema.domain(draft.domain).on_demand:
        _check_references(draft, places)
        _fill_other_end(draft, places)


def _follows_outward_journey(draft: Draft) -> bool:
    """Whether the turn speaks of the way back once a journey is booked, and changes no booking."""
    is_booked = bool(draft.state.standing(draft.domain)) and not draft.turn.has(Intent.CHANGE, Intent.CANCEL)
    is_new = len(draft.state.standing(draft.domain)) == 1 and draft.turn.has(Intent.SEARCH, Intent.ORDER)
    return is_booked and is_new and speaks_of_returning(draft.turn.text)


def venues(draft: Draft) -> dict[str, str]:
    """By domain, the name of the venue that the user has booked, chosen or been offered."""
    found = {domain: domain for domain in _nameless(draft) if domain in draft.state.domains}
    found |= draft.state.offered
    found |= {domain: value for (domain, slot), value in draft.before.items() if slot == NAME and is_specific(value)}
    for booking in draft.state.standing():
        if booking.row is not None and (name := draft.database.tables[booking.domain][booking.row].get(NAME)):
            found[booking.domain] = name.lower()
    return found


def _nameless(draft: Draft) -> list[str]:
    """The domains that are one place, which is called by the domain's own name."""
    schema = draft.schema
    return [
        domain for domain in schema.domains if NAME not in schema.slots[domain] and not schema.receipt_slots(domain)
    ]


def _spelling(draft: Draft, pair: Pair, mention: ValueMention) -> str:
    """The table's spelling of a linked place, or the words as they were typed."""
    for target in mention.targets[:1]:
        return draft.spell(pair, draft.database.columns[target.domain][target.slot].spellings[target.key].lower())
    return _in_table(draft, pair, mention.value.removeprefix("the "))


def _in_table(draft: Draft, pair: Pair, value: str) -> str:
    """The table's spelling of `value`, if it can mean just one of the table's places."""
    domain, slot = pair
    column = draft.database.columns.get(domain, {}).get(slot)
    keys = draft.database.resolve(domain, slot, value) if column else ()
    return draft.spell(pair, column.spellings[keys[0]].lower()) if column and len(keys) == 1 else value


def _is_a_reference(draft: Draft, words: str) -> bool:
    """Whether `words`, such as "there" or "my hotel", only point to a place."""
    noun = re.sub(f"^{_DETERMINER}", "", words)
    domains = [domain for domain in draft.schema.domains if domain not in _nameless(draft)]
    return noun in _PRONOUNS or any(draft.schema.domain_noun(domain).fullmatch(noun) for domain in domains)


def _spare_places(draft: Draft, pair: Pair) -> list[ValueMention]:
    """The names in the turn that could be the place of `pair`, and are not yet anything."""
    spare = [one for one in draft.unused() if one.type in (SlotType.NAME, SlotType.TEXT)]
    spare = [one for one in spare if not _is_a_reference(draft, one.value)]
    if draft.schema.domain(pair[0]).on_demand:
        return spare
    return [one for one in spare if not one.targets or any(target.domain == pair[0] for target in one.targets)]


def _ground_place(draft: Draft, pair: Pair, value: str) -> None:
    has_table = pair[1] in draft.database.columns.get(pair[0], ())
    if draft.evidence(pair, value):
        # In "the Ely bookshop", the town is only the start of the place's name.
        longer = None if has_table else re.search(rf"\bthe ({re.escape(value)} (?!and\b)[a-z]{{3,}})", draft.turn.text)
        is_town = value in draft.schema.lexicon.proper_nouns
        draft.values[pair] = longer[1] if longer and is_town else _in_table(draft, pair, value)
        return
    spare = _spare_places(draft, pair)
    if not has_table and any(fuzz.ratio(value, name) >= _SAME for name in venues(draft).values()):
        spare = [one for one in spare if one.targets and one.value not in draft.schema.lexicon.proper_nouns]
    alike = [one for one in spare if fuzz.partial_ratio(one.value, value) >= _ALIKE]
    if alike:
        mention = max(alike, key=lambda one: fuzz.ratio(one.value, value))
        is_short_form = not mention.targets and spelling_key(mention.value) in spelling_key(value)
        if not (is_short_form and has_table and draft.database.resolve(*pair, value)):
            draft.values[pair] = _spelling(draft, pair, mention)
    elif draft.was_said(value):
        return
    elif spare:
        draft.values[pair] = _spelling(draft, pair, spare[0])
    elif not has_table and (
        venue := process.extractOne(value, list(venues(draft).values()), scorer=fuzz.ratio, score_cutoff=_ALIKE)
    ):
        draft.values[pair] = draft.spell(pair, venue[0].removeprefix("the "))
    else:
        draft.revert(pair)


def _said_as(draft: Draft, role: SlotRole, words: str) -> bool:
    """Whether the turn has the pattern `words` after a preposition of that end of a journey."""
    return bool(re.search(rf"{_PREPOSITIONS[role]} {_DETERMINER}(?:{words})\b", draft.turn.text))


def _before_another_place(draft: Draft, places: list[ValueMention]) -> list[ValueMention]:
    """In "Ely to Cambridge", the first place is the origin though it has no preposition."""
    text, pairs = draft.turn.text, zip(places, places[1:], strict=False)
    is_a_change = draft.turn.has(Intent.CHANGE)
    return [first for first, second in pairs if text[first.end : second.start] == " to " and not is_a_change]


def _fill_asked_slot_only(draft: Draft, places: list[Pair]) -> None:
    """A place that comes with no preposition is the one that the agent asked for, and never both ends."""
    new = {pair: value for pair, value in draft.new_values().items() if pair in places}
    if len(set(new.values())) != 1:
        return
    value = next(iter(new.values()))
    state = draft.state.domains.get(draft.domain)
    asked = [pair for pair in places if state and pair[1] in state.asked]
    is_bare = len(draft.turn.text.split()) <= len(value.split()) + 1 and not re.match(r"from|to", draft.turn.text)
    kept = asked[0] if is_bare and len(asked) == 1 else next(iter(new))
    if len(new) > 1 and _said_as(draft, SlotRole.ORIGIN, r"\w+") and not is_bare:
        kept = places[1]
    for pair in places if len(new) > 1 else ():
        if _said_as(draft, draft.schema.slot(pair[1]).role, re.escape(value)):
            kept = pair
    for pair in places:
        draft.revert(pair)
    draft.values[kept] = value


def _answer_with_a_venue(draft: Draft, places: list[Pair]) -> None:
    """A venue that the tracker left unused is the place that the agent asked for, as in "we're at the college"."""
    state = draft.state.domains.get(draft.domain)
    asked = [pair for pair in places if state and pair[1] in state.asked and pair not in draft.values]
    spare = [one for one in _spare_places(draft, asked[0]) if one.targets] if asked else []
    if len(spare) == 1 and not draft.turn.requests and not set(places) & draft.new_values().keys():
        draft.values[asked[0]] = _spelling(draft, asked[0], spare[0])
        draft.turn.doubts.update(asked[:1] if len(asked) > 1 else ())


def _fill_other_end(draft: Draft, places: list[Pair]) -> None:
    """Of two venues in a turn, the one that is no end yet is the end that is lacking. It is read back."""
    lacking = [pair for pair in places if pair not in draft.values]
    if len(lacking) == 1 and set(places) & draft.new_values().keys():
        spare = [one for one in _spare_places(draft, lacking[0]) if any(target.slot == NAME for target in one.targets)]
        spare = [
            one for one in spare if not any(_is_same_place(one.value, draft.values.get(end, "?")) for end in places)
        ]
        if len(spare) == 1 and not draft.turn.requests and draft.turn.has(Intent.ORDER):
            draft.values[lacking[0]] = _spelling(draft, lacking[0], spare[0])
            draft.turn.doubts.add(lacking[0])


def _follow_prepositions(draft: Draft, places: list[Pair]) -> None:
    """A linked place after "from" or "to" is that end, and so is the venue that a noun there means."""
    is_on_demand = draft.schema.domain(draft.domain).on_demand
    linked = [
        one
        for one in draft.turn.mentions
        if one.type is SlotType.NAME and one.role in (ValueRole.WANTED, ValueRole.NONE)
    ]
    linked = [one for one in linked if is_on_demand or any(target.domain == draft.domain for target in one.targets)]
    for pair in places:
        role, value = draft.schema.slot(pair[1]).role, draft.values.get(pair, "")
        said = [one for one in linked if _said_as(draft, role, re.escape(one.value))]
        said = said or (_before_another_place(draft, linked) if role is SlotRole.ORIGIN else [])
        is_set = _is_spelt_anew(draft, pair)
        is_swapped = (
            is_set
            and _said_as(draft, _OTHER_END[role], re.escape(value))
            and not _said_as(draft, role, re.escape(value))
        )
        if is_set and not is_swapped:
            continue
        if len(said) == 1 and (is_on_demand or said[0].role is ValueRole.WANTED):
            draft.values[pair] = _spelling(draft, pair, said[0])
        elif is_on_demand and (name := _referred_to(draft, role)) and not _is_same_place(name, value):
            draft.values[pair] = draft.spell(pair, name.removeprefix("the "))
        elif is_on_demand and not is_set and (landmark := _landmark(draft, role)):
            draft.values[pair] = landmark
        elif is_swapped:
            draft.revert(pair)


def _landmark(draft: Draft, role: SlotRole) -> str | None:
    """A place that every town has and no table holds, as in "to the station"."""
    landmarks = "|".join(map(re.escape, draft.schema.lexicon.landmarks))
    found = re.search(rf"{_PREPOSITIONS[role]} (the (?:\w+ )?(?:{landmarks}))\b", draft.turn.text)
    return found[1] if found and landmarks else None


def _keep_ends_apart(draft: Draft, places: list[Pair]) -> None:
    """A journey has two places. If the words fix one end at the place that the other has, that other is wrong."""
    origin, destination = (draft.values.get(pair, "") for pair in places)
    if not origin or fuzz.ratio(origin, destination) < _SAME or not draft.schema.domain(draft.domain).on_demand:
        return
    fixed = [pair for pair in places if _is_pointed_to(draft, pair) or _is_said_at_its_end(draft, pair)]
    if len(fixed) != 1:
        return
    (other,) = set(places) - set(fixed)
    left = [name for name in venues(draft).values() if not _is_same_place(name, origin)]
    displaced = [name for name in [draft.predicted.get(fixed[0], "")] if name and not _is_same_place(name, origin)]
    del draft.values[other]
    if displaced or len(left) == 1:
        draft.values[other] = draft.spell(other, (displaced or left)[0].removeprefix("the "))


def _is_said_at_its_end(draft: Draft, pair: Pair) -> bool:
    role = draft.schema.slot(pair[1]).role
    return any(_said_as(draft, role, re.escape(one.value)) for one in draft.evidence(pair, draft.values[pair]))


def _complete_reversal(draft: Draft, places: list[Pair]) -> None:
    """One end that moves to where the other was means the journey the other way round."""
    new = [pair for pair in places if pair in draft.new_values() and pair in draft.before]
    if len(new) == 1 and len({draft.values.get(pair) for pair in places}) == 1 and draft.turn.has(Intent.ORDER):
        (other,) = set(places) - set(new)
        draft.values[other] = draft.before[new[0]]
        draft.turn.doubts.add(other)


def _turn_round(draft: Draft, origin: Pair, destination: Pair) -> None:
    """The return journey has the same places the other way round, and none of the outward times."""
    if origin not in draft.before or destination not in draft.before:
        return
    new = draft.new_values()
    if _is_turned_already(draft, origin):
        return
    draft.turn.intents[Intent.RETURN] = max(draft.turn.probability(Intent.RETURN), LIKELY)
    draft.turn.doubts.update(pair for pair in (origin, destination) if not _is_spelt_anew(draft, pair))
    draft.values[origin] = new.get(origin, draft.before[destination])
    draft.values[destination] = new.get(destination, draft.before[origin])
    for slot in draft.schema.bounds(draft.domain):
        if (draft.domain, slot) not in new:
            draft.values.pop((draft.domain, slot), None)


def _is_turned_already(draft: Draft, origin: Pair) -> bool:
    """Whether the search already starts where the one journey that is booked ends."""
    standing, (_, destination) = draft.state.standing(draft.domain), draft.schema.places(draft.domain)
    if len(standing) != 1:
        return False
    booked = standing[0].details if standing[0].row is None else draft.database.tables[draft.domain][standing[0].row]
    return _is_same_place(booked.get(destination, "?"), draft.before[origin])


def _is_spelt_anew(draft: Draft, pair: Pair) -> bool:
    return pair in draft.new_values() and _is_spelt(draft, pair)


def _referred_to(draft: Draft, role: SlotRole) -> str | None:
    """The venue that "from the hotel" or "to the museum" means."""
    for domain, name in ({domain: domain for domain in _nameless(draft)} | venues(draft)).items():
        kinds = [
            draft.before.get((domain, slot), domain) for slot in draft.schema.slots_with_role(domain, SlotRole.KIND)
        ]
        nouns = [domain, name.split()[-1], *kinds, *draft.schema.domain(domain).nouns]
        if _said_as(draft, role, "|".join(map(re.escape, nouns))):
            return name
    there = r"\bfrom there\b" if role is SlotRole.ORIGIN else rf"\b(?:{draft.domain}|cab|get|go|ride|me|us|to) there\b"
    return venues(draft).get(draft.state.domain) if re.search(there, draft.turn.text) else None


def _check_references(draft: Draft, places: list[Pair]) -> None:
    """A place that the user did not spell is in doubt, until a noun points to it or the other end leaves only it."""
    own, values = draft.state.domains.get(draft.domain), draft.values
    implied = [pair for pair in places if pair in draft.new_values() or (own and pair[1] in own.doubtful)]
    implied = [pair for pair in implied if pair in values and not _is_spelt(draft, pair)]
    there = re.search(r"\bthere\b", draft.turn.text)
    spare = [one for one in draft.unused() if one.type in (SlotType.NAME, SlotType.TEXT)]
    if there and any(one.end < there.start() for one in spare):
        # "There" may be the place that this turn names, and not the one before it.
        draft.turn.doubts.update(implied)
        return
    unclear = [pair for pair in implied if not _is_pointed_to(draft, pair)]
    others = [values.get(pair, "") for pair in places if pair not in unclear]
    left = [name for name in venues(draft).values() if not any(_is_same_place(name, one) for one in others)]
    if len(unclear) > 1 or len(left) > 1:
        draft.turn.doubts.update(pair for pair in unclear if pair in draft.new_values())
        implied = [pair for pair in implied if pair not in unclear]
    if any(_is_pointed_to(draft, pair) or (pair in values and _is_spelt(draft, pair)) for pair in places):
        draft.turn.stated.update(implied if draft.turn.has(Intent.ORDER) else ())


def _is_same_place(one: str, other: str) -> bool:
    return fuzz.partial_ratio(spelling_key(one), spelling_key(other)) >= _SAME


def _is_pointed_to(draft: Draft, pair: Pair) -> bool:
    name = _referred_to(draft, draft.schema.slot(pair[1]).role)
    return name is not None and _is_same_place(name, draft.values.get(pair, ""))


def _is_spelt(draft: Draft, pair: Pair) -> bool:
    value = draft.values[pair]
    return bool(draft.evidence(pair, value)) or spelling_key(value) in spelling_key(draft.turn.text)
