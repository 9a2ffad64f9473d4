"""From plans to replies: decode, verify, write again what is still owed, and fill in."""

from dataclasses import dataclass, field

import numpy as np

from mlbt_convlab.dialogue import acts
from mlbt_convlab.dialogue.acts import DialogueAct, SystemAct
from mlbt_convlab.dialogue.templates import Sentence, sentences
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.runtime import Runtime
from mlbt_convlab.nlg.act_parser import ActParser
from mlbt_convlab.nlg.decoding import Decoded, GenerationRequest, ReplyDecoder
from mlbt_convlab.nlg.lexicalisation import lexicalise
from mlbt_convlab.nlg.verification import is_supported, qualified
from mlbt_convlab.policy.planning import PlannedTurns
from mlbt_convlab.policy.plans import Plan, convlab_acts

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
    """

    text: str = ""
    template: str = ""
    acts: list[DialogueAct] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    overruled: bool = False


@dataclass
class _Draft:
    plan: Plan
    sentences: list[Sentence] = field(default_factory=list)


class ReplyGenerator:
    """Writes the replies of a batch of turns."""

    def __init__(self, spec: ModelSpec, runtime: Runtime) -> None:
        """Write with the model that `spec` describes and `runtime` runs."""
        self._decoder, self._parser = ReplyDecoder(spec, runtime), ActParser(spec.schema)
        self._has_policy, self._known_acts = spec.config.network.policy, spec.vocabulary.act_ids

    def generate(self, planned: PlannedTurns, rules: bool = True) -> list[Reply]:
        """One reply for each turn. What each says is written into its dialogue's state.

        Args:
            planned: The turns' plans, with their bookings made.
            rules: False lets the network's first words stand. Such a reply has a template and no text.
        """
        drafts = self._verified_drafts(planned) if rules else self._free_drafts(planned)
        replies = [Reply() for _ in set(planned.turns)]
        for turn, draft in zip(planned.turns, drafts, strict=True):
            reply, context, said = replies[turn], draft.plan.context, self._said(draft)
            reply.template = " ".join([reply.template, *map(" ".join, draft.sentences)]).lstrip()
            reply.domains.append(context.domain)
            reply.overruled |= draft.plan.overruled
            if rules:
                texts = [lexicalise(sentence, context, self._parser) for sentence in draft.sentences]
                reply.text = " ".join([reply.text, *texts]).lstrip()
                reply.acts += convlab_acts(draft.plan, said)
            context.record(set(said))
        return replies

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
        return None if draft.sentences or draft.plan.is_aside else {acts.MORE}

    def _keep_supported(self, draft: _Draft, request: GenerationRequest, decoded: Decoded) -> None:
        plan, parser, written = draft.plan, self._parser, sentences(decoded.words)
        kept = [qualified(one, plan.context, parser) for one in written if is_supported(one, plan.mask, parser)]
        plan.overruled |= decoded.displaced or kept != written
        if draft.sentences or plan.is_aside:
            kept = [one for one in kept if parser.parse(one, request.domain) & request.acts]
        distinct = dict.fromkeys(map(tuple, kept + draft.sentences))
        draft.sentences = list(map(list, distinct))
