"""The action mask: the system acts that a reply may make, and those that it must."""

from collections.abc import Iterable
from dataclasses import dataclass

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import ActType, SystemAct
from mlbt_convlab.dialogue.belief import DONTCARE
from mlbt_convlab.dialogue.schema import CHOICE, SlotRole
from mlbt_convlab.policy.context import DomainContext

_ALWAYS_ALLOWED = (*acts.GENERAL, acts.QUESTION, acts.RECOMMEND)
_ENTITY_FACTS = (ActType.INFORM, ActType.HAS, ActType.LACKS)


@dataclass(frozen=True)
class ActionMask:
    """The limits on one domain's part of a reply."""

    context: DomainContext
    allowed: set[SystemAct]
    required: set[SystemAct]
    always_names: bool = False

    def complete(self, plan: Iterable[SystemAct]) -> set[SystemAct]:
        """`plan` without what is not allowed, and with all that it must come with."""
        context, result = self.context, self.context.result
        plan = (set(plan) & self.allowed) | self.required
        awaited = set(map(acts.request, result.awaited)) & self.allowed
        if plan & awaited and self.always_names:
            plan |= awaited
        if context.announces_booking(plan):
            plan = (plan | set(context.receipt)) - {acts.OFFER_BOOK}
        if (
            (self.always_names or not result.named)
            and context.name in context.values
            and any(map(self._needs_name, plan))
        ):
            plan.add(context.name)
        if context.name not in plan:
            return plan - {acts.RECOMMEND}
        assumed = set() if result.named else set(map(acts.inform, result.unstated))
        return plan | (assumed & self.allowed)

    def _needs_name(self, act: SystemAct) -> bool:
        result = self.context.result
        if act.type in _ENTITY_FACTS and act.slot in result.entity:
            has_proper_name = not self.context.schema.has_parts(self.context.domain)
            is_asked = self.always_names and has_proper_name and act.slot in self.context.state.open_requests
            return is_asked or len(result.matches) == 1 or not result.is_shared(act.slot)
        return act in self.context.receipt or act == acts.UNKNOWN


def action_mask(context: DomainContext) -> ActionMask:
    """What may and must be said in `context`."""
    allowed = {*_ALWAYS_ALLOWED, *_statements(context), *_questions(context), *_booking_acts(context)}
    return ActionMask(context, allowed, _required(context))


def without_bookings(mask: ActionMask) -> ActionMask:
    """`mask` for a reply to a user. The booking flow makes and confirms bookings, so the network may claim none.

    A fact then always comes with its entity's name, so that the user can see whose it is. A fact that the user
    does not care about comes only if they ask for it.
    """
    claims = {
        acts.BOOKED,
        *mask.context.receipt,
        *map(acts.inform, mask.context.schema.booking_slots(mask.context.domain)),
    }
    indifferent = {slot for slot, value in mask.context.belief.items() if value == DONTCARE}
    needless = set(
        map(acts.inform, indifferent - {mask.context.name.slot, *mask.context.schema.bounds(mask.context.domain)})
    )
    allowed = mask.allowed - claims - (needless - mask.required)
    return ActionMask(mask.context, allowed, mask.required - claims, always_names=True)


def _statements(context: DomainContext) -> set[SystemAct]:
    allowed, result, schema = set(context.values), context.result, context.schema
    for slot in schema.amenities.keys() & result.entity.keys():
        allowed.add(context.answer(slot) or acts.UNKNOWN)
    for slot in schema.amenities.keys() & set(result.constrained_slots):
        if schema.slot(slot).key(context.belief.get(slot, "")) == "yes":
            allowed.add(acts.echo_amenity(slot))
    if result.is_empty:
        allowed.add(acts.NO_OFFER)
    if any(context.answer(slot) == acts.UNKNOWN for slot in context.state.open_requests):
        allowed.add(acts.UNKNOWN)
    return allowed


def _questions(context: DomainContext) -> set[SystemAct]:
    result, state = context.result, context.state
    slots = set(context.missing)
    if result.is_empty:
        slots.update(result.constrained_slots)
    if len(result.matches) != 1:
        slots.update(slot for slot in context.askable if slot not in context.belief and slot not in state.asked)
    if result.is_empty or state.booking_declined:
        slots -= set(context.schema.booking_slots(context.domain))
    return set(map(acts.request, slots))


def _booking_acts(context: DomainContext) -> set[SystemAct]:
    state, allowed = context.state, set()
    if context.is_booked or context.can_book:
        allowed.add(acts.BOOKED)
    passed_over = state.booking_offered and context.result.named and not context.can_book
    is_open = not (context.result.is_empty or context.is_booked or state.booking_declined or passed_over)
    if context.receipt and is_open:
        allowed.add(acts.OFFER_BOOK)
    return allowed


def _required(context: DomainContext) -> set[SystemAct]:
    state = context.state
    if context.result.is_empty:
        return {acts.NO_OFFER} if state.changed or state.mentioned or state.open_requests else set()
    required = {answer for slot in state.open_requests if (answer := context.answer(slot))}
    required |= _next_booking_step(context)
    expects_name = state.ever_named or CHOICE in state.mentioned
    if expects_name and not state.named and context.name in context.values:
        required.add(context.name)
    return required


def _next_booking_step(context: DomainContext) -> set[SystemAct]:
    """The questions or the receipt that the user's details, or their requests, call for."""
    state, result = context.state, context.result
    asked_for_receipt = any(acts.inform(slot) in context.receipt for slot in state.open_requests)
    gave_details = any(slot in context.details for slot in state.changed + state.mentioned)
    if state.booking_declined or not (asked_for_receipt or gave_details):
        return set(map(acts.request, result.awaited)) if state.open_requests else set()
    is_searching = any(context.schema.slot(slot).role is not SlotRole.DETAIL for slot in state.changed)
    is_due = asked_for_receipt or not is_searching
    if context.missing:
        return set(map(acts.request, context.missing)) if is_due else set()
    if is_due or len(result.matches) <= 1:
        return {act for act in context.receipt if act in context.values}
    return set()
