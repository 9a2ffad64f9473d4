"""From a configuration and a corpus to the model that training starts with."""

import torch

from mlbt_convlab.config import Config
from mlbt_convlab.data.examples import Corpus
from mlbt_convlab.data.vocabulary import NO_VALUE, build_vocabulary
from mlbt_convlab.dialogue.belief import DONTCARE, filled
from mlbt_convlab.model import sequence
from mlbt_convlab.model.bundle import ModelSpec, read_spec, read_tokenizer
from mlbt_convlab.model.inputs import InputEncoder, word_tokenizer
from mlbt_convlab.model.network import Network
from mlbt_convlab.model.weights import build_network
from mlbt_convlab.training.pretrained import describe_markers, load_pretrained, pretrained_file
from mlbt_convlab.training.transfer import bundle_folder, transfer


def design(config: Config, corpus: Corpus) -> tuple[ModelSpec, str | None]:
    """The spec for what the data supports, and a note if that is less than the configuration asks."""
    examples = [example for dialogue in corpus.train for example in dialogue]
    if config.training.init_from:
        tokenizer = read_spec(bundle_folder(config.training.init_from)).tokenizer
    elif config.network.pretrained:
        tokenizer = read_tokenizer(pretrained_file(config.network.pretrained, "tokenizer.json"))
    else:
        texts = [
            text
            for example in examples
            for text in (example.system_utterance, example.user, *filled(example.state).values())
        ]
        tokenizer = word_tokenizer([*texts, *[NO_VALUE, DONTCARE] * 2])
    vocabulary = build_vocabulary(corpus, InputEncoder(config, corpus.schema, tokenizer), config.data.min_word_count)
    note = None
    if config.network.generator_layers and not (vocabulary.words and (vocabulary.plans or not config.network.policy)):
        lack = "no system turns to learn from" if corpus.tables else "no database"
        note = f"The dataset has {lack}, so only the tracker is trained."
        config = config.model_copy(update={"network": config.network.model_copy(update={"generator_layers": 0})})
    return ModelSpec(config, corpus.schema, vocabulary, tokenizer), note


def starting_network(spec: ModelSpec) -> Network:
    config = spec.config
    torch.manual_seed(config.training.seed)
    network = build_network(spec)
    if config.training.init_from:
        folder = bundle_folder(config.training.init_from)
        parent = read_spec(folder)
        transfer(network, spec, folder, parent)
        if config.network.pretrained:
            describe_markers(network.encoder, spec, sequence.markers(parent.schema))
    elif config.network.pretrained:
        load_pretrained(network.encoder, config.network.pretrained)
        describe_markers(network.encoder, spec)
    return network
