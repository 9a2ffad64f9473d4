"""Training the classifiers on system turns."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from linear_nlu.classifier import Example, fit
from linear_nlu.features import CONTEXT_TURNS, context_features, reply_features, value_features
from linear_nlu.values import Token, ValueFinder, value_key, words
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.data.dataset import Annotation, Dialogue
from mlbt_convlab.files import paused_collection, replacing

NO_SLOT = "none"
GENERAL = "general"
_AMENITIES = ("internet", "parking")


def _act_of(token: Token, acts: Sequence[Annotation]) -> Annotation | None:
    """The act whose value the token is. An annotated span may be a word too wide."""
    if token.value is None:
        return None
    valued = [act for act in acts if act.intent != "request" and act.slot not in _AMENITIES]
    key = value_key(token.value)
    exact = [act for act in valued if value_key(act.value) == key]
    wide = [act for act in valued if f" {' '.join(words(token.value))} " in f" {' '.join(words(act.value))} "]
    return next(iter(exact + wide), None)


def _spanless(act: Annotation) -> str | None:
    """The label of an act that has no value in the text: its intent, slot and value."""
    if act.intent == "request":
        return json.dumps([act.intent, act.slot, "?"])
    if act.slot in _AMENITIES:
        return json.dumps([act.intent, act.slot, "no" if act.value == "no" else "yes"])
    if not act.slot or act.slot == "none":
        return json.dumps([act.intent, "", ""])
    return json.dumps([act.intent, act.slot, "unknown"]) if act.value in ("?", "none", "unknown") else None


class _Examples:
    """Each classifier's examples, and the domains in which each intent and slot was seen."""

    def __init__(self) -> None:
        self.by_task: dict[str, list[Example]] = defaultdict(list)
        self.domains: dict[str, set[str]] = defaultdict(set)
        self._finder = ValueFinder(multiwoz_database().tables)

    def add(self, dialogue: Dialogue) -> None:
        context = []
        for turn in dialogue.turns:
            context.append(self._finder.tokens(turn.user))
            reply = self._finder.tokens(turn.reply)
            acts = list(map(self._respelt, turn.reply_acts))
            self._add_reply(reply, acts, context_features(reply, context[-CONTEXT_TURNS:]))
            self._add_values(reply, acts)
            context.append(reply)

    def _respelt(self, act: Annotation) -> Annotation:
        """The act with its value as the finder would give it."""
        tokens = self._finder.tokens(act.value)
        return act._replace(value=" ".join(token.value or token.shape for token in tokens))

    def _add_reply(self, reply: list[Token], acts: list[Annotation], context: list[str]) -> None:
        features = reply_features(reply)
        self.by_task["acts"].append(Example(features, list(filter(None, map(_spanless, acts)))))
        for domain in sorted({act.domain for act in acts} - {GENERAL}):
            self.by_task["domain"].append(Example(features + context, [domain]))
        for act in acts:
            self.domains[f"{act.intent} {act.slot}"].add(act.domain)

    def _add_values(self, reply: list[Token], acts: list[Annotation]) -> None:
        for place, token in enumerate(reply):
            if token.value is None:
                continue
            features, act = value_features(reply, place), _act_of(token, acts)
            self.by_task["slot"].append(Example(features, [act.slot if act else NO_SLOT]))
            if act:
                self.by_task["intent"].append(Example(features, [act.intent]))
                self.by_task["value's domain"].append(Example(features, [act.domain]))


def train(dialogues: Iterable[Dialogue], path: Path) -> None:
    """Learn the acts of the dialogues' system turns, and save the model as `path`."""
    examples = _Examples()
    with paused_collection():
        for dialogue in dialogues:
            examples.add(dialogue)
        classifiers = {task: vars(fit(some, exclusive=task != "acts")) for task, some in examples.by_task.items()}
    domains = {act: sorted(seen) for act, seen in examples.domains.items()}
    with replacing(path) as scratch:
        torch.save({"classifiers": classifiers, "domains": domains}, scratch)
