"""Running the network on a batch of turns: its heads, and its gate and value decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.dialogue.acts import REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import DONTCARE, Pair
from mlbt_convlab.dst.mentions import TokenRoles
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import Encoded, Observation, Tokens, stacked
from mlbt_convlab.model.runtime import Array, Runtime, TrackerOutput
from mlbt_convlab.model.search import greedy
from mlbt_convlab.model.vocabulary import NO_VALUE

Gate = list[list[float]]


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """What the network made of one turn, before any grounding.

    Attributes:
        values: For each slot that the gate did not keep, its new value, or "" to clear it.
        gate_probabilities: For each slot, the probability of the gate's choice. Empty if there is no gate.
        value_probabilities: For each value that was decoded, the probability of its tokens.
        acts: The user's acts and requests, without values.
        domain: The turn's domain.
        gate: The progressive gate's output, for the next turn.
        intents: The probability of each intent label; None for a model without the understanding heads.
        roles: The roles of the turn's tokens; None likewise.
    """

    values: dict[Pair, str]
    gate_probabilities: dict[Pair, float]
    value_probabilities: dict[Pair, float]
    acts: list[DialogueAct]
    domain: str
    gate: Gate
    intents: dict[str, float] | None
    roles: TokenRoles | None


class _Decoded(NamedTuple):
    text: str
    probability: float


def _softmax(logits: NDArray[Any]) -> NDArray[Any]:
    exponentials = np.exp(logits - logits.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


class TurnReader:
    """Turns the network's arrays into labels."""

    def __init__(self, spec: ModelSpec, runtime: Runtime, decode_all: bool = False) -> None:
        """`decode_all` writes a value for every slot and uses the gate only afterwards, to measure what it saves."""
        self._runtime, self._encoder, self._schema = runtime, spec.encoder, spec.schema
        self._gate = spec.config.network.gate
        self._decode_all = decode_all or self._gate == "none"
        self._max_tokens = spec.config.decoding.max_value_tokens
        self._act_labels = sequence.user_act_labels(spec.schema)
        self._intent_labels = sequence.intent_labels(spec.schema)
        self._roles = spec.vocabulary.value_roles
        self._no_gate = np.zeros((len(self._schema.pairs), sequence.DECODE + 1), np.float32)

    def read(
        self, observations: Sequence[Observation], gates: Sequence[Gate]
    ) -> tuple[TrackerOutput, list[Prediction]]:
        """The network's arrays for `observations`, and each one's prediction. `gates` are the last turns' outputs."""
        encoded = [self._encoder.encode(observation) for observation in observations]
        output = self._run(encoded, gates)
        choices = output.gate.argmax(2) if self._gate != "none" else np.full(output.gate.shape[:2], sequence.DECODE)
        decoded = self._decode_values(output, (choices == sequence.DECODE) | self._decode_all)
        predictions = [
            self._prediction(output, row, encoded[row], choices[row].tolist(), decoded[row])
            for row in range(len(encoded))
        ]
        return output, predictions

    def _run(self, encoded: Sequence[Encoded], gates: Sequence[Gate]) -> TrackerOutput:
        previous_gate = np.array([gate or self._no_gate for gate in gates], np.float32)
        memory, slots, *heads = self._runtime.read(encoded, previous_gate)
        inputs = stacked(encoded)
        gate, requests, user_acts, domain, *understood = map(self._runtime.numpy, heads)
        intents, roles = understood or (None, None)
        return TrackerOutput(
            memory=memory,
            slots=slots,
            tokens=inputs.tokens,
            segments=inputs.segments,
            gate=gate,
            requests=requests,
            user_acts=user_acts,
            domain=domain,
            intents=intents,
            roles=roles,
        )

    def _decode_values(self, output: TrackerOutput, wanted: NDArray[np.bool_]) -> list[dict[Pair, _Decoded]]:
        """For each turn, the values of the pairs that `wanted` `[batch, tracked pairs]` marks."""
        values: list[dict[Pair, _Decoded]] = [{} for _ in wanted]
        rows, pairs = np.nonzero(wanted)
        output.decoded = len(rows)
        probabilities = np.ones(len(rows))

        def step(tokens: Tokens, state: list[Array]) -> tuple[Tokens, list[Array]]:
            slots, hidden, turns, places = state
            tokens, chances, hidden = self._runtime.run(
                "value", tokens, slots, hidden, turns, output.memory, output.tokens
            )
            probabilities[places] *= self._runtime.numpy(chances)
            return self._runtime.numpy(tokens), [slots, hidden, turns, places]

        if len(rows):
            slots = output.slots[rows, pairs]
            start = [slots, slots, rows, np.arange(len(rows))]
            written = greedy(step, start, self._encoder.start, self._encoder.end, self._max_tokens + 1)
            for row, pair, ids, chance in zip(rows, pairs, written, probabilities.tolist(), strict=True):
                values[row][self._schema.pairs[pair]] = _Decoded(self._encoder.text(ids), chance)
        return values

    def _values(self, choices: list[int], decoded: dict[Pair, _Decoded]) -> dict[Pair, str]:
        values = {}
        for pair, choice in zip(self._schema.pairs, choices, strict=True):
            if choice == sequence.ANY:
                values[pair] = DONTCARE
            elif choice == sequence.EMPTY or (choice == sequence.DECODE and decoded[pair].text == NO_VALUE):
                values[pair] = ""
            elif choice == sequence.DECODE and decoded[pair].text:
                values[pair] = decoded[pair].text
        return values

    def _prediction(
        self, output: TrackerOutput, row: int, encoded: Encoded, choices: list[int], decoded: dict[Pair, _Decoded]
    ) -> Prediction:
        sureness = _softmax(output.gate[row]).max(1).tolist() if self._gate != "none" else []
        acts = [self._act_labels[index] for index in np.flatnonzero(output.user_acts[row] > 0)]
        requested = [self._schema.request_pairs[index] for index in np.flatnonzero(output.requests[row] > 0)]
        intents = roles = None
        if output.intents is not None and output.roles is not None:
            probabilities = (1 + np.tanh(output.intents[row] / 2)) / 2
            intents = dict(zip(self._intent_labels, probabilities.tolist(), strict=True))
            spans = encoded.user_spans
            roles = TokenRoles(self._roles, list(spans.values()), _softmax(output.roles[row, list(spans)]))
        return Prediction(
            values=self._values(choices, decoded),
            gate_probabilities=dict(zip(self._schema.pairs, sureness, strict=False)),
            value_probabilities={pair: value.probability for pair, value in decoded.items()},
            acts=acts + [DialogueAct(REQUEST, *pair, "?") for pair in requested],
            domain=self._schema.domains[output.domain[row].argmax()],
            gate=output.gate[row].tolist() if self._gate == "progressive" else [],
            intents=intents,
            roles=roles,
        )
