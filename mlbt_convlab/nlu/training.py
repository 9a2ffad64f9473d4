"""Training the simulated user's NLU on the corpus's training split and on ConvLab's templates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from mlbt_convlab.data.dataset import Dataset, Dialogue
from mlbt_convlab.dialogue.acts import DialogueAct
from mlbt_convlab.files import write_json
from mlbt_convlab.model.bundle import MANIFEST, WEIGHTS
from mlbt_convlab.model.inputs import padded
from mlbt_convlab.model.vocabulary import multi_hot
from mlbt_convlab.model.weights import write_weights
from mlbt_convlab.nlu.examples import ExampleMaker, Tagged
from mlbt_convlab.nlu.labels import (
    CONTEXT_TURNS,
    FORMAT_VERSION,
    OUTSIDE,
    PADDING,
    UNKNOWN,
    NLULabels,
    Tag,
    context_array,
    shapes,
    word_spans,
)
from mlbt_convlab.nlu.network import Tagger

_BATCH_SIZE = 64
_LEARNING_RATE = 4e-3
_LARGEST_GRADIENT = 5
_LEAST_WORD_COUNT, _LEAST_ACT_COUNT = 3, 15
_FEW_VALUES = 15
_VARIED_SHARE, _BLANKED_SHARE = 0.5, 0.02
_LENGTH_JITTER = 20
_IGNORED = -100


class _Example(NamedTuple):
    utterance: Tagged
    context: list[list[int]]
    """The word numbers of the utterances before it."""
    may_vary: bool


class _Batch(NamedTuple):
    """The network's inputs and targets. `_IGNORED` marks a word that has no target."""

    words: Tensor
    """`[batch, length]`"""
    context: Tensor
    """`[batch, turns, context length]`"""
    tags: Tensor
    """`[batch, length]`"""
    domains: Tensor
    """`[batch, length]`"""
    acts: Tensor
    """`[batch, acts]`, one for each act without a span that the utterance makes."""


def _table_values(dataset: Dataset) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for domain, rows in dataset.tables.items():
        for row in rows:
            for slot in filter(row.__contains__, dataset.schema.slots[domain]):
                values.setdefault(f"{domain} {slot}", set()).add(row[slot])
    return values


def _count_labels(utterances: Sequence[Tagged], dataset: Dataset) -> NLULabels:
    """The words and acts that are not rare, with every word of the tables."""
    word_counts: Counter[str] = Counter()
    act_counts: Counter[DialogueAct] = Counter()
    kinds: set[tuple[str, str]] = set()
    for utterance in utterances:
        word_counts.update(shapes(utterance.text))
        act_counts.update(utterance.labels)
        kinds.update((span.intent, span.slot) for span in utterance.spans)
    words = {word for word, count in word_counts.items() if count >= _LEAST_WORD_COUNT}
    values = _table_values(dataset)
    for value in chain.from_iterable(values.values()):
        words.update(shapes(value.lower()))
    tags = [OUTSIDE]
    for intent, slot in sorted(kinds):
        tags += [Tag("B", intent, slot).label, Tag("I", intent, slot).label]
    return NLULabels(
        words=["<pad>", "<unk>", *sorted(words)],
        tags=tags,
        domains=dataset.schema.domains,
        acts=[list(act) for act, count in sorted(act_counts.items()) if count >= _LEAST_ACT_COUNT],
        values={pair: sorted(known) for pair, known in values.items() if len(known) < _FEW_VALUES},
    )


def _examples(dialogues: Sequence[Sequence[Tagged]], labels: NLULabels, may_vary: bool) -> list[_Example]:
    examples = []
    for dialogue in dialogues:
        context: list[list[int]] = []
        for utterance in dialogue:
            ids = labels.ids(utterance.text)
            if ids:
                examples.append(_Example(utterance, context[-CONTEXT_TURNS:], may_vary))
            context.append(ids)
    return examples


