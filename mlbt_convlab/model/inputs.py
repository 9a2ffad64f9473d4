"""What the encoder reads: one token sequence of the previous state, the history and the user's turn."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from mlbt_convlab.config import Config
from mlbt_convlab.dialogue.acts import REQUEST
from mlbt_convlab.dialogue.belief import Pair, filled
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.model.sequence import HISTORY, STATE, USER, link_labels, markers

_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
_MAX_STATE_VALUE_TOKENS = 16
_LOOSE_PUNCTUATION = re.compile(r" ##|(?<=\d) (?=:)|(?<=\d :) | (?=['\-,.])|(?<=-) |(?<=') (?=s\b)|(?<=\b\w') ")

Tokens = NDArray[np.int64]


class LinkSpan(NamedTuple):
    """The characters of a text that match a table's value, and the link's label."""

    start: int
    end: int
    label: str


@dataclass
class Observation:
    """One turn, as the network is shown it.

    Attributes:
        state: The belief state before the turn.
        requests: What the user's last turn asked for.
        offered: The entity that the system named last in each domain.
        domain: The domain of the last turn.
        history: Earlier utterances, the speakers alternating, with the system's last.
        user: The user's turn.
        system_links: The links in the last utterance of the history.
        user_links: The links in the user's turn.
    """

    state: dict[Pair, str]
    requests: list[Pair]
    offered: dict[str, str]
    domain: str
    history: list[str]
    user: str
    system_links: Sequence[LinkSpan] = ()
    user_links: Sequence[LinkSpan] = ()


def observe(state: DialogueState, user: str) -> Observation:
    """What the encoder is shown of `state` when the user says the normalised turn `user`, before linking."""
    requests = [(act.domain, act.slot) for act in state.user_acts if act.intent == REQUEST]
    return Observation(filled(state.belief), requests, state.offered, state.domain, state.utterances or [""], user)


@dataclass
class Encoded:
    """One observation as ids.

    Attributes:
        tokens: Words and markers.
        segments: The part of the input that each token is in.
        positions: Each token's position.
        links: Each token's link label, or 0.
        user_spans: For each position that holds a word of the user's turn, its characters there.
    """

    tokens: list[int]
    segments: list[int]
    positions: list[int]
    links: list[int]
    user_spans: dict[int, tuple[int, int]]


class InputArrays(NamedTuple):
    """The ids of a batch, each `[batch, length]` and padded with zeros: numpy arrays, or tensors on a device."""

    tokens: Any
    segments: Any
    positions: Any
    links: Any


class _Tokenised(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]


def word_tokenizer(texts: Iterable[str]) -> Tokenizer:
    """A vocabulary of the words that occur twice or more in `texts`."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordLevelTrainer(min_frequency=2, special_tokens=_SPECIAL, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def padded(rows: Sequence[Sequence[int]], padding: int = 0) -> Tokens:
    """`rows` as one array, `[rows, longest]`."""
    array = np.full((len(rows), max(map(len, rows), default=1)), padding, np.int64)
    for target, row in zip(array, rows, strict=True):
        target[: len(row)] = row
    return array


def stacked(encoded: Sequence[Encoded]) -> InputArrays:
    """The batch of `encoded`."""
    return InputArrays(
        padded([one.tokens for one in encoded]),
        padded([one.segments for one in encoded]),
        padded([one.positions for one in encoded]),
        padded([one.links for one in encoded]),
    )


