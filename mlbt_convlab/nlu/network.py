"""The simulated user's ear: a small act tagger that shares nothing with the agent's network."""

import torch
from torch import Tensor, nn

from mlbt_convlab.model.attention import MASKED
from mlbt_convlab.model.encoders import BidirectionalGRU

_WORD_WIDTH, _CONTEXT_WIDTH, _WIDTH = 96, 64, 160


class Tagger(nn.Module):
    def __init__(self, word_count: int, tag_count: int, domain_count: int, label_count: int) -> None:
        super().__init__()
        self.words, self.context_words = nn.Embedding(word_count, _WORD_WIDTH), nn.Embedding(word_count, _CONTEXT_WIDTH)
        self.context = nn.GRU(_CONTEXT_WIDTH, _CONTEXT_WIDTH, batch_first=True)
        self.recurrence = BidirectionalGRU(_WORD_WIDTH + _CONTEXT_WIDTH, _WIDTH)
        self.mix = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * _WIDTH + _CONTEXT_WIDTH, 2 * _WIDTH), nn.ReLU())
        self.tags, self.domains = nn.Linear(2 * _WIDTH, tag_count), nn.Linear(2 * _WIDTH, domain_count)
        self.labels = nn.Linear(2 * _WIDTH, label_count)
        nn.init.constant_(self.labels.bias, -6)
        for table in (self.words, self.context_words):
            nn.init.normal_(table.weight, std=0.3)

    def forward(self, words: Tensor, context: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From `[batch, length]` and `[batch, turns, length]` to each word's tag and domain, and the labels."""
        turns = (self.context_words(context) * (context != 0).unsqueeze(3)).clamp(min=0).amax(2)
        topic = self.context(turns)[1][0].unsqueeze(1).expand(-1, words.size(1), -1)
        states = self.recurrence(torch.cat([self.words(words), topic], 2), words != 0)
        features = self.mix(torch.cat([*states, topic], 2))
        labels = (self.labels(features) + (words == 0).unsqueeze(2) * MASKED).amax(1)
        return self.tags(features), self.domains(features), labels
