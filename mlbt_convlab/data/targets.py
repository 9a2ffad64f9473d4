"""A batch's targets, as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mlbt_convlab.data.examples import Example, TargetSentence
from mlbt_convlab.data.samples import Sample
from mlbt_convlab.dialogue.acts import REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import DONTCARE, spelling_key
from mlbt_convlab.dialogue.intents import ValueRole
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import Encoded, padded
from mlbt_convlab.model.vocabulary import NO_VALUE, multi_hot

Array = Any
"""A numpy array while a batch is built, and a tensor once it is on its device."""
_ROLE_IDS = {role: index for index, role in enumerate(ValueRole)}


class TrackingTargets(NamedTuple):
    """What the tracker learns.

    Attributes:
        gate: `[batch, tracked pairs]`.
        value_rows: `[values]`, the turn that each value to decode belongs to.
        value_pairs: `[values]`, its pair.
        values: `[values, steps]`, its tokens between the start and the end token.
        requests: `[batch, requestable pairs]`.
        user_acts: `[batch, user act labels]`.
        known: `[batch, 1]`, 1 where the requests and the user acts are known.
        domain: `[batch]`.
    """

    gate: Array
    value_rows: Array
    value_pairs: Array
    values: Array
    requests: Array
    user_acts: Array
    known: Array
    domain: Array


class UnderstandingTargets(NamedTuple):
    """What the understanding heads learn.

    Attributes:
        intents: `[batch, intent labels]`.
        known: The same shape, 1 where the label is known.
        roles: `[batch, length]`.
    """

    intents: Array
    known: Array
    roles: Array


class ReplyTargets(NamedTuple):
    """What the policy head and the generator are given and learn.

    Attributes:
        domain: `[batch]`.
        pointer: `[batch, domains]`.
        features: `[batch, policy features]`.
        plan: `[batch, system acts]`.
        has_plan: `[batch, 1]`.
        reply_rows: `[replies]`, the turn that each reply belongs to.
        said: `[replies, system acts]`.
        words: `[replies, steps]`, between the start and the end word.
    """

    domain: Array
    pointer: Array
    features: Array
    plan: Array
    has_plan: Array
    reply_rows: Array
    said: Array
    words: Array


def _column(flags: Sequence[bool]) -> Array:
    return np.array(flags, np.float32)[:, None]


def token_roles(sample: Sample, encoded: Encoded) -> list[int]:
    """The role of each token of `encoded`. Later spans cover earlier ones."""
    roles = [sequence.IGNORED] * len(encoded.tokens)
    for at, (start, _) in encoded.user_spans.items():
        roles[at] = _ROLE_IDS[ValueRole.NONE]
        for span in sample.roles or ():
            if span.start <= start < span.end:
                roles[at] = sequence.IGNORED if span.role is None else _ROLE_IDS[span.role]
    return roles


class TargetEncoder:
    """Numbers the targets as one model does."""

    def __init__(self, spec: ModelSpec) -> None:
        """Number them as the model that `spec` describes."""
        self._spec, self._schema, self._vocabulary = spec, spec.schema, spec.vocabulary
        self._request_ids = {DialogueAct(REQUEST, *pair): at for at, pair in enumerate(spec.schema.request_pairs)}
        self._user_act_ids = {act: at for at, act in enumerate(sequence.user_act_labels(spec.schema))}
        self._intent_ids = {label: at for at, label in enumerate(sequence.intent_labels(spec.schema))}
        self._system_act_ids = {label: at for at, label in enumerate(spec.vocabulary.system_acts)}

    def _gate(self, before: str, after: str) -> int:
        kind = self._spec.config.network.gate
        if kind == "none":
            return sequence.DECODE
        if kind == "change" and (before == after or spelling_key(before) == spelling_key(after)):
            return sequence.KEEP
        return {"": sequence.EMPTY, DONTCARE: sequence.ANY}.get(after, sequence.DECODE)

    def _gates(self, sample: Sample) -> list[int]:
        if not sample.trains_tracker:
            return [sequence.IGNORED] * len(self._schema.pairs)
        return [self._gate(sample.seen.state.get(pair, ""), sample.state.get(pair, "")) for pair in self._schema.pairs]

    def _value_tokens(self, value: str) -> list[int]:
        encoder = self._spec.encoder
        return [encoder.start, *encoder.ids(value)[: self._spec.config.decoding.max_value_tokens], encoder.end]

    def _domains(self, samples: Sequence[Sample]) -> Array:
        return np.array([self._schema.domains.index(sample.example.domain) for sample in samples])

    def tracking(self, samples: Sequence[Sample]) -> TrackingTargets:
        """The tracker's targets for `samples`."""
        gate = np.array([self._gates(sample) for sample in samples])
        rows, pairs = np.nonzero(gate == sequence.DECODE)
        values = [
            samples[row].state.get(self._schema.pairs[pair], NO_VALUE)
            for row, pair in zip(rows.tolist(), pairs.tolist(), strict=True)
        ]
        acts = [sample.example.acts for sample in samples]
        return TrackingTargets(
            gate=gate,
            value_rows=rows,
            value_pairs=pairs,
            values=padded([self._value_tokens(value) for value in values]),
            requests=multi_hot(acts, self._request_ids)[:, : len(self._request_ids)],
            user_acts=multi_hot(acts, self._user_act_ids),
            known=_column([sample.trains_tracker for sample in samples]),
            domain=np.where([sample.trains_domain for sample in samples], self._domains(samples), sequence.IGNORED),
        )

    def understanding(self, samples: Sequence[Sample], encoded: Sequence[Encoded]) -> UnderstandingTargets | None:
        """The understanding heads' targets for `samples`, whose inputs are `encoded`; None without those heads."""
        if not self._spec.config.network.understanding:
            return None
        holding = [filter(sample.intents.get, sample.intents) for sample in samples]
        return UnderstandingTargets(
            intents=multi_hot(holding, self._intent_ids),
            known=multi_hot([sample.intents for sample in samples], self._intent_ids),
            roles=padded(list(map(token_roles, samples, encoded)), sequence.IGNORED),
        )

    def _reply(self, example: Example) -> TargetSentence:
        """A grounded reply loses its sentences with rare words; a matched one keeps them as unknown."""
        is_grounded, reply = self._spec.config.data.replies == "grounded", TargetSentence([], [])
        for sentence in example.sentences:
            if not is_grounded or all(word in self._vocabulary.word_ids for word in sentence.words):
                reply.words.extend(sentence.words)
                reply.acts.extend(sentence.acts)
        return reply

    def _word_ids(self, words: list[str]) -> list[int]:
        ids = [self._vocabulary.word_ids.get(word, sequence.UNKNOWN_WORD) for word in words]
        return [sequence.START_WORD, *ids, sequence.END_WORD]

    def reply(self, samples: Sequence[Sample]) -> ReplyTargets | None:
        """The policy's and the generator's targets for `samples`; None for a model that is only a tracker."""
        if not self._spec.can_reply:
            return None
        examples = [sample.example for sample in samples]
        replies = {row: reply for row, reply in enumerate(map(self._reply, examples)) if reply.words}
        return ReplyTargets(
            domain=self._domains(samples),
            pointer=np.array([example.pointer or [0] * len(self._schema.domains) for example in examples]),
            features=multi_hot([example.features for example in examples], self._vocabulary.feature_ids),
            plan=multi_hot([example.plan or () for example in examples], self._system_act_ids),
            has_plan=_column([example.plan is not None for example in examples]),
            reply_rows=np.array(list(replies), np.int64),
            said=multi_hot([reply.acts for reply in replies.values()], self._system_act_ids),
            words=padded([self._word_ids(reply.words) for reply in replies.values()]),
        )
