"""What a flat belief state cannot hold: excluded values, and bounds such as "at least 3"."""

import re

from mlbt_convlab.dialogue.belief import DONTCARE, Pair
from mlbt_convlab.dialogue.clock import clock_time, minutes
from mlbt_convlab.dialogue.constraints import Constraint, Operator, default_operator
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.dialogue.schema import NAME, SlotRole, SlotSpec, SlotType
from mlbt_convlab.dialogue.understanding import CLEAR, ValueMention
from mlbt_convlab.dst.categories import category_links
from mlbt_convlab.dst.cues import is_indifferent
from mlbt_convlab.dst.draft import Draft

_OPERATORS = {
    ValueRole.AT_LEAST: Operator.AT_LEAST,
    ValueRole.AT_MOST: Operator.AT_MOST,
    ValueRole.EXACT: Operator.ONE_OF,
}
_SUPPORT = {
    Operator.AT_LEAST: re.compile(r"\b(after|earli\w+|onwards?|later than|n[o']t \w* ?(before|until))\b"),
    Operator.AT_MOST: re.compile(r"\b(before|latest|no later|earlier than)\b"),
    Operator.ONE_OF: re.compile(r"\b(the|that|exactly)\b"),
}
_BEFORE_A_TIME = {
    Operator.AT_MOST: re.compile(r"((?<!not )(?<!n't )(?<!n't leave )(?<!not leave )before|no later than) $"),
    Operator.AT_LEAST: re.compile(r"((?<!not )after|no earlier than|not before) $"),
    Operator.ONE_OF: re.compile(r"\bthe $"),
}
_AROUND_AN_AMOUNT = {
    Operator.AT_LEAST: re.compile(
        r"\b(at least|minimum( of)?|no (less|fewer) than) (an? )?_|_ ?(\+|-?\w* (or|and) (more|up|above|better|higher))"
    ),
    Operator.AT_MOST: re.compile(
        r"\b(at most|up to|no more than) (an? )?_|_ ?-?\w* (or (less|fewer|lower|cheaper)|at most)"
    ),
}
_NOT_TOO = re.compile(r"\b(not|nothing|nowhere) too (pric\w+|dear|costly)\b")
_AROUND = re.compile(r"\b(around|round about|about|roughly|approximately) $")
_LEEWAY = 30
_STRICT = {(Operator.AT_MOST, "before"): -1, (Operator.AT_LEAST, "after"): 1}


def _excluded_values(draft: Draft) -> dict[Pair, list[str]]:
    excluded, domain = category_links(draft, draft.domain, ValueRole.EXCLUDED), draft.domain
    for mention in draft.turn.mentions:
        if mention.role is not ValueRole.EXCLUDED or mention.confidence < CLEAR:
            continue
        is_waived = draft.values.get((domain, mention.slot)) == DONTCARE or is_indifferent(draft.turn.text)
        if mention.slot in draft.database.columns.get(domain, ()) and not is_waived:
            excluded.setdefault((domain, mention.slot), []).append(mention.value)
        for target in mention.targets:
            if target.slot == NAME:
                name = draft.database.columns[target.domain][NAME].spellings[target.key]
                excluded.setdefault((target.domain, NAME), []).append(name.lower())
    return excluded


def add_exclusions(draft: Draft) -> None:
    """An excluded value leaves the belief state. If that leaves one kind of entity, the user wants that kind."""
    for (domain, slot), values in _excluded_values(draft).items():
        spec = draft.schema.slot(slot)
        keys = set(map(spec.key, values))
        draft.constrain(domain, Constraint(slot, Operator.NONE_OF, tuple(values)))
        kept = [one for one in draft.values.pop((domain, slot), "").split("|") if one and spec.key(one) not in keys]
        # Beside an exclusion, words that the table lacks are its reason, as in "not Indian, nothing spicy".
        kept = [one for one in kept if spec.key(one) in draft.database.columns[domain][slot].rows]
        others = [one for key, one in draft.database.columns[domain][slot].spellings.items() if key not in keys]
        if (
            not kept
            and spec.role is SlotRole.KIND
            and len(others) == 1
            and not draft.turn.has_only(Intent.DECLINE, Intent.THANKS)
        ):
            kept = [others[0].lower()]
        if kept:
            draft.values[domain, slot] = "|".join(kept)


