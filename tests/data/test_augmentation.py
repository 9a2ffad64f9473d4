"""Whatever is done to a training turn, its labels stay true of its text."""

import re
from copy import deepcopy
from pathlib import Path
from random import Random

import pytest
from library import TINY

from mlbt_convlab.config import AugmentationConfig, load_config
from mlbt_convlab.data.augmentation import Augmenter
from mlbt_convlab.data.batches import Batcher
from mlbt_convlab.data.corpus import load_corpus
from mlbt_convlab.data.phrases import phrases
from mlbt_convlab.data.placement import Placer
from mlbt_convlab.data.samples import sample_of
from mlbt_convlab.data.sampling import Sampler, value_source
from mlbt_convlab.data.targets import token_roles
from mlbt_convlab.data.written_turns import TRAINING_FILES, Context, read_written_turns
from mlbt_convlab.dialogue.belief import changed_pairs, is_specific, spelling_key
from mlbt_convlab.dialogue.clock import NUMBER_WORDS
from mlbt_convlab.dialogue.intents import Intent, ValueRole
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model import sequence
from mlbt_convlab.model.inputs import LinkSpan, Observation
from mlbt_convlab.training.start import design

HELD_OUT_FILES = sorted((Path(__file__).parents[2] / "evaluation/held_out_turns").glob("*.txt"))
NOT_WISHES = (ValueRole.EXCLUDED, ValueRole.ASKED, ValueRole.ASIDE)


@pytest.fixture(scope="module")
def config(multiwoz_zip):
    return load_config("default", [*TINY, f"data.dataset={multiwoz_zip}", "data.limit=40"])


@pytest.fixture(scope="module")
def corpus(config):
    return load_corpus(config.data)


@pytest.fixture(scope="module")
def spec(config, corpus):
    spec, _ = design(config, corpus)
    return spec


@pytest.fixture(scope="module")
def written():
    return read_written_turns(TRAINING_FILES)


def augmented(spec, corpus, **rates):
    """Each turn of the corpus before and after augmentation, under several seeds."""
    config = AugmentationConfig(**{"substitution": 0, "improvised": 0, "typos": 0} | rates)
    augment = Augmenter(config, value_source(spec), history=1)
    random = Random(0)
    for dialogue in corpus.train * 4:
        for index in range(len(dialogue)):
            after = sample_of(dialogue, index)
            augment(after, random)
            yield sample_of(dialogue, index), after


def has_words(text, value):
    return bool(re.search(rf"(?<![\w:]){re.escape(value)}(?![\w:])", text))


def is_readable(value, seen):
    """Whether the input spells `value`, in the latest exchange or in what it carries."""
    texts = [seen.history[-1], seen.user, *seen.state.values(), *seen.offered.values()]
    return any(spelling_key(value) in spelling_key(text) for text in texts)


def test_a_renamed_or_swapped_value_is_in_the_input_and_in_both_states(spec, corpus):
    renamed = swapped = 0
    for before, after in augmented(spec, corpus, substitution=1):
        assert after.state.keys() == before.state.keys()
        assert after.seen.state.keys() == before.seen.state.keys()
        for pair in changed_pairs(before.state, after.state):
            old, new = before.state[pair], after.state[pair]
            assert is_readable(new, after.seen), (old, new, after.seen)
            if before.seen.state.get(pair) == old:
                assert after.seen.state[pair] == new
                renamed += 1
            elif has_words(before.seen.user, old):
                assert has_words(after.seen.user, new), (old, new, after.seen)
                swapped += 1
    assert min(renamed, swapped) > 200


def replaced_values(before, after):
    sides = [(before.state, after.state), (before.seen.state, after.seen.state)]
    replaced = []
    for old, new in [*sides, (before.seen.offered, after.seen.offered)]:
        replaced += [old[key] for key in old if old[key] != new[key]]
    return replaced


def test_a_value_that_keeps_its_label_stays_in_the_input(spec, corpus):
    kept = lost = 0
    for before, after in augmented(spec, corpus, substitution=1):
        for pair, value in before.state.items():
            if after.state[pair] != value or not is_specific(value) or not is_readable(value, before.seen):
                continue
            if is_readable(value, after.seen):
                kept += 1
            else:
                # The known gap: "holiday inn" is lost when "express by holiday inn cambridge" is renamed.
                assert any(value in longer for longer in replaced_values(before, after)), (value, before.seen)
                lost += 1
    assert lost < kept / 200


def test_a_synthetic_turn_states_each_change_and_teaches_no_reply(spec, corpus):
    number_names = {str(number): word for word, number in NUMBER_WORDS.items()}
    changes = 0
    for before, after in augmented(spec, corpus, improvised=1):
        if after.example is before.example:
            continue
        assert (after.example.plan, after.example.sentences, after.intents) == (None, [], {})
        for pair in changed_pairs(after.seen.state, after.state):
            value = after.state[pair]
            spellings = [value, number_names.get(value, value), spec.schema.slot(pair[1]).display.get(value, value)]
            assert not is_specific(value) or any(is_readable(one, after.seen) for one in spellings), after.seen
            changes += 1
    assert changes > 300


def test_a_batch_depends_on_its_step_alone_and_leaves_the_corpus_as_it_was(spec, corpus):
    original = deepcopy(corpus.train)
    batcher = Batcher(spec, corpus.train, corpus.tables, training=True)
    first = batcher.batch(3)
    for step in range(2 * batcher.steps_per_epoch):
        batcher.batch(step)
    again = batcher.batch(3)
    assert [ids.tolist() for ids in again.inputs] == [ids.tolist() for ids in first.inputs]
    assert again.understanding.roles.tolist() == first.understanding.roles.tolist()
    assert corpus.train == original


