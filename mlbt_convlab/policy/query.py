"""Searching one domain's table with the dialogue state, and choosing the entity in focus."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from mlbt_convlab.dialogue.constraints import Constraint
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import NAME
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
        matches: The rows that meet them, best first.
        unstated: The slots that are needed to offer an entity and that the user has not given.
        awaited: Those of them that the agent waits for before it offers one.
        row: The entity in focus, if there is one to offer.
        named: Whether the user has been told that entity's name.
    """

    database: Database
    domain: str
    searchable: bool
    constraints: list[Constraint]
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
        if self.row is None:
            return False
        table, value = self.database.tables[self.domain], self.entity.get(slot)
        return all(table[row].get(slot) == value for row in self.matches)

    def count_with(self, slots: Container[str]) -> int:
        """How many entities meet the constraints on `slots` alone."""
        return len(self.database.search(self.domain, [one for one in self.constraints if one.slot in slots]))


def query(database: Database, state: DialogueState, domain: str) -> QueryResult:
    """Search `domain`. The focus stays for as long as it matches."""
    schema, values, domain_state = database.schema, state.belief.get(domain, {}), state.of(domain)
    searchable = domain in database.tables and not schema.domain(domain).on_demand
    constraints, matches = _search(database, domain, values, domain_state) if searchable else ([], [])
    needed = [slot for slot in schema.domain(domain).needed_to_offer if slot in schema.tracked[domain]]
    unstated = [slot for slot in needed if slot not in values]
    # A user who passes over the question and asks for details gets an entity, and is told what was assumed.
    passed_over = bool(domain_state.open_requests) and set(unstated) <= set(domain_state.asked)
    awaited = [] if domain_state.ever_named or passed_over else unstated
    row = _focus(matches, domain_state) if matches and not awaited else None
    return QueryResult(
        database=database,
        domain=domain,
        searchable=searchable,
        constraints=constraints,
        matches=matches,
        unstated=unstated,
        awaited=awaited,
        row=row,
        named=domain_state.named and row == domain_state.focus,
    )


def _search(
    database: Database, domain: str, values: Mapping[str, str], state: DomainState
) -> tuple[list[Constraint], list[int]]:
    """When a name conflicts with the other constraints, the newer of the two holds."""
    constraints = database.constraints(domain, values)
    matches = database.search(domain, constraints)
    by_name = [constraint for constraint in constraints if constraint.slot == NAME]
    others = [constraint for constraint in constraints if constraint.slot != NAME]
    if matches or not by_name or not others:
        return constraints, matches
    newer = by_name if state.by_name else others
    return newer, database.search(domain, newer)


def _focus(matches: list[int], state: DomainState) -> int:
    if state.focus is not None and state.focus in matches:
        return state.focus
    return next((row for row in matches if row not in state.rejected), matches[0])
