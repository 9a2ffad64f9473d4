"""A reply's plans, one for each domain that it speaks of, and the bookings that they announce."""

from dataclasses import dataclass, field, replace

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import ActType, DialogueAct, SystemAct
from mlbt_convlab.dialogue.bookings import Booking, BookingFunction, BookingRequest, make_booking, simulated_booking
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import NAME
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.policy.context import DomainContext, domain_context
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
        new_booking: Whether a booking was made for it.
    """

    mask: ActionMask
    acts: set[SystemAct] = field(default_factory=set)
    is_aside: bool = False
    overruled: bool = False
    new_booking: bool = False

    @property
    def context(self) -> DomainContext:
        """What is known of its domain."""
        return self.mask.context


def empty_plan(database: Database, state: DialogueState, domain: str) -> Plan:
    """A plan for `domain` with its mask, and no acts chosen yet."""
    return Plan(mask=action_mask(domain_context(database, state, domain)))


def asides(database: Database, state: DialogueState) -> list[Plan]:
    """Plans for the other domains in which the user is owed an answer, a booking or an entity's name.

    Requests that still cannot be answered a turn after the user moved on are forgotten.
    """
    plans = []
    for domain, domain_state in list(state.domains.items()):
        just_left = domain == state.previous_domain and not domain_state.named
        is_open = just_left or domain_state.open_requests or domain_state.changed
        if domain == state.domain or domain not in database.schema.slots or not is_open:
            continue
        mask = _owed(action_mask(domain_context(database, state, domain)), just_left)
        if mask.required - {acts.NO_OFFER, acts.UNKNOWN}:
            plans.append(Plan(mask=mask, acts=mask.complete(()), is_aside=True, overruled=True))
        elif not just_left:
            domain_state.open_requests = []
    return plans


def _owed(mask: ActionMask, just_left: bool) -> ActionMask:
    """`mask`, requiring only statements, and a venue's name if the user left a search without one."""
    required = {act for act in mask.required if act.is_assertion}
    searched = mask.context.result.constrained_slots
    if just_left and searched and NAME not in searched and acts.inform(NAME) in mask.context.values:
        required |= {mask.context.name, acts.RECOMMEND}
    return replace(mask, required=required)


def apply_booking(plan: Plan, book: BookingFunction | None = None) -> None:
    """Make the booking that `plan` announces, if any. Its receipt stays owed until a reply gives it.

    Args:
        plan: A plan whose acts are chosen. A refusal changes them.
        book: The booking service; None for the simulated one.
    """
    context, state = plan.context, plan.context.state
    if not context.announces_booking(plan.acts):
        return
    result = context.result
    request = BookingRequest(context.domain, result.row, dict(result.entity), dict(context.details))
    receipt = make_booking(context.schema, book or (lambda one: simulated_booking(result.database, one)), request)
    if receipt:
        state.booking = Booking(result.row, context.details, receipt)
        state.open_requests = list(dict.fromkeys([*state.open_requests, *receipt]))
    else:
        state.open_requests = [slot for slot in state.open_requests if acts.inform(slot) not in context.receipt]
    plan.new_booking = receipt is not None
    plan.mask = action_mask(replace(context, refused=receipt is None))
    if not receipt:
        plan.acts = plan.mask.complete(map(acts.request, list(context.details)[:1]))


def convlab_acts(plan: Plan, said: list[SystemAct]) -> list[DialogueAct]:
    """ConvLab's acts for the system acts that a reply made for `plan`."""
    booked = [DialogueAct("book", plan.context.domain)] if plan.new_booking else []
    return booked + [converted for act in said if (converted := _convlab_act(act, said, plan.context))]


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
