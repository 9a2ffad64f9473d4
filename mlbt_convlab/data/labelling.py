"""Turning a dataset's dialogues into examples, by walking them with the agent's own memory."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from mlbt_convlab.data.dataset import Dataset, Dialogue, Turn
from mlbt_convlab.data.examples import Example
from mlbt_convlab.data.replies import generator_target, grounded_sentences, matched_reply
from mlbt_convlab.data.spans import SpanFinder
from mlbt_convlab.dialogue import moves, multiwoz
from mlbt_convlab.dialogue.booking import make_booking, simulated_booking
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.memory import Memory
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.situation import Situation, loose_ends
from mlbt_convlab.dialogue.state import DONTCARE, Pair, changed_pairs, filled, is_specific, nested
from mlbt_convlab.dialogue.text import normalise

_RARE_ACT_SHARE = 2e-4
_LAST_QUESTION = re.compile(r"[^.?!]*\?\s*$")
_AGREEMENT = re.compile(r"(yes|yeah|sure|please|that would be)\b")


def _state(turn: Turn) -> dict[Pair, str]:
    return {
        pair: value.split("|")[0].strip().lower() if is_specific(value) else DONTCARE
        for pair, value in turn.state.items()
    }


def _asks_for(slot: str, turn: Turn) -> bool:
    """Whether the user names the slot, or says yes to an offer of it."""
    offer = _LAST_QUESTION.search(turn.heard.lower()) if _AGREEMENT.match(turn.user.lower()) else None
    cue = multiwoz.REQUEST_CUES.get(slot) or rf"\b{re.escape(slot)}"
    return bool(re.search(cue, f"{offer[0] if offer else ''} {turn.user.lower()}"))


def _user_acts(turn: Turn, slots: dict[str, list[str]], tracked: dict[str, list[str]]) -> list[tuple[str, str, str]]:
    """The annotated acts, and the requests that the user's words and the reply both point to."""
    acts = [(act.intent, act.domain, act.slot) for act in turn.user_acts]
    for act in turn.reply_acts:
        is_fact = act.slot in slots.get(act.domain, ()) and act.slot not in tracked.get(act.domain, ())
        if act.value and is_fact and _asks_for(act.slot, turn):
            acts.append(("request", act.domain, act.slot))
    return list(dict.fromkeys(acts))


def derive_schema(dataset: Dataset, dialogues: Sequence[Dialogue]) -> Schema:
    """The ontology's slots, with the user acts that are not too rare in `dialogues` to learn."""
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    counts = Counter(act for turn in turns for act in _user_acts(turn, dataset.slots, dataset.tracked))
    common = sorted(act for act, count in counts.items() if count > _RARE_ACT_SHARE * len(turns))
    requestable: dict[str, list[str]] = {}
    others = []
    for intent, domain, slot in common:
        if intent == "request" and slot in dataset.slots.get(domain, ()):
            requestable.setdefault(domain, []).append(slot)
        elif intent != "request" and (slot not in dataset.slots.get(domain, ()) or slot == "choice"):
            others.append([intent, domain, slot])
    if not requestable:
        # With no request labels, any column that the state lacks may be asked for.
        requestable = {
            d: [s for s in slots if s not in dataset.tracked.get(d, ())] for d, slots in dataset.slots.items()
        }
    return Schema(dataset.slots, dataset.tracked, requestable, others)


class Labeller:
    def __init__(self, dataset: Dataset, schema: Schema, grounded: bool) -> None:
        self._schema, self._grounded = schema, grounded
        self._database = Database(dataset.tables)
        self._finder = SpanFinder(dataset, self._database)

    def examples(self, dialogue: Dialogue, with_replies: bool) -> list[Example]:
        memory, examples = Memory(), []
        for turn in dialogue.turns:
            memory.hear_system(normalise(turn.heard), self._database)
            state = _state(turn)
            changed = changed_pairs(filled(memory.belief), state)
            acts = [list(act) for act in _user_acts(turn, self._schema.slots, self._schema.tracked)]
            domain = self._topic(turn, acts, changed, memory.domain, with_replies and self._grounded)
            example = Example(
                memory.utterances[-1], normalise(turn.user), dict(memory.offered), nested(state), acts, domain
            )
            if with_replies and turn.reply:
                self._add_missing_requests(example, turn)
            known = [[*act, ""] for act in acts if act[1] in self._schema.slots]
            memory.hear_user(example.user, example.state, known, domain)
            if with_replies and turn.reply:
                (self._add_grounded_reply if self._grounded else self._add_matched_reply)(example, turn, memory)
            examples.append(example)
        return examples

    def _topic(self, turn: Turn, acts: list[list[str]], changed: list[Pair], previous: str, use_reply: bool) -> str:
        """A domain that the user raised and the reply took up, else either's, else the last turn's."""
        raised = [act[1] for act in acts] + [domain for domain, _ in changed]
        answered = [act.domain for act in turn.reply_acts if use_reply]
        both = [domain for domain in answered if domain in raised]
        ranked = [domain for domain in both if domain != previous] + both + answered + raised + [previous]
        return next((domain for domain in ranked if domain in self._schema.slots), self._schema.domains[0])

    def _add_missing_requests(self, example: Example, turn: Turn) -> None:
        """In a dataset without acts, a request is a slot that the user names and the reply gives."""
        if not turn.user_acts and not turn.reply_acts:
            for span in self._finder.find(turn.reply, (), turn.state, example.domain):
                if span.slot in self._schema.requestable.get(span.domain, ()) and _asks_for(span.slot, turn):
                    example.acts.append(["request", span.domain, span.slot])

    def _add_matched_reply(self, example: Example, turn: Turn, memory: Memory) -> None:
        spans = self._finder.find(turn.reply, (), turn.state, example.domain)
        example.pointer = self._database.pointer(memory.belief, self._schema.domains)
        example.sentences = [(matched_reply(turn.reply, spans), [])]

    def _add_grounded_reply(self, example: Example, turn: Turn, memory: Memory) -> None:
        for other in loose_ends(self._schema, self._database, memory):
            self._act_out(other, set())
        situation = Situation(self._schema, self._database, memory, example.domain)
        spans = self._finder.find(turn.reply, turn.reply_acts, turn.state, example.domain)
        sentences = grounded_sentences(turn.reply, spans, turn.state, self._database, situation.askable)
        sentences = [sentence for sentence in sentences if sentence.domains <= {example.domain}]
        example.pointer = self._database.pointer(memory.belief, self._schema.domains)
        example.features = situation.features()
        example.sentences = generator_target(sentences, may_refuse=moves.NO_OFFER in situation.allowed)
        said = {move for sentence in sentences for move in sentence.moves}
        if said & {moves.NO_BOOK, moves.NO_OFFER} and situation.can_book:
            # The corpus's booking service fails at random; the agent learns of a failure from its own.
            said = {moves.BOOKED, moves.MORE}
        example.plan = sorted(self._act_out(situation, said))

    def _act_out(self, situation: Situation, said: set[str]) -> set[str]:
        plan = situation.complete(said)
        if situation.books(plan):
            book = partial(simulated_booking, self._database)
            situation.booked(make_booking(self._schema, book, situation.booking_request()))
        situation.record(plan)
        return plan
