"""Counting a model's output vocabularies from the training split."""

from collections import Counter
from itertools import chain

from mlbt_convlab.config import Config
from mlbt_convlab.data.examples import Corpus
from mlbt_convlab.dialogue.belief import DONTCARE, Pair, changed_pairs, filled, spelling_key
from mlbt_convlab.dialogue.intents import ValueRole
from mlbt_convlab.dialogue.templates import is_placeholder
from mlbt_convlab.model.inputs import InputEncoder
from mlbt_convlab.model.vocabulary import NO_VALUE, Vocabulary

_SPECIAL_WORDS = ["<pad>", "<unk>", "<s>", "</s>"]
_MAX_PLANS = 2000
_LEAST_SPELLING_COUNT = 3


def _value_counts(corpus: Corpus) -> dict[Pair, Counter[str]]:
    counts: dict[Pair, Counter[str]] = {pair: Counter() for pair in corpus.schema.pairs}
    for dialogue in corpus.train:
        before: dict[Pair, str] = {}
        for example in dialogue:
            after = filled(example.state)
            for pair in changed_pairs(before, after):
                counts[pair][after.get(pair, DONTCARE)] += 1
            before = after
    return counts


def _spellings(corpus: Corpus) -> dict[str, dict[str, list[str]]]:
    """The labels' spelling of a value where it is not a one-off, else the table's or the ontology's."""
    found: dict[str, dict[str, list[str]]] = {}
    for (domain, slot), counts in _value_counts(corpus).items():
        spellings = [value for value, count in counts.most_common() if count >= _LEAST_SPELLING_COUNT]
        spellings += [row[slot] for row in corpus.tables.get(domain, ()) if slot in row]
        spellings += corpus.possible_values.get(domain, {}).get(slot, [])
        by_key: dict[str, str] = {}
        for value in spellings:
            by_key.setdefault(spelling_key(value), value.lower())
        found.setdefault(domain, {})[slot] = [value for value in by_key.values() if value != DONTCARE]
    return found


def build_vocabulary(corpus: Corpus, encoder: InputEncoder, config: Config) -> Vocabulary:
    """The vocabularies of `corpus`. Words rarer than `config` allows stay out of the generator's."""
    spellings, values = _spellings(corpus), {NO_VALUE, DONTCARE}
    for slots in spellings.values():
        values.update(*slots.values())
    word_counts: Counter[str] = Counter()
    plan_counts: Counter[tuple[str, ...]] = Counter()
    system_acts: set[str] = set()
    features: set[str] = set()
    for example in chain.from_iterable(corpus.train):
        values.update(filled(example.state).values())
        features.update(example.features)
        if example.plan:
            plan_counts[tuple(example.plan)] += 1
        for sentence in example.sentences:
            word_counts.update(sentence.words)
            system_acts.update(sentence.acts)
    least = config.data.min_word_count
    words = sorted(word for word, count in word_counts.items() if count >= least or is_placeholder(word))
    return Vocabulary(
        value_tokens=sorted({encoder.start, encoder.end, encoder.unknown}.union(*map(encoder.ids, values))),
        values=spellings,
        words=_SPECIAL_WORDS + words if words else [],
        system_acts=sorted(system_acts),
        features=sorted(features),
        plans=[list(plan) for plan, _ in plan_counts.most_common(_MAX_PLANS) if system_acts.issuperset(plan)],
        value_roles=list(ValueRole) if config.network.understanding else [],
    )
