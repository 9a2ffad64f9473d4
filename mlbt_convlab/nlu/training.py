"""Training the simulated user's ear on the corpus's training split and on ConvLab's templates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random

import torch
from rich.progress import track
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from mlbt_convlab.data.dataset import Dataset, Dialogue
from mlbt_convlab.files import write_json
from mlbt_convlab.model.bundle import MANIFEST, WEIGHTS
from mlbt_convlab.model.inputs import padded
from mlbt_convlab.model.vocabulary import multi_hot
from mlbt_convlab.model.weights import write_weights
from mlbt_convlab.nlu.examples import CorpusTagger, Tagged, template_dialogue
from mlbt_convlab.nlu.inference import FORMAT_VERSION
from mlbt_convlab.nlu.labels import CONTEXT_TURNS, OUTSIDE, UNKNOWN, NLULabels, context_array, shapes, word_spans
from mlbt_convlab.nlu.network import Tagger
from mlbt_convlab.training.hardware import keep_freed_memory

_BATCH_SIZE, _LEARNING_RATE, _LEAST_WORD_COUNT, _LEAST_LABEL_COUNT = 64, 4e-3, 3, 15
_FEW_VALUES = 15


def _labels(dialogues: Sequence[Sequence[Tagged]], dataset: Dataset) -> NLULabels:
    utterances = [utterance for dialogue in dialogues for utterance in dialogue]
    words = Counter(word for utterance in utterances for word in shapes(utterance.text))
    kinds = Counter((span.intent, span.slot) for utterance in utterances for span in utterance.spans)
    acts = Counter(label for utterance in utterances for label in utterance.labels)
    values: dict[str, set[str]] = {}
    for domain, rows in dataset.tables.items():
        for row in rows:
            for slot, value in row.items():
                values.setdefault(f"{domain} {slot}", set()).add(value)
                words.update(dict.fromkeys(shapes(value.lower()), _LEAST_WORD_COUNT))
    return NLULabels(
        words=["<pad>", "<unk>", *sorted(word for word, count in words.items() if count >= _LEAST_WORD_COUNT)],
        tags=[OUTSIDE, *(f"{edge}:{intent}:{slot}" for intent, slot in sorted(kinds) for edge in "BI")],
        domains=list(dataset.schema.slots),
        acts=[list(act) for act, count in sorted(acts.items()) if count >= _LEAST_LABEL_COUNT],
        values={pair: sorted(known) for pair, known in values.items() if len(known) < _FEW_VALUES},
    )


def _loss(tagger: Tagger, labels: NLULabels, batch: Sequence[tuple[Tagged, list[list[int]]]]) -> Tensor:
    words = torch.from_numpy(padded([labels.ids(utterance.text) for utterance, _ in batch]))
    tags, domains = torch.where(words > 0, 0, -100).numpy(), torch.full_like(words, -100).numpy()
    for row, (utterance, _) in enumerate(batch):
        places = word_spans(utterance.text)
        for span in utterance.spans:
            inside = [
                at for at, (start, end) in enumerate(places) if start < (span.end or 0) and (span.start or 0) < end
            ]
            tags[row, inside] = labels.tags.index(f"I:{span.intent}:{span.slot}")
            tags[row, inside[:1]] -= 1
            domains[row, inside] = labels.domains.index(span.domain)
    acts = multi_hot(
        [utterance.labels for utterance, _ in batch], {tuple(act): at for at, act in enumerate(labels.acts)}
    )
    blanked = words.masked_fill((torch.rand(words.shape) < 0.02) & (words > 0), UNKNOWN)
    outputs = tagger(blanked, torch.from_numpy(context_array([context for _, context in batch])))
    per_word = sum(
        cross_entropy(logits.flatten(0, 1), torch.from_numpy(target).flatten(), reduction="sum")
        for logits, target in zip(outputs, (tags, domains), strict=False)
    )
    return (per_word + binary_cross_entropy_with_logits(outputs[2], torch.from_numpy(acts), reduction="sum")) / len(
        batch
    )


def train_nlu(corpus: Dataset, templated: Sequence[Dialogue], out: Path, epochs: int) -> None:
    torch.manual_seed(0)
    keep_freed_memory()
    random, finder = Random(0), CorpusTagger(corpus)
    human = [finder.dialogue(dialogue) for dialogue in corpus.splits["train"]]
    dialogues = human + [template_dialogue(dialogue) for dialogue in templated]
    labels = _labels(dialogues, corpus)
    examples = []
    for number, dialogue in enumerate(dialogues):
        ids = [labels.ids(utterance.text) for utterance in dialogue]
        examples += [
            (utterance, ids[max(at - CONTEXT_TURNS, 0) : at], number < len(human))
            for at, utterance in enumerate(dialogue)
            if ids[at]
        ]
    batches = []
    for _ in range(epochs):
        epoch = [(finder.varied(u, random) if varies and random.random() < 0.5 else u, c) for u, c, varies in examples]
        epoch.sort(key=lambda example: len(example[0].text) + random.uniform(0, 20))
        groups = [epoch[at : at + _BATCH_SIZE] for at in range(0, len(epoch), _BATCH_SIZE)]
        batches += random.sample(groups, len(groups))
    tagger = Tagger(*labels.sizes())
    optimiser = torch.optim.AdamW(tagger.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, len(batches), pct_start=0.05)
    for batch in track(batches, "Training the ear"):
        _loss(tagger, labels, batch).backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 5)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    write_weights(out / WEIGHTS, tagger.state_dict())
    write_json(out / MANIFEST, {"format_version": FORMAT_VERSION, "labels": asdict(labels)})
