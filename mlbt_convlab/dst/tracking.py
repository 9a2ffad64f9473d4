"""Running the network on a user's turn, and reading the next belief state off its gate and value decoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.dialogue.acts import INFORM, REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import DONTCARE, Belief, Pair, changed_pairs, filled, nested
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.dialogue.text import passages
from mlbt_convlab.dst.spelling import Speller, with_possessive
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import Tokens, observe, stacked
from mlbt_convlab.model.runtime import Array, Runtime, TrackerOutput
from mlbt_convlab.model.search import greedy
from mlbt_convlab.model.vocabulary import NO_VALUE


@dataclass(frozen=True, kw_only=True)
class StateUpdate:
    """What the tracker made of one turn.

    Attributes:
        belief: The belief state after it.
        acts: The user's acts.
        domain: Its domain.
        gate: The progressive gate's output, for the next turn.
    """

    belief: Belief
    acts: list[DialogueAct]
    domain: str
    gate: list[list[float]]


class StateTracker:
    """Tracks batches of turns, and changes no state."""

    def __init__(self, spec: ModelSpec, runtime: Runtime, decode_all: bool = False) -> None:
        """`decode_all` writes a value for every slot and uses the gate only afterwards, to measure what it saves."""
        self._runtime, self._encoder, self._schema = runtime, spec.encoder, spec.schema
        self._gate = spec.config.network.gate
        self._decode_all = decode_all or self._gate == "none"
        self._max_tokens = spec.config.decoding.max_value_tokens
        self._speller = Speller(spec.schema, spec.vocabulary.values, self._encoder.is_word)
        self._act_labels = sequence.user_act_labels(self._schema)
        self._no_gate = np.zeros((len(self._schema.pairs), sequence.DECODE + 1), np.float32)

    def track(self, states: Sequence[DialogueState], texts: Sequence[str]) -> tuple[TrackerOutput, list[StateUpdate]]:
        """Read each dialogue's normalised turn. A long one is read a passage at a time.

        Returns:
            The network's output for each turn's last passage, and each turn's update.
        """
        drafts, last_passages, earlier_acts = [], [], []
        for state, text in zip(states, texts, strict=True):
            *leading, last = passages(text)
            acts = []
            for passage in leading:
                _, (update,) = self._track_passages([state], [passage])
                state = replace(state, belief=update.belief, domain=update.domain, gate=update.gate)
                acts += update.acts
            drafts.append(state)
            last_passages.append(last)
            earlier_acts.append(acts)
        output, updates = self._track_passages(drafts, last_passages)
        merged = [replace(one, acts=_latest(acts + one.acts)) for one, acts in zip(updates, earlier_acts, strict=True)]
        return output, merged

    def _track_passages(
        self, states: Sequence[DialogueState], texts: Sequence[str]
    ) -> tuple[TrackerOutput, list[StateUpdate]]:
        output = self._run_network(states, texts)
        choices = output.gate.argmax(2) if self._gate != "none" else np.full(output.gate.shape[:2], sequence.DECODE)
        values = self._decode_values(output, (choices == sequence.DECODE) | self._decode_all)
        updates = []
        for row, (state, text) in enumerate(zip(states, texts, strict=True)):
            if not any(map(str.isalnum, text)):
                updates.append(StateUpdate(belief=state.belief, acts=[], domain=state.domain, gate=state.gate))
                continue
            before = filled(state.belief)
            after = self._next_values(before, choices[row].tolist(), values[row], text)
            acts = self._user_acts(output, row, before, after)
            domain = self._domain(output, row, state, text, acts)
            gate = output.gate[row].tolist() if self._gate == "progressive" else []
            updates.append(StateUpdate(belief=nested(after), acts=acts, domain=domain, gate=gate))
        return output, updates

    def _run_network(self, states: Sequence[DialogueState], texts: Sequence[str]) -> TrackerOutput:
        encoded = [
            self._encoder.encode(observe(state, self._speller.correct(text)))
            for state, text in zip(states, texts, strict=True)
        ]
        previous_gate = np.array([state.gate or self._no_gate for state in states], np.float32)
        memory, slots, *heads = self._runtime.read(encoded, previous_gate)
        tokens, segments, _ = stacked(encoded)
        gate, requests, user_acts, domain = map(self._runtime.numpy, heads)
        return TrackerOutput(
            memory=memory,
            slots=slots,
            tokens=tokens,
            segments=segments,
            gate=gate,
            requests=requests,
            user_acts=user_acts,
            domain=domain,
        )

    def _decode_values(self, output: TrackerOutput, wanted: NDArray[np.bool_]) -> list[dict[int, str]]:
        """For each turn, the values of the pairs that `wanted` `[batch, tracked pairs]` marks."""
        values: list[dict[int, str]] = [{} for _ in wanted]
        rows, pairs = np.nonzero(wanted)
        output.decoded = len(rows)

        def step(tokens: Tokens, state: list[Array]) -> tuple[Tokens, list[Array]]:
            slots, hidden, turns = state
            tokens, hidden = self._runtime.run("value", tokens, slots, hidden, turns, output.memory, output.tokens)
            return self._runtime.numpy(tokens), [slots, hidden, turns]

        if len(rows):
            slots = output.slots[rows, pairs]
            written = greedy(step, [slots, slots, rows], self._encoder.start, self._encoder.end, self._max_tokens + 1)
            for row, pair, ids in zip(rows.tolist(), pairs.tolist(), written, strict=True):
                values[row][pair] = self._encoder.text(ids)
        return values

    def _next_values(
        self, before: dict[Pair, str], choices: list[int], decoded: dict[int, str], text: str
    ) -> dict[Pair, str]:
        after = dict(before)
        for index, (pair, choice) in enumerate(zip(self._schema.pairs, choices, strict=True)):
            if choice == sequence.ANY:
                after[pair] = DONTCARE
            elif choice == sequence.EMPTY or (choice == sequence.DECODE and decoded[index] == NO_VALUE):
                after.pop(pair, None)
            elif choice == sequence.DECODE and decoded[index]:
                after[pair] = self._speller.spell(pair, with_possessive(decoded[index], text))
        return after

    def _user_acts(
        self, output: TrackerOutput, row: int, before: dict[Pair, str], after: dict[Pair, str]
    ) -> list[DialogueAct]:
        changes = [DialogueAct(INFORM, *pair) for pair in changed_pairs(before, after)]
        predicted = [self._act_labels[index] for index in np.flatnonzero(output.user_acts[row] > 0)]
        acts = []
        for act in dict.fromkeys(changes + predicted):
            value = after.get((act.domain, act.slot), "")
            if value or act.slot not in self._schema.tracked.get(act.domain, ()):
                acts.append(act._replace(value=value))
        requested = np.flatnonzero(output.requests[row] > 0)
        return acts + [DialogueAct(REQUEST, *self._schema.request_pairs[index], "?") for index in requested]

    def _domain(self, output: TrackerOutput, row: int, state: DialogueState, text: str, acts: list[DialogueAct]) -> str:
        """The network's choice, unless it understood nothing and the user names a domain that is new."""
        named = [domain for domain in self._schema.domains if domain in text and domain not in state.domains]
        return named[0] if len(named) == 1 and not acts else self._schema.domains[output.domain[row].argmax()]


def _latest(acts: list[DialogueAct]) -> list[DialogueAct]:
    """`acts`, with only the last value that each slot was given."""
    return list({act._replace(value=""): act for act in acts}.values())
