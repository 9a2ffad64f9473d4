"""From a corpus to the samples of an epoch: its turns, augmented, and the written turns, all of them linked."""

import re
from dataclasses import dataclass
from random import Random

from mlbt_convlab.data.augmentation import Augmenter
from mlbt_convlab.data.examples import Example
from mlbt_convlab.data.placement import Placement, Placer
from mlbt_convlab.data.samples import Sample, sample_of
from mlbt_convlab.data.values import ValueSource
from mlbt_convlab.data.weak_labels import WeakLabeller
from mlbt_convlab.data.written_turns import TRAINING_FILES, read_written_turns
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.tables import Tables
from mlbt_convlab.dst.linking import Linker
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import LinkSpan
from mlbt_convlab.model.sequence import link_labels

_WORD = re.compile(r"[a-z]{3,}")


@dataclass(frozen=True)
class CorpusTurns:
    """The `turns` of `dialogue` that must share a batch."""

    dialogue: list[Example]
    turns: range


Unit = CorpusTurns | Placement


def value_source(spec: ModelSpec) -> ValueSource:
    """The values that the model knows, and its tokenizer's words to invent others from."""
    words = [word for word in spec.tokenizer.get_vocab() if len(word) > 3 and word.isascii() and word.isalpha()]
    return ValueSource(spec.schema, spec.vocabulary.values, sorted(words))


class Sampler:
    """Lists the units of an epoch, and makes each one's samples."""

    def __init__(self, spec: ModelSpec, dialogues: list[list[Example]], tables: Tables, training: bool) -> None:
        """Without `training`, the samples are the turns of `dialogues` as they are."""
        config, values = spec.config, value_source(spec)
        self._rates, self._training = config.training.augmentation, training
        self._augmenter = Augmenter(self._rates, values, config.inputs.history)
        self._labeller = WeakLabeller(spec.schema) if config.network.understanding else None
        self._linker = Linker(Database(tables, spec.schema), spec.encoder.is_word)
        self._reads_links, self._link_labels = config.network.link_features, link_labels(spec.schema)[1:]
        self.units: list[Unit] = []
        for dialogue in dialogues:
            if config.network.gate == "progressive":
                self.units.append(CorpusTurns(dialogue, range(len(dialogue))))
            else:
                self.units += [CorpusTurns(dialogue, range(at, at + 1)) for at in range(len(dialogue))]
        if training and config.network.understanding and self._rates.written:
            self._placer = Placer(read_written_turns(TRAINING_FILES), dialogues, values)
            count = round(self._rates.written * sum(map(len, dialogues)))
            self.units += self._placer.placements(count, Random(config.training.seed))

    def typical(self, unit: Unit) -> Sample:
        """A sample about as long as the longest that `unit` gives."""
        if isinstance(unit, Placement):
            return self._placer.sample(unit, Random(0))
        return sample_of(unit.dialogue, unit.turns[-1])

    def samples(self, unit: Unit, random: Random) -> list[Sample]:
        """The samples of `unit`, varied by `random`."""
        if isinstance(unit, Placement):
            return [self.linked(self._placer.sample(unit, random), random)]
        return [self._corpus_sample(unit.dialogue, index, random) for index in unit.turns]

    def _corpus_sample(self, dialogue: list[Example], index: int, random: Random) -> Sample:
        sample = sample_of(dialogue, index)
        if self._labeller:
            sample.intents = self._labeller.intents(sample)
        if self._training:
            self._augmenter(sample, random)
        self.linked(sample, random)
        if self._labeller:
            sample.roles = list(self._labeller.roles(sample))
        return sample

    def linked(self, sample: Sample, random: Random) -> Sample:
        """`sample`, with its links added."""
        if self._reads_links:
            seen = sample.seen
            seen.system_links = self._links(seen.history[-1], sample.invented, random)
            seen.user_links = self._links(seen.user, sample.invented, random)
        return sample

    def _links(self, text: str, invented: dict[str, str], random: Random) -> list[LinkSpan]:
        """Later spans cover earlier ones. In training, some links are missing and some are false."""
        spans = [link.span for link in self._linker.link(text)]
        for value, label in invented.items():
            spans += [LinkSpan(*found.span(), label) for found in re.finditer(rf"\b{re.escape(value)}\b", text)]
        if not self._training:
            return spans
        spans = [span for span in spans if random.random() >= self._rates.link_noise]
        words = list(_WORD.finditer(text))
        if words and random.random() < self._rates.link_noise:
            labels = [span.label for span in spans] or self._link_labels
            spans.insert(0, LinkSpan(*random.choice(words).span(), random.choice(labels)))
        return spans
