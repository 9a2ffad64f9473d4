"""Acts from a turn's words, for a tracker whose own heads were not trained to find them.

PRO-DST's features serve only the state. Its other heads are detached, and cannot tell what the latest turn asks.
"""

import re
from dataclasses import replace

from mlbt_convlab.dialogue.acts import INFORM, REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import Pair, changed_pairs
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dst.reading import Prediction

_ASKS = re.compile(r"\?|\b(what|which|how|give|get|tell|need|provide|know|like|have|want|please|wondering)\b")
_ASKS_FOR_A_VALUE = re.compile(
    r"\b(what|which|does|is it|whether|know|tell|confirm|give|(need|get( me)?) (the|its|their))\b"
)
_FAREWELL = re.compile(r"\b((good ?)?bye|that('s| is| will be) (all|everything)|all set)\b")


def with_plain_acts(
    schema: Schema, prediction: Prediction, text: str, before: dict[Pair, str], last_domain: str
) -> Prediction:
    """`prediction`, with the domain and the acts that the normalised `text` and the changes to `before` show."""
    changed = [pair for pair in changed_pairs(before, before | prediction.values) if prediction.values.get(pair)]
    called = [domain for domain in schema.domains if schema.domain_noun(domain).search(text)]
    changing = [domain for domain, _ in changed]
    ranked = [*(domain for domain in changing if domain in called), *called, *changing, last_domain, prediction.domain]
    domain = next(filter(None, ranked))
    slots = [slot for slot in schema.requestable.get(domain, ()) if (domain, slot) not in changed]
    acts = [DialogueAct(REQUEST, domain, slot, "?") for slot in slots if _is_asked(schema, (domain, slot), text)]
    if _FAREWELL.search(text) and not acts:
        acts = [DialogueAct("bye", "general")]
    elif domain != last_domain and not changed:
        acts.insert(0, DialogueAct(INFORM, domain))
    return replace(prediction, domain=domain, acts=acts)


def _is_asked(schema: Schema, pair: Pair, text: str) -> bool:
    """A slot that users also search by needs a plainer question than one that they can only ask about."""
    spec = schema.slot(pair[1])
    cue = "|".join(filter(None, [re.escape(pair[1]), spec.request_cue, spec.question_cue]))
    asking = _ASKS_FOR_A_VALUE if pair in schema.pairs else _ASKS
    sentences = re.split(r"(?<=[.?!]) ", text)
    return any(re.search(rf"\b(?:{cue})", sentence) and asking.search(sentence) for sentence in sentences)
