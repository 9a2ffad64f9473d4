"""Finding, downloading and patching ConvLab and its data."""

import hashlib
import http.server
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from mlbt_convlab import activate
from mlbt_convlab.compat import resources, sources
from mlbt_convlab.compat.install import require_convlab
from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import cache_folder, read_json

EXAMPLE = """
from mlbt_convlab import MLBTAgent, MLBTTracker, UnifiedRulePolicy
from convlab.dialog_agent import PipelineAgent
from convlab.nlg.template.multiwoz import TemplateNLG

agent, pipeline = MLBTAgent(), PipelineAgent(None, MLBTTracker(), UnifiedRulePolicy(), TemplateNLG(False), "sys")
for system in (agent, pipeline):
    assert "01223316074" in system.response("What is the phone number of the Worth House hotel?")
"""
MODEL = pickle.dumps("a goal model")


def python(code, cwd, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture
def server(tmp_path, monkeypatch):
    """An empty cache, and a local server in the place of ConvLab's repository."""
    activate()
    package = require_convlab()
    served = tmp_path / "served" / sources.GOAL_MODEL
    served.parent.mkdir(parents=True)
    served.write_bytes(MODEL)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(sources, "BASE_URL", f"http://127.0.0.1:{running.server_port}")
        monkeypatch.setattr(sources, "GOAL_MODEL_SHA256", hashlib.sha256(MODEL).hexdigest())
        monkeypatch.setattr(sources, "convlab_folder", lambda: None)
        monkeypatch.setattr(resources, "require_convlab", lambda: package)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MLBT_DATA", raising=False)
        yield served
        running.shutdown()


def test_parallel_downloads_give_one_whole_file_that_is_then_reused(server):
    with ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(sources.obtain, [sources.GOAL_MODEL] * 4))
    server.unlink()
    assert sources.obtain(sources.GOAL_MODEL).read_bytes() == MODEL
    assert list(path.parent.iterdir()) == [path]
    assert resources.goal_model().is_current


@pytest.mark.parametrize(
    ("damage", "cause"), [(lambda path: path.write_bytes(b"other"), "checksum"), (os.unlink, "Cannot download")]
)
def test_a_bad_download_leaves_nothing(server, damage, cause):
    damage(server)
    with pytest.raises(MLBTError, match=cause):
        sources.obtain(sources.GOAL_MODEL)
    assert sources.find(sources.GOAL_MODEL) is None


def test_a_damaged_goal_model_is_downloaded_again(server):
    sources.obtain(sources.GOAL_MODEL).write_bytes(pickle.dumps("something else"))
    model = resources.goal_model()
    assert model.is_current and model.path.read_bytes() == MODEL


def test_a_damaged_goal_model_that_cannot_be_downloaded_gives_way_to_the_older_one(server):
    sources.obtain(sources.GOAL_MODEL).write_bytes(b"")
    server.unlink()
    with pytest.warns(UserWarning, match="was damaged, so ConvLab's older goal model is in use"):
        model = resources.goal_model()
    assert model.name.startswith("goal_model.pkl (older")
    assert len(pickle.loads(model.path.read_bytes())) == 6


@pytest.mark.parametrize("damage", [b"", b"[]", b'[{"name": "cut'])
def test_damaged_derived_files_are_rebuilt(server, damage):
    def derive():
        names = ["multiwoz/value_dict.json", resources.table_name("hotel")]
        return [*map(resources.data_file, names), resources.goal_model().path]

    whole = {path: path.read_bytes() for path in derive()}
    for path in whole:
        path.write_bytes(damage)
    assert {path: path.read_bytes() for path in derive()} == whole


def test_without_the_corpus_only_the_rule_tracker_gets_an_ontology(server):
    from convlab.dst.rule.multiwoz import RuleDST
    from convlab.util import load_ontology
    from convlab.util.multiwoz.state import default_state

    assert RuleDST().state["belief_state"] == default_state()["belief_state"]
    with pytest.raises(MLBTError, match="multiwoz21/data.zip in a folder that MLBT_DATA names"):
        load_ontology("multiwoz21")


def test_with_the_corpus_the_ontology_is_the_real_one(multiwoz_zip):
    activate()
    from convlab.util import load_ontology

    assert "north" in load_ontology("multiwoz21")["domains"]["hotel"]["slots"]["area"]["possible_values"]


def test_without_convlab_an_import_names_the_remedy_and_installs_nothing(tmp_path):
    if not require_convlab().is_relative_to(cache_folder()):
        pytest.skip("needs an environment without its own ConvLab")
    done = python("from mlbt_convlab import MLBTAgent", tmp_path, XDG_CACHE_HOME=str(tmp_path))
    assert "mlbt setup" in done.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_the_example_runs_with_no_data_folder_and_leaves_nothing_behind(tmp_path):
    done = python(EXAMPLE + "import sys; assert 'sentence_transformers' not in sys.modules", tmp_path, MLBT_DATA="")
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.iterdir())


def test_the_example_runs_with_convlab_imported_first(tmp_path):
    (tmp_path / "sentence_transformers.py").write_text("SentenceTransformer = util = 'real'")
    first = "import convlab\nimport convlab.dialog_agent\nfrom convlab.dst.rule.multiwoz import RuleDST\n"
    last = "import sentence_transformers; assert sentence_transformers.util == 'real'; RuleDST()"
    done = python(
        first + EXAMPLE + last, tmp_path, PYTHONPATH=os.pathsep.join([*sys.path, str(require_convlab().parent)])
    )
    assert done.returncode == 0, done.stderr


def test_run_patches_convlab_for_a_script_that_knows_nothing_of_us(mlbt, tmp_path):
    script = "import sys\nfrom convlab.policy.rule.multiwoz import RulePolicy\nuser = RulePolicy(character='usr')\n"
    (tmp_path / "script.py").write_text(script + "user.init_session()\nprint(user.predict([])[0][0], sys.argv[1:])")
    assert mlbt("run", tmp_path / "script.py", "--seed", "3").stdout.endswith("inform ['--seed', '3']\n")


def test_the_derived_tables_are_the_repositorys(data_file):
    for domain in ("attraction", "hospital", "hotel", "police", "restaurant", "taxi", "train"):
        name = resources.table_name(domain)
        assert resources._derive(name) == read_json(data_file(name))
