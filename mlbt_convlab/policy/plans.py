"""The plans for the network's part of a reply, one for each domain that it speaks of."""

from dataclasses import dataclass, field, replace

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import ActType, DialogueAct, SystemAct
from mlbt_convlab.dialogue.bookings import BookingService, Proposal
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.policy.context import DomainContext, domain_context
from mlbt_convlab.policy.ledger import place_booking
from mlbt_convlab.policy.mask import ActionMask, action_mask

_BARE_INTENTS = (acts.NO_OFFER, acts.NO_BOOK, acts.OFFER_BOOK)


@dataclass(kw_only=True)
class Plan:
    """What one reply is to say about one domain.

    Attributes:
        mask: What it may and must say.
        acts: The system acts that were chosen.
        is_aside: Whether the user has moved on from this domain, so that only what is owed gets said.
        overruled: Whether a rule or a constraint changed the network's first choice.
    """

    mask: ActionMask
    acts: set[SystemAct] = field(default_factory=set)
    is_aside: bool = False
    overruled: bool = False

    @property
    def context(self) -> DomainContext:
        """What is known of its domain."""
        return self.mask.context


def empty_plan(database: Database, state: DialogueState, domain: str) -> Plan:
    """A plan for `domain` with its mask, and no acts chosen yet."""
    return Plan(mask=action_mask(domain_context(database, state, domain)))


def aside(mask: ActionMask) -> Plan | None:
    """The plan that says only what the user is owed in a domain, if they are owed anything."""
    mask = replace(mask, required={act for act in mask.required if act.is_assertion})
    if not mask.required - {acts.NO_OFFER, acts.UNKNOWN}:
        return None
    return Plan(mask=mask, acts=mask.complete(()), is_aside=True, overruled=True)


def other_domains(database: Database, state: DialogueState) -> list[ActionMask]:
    """The masks of the domains, other than the turn's own, that it changed or that have open requests.

    Requests that still cannot be answered a turn after the user moved on are forgotten.
    """
    masks = []
    for domain, own in list(state.domains.items()):
        if domain != state.domain and domain in database.schema.slots and (own.open_requests or own.changed):
            masks.append(action_mask(domain_context(database, state, domain)))
            if domain != state.previous_domain and not aside(masks[-1]):
                own.open_requests = []
    return masks


def book_as_planned(plan: Plan, state: DialogueState) -> None:
    """Make the simulated booking that `plan` announces, if any, as the corpus's own system does.

    This serves training, and scoring with the rules off. A user's bookings go through the booking flow.
    """
    context, result = plan.context, plan.context.result
    if not context.announces_booking(plan.acts):
        return
    proposal = Proposal(domain=context.domain, row=result.row, details=context.details)
    if booking := place_booking(result.database, state, proposal, BookingService()):
        booking.told = True
        context.state.open_requests = list(dict.fromkeys([*context.state.open_requests, *booking.receipt]))
        plan.mask = action_mask(replace(context, booking=booking))


def convlab_acts(plan: Plan, said: list[SystemAct]) -> list[DialogueAct]:
    """ConvLab's acts for the system acts that a reply made for `plan`."""
    return [converted for act in said if (converted := _convlab_act(act, said, plan.context))]


def _convlab_act(act: SystemAct, said: list[SystemAct], context: DomainContext) -> DialogueAct | None:
    intent = acts.INFORM
    if act.type in (ActType.ECHO, ActType.WITH) and acts.NO_OFFER in said:
        intent = acts.NO_OFFER.label
    elif act == context.name and acts.RECOMMEND in said:
        intent = acts.RECOMMEND.label
    if act.is_placeholder:
        return DialogueAct(intent, context.domain, act.slot, context.values[act])
    if act.type is ActType.REQUEST:
        return DialogueAct(acts.REQUEST, context.domain, act.slot, "?")
    if act.slot:
        return DialogueAct(intent, context.domain, act.slot, "no" if act.type is ActType.LACKS else "yes")
    if act in acts.GENERAL:
        return DialogueAct(act.label, "general")
    return DialogueAct(act.label, context.domain) if act in _BARE_INTENTS else None
