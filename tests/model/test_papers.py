"""Each mechanism of the two papers, against its equation."""

import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from library import TINY

from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.config import load_config, named_configs
from mlbt_convlab.dialogue.schema import Schema
from mlbt_convlab.model import sequence
from mlbt_convlab.model.attention import Attention, mask_bias
from mlbt_convlab.model.dropout import Dropout
from mlbt_convlab.model.graphs import graphs
from mlbt_convlab.model.inputs import InputEncoder, Observation, word_tokenizer
from mlbt_convlab.model.network import Network
from mlbt_convlab.model.search import beam_search, greedy
from mlbt_convlab.model.tracker import progress, progress_through
from mlbt_convlab.training.stepping import rate_factor

TRACKED = {"hotel": ["area", "stars"], "train": ["day"], "museum": ["area"]}
SCHEMA = Schema(slots=TRACKED, tracked=TRACKED, requestable={"hotel": ["area"]})
TOKENS = torch.tensor([[2, 5, 6, 7, 3, 8, 9, 3]])
SEGMENTS = torch.tensor([[sequence.STATE] * 2 + [sequence.HISTORY] * 3 + [sequence.USER] * 3])
POSITIONS = torch.arange(8)[None]
LINKS = torch.tensor([[0, 0, 0, 1, 0, 0, 2, 0]])


def build(name, *changes):
    torch.manual_seed(0)
    config = load_config(name, [*TINY, *changes]).network
    words = ["<pad>", "<unk>", "<s>", "</s>", "a", "b", "[name]"]
    return Network(
        config,
        SCHEMA,
        word_count=12,
        value_tokens=[1, 2, 3, 4, 5],
        reply_words=words,
        system_acts=["[name]", "bye"],
        feature_count=2,
        role_count=0,
    ).eval()


def close(one, other):
    return torch.allclose(one, other, atol=1e-5)


def test_attention_is_equations_1_and_2():
    attention, queries, source = Attention(8, 2), torch.randn(1, 3, 8), torch.randn(1, 5, 8)
    q, k, v = attention.query(queries[0]), attention.key(source[0]), attention.value(source[0])
    heads = [(q[:, at : at + 4] @ k[:, at : at + 4].T / 2).softmax(1) @ v[:, at : at + 4] for at in (0, 4)]
    assert close(attention(queries, *attention.keys_values(source), None)[0], attention.output(torch.cat(heads, 1)))


def test_the_papers_layers_have_four_three_and_five_blocks():
    network = build("mlbt-paper")
    stacks = [network.tracker.slot_level, network.tracker.domain_level, network.tracker.joint, network.generator.stack]
    assert [[block.source for block in stack.blocks] for stack in stacks] == [
        ["self", "history", "state", "user"] * 4,
        ["self", "history", "user"] * 4,
        ["self"],
        ["self", "history", "user", "slots", "database"] * 4,
    ]
    assert [sum(block.feed_forward is not None for block in stack.blocks) for stack in stacks] == [4, 4, 1, 4]


def test_the_papers_dropout_reaches_the_attention_weights_and_the_inside_of_the_feed_forward_layers():
    block = build("mlbt-paper", "network.dropout=0").tracker.joint.blocks[0].train()
    features = torch.randn(1, 9, 48)
    keys, values = block.attention.keys_values(features)
    assert not close(block.attention(features, keys, values, None), block.attention(features, keys, values, None))
    assert not close(block.feed_forward(features), block.feed_forward(features))


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    thinned = Dropout(share)(torch.ones(301, 333))
    assert (thinned == 0).float().mean().item() == pytest.approx(share, abs=0.01)
    assert thinned.mean().item() == pytest.approx(1, abs=0.01)


def test_trimming_the_sources_for_training_changes_nothing():
    network = build("mlbt-paper", "network.dropout=0", "network.inner_dropout=0")
    segments = torch.cat([SEGMENTS, SEGMENTS.roll(-1).sort().values, torch.tensor([[1, 2, 3, 3, 3, 0, 0, 0]])])
    inputs = TOKENS.repeat(3, 1), segments, POSITIONS.repeat(3, 1), LINKS.repeat(3, 1)
    assert close(network.eval().read(*inputs)[1].slots, network.train().read(*inputs)[1].slots)


