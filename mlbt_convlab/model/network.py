"""The whole network. Which parts it has follows from the configuration."""

from collections.abc import Sequence

from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.model import sequence
from mlbt_convlab.model.attention import Source, mask_bias, unmasked
from mlbt_convlab.model.encoders import ENCODERS, Encoder
from mlbt_convlab.model.generator import Generator
from mlbt_convlab.model.policy_head import DatabasePointer, PolicyHead
from mlbt_convlab.model.tracker import Tracked, Tracker
from mlbt_convlab.model.value_decoder import ValueDecoder

_SEGMENTS = {"state": sequence.STATE, "history": sequence.HISTORY, "user": sequence.USER}


def text_sources(memory: Tensor, segments: Tensor) -> dict[str, Source]:
    """The encoded input as a whole, and masked to each of its parts."""
    parts = {name: (memory, mask_bias(segments == segment)) for name, segment in _SEGMENTS.items()}
    return {"context": (memory, mask_bias(segments != sequence.PADDING)), **parts}


class Network(nn.Module):
    def __init__(
        self,
        config: NetworkConfig,
        schema: Schema,
        *,
        word_count: int,
        value_tokens: Sequence[int],
        reply_words: Sequence[str],
        moves: Sequence[str],
        feature_count: int,
    ) -> None:
        super().__init__()
        self.config = config
        marker_count = len(sequence.markers(schema))
        self.encoder: Encoder = ENCODERS[config.encoder](config, word_count, marker_count)
        self.tracker = Tracker(config, schema)
        self.values = ValueDecoder(config, value_tokens, word_count + marker_count)
        if config.generator_layers:
            self.domains = nn.Embedding(len(schema.domains), config.width)
            self.pointer = DatabasePointer(config) if "database" in config.generator_blocks else None
            self.policy = PolicyHead(config, feature_count, len(moves)) if config.policy else None
            self.generator = Generator(config, reply_words, moves)

    def read(self, tokens: Tensor, segments: Tensor, positions: Tensor) -> tuple[Tensor, Tracked]:
        """The encoder's output and the tracker's."""
        memory = self.encoder(tokens, segments, positions)
        return memory, self.tracker(self.encoder.marker_features(), text_sources(memory, segments))

    def reply_sources(self, memory: Tensor, segments: Tensor, slots: Tensor, buckets: Tensor) -> dict[str, Source]:
        sources = text_sources(memory, segments) | {"slots": unmasked(slots)}
        return sources if self.pointer is None else sources | {"database": unmasked(self.pointer(buckets))}
