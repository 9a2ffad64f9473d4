"""The simulated user's NLU: a small act tagger that shares no weights with the agent's network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mlbt_convlab.model.attention import MASKED
from mlbt_convlab.model.encoders import BidirectionalGRU
from mlbt_convlab.nlu.labels import PADDING, NLULabels

_WORD_WIDTH, _CONTEXT_WIDTH, _WIDTH = 96, 64, 160
_RARE_ACT_LOGIT = -6


class TaggerOutput(NamedTuple):
    """The tagger's logits.

    Attributes:
        tags: `[batch, length, tags]`, each word's place in a value.
        domains: `[batch, length, domains]`, the domain of that value.
        acts: `[batch, acts]`, for each act without a span, whether the utterance makes it.
    """

    tags: Tensor
    domains: Tensor
    acts: Tensor


class Tagger(nn.Module):
    """A BiGRU over an utterance's words, given a summary of the utterances before it."""

    def __init__(self, labels: NLULabels) -> None:
        """Make a network for the vocabularies in `labels`."""
        super().__init__()
        self.words = nn.Embedding(len(labels.words), _WORD_WIDTH)
        self.context_words = nn.Embedding(len(labels.words), _CONTEXT_WIDTH)
        self.context = nn.GRU(_CONTEXT_WIDTH, _CONTEXT_WIDTH, batch_first=True)
        self.recurrence = BidirectionalGRU(_WORD_WIDTH + _CONTEXT_WIDTH, _WIDTH)
        self.mix = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * _WIDTH + _CONTEXT_WIDTH, 2 * _WIDTH), nn.ReLU())
        self.tags = nn.Linear(2 * _WIDTH, len(labels.tags))
        self.domains = nn.Linear(2 * _WIDTH, len(labels.domains))
        self.labels = nn.Linear(2 * _WIDTH, len(labels.acts))
        nn.init.constant_(self.labels.bias, _RARE_ACT_LOGIT)
        for table in (self.words, self.context_words):
            nn.init.normal_(table.weight, std=0.3)

    def _topic(self, context: Tensor) -> Tensor:
        """`[batch, width]`, from a GRU over the max-pooled words of each earlier utterance."""
        embedded = self.context_words(context).masked_fill((context == PADDING).unsqueeze(3), 0)
        utterances = embedded.clamp(min=0).amax(2)
        _, last_state = self.context(utterances)
        return last_state[0]

    def forward(self, words: Tensor, context: Tensor) -> TaggerOutput:
        """Tag a batch of utterances.

        Args:
            words: `[batch, length]`, word numbers.
            context: `[batch, turns, context length]`, the word numbers of the utterances before each.
        """
        topic = self._topic(context).unsqueeze(1).expand(-1, words.size(1), -1)
        states = self.recurrence(torch.cat([self.words(words), topic], 2), words != PADDING)
        features = self.mix(torch.cat([*states, topic], 2))
        acts_by_word = self.labels(features).masked_fill((words == PADDING).unsqueeze(2), MASKED)
        return TaggerOutput(self.tags(features), self.domains(features), acts_by_word.amax(1))