def test_the_previous_state_follows_the_papers_template():
    tokenizer = word_tokenizer(["north 4 monday"] * 2)
    encoder = InputEncoder(load_config("mlbt-paper"), SCHEMA, tokenizer)
    state = {("hotel", "area"): "north", ("hotel", "stars"): "4", ("train", "day"): "monday"}
    encoded = encoder.encode(Observation(state, [("hotel", "area")], {}, "", [""], ""))
    names = [tokenizer.id_to_token(at) for at in range(encoder.word_count)] + sequence.markers(SCHEMA)
    assert [names[token] for token in encoded.tokens[1 : encoded.segments.count(sequence.STATE)]] == [
        *["north", "inform area", "4", "inform stars", "request area", "domain hotel"],
        *["monday", "inform day", "domain train"],
    ]
    assert encoded.positions[encoded.segments.index(sequence.USER)] == 0


def test_the_domain_level_does_not_see_the_previous_state_and_the_slot_level_does():
    network, other = build("mlbt-paper"), TOKENS.clone()
    other[0, 1] = 10
    one, two = (network.read(tokens, SEGMENTS, POSITIONS, LINKS)[1] for tokens in (TOKENS, other))
    assert close(one.domain, two.domain) and not close(one.slots, two.slots)


@pytest.mark.parametrize("name", ["default", "mlbt-paper", "pro-dst"])
def test_padding_changes_nothing(name):
    network = build(name)
    padded = (torch.nn.functional.pad(array, (0, 3)) for array in (TOKENS, SEGMENTS, POSITIONS, LINKS))
    assert close(network.read(TOKENS, SEGMENTS, POSITIONS, LINKS)[1].slots, network.read(*padded)[1].slots)


@pytest.mark.parametrize(("name", "reads_links"), [("default", True), ("mlbt-paper", False), ("pro-dst", False)])
def test_only_our_own_design_reads_links_and_has_the_understanding_heads(name, reads_links):
    network = build(name)
    if reads_links:
        torch.nn.init.normal_(network.encoder.links.weight)
    _, linked = network.read(TOKENS, SEGMENTS, POSITIONS, LINKS)
    _, changed = network.read(TOKENS, SEGMENTS, POSITIONS, LINKS.flip(1))
    assert close(linked.slots, changed.slots) != reads_links
    assert (network.understanding is not None) == reads_links


def test_fusion_and_joint_attention_equal_the_masked_grid_of_all_domains_and_slots():
    tracker = build("mlbt-paper").tracker
    slots, domains = torch.randn(1, len(SCHEMA.slot_tokens), 48), torch.randn(1, len(SCHEMA.domains), 48)
    grid = (domains[:, :, None] * slots[:, None]).flatten(1, 2)
    pairs = [(d, f"inform {s}") for d, s in SCHEMA.pairs] + [(d, f"request {s}") for d, s in SCHEMA.request_pairs]
    cells = [list(itertools.product(SCHEMA.domains, SCHEMA.slot_tokens)).index(pair) for pair in pairs]
    applicable = torch.tensor([[cell in cells for cell in range(grid.size(1))]])
    assert close(
        tracker.joint(grid, [], mask_bias(applicable))[0][:, cells], tracker.joint(tracker.fuse(slots, domains), [])[0]
    )


@pytest.mark.parametrize("name", ["default", "mlbt-paper"])
def test_the_generator_is_causal_and_its_cache_changes_nothing(name):
    network, words = build(name), torch.tensor([[2, 4, 6, 5, 4]])
    steps, (memory, tracked) = graphs(network), network.read(TOKENS, SEGMENTS, POSITIONS, LINKS)
    domain, plan = torch.tensor([0]), torch.ones(1, 2)
    _, *projected = steps["plan"](memory, SEGMENTS, tracked.slots, torch.tensor([[0, 3, 5]]), domain, plan)
    whole = network.generator(words, network.domains(domain), plan, projected)
    changed = network.generator(torch.tensor([[2, 4, 6, 4, 5]]), network.domains(domain), plan, projected)
    assert close(whole[:, :3], changed[:, :3]) and not close(whole[:, 3], changed[:, 3])
    cache = [torch.zeros(1, 2, 0, 24)] * (2 * network.config.generator_layers)
    for at in range(5):
        pending = torch.tensor([[float(at < 2), 0]])
        scores, *cache = steps["write"](words[:, at], torch.tensor([at]), domain, plan, pending, *projected, *cache)
        assert close(scores, whole[:, at].log_softmax(1))