def test_every_written_line_has_known_labels_domains_and_placeholders(written, spec):
    schema = spec.schema
    slots = set().union(*schema.slots.values())
    held_out = read_written_turns(HELD_OUT_FILES)
    assert (len(TRAINING_FILES), len(HELD_OUT_FILES)) == (26, 1)
    assert not {path.name for path in TRAINING_FILES} & {path.name for path in HELD_OUT_FILES}
    for turns in (written, held_out):
        assert set().union(*(turn.intents for turn in turns)) == set(Intent)
        assert {turn.context for turn in turns} == set(Context)
        for turn in turns:
            assert turn.domain in (*schema.domains, "venue", "any"), turn
            assert turn.intents or turn.columns, turn
            for name in (*turn.columns, *(placeholder.name for placeholder in turn.placeholders)):
                assert slots.intersection(phrases().slot_names.get(name, [name])), turn


@pytest.mark.parametrize(
    "line",
    [
        "start | any | greet",
        "begun | any | greet | hello",
        "start | any | wave | hello",
        "start | hotel | search | in the {area:never}",
        "start | hotel | search | in the {area",
    ],
)
def test_a_malformed_line_is_named(tmp_path, line):
    (tmp_path / "writer.txt").write_text(f"start | any | greet | hello\n{line}\n")
    with pytest.raises(MLBTError, match="writer.txt, line 2"):
        read_written_turns([tmp_path / "writer.txt"])


def test_a_written_turns_spans_cover_its_values_and_only_wishes_enter_the_state(written, spec, corpus):
    placer, random = Placer(written, corpus.train, value_source(spec)), Random(0)
    changes = 0
    for placement in placer.placements(len(written), random):
        sample = placer.sample(placement, random)
        text = sample.seen.user
        # A remark in passing may be joined to the turn.
        placeholders = [one for one in placement.turn.placeholders if one.role not in (ValueRole.ASIDE, None)]
        spans = [span for span in sample.roles if span.role not in (ValueRole.ASIDE, None)]
        assert [span.role for span in spans] == [placeholder.role for placeholder in placeholders]
        assert len(sample.roles) >= len(placement.turn.placeholders)
        assert all(sample.intents[intent] for intent in placement.turn.intents), placement.turn
        wished = set()
        for placeholder, span in zip(placeholders, spans, strict=True):
            words = text[span.start : span.end]
            assert words == words.strip() != "", placement.turn
            if span.role not in NOT_WISHES:
                wished |= {words, placeholder.value, str(NUMBER_WORDS.get(words))}
        for pair in changed_pairs(sample.seen.state, sample.state):
            if value := sample.state.get(pair):
                short = spec.schema.lexicon.without_ending(value)
                displayed = spec.schema.slot(pair[1]).display.get(value, value)
                assert wished & {value, short, displayed}, (text, pair, value)
                changes += 1
    assert changes > 3000


def test_each_token_of_a_value_gets_its_role_and_no_other_token_does(spec, corpus, tmp_path):
    (tmp_path / "one.txt").write_text("start | restaurant | search | {food} food, NOT in the {area:not}, at {time:ask}")
    placer, random = Placer(read_written_turns([tmp_path / "one.txt"]), corpus.train, value_source(spec)), Random(0)
    for placement in placer.placements(50, random):
        sample = placer.sample(placement, random)
        encoded = spec.encoder.encode(sample.seen)
        roles = token_roles(sample, encoded)
        for span in sample.roles:
            role = list(ValueRole).index(span.role)
            tokens = [token for token, found in zip(encoded.tokens, roles, strict=True) if found == role]
            assert tokens == spec.encoder.ids(sample.seen.user[span.start : span.end])
        assert sample.state["restaurant", "food"] in sample.seen.user
        assert {at for at, role in enumerate(roles) if role != sequence.IGNORED} == encoded.user_spans.keys()


def linked_tokens(spec, encoded, segment):
    labels = sequence.link_labels(spec.schema)
    rows = zip(encoded.tokens, encoded.segments, encoded.links, strict=True)
    return [(token, labels[link]) for token, part, link in rows if link and part == segment]


def test_link_ids_fall_on_the_tokens_of_the_linked_words(spec, corpus):
    sampler = Sampler(spec, corpus.train, corpus.tables, training=False)
    links = 0
    for unit in sampler.units:
        (sample,) = sampler.samples(unit, Random(0))
        seen, encoded = sample.seen, spec.encoder.encode(sample.seen)
        sides = [(sequence.USER, seen.user, seen.user_links), (sequence.HISTORY, seen.history[-1], seen.system_links)]
        for segment, text, spans in sides:
            expected = []
            for start, end, label in sorted(spans):
                expected += [(token, label) for token in spec.encoder.ids(text[start:end])]
            assert linked_tokens(spec, encoded, segment) == expected, text
            links += len(spans)
        assert linked_tokens(spec, encoded, sequence.STATE) == []
    assert links > 200


def test_links_stay_on_their_tokens_when_the_history_is_cut(spec):
    system = "north " + "the " * 200 + "south please"
    links = [LinkSpan(0, 5, "hotel: area"), LinkSpan(len(system) - 12, len(system) - 7, "hotel: area")]
    encoded = spec.encoder.encode(Observation({}, [], {}, "", [system], "yes", system_links=links))
    assert linked_tokens(spec, encoded, sequence.HISTORY) == [(*spec.encoder.ids("south"), "hotel: area")]
