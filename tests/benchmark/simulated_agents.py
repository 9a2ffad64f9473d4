"""Users' agents, good and bad, for `--system simulated_agents:NAME`."""

import atexit
import ctypes
import gzip
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from mlbt_convlab import MLBTAgent
from mlbt_convlab.benchmark.systems import Setting, build_system


class NoTracker:
    """Our agent, showing nothing but its replies."""

    def __init__(self):
        self.agent = MLBTAgent()

    def init_session(self):
        self.agent.init_session()

    def response(self, text):
        return self.agent.response(text)


class Reshaped(NoTracker):
    """Our agent, showing each domain's state as `reshape` returns it."""

    def __init__(self, reshape):
        super().__init__()
        self.reshape = reshape

    @property
    def dst(self):
        belief = self.agent.dst.state["belief_state"]
        return SimpleNamespace(state={"belief_state": {name: self.reshape(part) for name, part in belief.items()}})


def hang():
    """In native code that never lets another thread run."""
    re.match("(a+)+b", "a" * 99)


def derail():
    raise RuntimeError("derailed\x1b[2J")


class Faulty(NoTracker):
    """Fails on the second turn of each dialogue for which the file `plan` names a fault, one line a dialogue."""

    FAULTS = {
        "none": lambda: None,
        "raise": derail,
        "exit": sys.exit,
        "_exit": lambda: os._exit(3),
        "segfault": lambda: ctypes.string_at(0),
        "hang": hang,
    }

    def init_session(self):
        super().init_session()
        self.fault, *rest = Path("plan").read_text().split() or ["none"]
        Path("plan").write_text("\n".join(rest))
        self.turn = 0

    def response(self, text):
        print("noise")
        os.write(1, b"noise\n")
        self.turn += 1
        if self.turn == 2:
            self.FAULTS[self.fault]()
        return super().response(text) + " \x1b[2J"


class Stuck(NoTracker):
    """In its third dialogue it starts a process, writes both ids to the file `stuck`, and hangs."""

    dialogues = 0

    def init_session(self):
        super().init_session()
        self.dialogues += 1
        if self.dialogues == 3:
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
            Path("stuck").write_text(f"{os.getpid()} {child.pid}\n")
            hang()


class Remote:
    """The rule pipeline behind a connection that is as the file `connection` says: seconds a turn, and share dropped.

    It logs when each turn starts and ends in the file `calls`.
    """

    def __init__(self):
        self.agent = build_system(Setting(system="rule"))
        self.dst, self.get_out_da = self.agent.dst, self.agent.get_out_da
        self.seconds, self.drop_rate = map(float, Path("connection").read_text().split())

    def init_session(self):
        self.agent.init_session()

    def response(self, text):
        with open("calls", "a", buffering=1) as log:
            log.write("1\n")
            time.sleep(self.seconds)
            log.write("-1\n")
        if random.SystemRandom().random() < self.drop_rate:
            raise ConnectionResetError("dropped")
        return self.agent.response(text)


class FaultsOnce(Remote):
    """Removes one file of the folder `faults` as it replies, and fails as that file's name says."""

    def response(self, text):
        for fault in Path("faults").iterdir():
            try:
                fault.unlink()
            except FileNotFoundError:
                continue
            Faulty.FAULTS[fault.name]()
        return super().response(text)


class Logging(Remote):
    """Writes the user's turns to a packed file that it never closes, and says when its process exits."""

    def __init__(self):
        super().__init__()
        Logging.log = gzip.open(f"{os.getpid()}.gz", "wt")  # noqa: SIM115
        atexit.register(Path(f"{os.getpid()}.exited").touch)

    def response(self, text):
        print(text, file=self.log)
        return super().response(text)


class Broken:
    def init_session(self):
        pass

    def response(self, text):
        return None
