"""The YAML configuration of a model and its training. docs/configuration.md describes each key."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_bytes

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]
Rate = Annotated[float, Field(ge=0, le=10)]
Duration = Annotated[float, Field(ge=0, le=1e9)]
Depth = Annotated[int, Field(ge=0, le=128)]
Width = Annotated[int, Field(gt=0, le=65536)]
Length = Annotated[int, Field(gt=0, le=500)]
Size = Annotated[int, Field(gt=0, le=10**9)]
TrackerSource = Literal["self", "context", "history", "state", "user"]
ReplySource = Literal["self", "context", "history", "user", "slots", "database"]

_IMPLIED_BY_FORMAT_1: dict[str, Any] = {
    "data": {"conventions": "multiwoz"},
    "network": {"link_features": False, "understanding": False},
    "training": {"augmentation": {"written": 0, "link_noise": 0}},
}


class Section(BaseModel):
    """A part of the configuration. It is immutable, and refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class InputConfig(Section):
    """What the encoder reads beside the user's turn."""

    history: Size | None = 1
    history_tokens: Size = 96
    previous_state: Literal["pairs", "paper", "none"] = "pairs"
    offered_names: bool = True
    last_domain: bool = True


class NetworkConfig(Section):
    """The network's parts and their sizes."""

    encoder: Literal["transformer", "embedding", "recurrent"] = "transformer"
    pretrained: str | None = "sentence-transformers/all-MiniLM-L6-v2"
    encoder_width: Width = 384
    encoder_layers: Annotated[Depth, Field(gt=0)] = 6
    encoder_heads: Width = 12
    width: Width = 256
    heads: Width = 8
    feed_forward_width: Width = 512
    feed_forward_per_block: bool = False
    dropout: Share = 0.1
    inner_dropout: Share = 0.0
    slot_layers: Depth = 1
    slot_blocks: list[TrackerSource] = ["self", "context"]
    domain_layers: Depth = 1
    domain_blocks: list[TrackerSource] = ["self", "context"]
    joint_layers: Depth = 1
    joint_blocks: list[TrackerSource] = ["self", "context"]
    fusion: Literal["product", "sum"] = "product"
    pair_embeddings: bool = True
    learn_slot_embeddings: bool = True
    gate: Literal["change", "progressive", "none"] = "change"
    previous_gate: Literal["smoothed", "raw", "none"] = "smoothed"
    copy_values: bool = True
    detached_heads: list[Literal["requests", "user_acts"]] = []
    link_features: bool = True
    understanding: bool = True
    policy: bool = True
    generator_layers: Depth = 2
    generator_blocks: list[ReplySource] = ["self", "context"]

    @model_validator(mode="after")
    def _fits_together(self) -> "NetworkConfig":
        if self.width % self.heads or self.encoder_width % self.encoder_heads or self.width % 2:
            raise ValueError("each width must be even and a multiple of its number of heads")
        if self.pretrained and self.encoder != "transformer":
            raise ValueError("only the transformer encoder can be pretrained; set pretrained to null")
        return self


class AugmentationConfig(Section):
    """How often each augmentation is applied."""

    substitution: Share = 0.25
    improvised: Share = 0.12
    written: Rate = 0.4
    link_noise: Share = 0.06
    typos: Share = 0.1
    blanking: Share = 0.03


class LossWeights(Section):
    """The weight of each part of the loss."""

    gate: Weight = 1.0
    values: Weight = 1.0
    requests: Weight = 0.5
    user_acts: Weight = 0.25
    intents: Weight = 1.0
    roles: Weight = 0.5
    plan: Weight = 0.2
    reply: Weight = 0.05


