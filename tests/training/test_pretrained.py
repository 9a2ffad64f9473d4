"""A BERT-style folder loads into the encoder, which then computes what torch's own transformer layers do."""

import pytest
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import nn

from mlbt_convlab.data.corpus import load_corpus
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.state import DialogueState
from mlbt_convlab.engine import Engine, Exchange
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.model import sequence
from mlbt_convlab.model.torch_runtime import TorchRuntime
from mlbt_convlab.training.start import design, starting_network

WIDTH, HEADS = 32, 2
WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] i need a small large room on the ground upper floor none hello . ?".split()


class Reference(nn.Module):
    """BERT, from torch's layers, with random weights."""

    def __init__(self):
        super().__init__()
        self.word, self.position, self.token_type = (nn.Embedding(rows, WIDTH) for rows in (len(WORDS), 512, 2))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0, "gelu", 1e-12, batch_first=True) for _ in range(3)
        )
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.4)

    def with_berts_names(self):
        modules = {
            "embeddings.word_embeddings": self.word,
            "embeddings.position_embeddings": self.position,
            "embeddings.token_type_embeddings": self.token_type,
            "embeddings.LayerNorm": self.norm,
            "pooler.dense": nn.Linear(WIDTH, WIDTH),
        }
        tensors = {}
        for number, layer in enumerate(self.layers):
            prefix = f"encoder.layer.{number}"
            modules[f"{prefix}.attention.output.dense"] = layer.self_attn.out_proj
            modules[f"{prefix}.attention.output.LayerNorm"] = layer.norm1
            modules[f"{prefix}.intermediate.dense"] = layer.linear1
            modules[f"{prefix}.output.dense"] = layer.linear2
            modules[f"{prefix}.output.LayerNorm"] = layer.norm2
            for at, part in enumerate(["query", "key", "value"]):
                tensors[f"{prefix}.attention.self.{part}.weight"] = layer.self_attn.in_proj_weight.chunk(3)[at]
                tensors[f"{prefix}.attention.self.{part}.bias"] = layer.self_attn.in_proj_bias.chunk(3)[at]
        for name, module in modules.items():
            tensors |= module.state_dict(prefix=f"{name}.")
        return {name: tensor.detach().clone() for name, tensor in tensors.items()}


def original_name(name):
    """As in the first BERT checkpoints."""
    return "bert." + name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta")


@pytest.fixture
def reference():
    torch.manual_seed(0)
    return Reference()


@pytest.fixture
def start(reference, tiny_config, tmp_path):
    def start(*changes, rename=str):
        tokenizer = Tokenizer(models.WordPiece({word: at for at, word in enumerate(WORDS)}, unk_token="[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.save(str(tmp_path / "tokenizer.json"))
        tensors = {rename(name): tensor for name, tensor in reference.with_berts_names().items()}
        save_file(tensors, tmp_path / "model.safetensors")
        config = tiny_config(f"network.pretrained={tmp_path}", "network.encoder_layers=2", "data.limit=3", *changes)
        corpus = load_corpus(config.data)
        spec, _ = design(config, corpus)
        return spec, starting_network(spec).eval(), corpus

    return start


@pytest.mark.parametrize("rename", [str, original_name])
def test_the_encoder_computes_the_first_layers_of_the_pretrained_model(start, reference, rename):
    spec, network, corpus = start(rename=rename)
    inputs, outputs = [], []
    network.encoder.register_forward_pre_hook(lambda _, given: inputs.append(given))
    network.encoder.layers[-1].register_forward_hook(lambda _, given, output: outputs.append(output))
    engine = Engine(spec, TorchRuntime(network), Database(corpus.tables, spec.schema))
    exchanges = [Exchange("hello ?", "i need a small room on the upper floor ."), Exchange("", "hello")]
    engine.track([DialogueState(), DialogueState()], exchanges)

    tokens, segments, positions = inputs[0][:3]
    is_padding = segments == sequence.PADDING
    assert is_padding.any()
    table = torch.cat([reference.word.weight, network.encoder.markers.weight])
    token_types = (segments == sequence.USER).long()
    expected = reference.norm(table[tokens] + reference.position(positions) + reference.token_type(token_types))
    for layer in reference.layers[:2]:
        expected = layer(expected, src_key_padding_mask=is_padding)
    torch.testing.assert_close(outputs[0][~is_padding], expected[~is_padding], rtol=1e-4, atol=1e-4)


def test_a_marker_starts_near_the_words_of_its_name(start, reference):
    spec, network, _ = start()
    marker = network.encoder.markers.weight[sequence.markers(spec.schema).index("room: inform floor")]
    words = reference.word.weight[[WORDS.index("room"), WORDS.index("floor")]]
    torch.testing.assert_close(marker, words.mean(0), rtol=0, atol=0.1)


@pytest.mark.parametrize("change", ["network.encoder_layers=4", "network.encoder_width=16"])
def test_a_model_of_another_size_is_refused(start, change):
    with pytest.raises(MLBTError, match="is not a BERT encoder with the configured"):
        start(change)
