"""The package's shape: what may import what, which code may know MultiWOZ, and what must keep working."""

import ast
import re
import subprocess
import sys

import pytest
from doc_examples import PAGES, ROOT, check_example, examples_in

from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.schema import CHOICE, NAME, REFERENCE, SlotRole, SlotType

PACKAGE = ROOT / "mlbt_convlab"
ORDER = """errors arguments files outputs config dialogue model compat dst policy nlg engine data nlu components
benchmark training cli""".split()
MAY_IMPORT = {
    "convlab": {"compat", "components", "benchmark"},
    "spacy": {"data"},
    "torch": {"model", "compat", "nlu", "benchmark", "training"},
}
MAY_KNOW_MULTIWOZ = {"compat", "benchmark"}
CONVENTIONS = {NAME, REFERENCE, CHOICE, *SlotType, *SlotRole}
"""Words that mean the same in every dataset."""
HOMONYMS = {
    # The training split, and the verb.
    "train": ("cli/", "data/corpus.py", "data/dataset.py", "nlu/training.py", "training/"),
    # The shape of a word, as the saved NLU's vocabulary spells it.
    "postcode": ("nlu/labels.py",),
    # A key of pydantic's errors.
    "type": ("config.py",),
}
ENTRY_POINTS = {PACKAGE / "__init__.py", PACKAGE / "__main__.py"}
MODULES = sorted(set(PACKAGE.rglob("*.py")) - ENTRY_POINTS)


def layer(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(source):
    """The full name of everything that `source` imports, also inside functions."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def forbidden_imports(source, own_layer):
    found = []
    for name in imports(source):
        top, inner, *_ = [*name.split("."), ""]
        is_upward = top == "mlbt_convlab" and inner in ORDER[ORDER.index(own_layer) + 1 :]
        is_heavy = top in MAY_IMPORT and own_layer not in MAY_IMPORT[top]
        if is_upward or is_heavy:
            found.append(name)
    return found


def test_imports_run_one_way():
    assert {layer(path) for path in MODULES} == set(ORDER)
    found = []
    for path in MODULES:
        found += [f"{path}: {name}" for name in forbidden_imports(path.read_text(), layer(path))]
    assert found == []


@pytest.mark.parametrize(
    "source", ["from mlbt_convlab import engine", "def f():\n import os, mlbt_convlab.data.corpus", "import torch.nn"]
)
def test_an_import_in_the_wrong_place_is_seen(source):
    assert len(forbidden_imports(source, "dst")) == 1


SERVING = """
import sys
from mlbt_convlab import MLBTAgent, MLBTNLU, MLBTPolicy, MLBTTracker, UnifiedRulePolicy

turn = "I need a cheap restaurant in the north"
assert MLBTAgent().response(turn) and MLBTNLU().predict(turn)
for policy in (MLBTPolicy(), UnifiedRulePolicy()):
    assert policy.predict(MLBTTracker().update(turn))
print(*{name.split(".")[1] for name in sys.modules if name.startswith("mlbt_convlab.")})
"""


def test_serving_a_turn_imports_nothing_that_trains_or_scores():
    done = subprocess.run([sys.executable, "-c", SERVING], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    layers = set(done.stdout.splitlines()[-1].split())
    assert "engine" in layers
    assert layers & {"data", "training", "benchmark"} == set()


def literals(source):
    """Every string in `source` but its docstrings, which are the strings that stand alone as statements."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = [node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return [node for node in constants if isinstance(node.value, str)]


def multiwoz_names(source, module):
    """Where the code of `source` names one of MultiWOZ's domains or slots."""
    schema = multiwoz_schema()
    names = set(schema.domains).union(*schema.slots.values()) - CONVENTIONS
    names -= {word for word, places in HOMONYMS.items() if module.startswith(places)}
    pattern = re.compile(rf"\b(?:{'|'.join(sorted(names))})\b")
    found = []
    for node in literals(source):
        # In a pattern, an escape such as \b is no part of the word beside it.
        words = re.sub(r"\\.", " ", node.value)
        found += [f"{module}:{node.lineno}: {name}" for name in pattern.findall(words)]
    return found


def test_only_compat_and_benchmark_know_multiwoz():
    found = []
    for path in MODULES:
        if layer(path) not in MAY_KNOW_MULTIWOZ:
            found += multiwoz_names(path.read_text(), path.relative_to(PACKAGE).as_posix())
    assert not found, "\n".join(found)


def test_a_name_is_seen_in_any_string_but_a_docstring():
    source = '"""A hotel."""\nA = f"{1} book day"\nB = r"\\btrain\\b"\nC = "name"'
    assert sorted(multiwoz_names(source, "dst/new.py")) == ["dst/new.py:2: book day", "dst/new.py:3: train"]


def dropped_examples():
    """The released manual's examples that test_docs.py no longer finds in today's."""
    current = {example.code for example in examples_in(PAGES)}
    return [example for example in examples_in([ROOT / "tests/released/examples.md"]) if example.code not in current]


@pytest.mark.parametrize("example", dropped_examples(), ids=lambda example: example.name)
def test_an_example_of_the_released_manual_still_runs(example, tmp_path, request):
    check_example(example, tmp_path, request)
