"""What the encoder reads: one token sequence of the previous state, the history and the user's turn."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from mlbt_convlab.config import Config
from mlbt_convlab.dialogue.acts import REQUEST
from mlbt_convlab.dialogue.belief import Pair, filled
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.model.sequence import HISTORY, STATE, USER, markers

_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
_MAX_STATE_VALUE_TOKENS = 16
_LOOSE_PUNCTUATION = re.compile(r" ##|(?<=\d) (?=:)|(?<=\d :) | (?=['\-,.])|(?<=-) |(?<=') (?=s\b)|(?<=\b\w') ")

Tokens = NDArray[np.int64]


@dataclass
class Observation:
    state: dict[Pair, str]
    requests: list[Pair]
    offered: dict[str, str]
    domain: str
    """The topic of the last turn."""
    history: list[str]
    """Earlier utterances, the speakers alternating, with the system's last."""
    user: str


def observe(state: DialogueState, user: str) -> Observation:
    """What the encoder is shown of `state` when the user says the normalised turn `user`."""
    requests = [(act.domain, act.slot) for act in state.user_acts if act.intent == REQUEST]
    return Observation(filled(state.belief), requests, state.offered, state.domain, state.utterances or [""], user)


@dataclass
class Encoded:
    tokens: list[int]
    segments: list[int]
    positions: list[int]


def word_tokenizer(texts: Iterable[str]) -> Tokenizer:
    """A vocabulary of the words that occur twice or more."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordLevelTrainer(min_frequency=2, special_tokens=_SPECIAL, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def padded(rows: Sequence[Sequence[int]]) -> Tokens:
    array = np.zeros((len(rows), max(map(len, rows), default=1)), np.int64)
    for target, row in zip(array, rows, strict=True):
        target[: len(row)] = row
    return array


def stacked(encoded: Sequence[Encoded]) -> tuple[Tokens, Tokens, Tokens]:
    return (
        padded([e.tokens for e in encoded]),
        padded([e.segments for e in encoded]),
        padded([e.positions for e in encoded]),
    )


class InputEncoder:
    """Markers for speakers, domains and slots take the ids after the tokenizer's own."""

    def __init__(self, config: Config, schema: Schema, tokenizer: Tokenizer) -> None:
        self._config, self._schema, self._tokenizer = config.inputs, schema, tokenizer
        self._restart_positions = config.network.encoder == "embedding"
        self.word_count = tokenizer.get_vocab_size()
        self.unknown, self.start, self.end = (tokenizer.token_to_id(name) or 0 for name in _SPECIAL[1:])
        self._marker = {name: self.word_count + index for index, name in enumerate(markers(schema))}
        self.ids = lru_cache(4096)(self._ids)

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def is_word(self, word: str) -> bool:
        """Whether the tokenizer has the word whole, or its singular."""
        return any(self._tokenizer.token_to_id(form) is not None for form in (word, word.removesuffix("s")))

    def text(self, ids: Iterable[int]) -> str:
        kept = [i for i in ids if 0 < i < self.word_count and i not in (self.unknown, self.start, self.end)]
        pieces = [self._tokenizer.id_to_token(token) or "" for token in kept]
        return _LOOSE_PUNCTUATION.sub("", " ".join(pieces)).removeprefix("##")

    def _value(self, value: str) -> list[int]:
        return self.ids(value.lower())[:_MAX_STATE_VALUE_TOKENS]

    def _state(self, seen: Observation) -> list[int]:
        tokens: list[int] = []
        if self._config.previous_state == "pairs":
            for domain, slot in self._schema.pairs:
                if value := seen.state.get((domain, slot)):
                    tokens += [self._marker[f"{domain}: inform {slot}"], *self._value(value)]
        elif self._config.previous_state == "paper":
            for domain in self._schema.domains:
                before = len(tokens)
                for slot in self._schema.tracked.get(domain, ()):
                    if value := seen.state.get((domain, slot)):
                        tokens += [*self._value(value), self._marker[f"inform {slot}"]]
                asked = [slot for slot in self._schema.requestable.get(domain, ()) if (domain, slot) in seen.requests]
                tokens += [self._marker[f"request {slot}"] for slot in asked]
                tokens += [self._marker[f"domain {domain}"]] * (len(tokens) > before)
        if self._config.last_domain and seen.domain:
            tokens.append(self._marker[f"domain {seen.domain}"])
        if self._config.offered_names:
            for domain in self._schema.domains:
                if name := seen.offered.get(domain):
                    tokens += [self._marker[f"{domain}: offered"], *self._value(name)]
        return tokens

    def encode(self, seen: Observation) -> Encoded:
        history: list[int] = []
        for back, text in enumerate(seen.history[::-1][: self._config.history]):
            if text or not back:
                history = [self._marker["user" if back % 2 else "system"], *self.ids(text), *history]
        parts = {
            STATE: [self.start, *self._state(seen)],
            HISTORY: [*history[-self._config.history_tokens :], self.end],
            USER: [self._marker["user"], *self.ids(seen.user), self.end],
        }
        tokens = [token for part in parts.values() for token in part]
        segments = [segment for segment, part in parts.items() for _ in part]
        lengths = map(len, parts.values()) if self._restart_positions else [len(tokens)]
        return Encoded(tokens, segments, [position for length in lengths for position in range(length)])