def _operator(draft: Draft, spec: SlotSpec, mention: ValueMention) -> Operator | None:
    operator = _OPERATORS.get(mention.role) if mention.confidence >= CLEAR else None
    # A time that is turned round finds the opposite journeys, so the role head alone cannot do that.
    if operator and (not spec.is_bound or _SUPPORT[operator].search(draft.turn.text)):
        return operator
    before = draft.turn.text[: mention.start]
    if not spec.is_bound:
        around = f"{before}_{draft.turn.text[mention.end :]}"
        return next((one for one, cue in _AROUND_AN_AMOUNT.items() if cue.search(around)), None)
    return next((one for one, cue in _BEFORE_A_TIME.items() if cue.search(before)), None)


def _strict(draft: Draft, mention: ValueMention, operator: Operator, value: str) -> str:
    """A journey at 09:00 does not leave "before 9"."""
    step = _STRICT.get((operator, draft.turn.text[: mention.start].rstrip().rpartition(" ")[2]), 0)
    time = minutes(value)
    return value if time is None or not step else clock_time(time + step)


def _widen(draft: Draft, slot: str, value: str) -> None:
    """A journey "around six" may be a little on the other side of six."""
    operator, time = default_operator(draft.schema, slot), minutes(value)
    if time is not None and time >= _LEEWAY:
        bound = time - _LEEWAY if operator is Operator.AT_LEAST else time + _LEEWAY
        draft.constrain(draft.domain, Constraint(slot, operator, (clock_time(bound),)))


def add_price_limit(draft: Draft) -> None:
    """The words "not too pricey" rule out the dearest price range, whether the tracker chose a range or not."""
    slot = draft.schema.price_slot(draft.domain) or ""
    scale, value = draft.schema.slot(slot).scale, draft.values.get((draft.domain, slot), "")
    is_stated = value and draft.evidence((draft.domain, slot), value)
    if len(scale) > 1 and _NOT_TOO.search(draft.turn.text) and not is_stated:
        limit = value if value in scale[:-1] else scale[-2]
        draft.constrain(draft.domain, Constraint(slot, Operator.AT_MOST, (limit,)))


def add_bounds(draft: Draft) -> None:
    """The belief state keeps the value of "at least 3 stars" or "leaving before 9"; a constraint says what it is."""
    for (domain, slot), value in list(draft.values.items()):
        spec = draft.schema.slot(slot)
        is_ordered = spec.is_bound or spec.scale or spec.type is SlotType.NUMBER
        if domain != draft.domain or not is_ordered or slot not in draft.database.columns.get(domain, ()):
            continue
        evidence = draft.evidence((domain, slot), value)
        if spec.is_bound and draft.before.get((domain, slot)) == value:
            # In "that's after 10", a bare hour recalls the bound and does not turn it round.
            evidence = [mention for mention in evidence if mention.type is SlotType.TIME]
        for mention in evidence[-1:]:
            was_kept = draft.predicted.get((domain, slot), "") == draft.before.get((domain, slot))
            is_picked = spec.is_bound and was_kept and value in "".join(draft.state.utterances[-1:])
            if spec.is_bound and _AROUND.search(draft.turn.text, 0, mention.start):
                _widen(draft, slot, value)
                continue
            operator = _operator(draft, spec, mention) or (Operator.ONE_OF if is_picked else None)
            if operator and operator is not default_operator(draft.schema, slot):
                draft.constrain(domain, Constraint(slot, operator, (_strict(draft, mention, operator, value),)))
            # A journey that the user picks by its time leaves the bound that they searched with.
            if operator is Operator.ONE_OF and was_kept and not draft.turn.has(Intent.CHANGE):
                draft.revert((domain, slot))
