"""A config is read as it was meant, or refused in one short line."""

import itertools

import pytest

from mlbt_convlab.config import Config, load_config, named_configs, saved_config
from mlbt_convlab.errors import MLBTError


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        return load_config(str(tmp_path / "mine.yaml"), overrides)

    return load


def refusal(read, *arguments):
    with pytest.raises(MLBTError) as raised:
        read(*arguments)
    (line,) = str(raised.value).splitlines()
    assert len(line) < 600
    return line


def numeric_keys(section, prefix=""):
    keys = []
    for name, value in section.items():
        if isinstance(value, dict):
            keys += numeric_keys(value, f"{prefix}{name}.")
        elif type(value) in (int, float):
            keys.append(prefix + name)
    return keys


NUMERIC_KEYS = [*numeric_keys(Config().model_dump()), "data.limit", "training.max_steps", "training.max_minutes"]


def alias_bomb(holder, levels):
    """YAML whose every level is nine of the one before. `holder` gives a level's value from its nine aliases."""
    lines = ["l0: &l0 {seed: 1}"]
    for level in range(1, levels):
        lines.append(f"l{level}: &l{level} {holder([f'*l{level - 1}'] * 9)}")
    return "\n".join(lines) + "\n"


def as_list(aliases):
    return f"[{', '.join(aliases)}]"


def as_mapping(aliases):
    return "{" + ", ".join(f"k{at}: {alias}" for at, alias in enumerate(aliases)) + "}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_as_people_save_it_reads_like_a_clean_one(load, encoding):
    config = load("# café\r\nnetwork:\r\ntraining:\r\n  learning_rate: 3e-4\r\n", encoding=encoding)
    assert config == load_config("default", ["training.learning_rate=0.0003"])


def test_overrides_win_over_the_file_and_the_file_over_its_parent(load):
    config = load("extends: mlbt-paper\ntraining: {seed: 1, epochs: 2}", "training.seed=3", "training.seed=4")
    assert (config.training.seed, config.training.epochs) == (4, 2)
    assert config.network == load_config("mlbt-paper").network != Config().network


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("training: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("training: {seed: 1}\ntraining: {epochs: 2}", "'training' appears twice"),
        ("training: {seed: 1}\n---\ntraining: {seed: 2}", "not valid YAML"),
        ("", "it is empty"),
        ("extends: mine.yaml", "extends itself"),
        ("extends: [default]", "extends must be the name of one config"),
        ("training: &self {loss_weights: *self}", "unknown key 'training.loss_weights.loss_weights'"),
        ("training: {seed: " + "9" * 5000 + "}", "not valid YAML"),
        ("network: {width: 250}", "a multiple of its number of heads"),
        ("inputs: {previous_state: none}", "the change gate needs"),
        ("data: {conventions: sgd}", "'inferred' or 'multiwoz'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_config_runs_no_code_and_loses_no_setting(load, text, cause):
    assert cause in refusal(load, text)


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("{a: ", "}")])
def test_deep_nesting_gives_one_line(load, opening, closing):
    nested = opening * 500 + closing * 500
    assert "nested too deeply" in refusal(load, f"training: {nested}")
    assert "nested too deeply" in refusal(load_config, "default", [f"training.seed={nested}"])


@pytest.mark.parametrize("holder", [as_list, as_mapping])
@pytest.mark.parametrize("use", ["", "training: *l29", "data: {teachers: *l29}", "extends: *l29"])
def test_an_alias_bomb_is_not_expanded(load, holder, use):
    assert "mine.yaml" in refusal(load, alias_bomb(holder, 30) + use)


def test_every_number_has_bounds():
    assert len(NUMERIC_KEYS) > 40
    for key, value in itertools.product(NUMERIC_KEYS, ["-1", "1e30", "9" * 30, ".nan", "nan", ".inf", "many"]):
        assert f"{key}: " in refusal(load_config, "default", [f"{key}={value}"]), value


@pytest.mark.parametrize("name", named_configs())
def test_a_shipped_config_is_the_same_once_saved(name):
    config = load_config(name)
    assert saved_config(config.model_dump(), 2, name) == config
