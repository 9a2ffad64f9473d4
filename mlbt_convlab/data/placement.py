"""Placing the written turns in a corpus's real contexts, and filling in their values."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from mlbt_convlab.data.augmentation import note_invented
from mlbt_convlab.data.examples import Example
from mlbt_convlab.data.phrases import phrases
from mlbt_convlab.data.samples import RoleSpan, Sample, sample_of
from mlbt_convlab.data.values import ValueSource, misspelt
from mlbt_convlab.data.written_turns import Context, Placeholder, WrittenTurn
from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import INFORM, REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import Pair, changed_pairs, is_specific
from mlbt_convlab.dialogue.bookings import detail_slots
from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.intents import WISHES, Intent, ValueRole
from mlbt_convlab.dialogue.schema import NAME, Schema, SlotType
from mlbt_convlab.dialogue.text import normalise
from mlbt_convlab.model.sequence import intent_labels, request_label

_ADDABLE: tuple[set[Intent], ...] = (set(), {Intent.THANKS}, {Intent.CHAT})
"""The intents of a line that can be added to another, if its values are only mentioned in passing."""
_SPELT_NUMBERS = {str(number): word for word, number in NUMBER_WORDS.items()}
_SHORTENED, _SPELT_OUT = 0.25, 0.25
_JOINED, _FRESH_START, _INVENTED, _OWN_WORDING = 0.3, 0.55, 0.35, 0.6


@dataclass(frozen=True)
class Placement:
    """A written turn, in the place of turn `index` of `dialogue`."""

    turn: WrittenTurn
    domain: str
    dialogue: list[Example]
    index: int


def _context_after(example: Example, schema: Schema) -> Context | None:
    """What the reply to `example` did."""
    plan, domain = set(example.plan or ()), example.domain
    if plan & {acts.inform(slot).label for slot in schema.receipt_slots(domain)}:
        return Context.BOOKED
    if plan & {acts.request(slot).label for slot in detail_slots(schema, domain)}:
        return Context.ASKED
    if acts.inform(schema.identifier(domain)).label in plan:
        return Context.OFFERED
    return Context.LISTED if acts.MATCH_COUNT.label in plan else None


def _normalised_piece(piece: str) -> str:
    """`normalise`, keeping the spaces that part a piece of text from the values beside it."""
    return re.sub(r"\S(.*\S)?", lambda words: normalise(words[0]), piece)


def _is_addable(turn: WrittenTurn) -> bool:
    return turn.intents in _ADDABLE and all(one.role is ValueRole.ASIDE for one in turn.placeholders)


def _may_hide_an_amount(turn: WrittenTurn) -> bool:
    """Whether the line is a change with no new value and no marked amount. Its words then teach no role."""
    return Intent.CHANGE in turn.intents and all(one.role is ValueRole.ASIDE for one in turn.placeholders)


class Placer:
    """Turns written lines into samples."""

    def __init__(self, turns: Sequence[WrittenTurn], dialogues: Sequence[list[Example]], values: ValueSource) -> None:
        """Place `turns` in the contexts that `dialogues` have, with values from `values`."""
        self._turns, self._dialogues, self._values, self._schema = turns, dialogues, values, values.schema
        self._labels = intent_labels(self._schema)
        self._addable = list(filter(_is_addable, turns))
        self._contexts: dict[tuple[Context | None, str], list[tuple[list[Example], int]]] = {}
        for dialogue in dialogues:
            for index, last in enumerate(dialogue[:-1], 1):
                key = _context_after(last, self._schema), last.domain
                self._contexts.setdefault(key, []).append((dialogue, index))

    def placements(self, count: int, random: Random) -> list[Placement]:
        """`count` placements, which use every line about equally often."""
        order = random.sample(list(self._turns), len(self._turns))
        return [self._place(order[at % len(order)], random) for at in range(count)]

    def _domains(self, turn: WrittenTurn) -> list[str]:
        schema = self._schema
        if turn.domain in schema.slots:
            return [turn.domain]
        names = [placeholder.name for placeholder in turn.placeholders if placeholder.role in WISHES]
        fitting = [domain for domain in schema.tracked if all(self._pair(domain, name) for name in names)]
        if turn.domain == "venue":
            fitting = [domain for domain in fitting if NAME in schema.tracked[domain]]
        return fitting or list(schema.tracked)

    def _place(self, turn: WrittenTurn, random: Random) -> Placement:
        domains = self._domains(turn)
        wanted = Context.BOOKED if turn.context is Context.PROPOSED else turn.context
        found = [domain for domain in domains if (wanted, domain) in self._contexts]
        if found:
            domain = random.choice(found)
            return Placement(turn, domain, *random.choice(self._contexts[wanted, domain]))
        dialogue = random.choice(self._dialogues)
        index = 0 if random.random() < _FRESH_START else random.randrange(len(dialogue))
        domain = dialogue[index - 1].domain if turn.domain == "any" and index else random.choice(domains)
        return Placement(turn, domain, dialogue, index)

    def _slot(self, name: str, among: Sequence[str]) -> str | None:
        return next((slot for slot in phrases().slot_names.get(name, [name]) if slot in among), None)

    def _pair(self, domain: str, name: str) -> Pair | None:
        slot = self._slot(name, self._schema.tracked.get(domain, ()))
        return (domain, slot) if slot and self._values.known((domain, slot)) else None

    def sample(self, placement: Placement, random: Random) -> Sample:
        """`placement` with new values."""
        turn, domain = self._joined(placement, random), placement.domain
        sample = sample_of(placement.dialogue, placement.index)
        sample.state = dict(sample.seen.state)
        sample.seen.history[-1] = self._system_turn(turn.context, sample, domain, random) or sample.seen.history[-1]
        self._write(turn, domain, sample, random)
        asked = {self._slot(name, self._schema.slots[domain]) or self._any_slot(name) for name in turn.columns}
        holding = turn.intents | set(map(request_label, asked))
        sample.intents = {label: label in holding for label in self._labels}
        sample.trains_domain = turn.domain != "any" or bool(sample.seen.domain)
        user_acts = [DialogueAct(INFORM, *pair) for pair in changed_pairs(sample.seen.state, sample.state)]
        user_acts += [DialogueAct(REQUEST, domain, slot) for slot in asked]
        user_acts += [DialogueAct("thank", "general")] if Intent.THANKS in turn.intents else []
        sample.example = replace(sample.example, acts=user_acts, domain=domain, plan=None, sentences=[])
        return sample

    def _any_slot(self, name: str) -> str:
        return phrases().slot_names.get(name, [name])[0]

    def _joined(self, placement: Placement, random: Random) -> WrittenTurn:
        """Now and then, the turn with a question, thanks or a remark beside it."""
        turn = placement.turn
        other = random.choice(self._addable) if self._addable and random.random() < _JOINED else None
        if other is None or other.domain not in ("any", "venue", placement.domain) or turn.intents in _ADDABLE[1:]:
            return turn
        first, second = (other, turn) if Intent.CHAT in other.intents and random.random() < 0.5 else (turn, other)
        ends_well = str(first.parts[-1]).endswith((".", "?", "!"))
        parts = (*first.parts, " " if ends_well else ". ", *second.parts)
        intents = turn.intents | (other.intents - {Intent.CHAT})
        return replace(turn, intents=intents, columns=turn.columns | other.columns, parts=parts)

    def _system_turn(self, context: Context, sample: Sample, domain: str, random: Random) -> str | None:
        """The agent's own kind of wording, or None to keep the corpus's."""
        wordings = phrases().system_turns.get(context)
        if not wordings or (context is Context.BOOKED and random.random() > _OWN_WORDING):
            return None
        state = sample.seen.state
        words = [state.get((domain, NAME)) or sample.seen.offered.get(domain) or f"a {domain}"]
        for slot in detail_slots(self._schema, domain) if domain in self._schema.tracked else ():
            if is_specific(value := state.get((domain, slot), "")):
                words.append(phrases().with_value.get(slot, ["{}"])[0].format(value))
        known = self._values.known((domain, NAME)) or [f"{domain} {random.randrange(9999)}" for _ in range(5)]
        *others, last = random.choices(known, k=random.randint(2, 5))
        return random.choice(wordings).format(
            booking=random.choice([" ", ", ", " for ", " on "]).join(words),
            code="".join(random.choices(random.choice([string.digits, string.ascii_lowercase + string.digits]), k=8)),
            count=random.randint(len(others) + 1, 12),
            names=f"{', '.join(others)} and {last}",
        )

    def _write(self, turn: WrittenTurn, domain: str, sample: Sample, random: Random) -> None:
        """Fill in the user's text, its roles, and its effect on the state."""
        text, roles, typos = "", [], random.choice([0, 0, 0, 0, 0.15])
        for part in turn.parts:
            if isinstance(part, str):
                text += misspelt(_normalised_piece(part), typos, random)
                continue
            words, value = self._value(part, domain, sample, random)
            roles.append(RoleSpan(len(text), len(text) + len(words), part.role))
            text += words
            self._apply(part, domain, value, sample)
        sample.seen.user = text.rstrip(".?!") if random.random() < 0.25 else text
        sample.roles = [RoleSpan(0, len(text), None), *roles] if _may_hide_an_amount(turn) else roles

    def _value(self, placeholder: Placeholder, domain: str, sample: Sample, random: Random) -> tuple[str, str]:
        """The words that the user says, and the value that they stand for."""
        if placeholder.words and placeholder.value:
            is_bare_hour = placeholder.words.isdigit() and ":" in placeholder.value
            return normalise(placeholder.words), placeholder.words if is_bare_hour else placeholder.value
        pairs = [self._pair(other, placeholder.name) for other in (domain, *self._schema.tracked)]
        pair = next(filter(None, pairs), None)
        if pair is None:
            value = random.choice(phrases().stand_in_values.get(placeholder.name.rstrip("2"), ["that"]))
            return value, value
        value = self._drawn(pair, placeholder.role, sample, random)
        spec = self._schema.slot(pair[1])
        if spec.type is SlotType.TIME and random.random() < 0.1:
            value = str(random.randint(1, 11))
        if value in _SPELT_NUMBERS and random.random() < _SPELT_OUT and spec.type is SlotType.NUMBER:
            return _SPELT_NUMBERS[value], value
        if pair[1] == NAME and value not in sample.invented and random.random() < _SHORTENED:
            short = self._schema.lexicon.without_ending(value)
            if short != value:
                return short, value
            if len(words := value.removeprefix("the ").split()) > 2 and len(words[1]) > 3:
                value = " ".join(words[:2])
        return spec.display.get(value, value), value

    def _drawn(self, pair: Pair, role: ValueRole, sample: Sample, random: Random) -> str:
        current = sample.seen.state.get(pair, "")
        if role in (ValueRole.ASIDE, ValueRole.EXCLUDED) and is_specific(current) and random.random() < 0.6:
            return current
        if self._schema.domain(pair[0]).on_demand and self._schema.slot(pair[1]).is_place and random.random() < 0.25:
            return random.choice(phrases().landmarks).removeprefix("the ")
        if self._schema.slot(pair[1]).open and random.random() < _INVENTED:
            value = self._values.invent(pair, random)
            note_invented(sample, pair, value, self._schema, random)
            return value
        return self._values.draw(pair, random)

    def _apply(self, placeholder: Placeholder, domain: str, value: str, sample: Sample) -> None:
        """The tracker finds the slot of a bound or an alternative too; the role head then tells which it is."""
        pair = self._pair(domain, placeholder.name)
        if placeholder.role is ValueRole.EXCLUDED and pair and sample.state.get(pair) == value:
            del sample.state[pair]
        if placeholder.role not in WISHES or placeholder.name.endswith("2"):
            return
        if pair is None:
            sample.trains_tracker = False
        elif placeholder.role is not ValueRole.EITHER or sample.state.get(pair) == sample.seen.state.get(pair):
            sample.state[pair] = value
