"""From plans to replies: decode, verify, write again what is still owed, and fill in."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import ActType, DialogueAct, SystemAct
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.names import Mention
from mlbt_convlab.dialogue.templates import Sentence, sentences
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.runtime import Runtime
from mlbt_convlab.nlg.act_parser import ActParser
from mlbt_convlab.nlg.decoding import Decoded, GenerationRequest, ReplyDecoder
from mlbt_convlab.nlg.lexicalisation import lexicalise
from mlbt_convlab.nlg.phrasing import Phrase, phrase
from mlbt_convlab.nlg.verification import (
    is_supported,
    qualified,
    without_opinions,
    without_service_name,
    without_yes_or_no,
)
from mlbt_convlab.policy.describing import description
from mlbt_convlab.policy.planning import PlannedTurns
from mlbt_convlab.policy.plans import Plan, convlab_acts
from mlbt_convlab.policy.script import Say, Script, ScriptedAct

_ATTEMPTS = 3


@dataclass
class Reply:
    """The system's turn.

    Attributes:
        text: What the user reads.
        template: The same, delexicalised.
        acts: ConvLab's acts for what the text says.
        domains: The domains that it speaks of.
        overruled: Whether a rule or a constraint changed the network's first choice.
        scripted: Whether any of it comes from the phrasings, and not from the generator.
    """

    text: str = ""
    template: str = ""
    acts: list[DialogueAct] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    overruled: bool = False
    scripted: bool = False

    def extend(self, other: "Reply") -> None:
        """Append the whole of `other`."""
        self.add(Phrase(other.text, other.template, other.acts), *other.domains)
        self.overruled |= other.overruled
        self.scripted |= other.scripted

    def add(self, said: Phrase, *domains: str) -> None:
        """Append sentences about `domains`."""
        self.text = f"{self.text} {said.text}".strip()
        self.template = f"{self.template} {said.template}".strip()
        self.acts += [act for act in said.acts if act not in self.acts]
        self.domains += [domain for domain in domains if domain and domain not in self.domains]


@dataclass
class _Draft:
    plan: Plan
    sentences: list[Sentence] = field(default_factory=list)


def _unasked(draft: _Draft) -> list[SystemAct]:
    """The planned questions of a draft that has no sentence left standing."""
    planned = [] if draft.sentences else acts.in_order(draft.plan.acts)
    return [act for act in planned if act.type is ActType.REQUEST]


class ReplyGenerator:
    """Writes the replies of a batch of turns."""

    def __init__(self, spec: ModelSpec, runtime: Runtime, database: Database) -> None:
        """Write with the model that `spec` describes and `runtime` runs, and with the values of `database`."""
        self._decoder = ReplyDecoder(spec, runtime)
        self._parser, self._database = ActParser(spec.schema), database
        self._has_policy, self._known_acts = spec.config.network.policy, spec.vocabulary.act_ids

    def generate(self, planned: PlannedTurns, scripts: Sequence[Script]) -> list[Reply]:
        """One reply for each of `scripts`: its statements, what the network writes for the turn's plans, its question.

        What the network says is written into the dialogue's state.
        """
        written = [Reply() for _ in scripts]
        for turn, draft in zip(planned.turns, self._verified_drafts(planned), strict=True):
            self._add_draft(written[turn], draft)
        return list(map(self._unlike_the_last, scripts, written))

    def _unlike_the_last(self, script: Script, written: Reply) -> Reply:
        """The whole reply. One that would repeat the last word for word is put another way."""
        reply = self._assembled(script, written, is_again=False)
        if reply.text != script.words_to_avoid:
            return reply
        reworded = self._assembled(script, written, is_again=True)
        if reworded.text == reply.text:
            script.statements.insert(0, ScriptedAct(Say.AGAIN))
            reworded = self._assembled(script, written, is_again=True)
        return reworded

    def _assembled(self, script: Script, written: Reply, is_again: bool) -> Reply:
        reply = Reply(overruled=written.overruled, scripted=written.scripted)
        for act in script.statements:
            self._add_scripted(reply, act, is_again)
        reply.add(Phrase(written.text, written.template, written.acts), *written.domains)
        if script.question or not reply.text:
            self._add_scripted(reply, script.question or ScriptedAct(Say.NOT_UNDERSTOOD), is_again)
        return reply

    def generate_freely(self, planned: PlannedTurns) -> list[Reply]:
        """The network's first words for each plan, unchecked. Such a reply has a template and no text."""
        replies = []
        for draft in self._free_drafts(planned):
            context = draft.plan.context
            replies.append(Reply(template=" ".join(map(" ".join, draft.sentences)), domains=[context.domain]))
            context.record(set(self._said(draft)))
        return replies

    def _add_scripted(self, reply: Reply, act: ScriptedAct, is_again: bool = False) -> None:
        reply.add(phrase(self._database, act, is_again), act.domain)
        reply.scripted = reply.overruled = True

    def _add_draft(self, reply: Reply, draft: _Draft) -> None:
        """A fact that the generator failed to give is scripted, so that no request goes unanswered."""
        plan, context, said = draft.plan, draft.plan.context, self._said(draft)
        row, unsaid = context.result.row, plan.mask.complete({*said, *(plan.acts & {context.name})}) - set(said)
        facts = [
            act for act in acts.in_order(unsaid) if act.type is not ActType.ECHO and act.slot in context.result.entity
        ]
        if facts and row is not None:
            slots = tuple(act.slot for act in facts if act != context.name)
            owed = ScriptedAct(Say.FACTS, context.domain, rows=(row,), slots=slots)
            self._add_scripted(reply, owed if slots else description(self._database, Mention(context.domain, row)))
            facts.append(context.name)
        if asked := _unasked(draft):
            self._add_scripted(reply, ScriptedAct(Say.ASK, context.domain, slots=tuple(act.slot for act in asked)))
            facts += asked
        text = " ".join(lexicalise(sentence, context, self._parser) for sentence in draft.sentences)
        reply.add(Phrase(text, " ".join(map(" ".join, draft.sentences)), convlab_acts(plan, said)), context.domain)
        reply.overruled |= plan.overruled
        context.record({*said, *facts})

    def _said(self, draft: _Draft) -> list[SystemAct]:
        return self._parser.parse_all(draft.sentences, draft.plan.context.domain)

    def _free_drafts(self, planned: PlannedTurns) -> list[_Draft]:
        requests = [GenerationRequest(plan.context.domain, plan.acts, None) for plan in planned.plans]
        decoded = self._decoder.decode(requests, planned.sources)
        return [_Draft(plan, sentences(one.words)) for plan, one in zip(planned.plans, decoded, strict=True)]

    def _verified_drafts(self, planned: PlannedTurns) -> list[_Draft]:
        """Keep the sentences that the database supports, and write again for what that leaves unsaid."""
        drafts = [_Draft(plan) for plan in planned.plans]
        for attempt in range(_ATTEMPTS):
            requests = {row: one for row, draft in enumerate(drafts) if (one := self._request(draft, attempt))}
            if not requests:
                break
            sources = planned.sources
            if len(requests) < len(drafts):
                sources = [array[np.array(list(requests))] for array in sources]
            for row, decoded in zip(requests, self._decoder.decode(list(requests.values()), sources), strict=True):
                drafts[row].plan.overruled |= attempt > 0
                self._keep_supported(drafts[row], requests[row], decoded)
        return drafts

    def _request(self, draft: _Draft, attempt: int) -> GenerationRequest | None:
        context = draft.plan.context
        wanted = self._still_owed(draft, is_last=attempt == _ATTEMPTS - 1) if attempt else draft.plan.acts
        if wanted is None:
            return None
        fillable = set(context.values) - set(context.receipt if context.can_book else ())
        return GenerationRequest(context.domain, wanted, fillable & wanted if self._has_policy or attempt else fillable)

    def _still_owed(self, draft: _Draft, is_last: bool) -> set[SystemAct] | None:
        """The acts to write next, or any question if nothing was left standing. None if the draft is done."""
        said = set(self._said(draft))
        owed = draft.plan.mask.complete(said) - said
        owed = {act for act in owed if (act in self._known_acts if self._has_policy else act.is_placeholder)}
        if owed and not is_last:
            return owed
        return None if draft.sentences or draft.plan.is_aside or _unasked(draft) else {acts.MORE}

    def _keep_supported(self, draft: _Draft, request: GenerationRequest, decoded: Decoded) -> None:
        plan, parser, words = draft.plan, self._parser, without_service_name(decoded.words)
        written = [without_opinions(without_yes_or_no(one)) for one in sentences(words)]
        kept = [qualified(one, plan.context, parser) for one in written if one and is_supported(one, plan.mask, parser)]
        plan.overruled |= decoded.displaced or kept != written
        if draft.sentences or plan.is_aside:
            kept = [one for one in kept if parser.parse(one, request.domain) & request.acts]
        distinct = dict.fromkeys(map(tuple, kept + draft.sentences))
        draft.sentences = list(map(list, distinct))
