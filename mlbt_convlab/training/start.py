"""From a configuration and a corpus to the model that training starts with."""

import torch
from tokenizers import Tokenizer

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


def _tokenizer(config: Config, corpus: Corpus) -> Tokenizer:
    """That of the model to start from, or else one of the training split's words."""
    if config.training.init_from:
        return read_spec(bundle_folder(config.training.init_from)).tokenizer
    if config.network.pretrained:
        return read_tokenizer(pretrained_file(config.network.pretrained, "tokenizer.json"))
    texts: list[str] = []
    for dialogue in corpus.train:
        for example in dialogue:
            texts += [example.system_utterance, example.user, *filled(example.state).values()]
    # A word must occur twice to be kept.
    return word_tokenizer(texts + [NO_VALUE, DONTCARE] * 2)


def _without_generator(config: Config) -> Config:
    network = config.network.model_copy(update={"generator_layers": 0})
    return config.model_copy(update={"network": network})


def design(config: Config, corpus: Corpus) -> tuple[ModelSpec, str | None]:
    """The spec for what `corpus` supports, and a note if that is less than `config` asks."""
    tokenizer = _tokenizer(config, corpus)
    encoder = InputEncoder(config, corpus.schema, tokenizer)
    vocabulary = build_vocabulary(corpus, encoder, config)
    lacks_plans = config.network.policy and not vocabulary.plans
    note = None
    if config.network.generator_layers and (lacks_plans or not vocabulary.words):
        lack = "no system turns to learn from" if corpus.tables else "no database"
        note = f"The dataset has {lack}, so only the tracker is trained."
        config = _without_generator(config)
    return ModelSpec(config, corpus.schema, vocabulary, tokenizer), note


def starting_network(spec: ModelSpec) -> Network:
    """A seeded network, with the weights of the bundle or the pretrained encoder that `spec` names."""
    config = spec.config
    torch.manual_seed(config.training.seed)
    network = build_network(spec)
    if config.training.initialisation == "xavier":
        for parameter in network.parameters():
            if parameter.dim() > 1:
                torch.nn.init.xavier_uniform_(parameter)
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
