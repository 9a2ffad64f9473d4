"""The whole network. Which parts it has follows from the configuration."""

from collections.abc import Sequence

from torch import Tensor, nn

from mlbt_convlab.config import NetworkConfig
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.model import sequence
from mlbt_convlab.model.attention import Source, mask_bias, trimmed, unmasked
from mlbt_convlab.model.encoders import ENCODERS, Encoder, TableSizes
from mlbt_convlab.model.generator import Generator
from mlbt_convlab.model.policy_head import DatabasePointer, PolicyHead
from mlbt_convlab.model.tracker import Tracked, Tracker
from mlbt_convlab.model.understanding import UnderstandingHeads
from mlbt_convlab.model.value_decoder import ValueDecoder

_SEGMENTS = {"state": sequence.STATE, "history": sequence.HISTORY, "user": sequence.USER}


class Network(nn.Module):
    """The encoder, the tracker and its value decoder, the understanding heads, the policy head and the generator."""

    def __init__(
        self,
        config: NetworkConfig,
        schema: Schema,
        *,
        word_count: int,
        value_tokens: Sequence[int],
        reply_words: Sequence[str],
        system_acts: Sequence[str],
        feature_count: int,
        role_count: int,
    ) -> None:
        """Build the parts that `config` asks for.

        Args:
            config: The sizes and the parts.
            schema: The domains and slots.
            word_count: The size of the tokenizer's vocabulary.
            value_tokens: The tokens that the value decoder can write without copying.
            reply_words: The generator's vocabulary.
            system_acts: The labels of the acts that the policy head scores.
            feature_count: The number of policy features.
            role_count: The number of value roles.
        """
        super().__init__()
        self.config = config
        link_count = len(sequence.link_labels(schema)) if config.link_features else 0
        sizes = TableSizes(word_count, len(sequence.markers(schema)), link_count)
        self.encoder: Encoder = ENCODERS[config.encoder](config, sizes)
        self.tracker = Tracker(config, schema)
        self.values = ValueDecoder(config, value_tokens, sizes.words + sizes.markers)
        if config.generator_layers:
            self.domains = nn.Embedding(len(schema.domains), config.width)
            self.pointer = DatabasePointer(config) if "database" in config.generator_blocks else None
            self.policy = PolicyHead(config, feature_count, len(system_acts)) if config.policy else None
            self.generator = Generator(config, reply_words, system_acts)
        self.understanding = None
        if config.understanding:
            self.understanding = UnderstandingHeads(config, len(sequence.intent_labels(schema)), role_count)

    def text_sources(self, memory: Tensor, segments: Tensor) -> dict[str, Source]:
        """The encoded input `[batch, length, width]` as a whole, and each of its `segments` `[batch, length]`."""
        config = self.config
        used = {*config.slot_blocks, *config.domain_blocks, *config.joint_blocks, *config.generator_blocks}
        sources = {"context": (memory, mask_bias(segments != sequence.PADDING))}
        for name in sorted(used & _SEGMENTS.keys()):
            visible = segments == _SEGMENTS[name]
            # Trimming saves work, but gives a shape that depends on the values, which no export can follow.
            sources[name] = trimmed(memory, visible) if self.training else (memory, mask_bias(visible))
        return sources

    def read(self, tokens: Tensor, segments: Tensor, positions: Tensor, links: Tensor) -> tuple[Tensor, Tracked]:
        """From ids, each `[batch, length]`, to the encoder's output `[batch, length, width]` and the tracker's."""
        memory = self.encoder(tokens, segments, positions, links)
        return memory, self.tracker(self.encoder.marker_features(), self.text_sources(memory, segments))

    def reply_sources(self, memory: Tensor, segments: Tensor, slots: Tensor, buckets: Tensor) -> dict[str, Source]:
        """All that the policy head and the generator can attend to.

        Args:
            memory: The encoder's output, `[batch, length, width]`.
            segments: The part of the input that each token is in, `[batch, length]`.
            slots: The tracker's features, `[batch, pairs, width]`.
            buckets: The database pointer, `[batch, domains]`.
        """
        sources = self.text_sources(memory, segments) | {"slots": unmasked(slots)}
        return sources if self.pointer is None else sources | {"database": unmasked(self.pointer(buckets))}
