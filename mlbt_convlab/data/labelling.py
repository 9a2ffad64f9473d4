"""Turning a dataset's dialogues into examples, by walking them with the agent's own state and policy rules."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mlbt_convlab.data.dataset import Dataset, Dialogue, Turn
from mlbt_convlab.data.delexicalisation import Delexicaliser, matched_reply
from mlbt_convlab.data.examples import Example, TargetSentence
from mlbt_convlab.data.spans import SpanFinder
from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import REQUEST, DialogueAct, SystemAct
from mlbt_convlab.dialogue.belief import DONTCARE, Pair, changed_pairs, filled, is_specific, nested
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.schema import CHOICE, Schema
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.text import normalise
from mlbt_convlab.dialogue.understanding import Understanding
from mlbt_convlab.dst.updates import add_system_turn, add_user_turn
from mlbt_convlab.policy.features import policy_features
from mlbt_convlab.policy.plans import Plan, aside, book_as_planned, empty_plan, other_domains

_RARE_ACT_SHARE = 2e-4
_LAST_QUESTION = re.compile(r"[^.?!]*\?\s*$")
_AGREEMENT = re.compile(r"(yes|yeah|sure|please|that would be)\b")


def _labelled_values(turn: Turn) -> dict[Pair, str]:
    return {
        pair: value.split("|")[0].strip().lower() if is_specific(value) else DONTCARE
        for pair, value in turn.state.items()
    }


def _asks_for(slot: str, turn: Turn, schema: Schema) -> bool:
    """Whether the user names the slot, or says yes to an offer of it."""
    offer = _LAST_QUESTION.search(turn.system_utterance.lower()) if _AGREEMENT.match(turn.user.lower()) else None
    cue = schema.slot(slot).request_cue or rf"\b{re.escape(slot)}"
    return bool(re.search(cue, f"{offer[0] if offer else ''} {turn.user.lower()}"))


def _user_acts(turn: Turn, schema: Schema) -> list[DialogueAct]:
    """The annotated acts, and the requests that the user's words and the reply both point to."""
    found = [DialogueAct(act.intent, act.domain, act.slot) for act in turn.user_acts]
    for act in turn.reply_acts:
        is_fact = act.slot in schema.slots.get(act.domain, ()) and act.slot not in schema.tracked.get(act.domain, ())
        if act.value and is_fact and _asks_for(act.slot, turn, schema):
            found.append(DialogueAct(REQUEST, act.domain, act.slot))
    return list(dict.fromkeys(found))


def with_user_acts(schema: Schema, dialogues: Sequence[Dialogue]) -> Schema:
    """`schema` with the requests and other user acts that are not too rare in `dialogues` to learn."""
    counts: Counter[DialogueAct] = Counter()
    for dialogue in dialogues:
        for turn in dialogue.turns:
            counts.update(_user_acts(turn, schema))
    least = _RARE_ACT_SHARE * sum(len(dialogue.turns) for dialogue in dialogues)
    requestable: dict[str, list[str]] = {}
    others = []
    for intent, domain, slot, _ in sorted(act for act, count in counts.items() if count > least):
        is_slot = slot in schema.slots.get(domain, ())
        if intent == REQUEST and is_slot:
            requestable.setdefault(domain, []).append(slot)
        elif intent != REQUEST and (not is_slot or slot == CHOICE):
            others.append([intent, domain, slot])
    return replace(schema, requestable=requestable or _untracked(schema), user_acts=others)


def _untracked(schema: Schema) -> dict[str, list[str]]:
    """With no request labels, any column that the state lacks may be asked for."""
    untracked = {}
    for domain, slots in schema.slots.items():
        untracked[domain] = [slot for slot in slots if slot not in schema.tracked.get(domain, ())]
    return untracked


def _act_out(plan: Plan, state: DialogueState, said: set[SystemAct]) -> set[SystemAct]:
    """Book and record what the agent would have, had it chosen `said`. Returns the corrected acts."""
    plan.acts = plan.mask.complete(said)
    book_as_planned(plan, state)
    plan.context.record(plan.acts)
    return plan.acts