def _epoch(examples: Sequence[_Example], maker: ExampleMaker, random: Random) -> list[list[_Example]]:
    """Shuffled batches of utterances of like length, some of them with other values."""
    varied = []
    for example in examples:
        if example.may_vary and random.random() < _VARIED_SHARE:
            example = example._replace(utterance=maker.varied(example.utterance, random))
        varied.append(example)
    varied.sort(key=lambda example: len(example.utterance.text) + random.uniform(0, _LENGTH_JITTER))
    batches = [varied[start : start + _BATCH_SIZE] for start in range(0, len(varied), _BATCH_SIZE)]
    return random.sample(batches, len(batches))


def _batch(examples: Sequence[_Example], labels: NLULabels) -> _Batch:
    utterances = [example.utterance for example in examples]
    words = padded([labels.ids(utterance.text) for utterance in utterances])
    tags = np.where(words == PADDING, _IGNORED, labels.tags.index(OUTSIDE))
    domains = np.full_like(words, _IGNORED)
    for row, utterance in enumerate(utterances):
        places = word_spans(utterance.text)
        for span in utterance.spans:
            inside = [position for position, place in enumerate(places) if span.overlaps(*place)]
            tags[row, inside] = labels.tags.index(Tag("I", span.intent, span.slot).label)
            tags[row, inside[:1]] = labels.tags.index(Tag("B", span.intent, span.slot).label)
            domains[row, inside] = labels.domains.index(span.domain)
    act_ids = {tuple(act): index for index, act in enumerate(labels.acts)}
    acts = multi_hot([utterance.labels for utterance in utterances], act_ids)
    context = context_array([example.context for example in examples])
    return _Batch(*map(torch.from_numpy, (words, context, tags, domains, acts)))


def _loss(tagger: Tagger, batch: _Batch) -> Tensor:
    """The mean over utterances. A few words are hidden, so that the network learns what to do with unknown ones."""
    is_blanked = (torch.rand(batch.words.shape) < _BLANKED_SHARE) & (batch.words != PADDING)
    logits = tagger(batch.words.masked_fill(is_blanked, UNKNOWN), batch.context)
    tags = cross_entropy(logits.tags.flatten(0, 1), batch.tags.flatten(), reduction="sum")
    domains = cross_entropy(logits.domains.flatten(0, 1), batch.domains.flatten(), reduction="sum")
    acts = binary_cross_entropy_with_logits(logits.acts, batch.acts, reduction="sum")
    return (tags + domains + acts) / len(batch.words)


def _fit(labels: NLULabels, batches: Sequence[Sequence[_Example]]) -> Tagger:
    tagger = Tagger(labels)
    optimiser = torch.optim.AdamW(tagger.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, len(batches), pct_start=0.05)
    for examples in track(batches, "Training the NLU"):
        _loss(tagger, _batch(examples, labels)).backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), _LARGEST_GRADIENT)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return tagger


def train_nlu(corpus: Dataset, templated: Sequence[Dialogue], out: Path, epochs: int) -> None:
    """Train an NLU model from a fixed seed.

    Args:
        corpus: Its training split gives people's wording, and its tables the values to swap in.
        templated: Dialogues that ConvLab's templates wrote.
        out: The folder to write the model to, which `MLBTNLU(model=...)` reads.
        epochs: How many times to go through both.
    """
    torch.manual_seed(0)
    random, maker = Random(0), ExampleMaker(corpus)
    human = [maker.from_corpus(dialogue) for dialogue in corpus.splits["train"]]
    generated = [maker.from_templates(dialogue) for dialogue in templated]
    labels = _count_labels(list(chain.from_iterable(human + generated)), corpus)
    examples = _examples(human, labels, may_vary=True) + _examples(generated, labels, may_vary=False)
    batches = []
    for _ in range(epochs):
        batches += _epoch(examples, maker, random)
    write_weights(out / WEIGHTS, _fit(labels, batches).state_dict())
    write_json(out / MANIFEST, {"format_version": FORMAT_VERSION, "labels": asdict(labels)})