class InputEncoder:
    """Turns observations into ids. Markers for speakers, domains and slots take the ids after the tokenizer's own."""

    def __init__(self, config: Config, schema: Schema, tokenizer: Tokenizer) -> None:
        """Encode as `config.inputs` says, with the markers of `schema` and the words of `tokenizer`."""
        self._config, self._schema, self._tokenizer = config.inputs, schema, tokenizer
        self._restart_positions = config.network.encoder == "embedding"
        self.word_count = tokenizer.get_vocab_size()
        self.unknown, self.start, self.end = (tokenizer.token_to_id(name) or 0 for name in _SPECIAL[1:])
        self._marker = {name: self.word_count + index for index, name in enumerate(markers(schema))}
        self._link_ids = {label: index for index, label in enumerate(link_labels(schema))}
        self._tokenised = lru_cache(4096)(self._tokenise)

    def _tokenise(self, text: str) -> _Tokenised:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return _Tokenised(encoding.ids, encoding.offsets)

    def ids(self, text: str) -> list[int]:
        """The tokens of `text`. The list is shared, and must not be changed."""
        return self._tokenised(text).ids

    def is_word(self, word: str) -> bool:
        """Whether the tokenizer has the word whole, or its singular."""
        return any(self._tokenizer.token_to_id(form) is not None for form in (word, word.removesuffix("s")))

    def text(self, ids: Iterable[int]) -> str:
        """The value that the tokens `ids` spell."""
        kept = [token for token in ids if 0 < token < self.word_count]
        special = (self.unknown, self.start, self.end)
        pieces = [self._tokenizer.id_to_token(token) or "" for token in kept if token not in special]
        return _LOOSE_PUNCTUATION.sub("", " ".join(pieces)).removeprefix("##")

    def _value(self, value: str) -> list[int]:
        return self.ids(value.lower())[:_MAX_STATE_VALUE_TOKENS]

    def _state_as_pairs(self, seen: Observation) -> list[int]:
        tokens: list[int] = []
        for domain, slot in self._schema.pairs:
            if value := seen.state.get((domain, slot)):
                tokens += [self._marker[f"{domain}: inform {slot}"], *self._value(value)]
        return tokens

    def _state_as_in_the_paper(self, seen: Observation) -> list[int]:
        tokens: list[int] = []
        for domain in self._schema.domains:
            own: list[int] = []
            for slot in self._schema.tracked.get(domain, ()):
                if value := seen.state.get((domain, slot)):
                    own += [*self._value(value), self._marker[f"inform {slot}"]]
            asked = [slot for slot in self._schema.requestable.get(domain, ()) if (domain, slot) in seen.requests]
            own += [self._marker[f"request {slot}"] for slot in asked]
            if own:
                tokens += [*own, self._marker[f"domain {domain}"]]
        return tokens

    def _state(self, seen: Observation) -> list[int]:
        tokens = [self.start]
        if self._config.previous_state == "pairs":
            tokens += self._state_as_pairs(seen)
        elif self._config.previous_state == "paper":
            tokens += self._state_as_in_the_paper(seen)
        if self._config.last_domain and seen.domain:
            tokens.append(self._marker[f"domain {seen.domain}"])
        for domain in self._schema.domains if self._config.offered_names else ():
            if name := seen.offered.get(domain):
                tokens += [self._marker[f"{domain}: offered"], *self._value(name)]
        return tokens

    def _history(self, seen: Observation) -> list[int]:
        tokens: list[int] = []
        for back, text in enumerate(seen.history[::-1][: self._config.history]):
            if text or not back:
                tokens = [self._marker["user" if back % 2 else "system"], *self.ids(text), *tokens]
        return tokens[-self._config.history_tokens :]

    def _links(self, text: str, spans: Sequence[LinkSpan], length: int) -> list[int]:
        """The link ids of a part of `length` tokens that ends with the words of `text` and one separator."""
        offsets = self._tokenised(text).offsets
        ids = [0] * len(offsets)
        for span in spans:
            for at, (start, _) in enumerate(offsets):
                if span.start <= start < span.end:
                    ids[at] = self._link_ids.get(span.label, 0)
        return ([0] * length + ids + [0])[-length:]

    def encode(self, seen: Observation) -> Encoded:
        """The ids of `seen`."""
        state, history = self._state(seen), [*self._history(seen), self.end]
        user = [self._marker["user"], *self.ids(seen.user), self.end]
        tokens = state + history + user
        positions = list(range(len(tokens)))
        if self._restart_positions:
            positions = [*range(len(state)), *range(len(history)), *range(len(user))]
        links = [0] * len(state)
        links += self._links(seen.history[-1], seen.system_links, len(history))
        links += self._links(seen.user, seen.user_links, len(user))
        return Encoded(
            tokens=tokens,
            segments=[STATE] * len(state) + [HISTORY] * len(history) + [USER] * len(user),
            positions=positions,
            links=links,
            user_spans=dict(enumerate(self._tokenised(seen.user).offsets, len(state) + len(history) + 1)),
        )