class Labeller:
    """Makes the examples of one dataset."""

    def __init__(self, dataset: Dataset, schema: Schema, grounded: bool) -> None:
        """`grounded` keeps only the sentences of a reply that a database can confirm; otherwise it stays whole."""
        self._schema, self._grounded = schema, grounded
        self._database = Database(dataset.tables, schema)
        self._finder = SpanFinder(dataset, self._database)
        self._delexicaliser = Delexicaliser(self._database)

    def examples(self, dialogue: Dialogue, with_replies: bool) -> list[Example]:
        """One example for each user turn of `dialogue`; `with_replies` adds the policy's and generator's targets."""
        state, examples = DialogueState(), []
        for turn in dialogue.turns:
            add_system_turn(state, normalise(turn.system_utterance), self._database)
            example = self._tracking_example(turn, state, use_reply=with_replies and self._grounded)
            if with_replies and turn.reply:
                example.acts += self._unlabelled_requests(turn, example.domain)
            add_user_turn(
                state,
                self._schema,
                turn=Understanding(text=example.user),
                belief=example.state,
                acts=[act for act in example.acts if act.domain in self._schema.slots],
                domain=example.domain,
            )
            if with_replies and turn.reply:
                self._add_reply(example, turn, state)
            examples.append(example)
        return examples

    def _tracking_example(self, turn: Turn, state: DialogueState, use_reply: bool) -> Example:
        values, user_acts = _labelled_values(turn), _user_acts(turn, self._schema)
        raised = [act.domain for act in user_acts]
        raised += [domain for domain, _ in changed_pairs(filled(state.belief), values)]
        answered = [act.domain for act in turn.reply_acts] if use_reply else []
        return Example(
            system_utterance=state.utterances[-1],
            user=normalise(turn.user),
            offered=dict(state.offered),
            state=nested(values),
            acts=user_acts,
            domain=self._domain(raised, answered, state.domain),
        )

    def _domain(self, raised: list[str], answered: list[str], previous: str) -> str:
        """A domain that the user raised and the reply took up, else either's, else the last turn's."""
        both = [domain for domain in answered if domain in raised]
        ranked = [domain for domain in both if domain != previous] + both + answered + raised + [previous]
        return next((domain for domain in ranked if domain in self._schema.slots), self._schema.domains[0])

    def _unlabelled_requests(self, turn: Turn, domain: str) -> list[DialogueAct]:
        """In a dataset without acts, a request is a slot that the user names and the reply gives."""
        if turn.user_acts or turn.reply_acts:
            return []
        return [
            DialogueAct(REQUEST, span.domain, span.slot)
            for span in self._finder.find(turn.reply, (), turn.state, domain)
            if span.slot in self._schema.requestable.get(span.domain, ()) and _asks_for(span.slot, turn, self._schema)
        ]

    def _add_reply(self, example: Example, turn: Turn, state: DialogueState) -> None:
        example.pointer = self._database.pointer(state.belief, self._schema.domains)
        if not self._grounded:
            spans = self._finder.find(turn.reply, (), turn.state, example.domain)
            example.sentences = [TargetSentence(matched_reply(turn.reply, spans), [])]
            return
        for owed in filter(None, map(aside, other_domains(self._database, state))):
            _act_out(owed, state, set())
        plan = empty_plan(self._database, state, example.domain)
        spans = self._finder.find(turn.reply, turn.reply_acts, turn.state, example.domain)
        sentences = self._delexicaliser.sentences(turn.reply, spans, turn.state, example.domain)
        sentences = [sentence for sentence in sentences if sentence.domains <= {example.domain}]
        example.features = policy_features(plan.context)
        example.sentences = self._delexicaliser.target(sentences, may_refuse=acts.NO_OFFER in plan.mask.allowed)
        said = set().union(*(sentence.acts for sentence in sentences))
        if said & {acts.NO_BOOK, acts.NO_OFFER} and plan.context.can_book:
            # The corpus's booking service fails at random; the agent learns of a failure from its own.
            said = {acts.BOOKED, acts.MORE}
        example.plan = acts.labels(_act_out(plan, state, said))
