"""Searching one domain's table with the dialogue state, and choosing the entity in focus."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from mlbt_convlab.dialogue.constraints import Constraint, Operator, constraints_of
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotType
from mlbt_convlab.dialogue.state import DialogueState, DomainState
from mlbt_convlab.dialogue.tables import Row


@dataclass(frozen=True, kw_only=True)
class QueryResult:
    """What the database holds for the user's search in one domain.

    Attributes:
        database: The database that was searched.
        domain: The domain.
        searchable: Whether the domain has entities to choose among.
        constraints: The constraints that were searched with.
        waived: The amenities that the user can do without, and that every match has all the same.
        unchecked: The slots that the user constrains and the table has no column for.
        matches: The rows that meet the constraints, best first.
        unstated: The slots that are needed to offer an entity and that the user has not given.
        awaited: Those of them that the agent waits for before it offers one.
        row: The entity in focus, if there is one to offer.
        named: Whether the user has been told that entity's name.
    """

    database: Database
    domain: str
    searchable: bool
    constraints: list[Constraint]
    waived: list[str]
    unchecked: list[str]
    matches: list[int]
    unstated: list[str]
    awaited: list[str]
    row: int | None
    named: bool

    @property
    def entity(self) -> Row:
        """The values of the entity in focus; empty if there is none."""
        return {} if self.row is None else self.database.tables[self.domain][self.row]

    @property
    def is_empty(self) -> bool:
        """Whether there was a search, and nothing matched."""
        return self.searchable and not self.matches

    @property
    def constrained_slots(self) -> list[str]:
        """The slots that narrow the search."""
        return [constraint.slot for constraint in self.constraints]

    def is_shared(self, slot: str) -> bool:
        """Whether every match has the focus's value in `slot`."""
        if slot not in self.entity:
            return False
        key = self.database.schema.slot(slot).key(self.entity[slot])
        return self.database.columns[self.domain][slot].rows[key].issuperset(self.matches)

    def count_with(self, slots: Container[str]) -> int:
        """How many entities meet the constraints on `slots` alone."""
        return len(self.database.search(self.domain, [one for one in self.constraints if one.slot in slots]))


def query(database: Database, state: DialogueState, domain: str) -> QueryResult:
    """Search `domain`. The focus stays for as long as it matches."""
    schema, values, domain_state = database.schema, state.belief.get(domain, {}), state.of(domain)
    searchable = domain in database.tables and not schema.domain(domain).on_demand
    constraints, matches = _search(database, domain, values, domain_state) if searchable else ([], [])
    waived = [] if matches else [one.slot for one in constraints if _is_not_needed(database, one)]
    if waived:
        relaxed = [one for one in constraints if one.slot not in waived]
        matches = database.search(domain, relaxed)
        constraints, waived = (relaxed, waived) if matches else (constraints, [])
    needed = [slot for slot in schema.domain(domain).needed_to_offer if slot in schema.tracked[domain]]
    unstated = [slot for slot in needed if slot not in values and domain_state.chosen is None]
    # A user who passes over every question and asks for details gets an entity, and is told what was assumed.
    to_ask = {*unstated, *open_bound(database, domain, values)}
    passed_over = bool(domain_state.open_requests) and to_ask <= set(domain_state.asked)
    awaited = [] if domain_state.ever_named or passed_over else unstated
    row = _focus(matches, domain_state) if matches and not awaited else None
    return QueryResult(
        database=database,
        domain=domain,
        searchable=searchable,
        constraints=constraints,
        waived=waived,
        unchecked=_unchecked(database, domain, values) if searchable else [],
        matches=matches,
        unstated=unstated,
        awaited=awaited,
        row=row,
        named=domain_state.named and row == domain_state.focus,
    )


def open_bound(database: Database, domain: str, values: Mapping[str, str]) -> list[str]:
    """The first time of a journey that the user has not given, if there is one."""
    return [slot for slot in database.schema.bounds(domain) if slot not in values][:1]


def _unchecked(database: Database, domain: str, values: Mapping[str, str]) -> list[str]:
    slots = [constraint.slot for constraint in constraints_of(database.schema, values)]
    searching = [slot for slot in slots if database.schema.slot(slot).role is not SlotRole.DETAIL]
    return [slot for slot in searching if slot not in database.columns[domain]]


def search_constraints(
    database: Database, domain: str, values: Mapping[str, str], state: DomainState
) -> list[Constraint]:
    """The constraints of one domain's tracked `values`, as its `state` refines them."""
    refined = {constraint.slot for constraint in state.constraints if constraint.operator is not Operator.NONE_OF}
    constraints = [one for one in database.constraints(domain, values) if one.slot not in refined]
    return constraints + [one for one in state.constraints if one.slot in database.columns.get(domain, ())]


def _is_name(constraint: Constraint) -> bool:
    return constraint.slot == NAME and constraint.operator is Operator.ONE_OF


def _is_not_needed(database: Database, constraint: Constraint) -> bool:
    """A "no" to an amenity says that the user can do without it, and not that they refuse it."""
    spec = database.schema.slot(constraint.slot)
    return (
        spec.type is SlotType.BOOLEAN
        and constraint.operator is Operator.ONE_OF
        and spec.key(constraint.values[0]) == "no"
    )


def _search(
    database: Database, domain: str, values: Mapping[str, str], state: DomainState
) -> tuple[list[Constraint], list[int]]:
    """The user's own choice holds. When a name conflicts with the other constraints, the newer of the two does."""
    constraints = search_constraints(database, domain, values, state)
    matches = database.search(domain, constraints)
    if state.chosen is not None:
        return (constraints if state.chosen in matches else []), [state.chosen]
    names, others = list(filter(_is_name, constraints)), [one for one in constraints if not _is_name(one)]
    if names and all(row in state.rejected for row in matches) and (others or matches):
        constraints = names if state.by_name else others
        matches = database.search(domain, constraints)
    return constraints, matches


def _focus(matches: list[int], state: DomainState) -> int:
    if state.focus is not None and state.focus in matches and state.focus not in state.rejected:
        return state.focus
    return next((row for row in matches if row not in state.rejected), matches[0])
