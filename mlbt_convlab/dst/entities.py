"""Grounding names. A name that matches an entity is that entity, and one that matches none is never another."""

from mlbt_convlab.dialogue.belief import Pair, spelling_key
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dialogue.understanding import ValueMention
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.name_mentions import is_identifier, is_incidental, is_no_name, meant_entities, name_mentions


def ground_entities(draft: Draft) -> None:
    """Find the entities that the turn is about, and correct the tracker's names and the turn's domain by them."""
    if not _answers_which(draft):
        _ground_names(draft)


def _ground_names(draft: Draft) -> None:
    _drop_incidental_names(draft)
    tracked = {domain: value for (domain, slot), value in draft.new_values().items() if slot == NAME}
    named = name_mentions(draft, list(tracked.values()))
    for domain, value in tracked.items():
        if named or not draft.was_said(value) or _is_overtaken(draft, domain) or is_no_name(draft, value):
            draft.revert((domain, NAME))
    domains: set[str] = set()
    for mention in named:
        entities = meant_entities(draft, mention)
        if len(entities) == 1:
            draft.turn.entities.append(entities[0])
        elif entities:
            draft.turn.candidates = entities
        else:
            draft.turn.unknown_name = mention.value.removeprefix("the ")
            _drop_parts_of_name(draft, mention)
        domain = entities[0].domain if entities else _domain_of_unknown(draft, mention, list(tracked))
        if domain not in domains and NAME in draft.schema.tracked.get(domain, ()):
            _set_name(draft, domain, mention, entities, tracked.get(domain, ""))
        domains.add(domain)
    if domains and draft.domain not in domains:
        _follow_named_domain(draft, min(domains))


def _drop_incidental_names(draft: Draft) -> None:
    links = [one for one in draft.turn.mentions if is_identifier(draft, one)]
    for pair, value in draft.new_values().items():
        start = draft.turn.text.find(value)
        copied = ValueMention(start=start, end=start + len(value), type=SlotType.TEXT, value=value)
        if pair[1] != NAME:
            continue
        if is_incidental(draft, copied, links) if start >= 0 else _is_borrowed(draft, pair, value):
            draft.revert(pair)


def _is_borrowed(draft: Draft, pair: Pair, name: str) -> bool:
    """Whether the tracker copied the entity that was offered in another domain."""
    return any(domain != pair[0] and offered == name for domain, offered in draft.state.offered.items())


def _answers_which(draft: Draft) -> bool:
    """After "do you mean ...?", words that only one of those names has pick it, whatever else they could be."""
    state, words = draft.state, draft.turn.text.strip(" .!").removeprefix("the ").removesuffix(" one")
    is_asked = state.awaits_choice and state.last_reply.endswith("?") and " " in words
    names = {one: draft.database.tables[one.domain][one.row].get(NAME, "") for one in state.options if is_asked}
    fitting = [entity for entity, name in names.items() if words in name.lower()]
    if len(fitting) == 1:
        (entity,) = draft.turn.entities = fitting
        draft.domain, pair = entity.domain, (entity.domain, NAME)
        draft.values = draft.before | {pair: draft.spell(pair, names[entity].lower())}
    return len(fitting) == 1


def _drop_parts_of_name(draft: Draft, name: ValueMention) -> None:
    """The "museum" in an unknown name is no wish for that kind."""
    for pair, value in draft.new_values(SlotType.CATEGORY).items():
        evidence = draft.evidence(pair, value)
        if evidence and all(name.start <= one.start and one.end <= name.end for one in evidence):
            draft.revert(pair)


def _follow_named_domain(draft: Draft, domain: str) -> None:
    """Booking details alone do not keep a turn in a domain that it never speaks of."""
    news = [pair for pair in draft.new_values() if pair[0] == draft.domain]
    are_details = all(draft.schema.slot(slot).role is SlotRole.DETAIL for _, slot in news)
    is_open = draft.domain == draft.state.domain and not draft.state.standing(draft.domain)
    is_unspoken = draft.domain not in draft.turn.domains and not is_open
    if not news or (are_details and is_unspoken and draft.schema.receipt_slots(domain)):
        for pair in news:
            draft.revert(pair)
        draft.domain = domain


def _is_overtaken(draft: Draft, domain: str) -> bool:
    """Whether the tracker took a name from the agent's offer, in a turn whose new constraints rule that entity out."""
    new = {slot: value for (own, slot), value in draft.new_values().items() if own == domain}
    if domain not in draft.database.tables or not draft.database.query(domain, {NAME: new[NAME]}):
        return False
    return not draft.database.query(domain, new)


def _domain_of_unknown(draft: Draft, mention: ValueMention, tracked: list[str]) -> str:
    with_names = [domain for domain, slot in draft.schema.pairs if slot == NAME]
    if mention.type is SlotType.CODE:
        with_names = [domain for domain, slots in draft.schema.slots.items() if mention.slot in slots]
    ranked = [*draft.turn.domains, *tracked, draft.domain, *with_names]
    return next((domain for domain in ranked if domain in with_names), draft.domain)


def _set_name(draft: Draft, domain: str, mention: ValueMention, entities: list[Mention], tracked: str) -> None:
    """The tracker's spelling stays where it means the same, because it is the labels'."""
    pair, value = (domain, NAME), mention.value.removeprefix("the ")
    rows = [entity.row for entity in entities]
    for kept in (tracked, draft.before.get(pair, "")):
        if kept and rows and draft.database.query(domain, {NAME: kept}) == rows:
            value = kept
            break
    else:
        if len(rows) == 1:
            value = draft.spell(pair, draft.database.tables[domain][rows[0]][NAME].lower())
        elif spelling_key(tracked) == spelling_key(value):
            value = tracked
    draft.values[pair] = value
    if rows and not mention.exact:
        draft.turn.doubts.add(pair)