class TrainingConfig(Section):
    """The run: its length, its optimiser and its validation."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    init_from: str | None = None
    initialisation: Literal["default", "xavier"] = "default"
    epochs: Size = 12
    max_steps: Size | None = None
    max_minutes: Annotated[Duration, Field(gt=0)] | None = None
    batch_size: Width = 48
    learning_rate: Rate = 1e-3
    encoder_learning_rate: Rate = 2e-4
    weight_decay: Rate = 0.01
    schedule: Literal["linear", "inverse_sqrt"] = "linear"
    warmup: Annotated[float, Field(gt=0, lt=1)] = 0.06
    label_smoothing: Share = 0.0
    loss_weights: LossWeights = LossWeights.model_construct()
    augmentation: AugmentationConfig = AugmentationConfig.model_construct()
    select_by: Literal["joint_accuracy", "loss"] = "joint_accuracy"
    validations: Width = 4
    checkpoint_seconds: Duration = 120
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    loader_workers: Depth = 0


class DataConfig(Section):
    """The data, and how it is prepared."""

    dataset: str = "multiwoz21"
    labels: str | None = None
    tracker_extra: list[str] = []
    teachers: list[str] = []
    limit: Size | None = None
    replies: Literal["grounded", "matched"] = "grounded"
    conventions: Literal["inferred", "multiwoz"] = "inferred"
    min_word_count: Size = 4


class DecodingConfig(Section):
    """How values and replies are decoded."""

    beam_size: Length = 1
    length_penalty: Rate = 1.0
    max_value_tokens: Length = 16
    max_reply_words: Length = 60
    move_threshold: Share = 0.31


class Config(Section):
    """The whole configuration."""

    data: DataConfig = DataConfig.model_construct()
    inputs: InputConfig = InputConfig.model_construct()
    network: NetworkConfig = NetworkConfig.model_construct()
    training: TrainingConfig = TrainingConfig.model_construct()
    decoding: DecodingConfig = DecodingConfig.model_construct()

    @model_validator(mode="after")
    def _fits_together(self) -> "Config":
        if self.network.gate == "change" and self.inputs.previous_state == "none":
            raise ValueError("the change gate needs inputs.previous_state")
        if self.network.policy and self.network.generator_layers and self.data.replies == "matched":
            raise ValueError("the policy head needs data.replies to be 'grounded'")
        return self


def _describe(problem: Any) -> str:
    path = [str(part) for part in problem["loc"]]
    if problem["type"] != "extra_forbidden":
        return f"{'.'.join(path) or 'the configuration'}: {problem['msg'].removeprefix('Value error, ')}"
    section: Any = Config
    for name in path[:-1]:
        section = section.model_fields[name].annotation
    return f"unknown key '{'.'.join(path)}'; the keys there are {', '.join(section.model_fields)}"


def parse_config(settings: Any, source: object) -> Config:
    """Validate `settings`. An error names `source` and the key."""
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise MLBTError(f"{source}: {_describe(error.errors()[0])}") from error


def saved_config(settings: Any, format_version: int, source: object) -> Config:
    """The configuration in a bundle or a checkpoint. Keys that its format lacks get the values that it implied."""
    if format_version == 1 and isinstance(settings, dict):
        settings = _merged(_IMPLIED_BY_FORMAT_1, settings)
    return parse_config(settings, source)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        is_section = isinstance(base.get(key), dict) and isinstance(value, dict | None)
        merged[key] = _merged(base[key], value or {}) if is_section else value
    return merged


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which plain YAML resolves by dropping the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise yaml.YAMLError(f"the key '{repeated[0]}' appears twice")
        return super().construct_mapping(node, deep)


def _parse_yaml(content: bytes | str, source: object) -> Any:
    try:
        return yaml.load(content, _Loader)
    except RecursionError as error:
        raise MLBTError(f"{source} is nested too deeply to be a configuration") from error
    except (yaml.YAMLError, ValueError) as error:
        raise MLBTError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from error


def named_configs() -> dict[str, Path]:
    """The shipped configurations: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def _read_settings(name: str, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    path = (seen[-1].parent if seen else Path()) / name
    if not path.is_file():
        if name not in named_configs():
            raise MLBTError(f"There is no config file '{name}'; the named configs are {', '.join(named_configs())}")
        path = named_configs()[name]
    if path.resolve() in seen:
        raise MLBTError(f"{path} extends itself")
    settings = _parse_yaml(read_bytes(path), path)
    if not isinstance(settings, dict):
        raise MLBTError(f"{path} must hold sections such as 'training:', but it is empty or a bare value")
    parent = settings.pop("extends", None)
    if not isinstance(parent, str | None):
        raise MLBTError(f"{path}: extends must be the name of one config")
    return _merged(_read_settings(parent, (*seen, path.resolve())) if parent else Config().model_dump(), settings)


def load_config(name: str = "default", overrides: Iterable[str] = ()) -> Config:
    """Read a file or a named config, then apply `section.key=value` overrides."""
    settings = _read_settings(name)
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise MLBTError(f"--set takes key=value, not '{override}'")
        change = _parse_yaml(text, f"The value of {key}")
        for part in reversed(key.strip().split(".")):
            change = {part: change}
        settings = _merged(settings, change)
    return parse_config(settings, name)
