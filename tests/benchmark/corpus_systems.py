"""Users' trackers and agents for the toy corpus, for `--system corpus_systems:NAME`."""

import os
import random
from types import SimpleNamespace

from toy_corpus import JOURNEY, ROOM

REPLIES = {
    "train": "You can take TR0002 on that day.",
    "guesthouse": "I would recommend Heron Lodge.",
    "phone": "The phone number is 01555000001.",
}


def belief_after(text):
    return {"train": dict(JOURNEY)} if "train" in text else {"hotel": dict(ROOM)}


class Tracker:
    """Keeps every history that it was shown."""

    def __init__(self):
        self.seen = []

    def init_session(self):
        self.state = {"history": []}

    def update(self, text):
        self.seen.append(list(self.state["history"]))
        self.state["belief_state"] = belief_after(text)
        return self.state


class NestingTracker(Tracker):
    """ConvLab-2's shape."""

    def update(self, text):
        belief = {}
        for domain, slots in belief_after(text).items():
            semi = {slot.replace("leave at", "leaveAt"): value for slot, value in slots.items()}
            belief[domain] = {"semi": semi, "book": {"booked": [], "people": ""}}
        return {"belief_state": belief}


class TurnTracker:
    """DSTC9's interface."""

    def init_session(self):
        pass

    def update_turn(self, system_utterance, text):
        return belief_after(text)


class GuessingTracker(Tracker):
    def update(self, text):
        return {"belief_state": {"hotel": {"name": str(random.random())}}}


class StatelessAgent:
    def init_session(self):
        pass

    def response(self, text):
        return next(reply for word, reply in REPLIES.items() if word in text)


class Agent(StatelessAgent):
    def init_session(self):
        self.dst, self.history = SimpleNamespace(state={}), []

    def response(self, text):
        self.dst.state["belief_state"] = belief_after(text)
        reply = super().response(text)
        self.history += [["user", text], ["sys", f"My own words: {reply}"]]
        return reply


class ActsAgent(Agent):
    def response(self, text):
        super().response(text)
        return [["reqmore", "general", "", ""]]


class SilentAgent(Agent):
    def response(self, text):
        return None


class NoisyFailingAgent(Agent):
    def response(self, text):
        print("from Python")
        os.write(1, b"from native code\n")
        if "phone" in text:
            raise ConnectionError("the server left")
        return super().response(text)
