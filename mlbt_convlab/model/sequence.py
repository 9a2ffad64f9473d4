"""The numbering that the data path and the network share: segments, markers, links and the heads' labels."""

from mlbt_convlab.dialogue.acts import INFORM, DialogueAct
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import Schema, SlotRole

PADDING, STATE, HISTORY, USER = range(4)
"""The segments of the encoder's input."""

EMPTY, ANY, DECODE, KEEP = range(4)
"""What a gate says of a slot. The progressive gate has the first three: none, dontcare and pointer."""

PAD_WORD, UNKNOWN_WORD, START_WORD, END_WORD = range(4)
"""The first words of the generator's vocabulary."""

IGNORED = -100
"""A target that adds nothing to the loss."""


def pair_markers(schema: Schema) -> list[str]:
    """One marker for each tracked pair, then one for each requestable pair."""
    tracked = [f"{domain}: inform {slot}" for domain, slot in schema.pairs]
    return tracked + [f"{domain}: request {slot}" for domain, slot in schema.request_pairs]


def markers(schema: Schema) -> list[str]:
    """The learned tokens that stand for speakers, domains and slots."""
    domains = [f"domain {domain}" for domain in schema.domains]
    offered = [f"{domain}: offered" for domain in schema.domains]
    return ["system", "user", *domains, *offered, *schema.slot_tokens, *pair_markers(schema)]


def user_act_labels(schema: Schema) -> list[DialogueAct]:
    """What the user-act head predicts: that a tracked slot was stated, and the other acts."""
    return [DialogueAct(INFORM, *pair) for pair in schema.pairs] + [DialogueAct(*act) for act in schema.user_acts]


def link_label(domain: str, slot: str) -> str:
    """The label of a link to a value of `slot`. `domain` is empty if several domains have the value."""
    return f"{domain}: {slot}"


def link_labels(schema: Schema) -> list[str]:
    """The rows of the link embedding. The first is for tokens without a link."""
    labels = [""]
    for domain, slots in schema.slots.items():
        labels += [link_label(domain, slot) for slot in slots]
        labels += [link_label("", slot) for slot in slots]
    return list(dict.fromkeys(labels))


def askable_slots(schema: Schema) -> list[str]:
    """The slot names that a user may ask about, in any domain."""
    names = set().union(*schema.slots.values())
    return sorted(slot for slot in names if schema.slot(slot).role not in (SlotRole.DETAIL, SlotRole.MATCH_COUNT))


def request_label(slot: str) -> str:
    """The intent head's label for a question about `slot`."""
    return f"?{slot}"


def intent_labels(schema: Schema) -> list[str]:
    """What the intent head predicts: each intent, then a question about each askable slot."""
    return [*map(str, Intent), *map(request_label, askable_slots(schema))]
