"""The patches reach the workers that ConvLab's trainers start."""

import subprocess
import sys

SCRIPT = """
import multiprocessing
import random

from convlab.dialog_agent import PipelineAgent
from convlab.dialog_agent.env import Environment
from convlab.nlg.template.multiwoz import TemplateNLG
from convlab.policy.rule.multiwoz import RulePolicy


def work(environment, database):
    random.seed(0)
    environment.reset()
    environment.sys_dst.init_session()
    area = environment.sys_dst.update("I need a hotel in the north.")["belief_state"]["hotel"]["area"]
    print("tracked", area, len(database.query("hotel", [["area", area]], 50)), flush=True)


if __name__ == "__main__":
    from data.unified_datasets.multiwoz21.database import Database
    from mlbt_convlab import MLBTTracker

    user = PipelineAgent(None, None, RulePolicy(character="usr"), TemplateNLG(True), "user")
    task = Environment(None, user, None, MLBTTracker(), use_semantic_acts=True), Database()
    for method in ("spawn", "forkserver"):
        worker = multiprocessing.get_context(method).Process(target=work, args=task)
        worker.start()
        worker.join()
        print("ended", method, worker.exitcode, flush=True)
"""
EXPECTED = ["tracked north 13", "ended spawn 0", "tracked north 13", "ended forkserver 0"]
POOL = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def hotel_stars():
    from convlab.util.multiwoz.state import default_state

    return default_state()["belief_state"]["hotel"]["stars"]


def in_a_worker(task):
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(task).result()


if __name__ == "__main__":
    from mlbt_convlab import MLBTTracker

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(repr(pool.submit(in_a_worker, hotel_stars).result()))
"""


def test_workers_of_a_script_that_imports_convlab_first_are_patched(mlbt, tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    assert mlbt("run", "train.py", cwd=tmp_path, timeout=300).stdout.splitlines()[-4:] == EXPECTED


def test_importing_a_class_late_patches_workers_and_their_workers(tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    done = subprocess.run([sys.executable, "pool.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.stdout == "''\n", done.stderr
