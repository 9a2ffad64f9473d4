"""Updating dialogues' memories from their users' turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlbt_convlab.data.inputs import Encoded, Observation, Tokens, stacked
from mlbt_convlab.data.vocabulary import NO_VALUE
from mlbt_convlab.dialogue import sequence
from mlbt_convlab.dialogue.memory import Memory
from mlbt_convlab.dialogue.state import DONTCARE, Act, Pair, changed_pairs, filled, nested
from mlbt_convlab.dialogue.text import passages
from mlbt_convlab.inference.bundle import Blueprint
from mlbt_convlab.inference.runtime import Array, Runtime
from mlbt_convlab.inference.search import greedy
from mlbt_convlab.inference.spelling import Speller, with_possessive


@dataclass
class Reading:
    """The network's view of a batch of turns, which the reply is written from."""

    memory: Array
    slots: Array
    tokens: Tokens
    segments: Tokens
    gate: NDArray[Any]
    requests: NDArray[Any]
    user_acts: NDArray[Any]
    domain: NDArray[Any]
    decoded: int = 0
    """How many values the decoder wrote."""


def observation(memory: Memory, user: str) -> Observation:
    requests = [(domain, slot) for intent, domain, slot, _ in memory.user_acts if intent == "request"]
    return Observation(filled(memory.belief), requests, memory.offered, memory.domain, memory.utterances or [""], user)


class StateTracker:
    def __init__(self, blueprint: Blueprint, runtime: Runtime, decode_all: bool = False) -> None:
        """`decode_all` writes a value for every slot and uses the gate only afterwards, to measure what it saves."""
        self._runtime, self._encoder, self._schema = runtime, blueprint.encoder, blueprint.schema
        self._gate = blueprint.config.network.gate
        self._decode_all = decode_all or self._gate == "none"
        self._max_tokens = blueprint.config.decoding.max_value_tokens
        self._speller = Speller(blueprint.vocabulary.values, self._encoder.is_word)
        self._act_labels = sequence.user_act_labels(self._schema)
        self._no_gate = np.zeros((len(self._schema.pairs), sequence.DECODE + 1), np.float32)

    def encode(self, memory: Memory, user: str) -> Encoded:
        return self._encoder.encode(observation(memory, self._speller.correct(user)))

    def read(self, memories: Sequence[Memory], texts: Sequence[str]) -> Reading:
        """Run the network on normalised turns, and change nothing."""
        encoded = [self.encode(memory, text) for memory, text in zip(memories, texts, strict=True)]
        previous = np.array([memory.gate or self._no_gate for memory in memories], np.float32)
        features, slots, *heads = self._runtime.read(encoded, previous)
        tokens, segments, _ = stacked(encoded)
        gate, requests, acts, domain = map(self._runtime.numpy, heads)
        return Reading(features, slots, tokens, segments, gate, requests, acts, domain)

    def understand(self, memories: Sequence[Memory], texts: Sequence[str]) -> tuple[Reading, list[Memory]]:
        """Drafts of the memories with a new belief, domain and user acts. A long turn is read a passage at a time."""
        drafts, last_passages, earlier_acts = [], [], []
        for memory, text in zip(memories, texts, strict=True):
            draft, acts = Memory(**vars(memory)), []
            *leading, last = passages(text)
            for passage in leading:
                acts += self._advance([draft], [passage])[1][0]
            drafts.append(draft)
            last_passages.append(last)
            earlier_acts.append(acts)
        reading, last_acts = self._advance(drafts, last_passages)
        for memory, draft, acts, more in zip(memories, drafts, earlier_acts, last_acts, strict=True):
            draft.user_acts = list({tuple(act[:3]): act for act in acts + more}.values())
            memory.gate = draft.gate
        return reading, drafts

    def _advance(self, drafts: Sequence[Memory], texts: Sequence[str]) -> tuple[Reading, list[list[Act]]]:
        reading = self.read(drafts, texts)
        choices = reading.gate.argmax(2) if self._gate != "none" else np.full(reading.gate.shape[:2], sequence.DECODE)
        values = self._decode(reading, (choices == sequence.DECODE) | self._decode_all)
        found: list[list[Act]] = []
        for row, (draft, text) in enumerate(zip(drafts, texts, strict=True)):
            if not any(map(str.isalnum, text)):
                found.append([])
                continue
            before = filled(draft.belief)
            state = self._next_state(before, choices[row].tolist(), values[row], text)
            found.append(self._acts(reading, row, before, state))
            draft.belief, draft.domain = nested(state), self._domain(reading, row, draft, text, found[-1])
            if self._gate == "progressive":
                draft.gate = reading.gate[row].tolist()
        return reading, found

    def _domain(self, reading: Reading, row: int, memory: Memory, text: str, acts: list[Act]) -> str:
        """The network's choice, unless it understood nothing and the user names a domain that is new."""
        named = [domain for domain in self._schema.domains if domain in text and domain not in memory.topics]
        return named[0] if len(named) == 1 and not acts else self._schema.domains[reading.domain[row].argmax()]

    def _decode(self, reading: Reading, wanted: NDArray[np.bool_]) -> list[dict[int, str]]:
        """For each turn, the values of the wanted pairs."""
        values: list[dict[int, str]] = [{} for _ in wanted]
        rows, pairs = np.nonzero(wanted)
        reading.decoded = len(rows)

        def step(tokens: Tokens, state: list[Array]) -> tuple[Tokens, list[Array]]:
            tokens, hidden = self._runtime.run("value", tokens, *state, reading.memory, reading.tokens)
            return self._runtime.numpy(tokens), [state[0], hidden, state[2]]

        if len(rows):
            slots = reading.slots[rows, pairs]
            written = greedy(step, [slots, slots, rows], self._encoder.start, self._encoder.end, self._max_tokens + 1)
            for row, pair, ids in zip(rows.tolist(), pairs.tolist(), written, strict=True):
                values[row][pair] = self._encoder.text(ids)
        return values

    def _next_state(
        self, before: dict[Pair, str], choices: list[int], values: dict[int, str], text: str
    ) -> dict[Pair, str]:
        state = dict(before)
        for index, (pair, choice) in enumerate(zip(self._schema.pairs, choices, strict=True)):
            if choice == sequence.ANY:
                state[pair] = DONTCARE
            elif choice == sequence.EMPTY or (choice == sequence.DECODE and values[index] == NO_VALUE):
                state.pop(pair, None)
            elif choice == sequence.DECODE and values[index]:
                state[pair] = self._speller.spell(pair, with_possessive(values[index], text))
        return state

    def _acts(self, reading: Reading, row: int, before: dict[Pair, str], state: dict[Pair, str]) -> list[Act]:
        labels = [self._act_labels[index] for index in np.flatnonzero(reading.user_acts[row] > 0)]
        stated = [("inform", *pair) for pair in changed_pairs(before, state)]
        acts = [
            [intent, domain, slot, state.get((domain, slot), "")]
            for intent, domain, slot in dict.fromkeys(stated + labels)
            if (domain, slot) in state or slot not in self._schema.tracked.get(domain, ())
        ]
        requested = np.flatnonzero(reading.requests[row] > 0)
        return acts + [["request", *self._schema.request_pairs[index], "?"] for index in requested]
