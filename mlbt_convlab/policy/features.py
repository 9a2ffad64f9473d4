"""The facts that the policy head sees beside the text."""

from mlbt_convlab.dialogue import acts
from mlbt_convlab.policy.context import DomainContext


def policy_features(context: DomainContext) -> list[str]:
    """The names of the facts that hold in `context`, as a bundle's vocabulary lists them."""
    state, result = context.state, context.result
    flags = {
        f"matches {result.database.pointer_bucket(context.domain, len(result.matches))}": result.searchable,
        "one match": len(result.matches) == 1,
        "entity": bool(result.entity),
        "named": result.named,
        "ever named": state.ever_named,
        "can book": context.can_book,
        "booked": context.is_booked,
        "booked before": context.booking is not None,
        "booking offered": state.booking_offered,
        "booking declined": state.booking_declined,
    }
    answers = [context.answer(slot) for slot in state.open_requests]
    lists = {
        "filled": list(context.belief),
        "constrains": result.constrained_slots,
        "changed": state.changed,
        "mentioned": state.mentioned,
        "missing": context.missing,
        "asked": state.asked,
        "owes": [answer.label if answer else "later" for answer in answers],
        "offers": [slot for slot in context.schema.amenities if context.answer(slot) == acts.amenity(slot, True)],
    }
    features = [name for name, holds in flags.items() if holds]
    for kind, items in lists.items():
        features += [f"{kind} {item}" for item in items]
    return features
