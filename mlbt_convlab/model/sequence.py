"""The numbering that the data path and the network share: segments, markers and gate classes."""

from mlbt_convlab.dialogue.acts import INFORM, DialogueAct
from mlbt_convlab.dialogue.schema import Schema

PADDING, STATE, HISTORY, USER = range(4)
"""The segments of the encoder's input."""

EMPTY, ANY, DECODE, KEEP = range(4)
"""What a gate says of a slot. The progressive gate has the first three: none, dontcare and pointer."""

PAD_WORD, UNKNOWN_WORD, START_WORD, END_WORD = range(4)
"""The first words of the generator's vocabulary."""


def pair_markers(schema: Schema) -> list[str]:
    """One for each tracked pair, then one for each requestable pair."""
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
