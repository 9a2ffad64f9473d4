"""Taking a turn's belief state or acts from elsewhere, in the place of the tracker's own."""

from dataclasses import replace

from mlbt_convlab.dialogue.acts import INFORM, REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import Belief, changed_pairs, filled, spelling_key
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import DialogueState, Supports
from mlbt_convlab.dialogue.understanding import Understanding
from mlbt_convlab.dst.intent_cues import intents_from_acts
from mlbt_convlab.dst.tracking import StateUpdate


def with_given_belief(update: StateUpdate, state: DialogueState, belief: Belief) -> StateUpdate:
    """`update` with `belief`. A new value of it that the tracker did not find in the turn is in doubt."""
    given, own = filled(belief), filled(update.belief)
    disputed = {
        pair
        for pair in changed_pairs(given, own)
        if spelling_key(given.get(pair, "")) != spelling_key(own.get(pair, ""))
    }
    doubts = update.turn.doubts | (disputed & set(changed_pairs(filled(state.belief), given)))
    turn = replace(update.turn, doubts=doubts, stated=update.turn.stated - disputed)
    return replace(update, belief=belief, supports=_of_kept_values(state, belief), turn=turn)


def _of_kept_values(state: DialogueState, belief: Belief) -> Supports:
    """A value that is given anew has no support of the tracker's."""
    return {
        domain: {slot: support for slot, support in slots.items() if belief.get(domain, {}).get(slot) == support.value}
        for domain, slots in state.supports.items()
    }


def with_given_acts(update: StateUpdate, schema: Schema, acts: list[DialogueAct], is_paraphrase: bool) -> StateUpdate:
    """`update` with `acts`. If the text `is_paraphrase` of them, they are all that the user said, and all is plain."""
    known = [act for act in acts if act.domain in schema.slots]
    domain, turn = known[-1].domain if known else update.domain, update.turn
    if is_paraphrase:
        stated = {(act.domain, act.slot) for act in known if act.intent == INFORM}
        turn = Understanding(text=turn.text, intents=intents_from_acts(known, schema), stated=stated)
    requests = [act.slot for act in known if act.intent == REQUEST and act.domain == domain]
    return replace(update, acts=known, domain=domain, turn=replace(turn, requests=requests))