def test_the_pointer_has_the_authors_six_buckets():
    pointer_bucket = multiwoz_database().pointer_bucket
    assert [pointer_bucket("hotel", count) for count in (0, 1, 2, 3, 4, 5, 99)] == [0, 1, 2, 3, 4, 5, 5]
    counts = (0, 1, 2, 3, 5, 6, 10, 11, 40, 41)
    assert [pointer_bucket("train", count) for count in counts] == [0, 1, 1, 2, 2, 3, 3, 4, 4, 5]
    assert build("mlbt-paper").pointer(torch.tensor([[0, 3, 5]])).shape == (1, 18, 48)


@pytest.mark.parametrize("step", [1, 6000, 12000, 52680])
def test_the_schedule_is_vaswanis(step):
    config = load_config("mlbt-paper").training
    expected = 256**-0.5 * min(step**-0.5, step * 12000**-1.5)
    assert config.learning_rate * rate_factor(config, step / 52680) == pytest.approx(expected, rel=0.01)


def test_the_progressive_gate_averages_with_the_softmax_of_the_last_turn():
    outputs = torch.randn(5, 4, 3)
    final = progress_through(outputs, [0, 1, 2, 0, 1], "smoothed")
    for row in (1, 2, 4):
        assert close(final[row], (final[row - 1].softmax(1) + outputs[row]) / 2)
    assert close(final[3], (1 / 3 + outputs[3]) / 2)
    assert close(progress(final[0], outputs[1], "raw"), (final[0] + outputs[1]) / 2)
    assert close(progress(final[0], outputs[1], "none"), outputs[1])


def test_the_pointer_generator_is_one_distribution_over_its_vocabulary_and_the_input():
    network = build("pro-dst")
    decoder, (memory, tracked) = network.values, network.read(TOKENS, SEGMENTS, POSITIONS, LINKS)
    mixture = decoder(tracked.slots[:, 0], tracked.slots[:, 0], torch.tensor([[2]]), torch.tensor([0]), memory, TOKENS)
    chances = torch.cat([decoder.probability(mixture, torch.tensor([[token]]), TOKENS)[0] for token in range(12)])
    assert chances.sum().item() == pytest.approx(1) and chances[9] > 0 and chances[11] == 0
    token, chance = decoder.likeliest(mixture, TOKENS)
    assert (token.item(), chance.item()) == (chances.argmax().item(), pytest.approx(chances.max().item()))


def test_fixed_domain_and_slot_embeddings_get_no_gradient():
    network = build("pro-dst-fixed-embeddings")
    memory = network.encoder(TOKENS, SEGMENTS, POSITIONS, LINKS)
    network.tracker(
        network.encoder.marker_features(), network.text_sources(memory, SEGMENTS)
    ).gate.square().sum().backward()
    gradient = network.encoder.markers.weight.grad
    assert not gradient[network.tracker.slot_markers].any() and gradient[network.tracker.pair_markers].any()


@given(st.integers(0, 10_000), st.sampled_from([0.0, 1.0]))
def test_a_wide_beam_finds_the_best_sequence_that_ends(seed, penalty):
    length, end = 4, 0
    table = np.log(np.random.default_rng(seed).dirichlet(np.ones(3), (2, length + 1, 3)))

    def step(tokens, state):
        return table[state[0], state[1], tokens], [state[0], state[1] + 1]

    def score(row, words):
        steps = enumerate(itertools.pairwise([1, *words, end]))
        return sum(table[row, at, before, token] for at, (before, token) in steps) + penalty * len(words)

    every = [list(words) for size in range(length + 1) for words in itertools.product((1, 2), repeat=size)]
    assert beam_search(step, [np.arange(2), np.zeros(2, int)], 1, end, length, 100, penalty) == [
        max(every, key=lambda words: score(row, words)) for row in range(2)
    ]


def test_greedy_search_follows_each_row_to_its_own_end():
    written = np.array([[5, 0, 9, 9], [6, 7, 8, 4]])

    def step(tokens, state):
        return written[state[0], state[1]], [state[0], state[1] + 1]

    assert greedy(step, [np.arange(2), np.zeros(2, int)], 1, 0, 3) == [[5], [6, 7, 8]]


@pytest.mark.parametrize("name", named_configs())
def test_every_shipped_config_builds_a_network_that_runs(name):
    assert build(name).read(TOKENS, SEGMENTS, POSITIONS, LINKS)[1].slots.isfinite().all()
