"""Saying what an entity is, and giving its facts."""

from dataclasses import replace

from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dst.requests import own_slot
from mlbt_convlab.policy.script import Decision, Say, ScriptedAct


def description(database: Database, entity: Mention) -> ScriptedAct:
    """The act that names `entity`, with its times if it is a journey, and else with the values that users search by."""
    schema, domain, row = database.schema, entity.domain, database.tables[entity.domain][entity.row]
    if schema.bounds(domain) and set(schema.bounds(domain)) <= row.keys():
        return ScriptedAct(Say.JOURNEY, domain, rows=(entity.row,))
    searchable = [slot for slot in schema.tracked.get(domain, ()) if slot in row and slot != schema.identifier(domain)]
    slots = [slot for slot in searchable if schema.slot(slot).type in (SlotType.CATEGORY, SlotType.NUMBER)]
    if slots and schema.identifier(domain) == NAME:
        return ScriptedAct(Say.ABOUT, domain, rows=(entity.row,), slots=tuple(slots))
    contacts = [slot for slot in schema.slots_with_role(domain, SlotRole.CONTACT) if slot in row]
    # What tells the parts of one place apart is the contact that differs most between them.
    contacts.sort(key=lambda slot: -len(database.columns[domain][slot].rows))
    slots = slots or contacts[:1] or [schema.identifier(domain)]
    return ScriptedAct(Say.FACTS, domain, rows=(entity.row,), slots=tuple(slots))


def describe(decision: Decision, entity: Mention, with_contacts: bool = False) -> None:
    """Say the `description` of `entity`, and if `with_contacts`, how to find and reach it."""
    described = description(decision.database, entity)
    if with_contacts and described.type is Say.ABOUT:
        row = decision.database.tables[entity.domain][entity.row]
        contacts = [slot for slot in decision.schema.slots_with_role(entity.domain, SlotRole.CONTACT) if slot in row]
        described = replace(described, slots=(*described.slots, *sorted(contacts)))
    own, turn = decision.state.of(entity.domain), decision.turn
    is_journey = described.type is Say.JOURNEY
    has_open_place = any(decision.schema.slot(one.slot).is_place for one in own.constraints)
    decision.say(replace(described, type=Say.ROUTED_JOURNEY) if is_journey and has_open_place else described)
    own.name(entity.row)
    if is_journey:
        given = [decision.schema.identifier(entity.domain), *decision.schema.bounds(entity.domain)]
        own.open_requests = [slot for slot in own.open_requests if slot not in given]
        turn.requests = [slot for slot in turn.requests if slot not in given]


def give_facts(decision: Decision, entity: Mention, slots: list[str]) -> None:
    """Give the values of `entity` in `slots`, or say that its table lacks them."""
    slots = list(dict.fromkeys(own_slot(decision.database, entity.domain, slot) for slot in slots))
    row, asked = decision.database.tables[entity.domain][entity.row], slots
    extras = decision.database.extra_columns(entity.domain)
    # Of several extra columns, such as the prices of three kinds of room, those that the entity lacks go unsaid.
    if any(slot in row for slot in slots) and len(set(slots) & set(extras)) > 1:
        slots = [slot for slot in slots if slot in row or slot not in extras]
    decision.say(ScriptedAct(Say.FACTS, entity.domain, rows=(entity.row,), slots=tuple(slots)))
    own = decision.state.of(entity.domain)
    own.open_requests = [slot for slot in own.open_requests if slot not in asked]
    own.name(entity.row)


def give_facts_of_each(decision: Decision, entities: list[Mention], slots: list[str]) -> None:
    """Give the values of each of `entities` in `slots`. Those that have none are named together at the end."""
    tables, lacking = decision.database.tables, []
    if len(entities) > 2 and len({entity.domain for entity in entities}) == 1:
        lacking = [entity for entity in entities if tables[entity.domain][entity.row].keys().isdisjoint(slots)]
    for entity in entities:
        if entity not in lacking:
            give_facts(decision, entity, slots)
    if lacking:
        domain, rows = lacking[0].domain, tuple(entity.row for entity in lacking)
        decision.say(ScriptedAct(Say.DONT_KNOW_OF, domain, rows=rows))
        decision.state.of(domain).open_requests = []
