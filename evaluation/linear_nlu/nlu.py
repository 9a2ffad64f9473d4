"""The trained model as a ConvLab NLU."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import torch

from linear_nlu.classifier import Classifier
from linear_nlu.features import CONTEXT_TURNS, context_features, reply_features, value_features
from linear_nlu.training import GENERAL, NO_SLOT
from linear_nlu.values import Token, ValueFinder
from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.belief import Act


def _best(scores: Mapping[str, float]) -> str:
    return max(scores, key=scores.__getitem__)


class LinearNLU:
    """The acts of a system's turn."""

    def __init__(self, path: Path) -> None:
        saved = torch.load(path, weights_only=True)
        self._classifiers = {task: Classifier(**parts) for task, parts in saved["classifiers"].items()}
        self._domains: dict[str, list[str]] = saved["domains"]
        self._tokens = lru_cache(256)(ValueFinder(multiwoz_database().tables).tokens)

    def init_session(self) -> None:
        """It keeps nothing of a dialogue."""

    def predict(self, utterance: str, context: Sequence[str] = ()) -> list[Act]:
        reply = self._tokens(utterance)
        if not reply:
            return []
        features = reply_features(reply)
        earlier = context_features(reply, [self._tokens(said) for said in context[-CONTEXT_TURNS:]])
        domains = self._classifiers["domain"].scores(features + earlier)
        acts = []
        for place, token in enumerate(reply):
            if token.value is not None:
                acts += self._value_acts(reply, place, domains)
        for label, logit in self._classifiers["acts"].scores(features).items():
            if logit > 0:
                intent, slot, value = json.loads(label)
                acts += self._in_a_domain(intent, slot, value, domains)
        acts += [["book", domain, "", ""] for _, domain, slot, _ in acts if slot == "ref"]
        return [list(act) for act in dict.fromkeys(map(tuple, acts))]

    def _value_acts(self, reply: list[Token], place: int, domains: Mapping[str, float]) -> list[Act]:
        features = value_features(reply, place)
        slot = _best(self._classifiers["slot"].scores(features))
        if slot == NO_SLOT:
            return []
        intent = _best(self._classifiers["intent"].scores(features))
        evidence = Counter(domains)
        evidence.update(self._classifiers["value's domain"].scores(features))
        return self._in_a_domain(intent, slot, str(reply[place].value), evidence)

    def _in_a_domain(self, intent: str, slot: str, value: str, domains: Mapping[str, float]) -> list[Act]:
        """The act in the likeliest domain that has such acts, if any has."""
        seen = self._domains.get(f"{intent} {slot}", [])
        if GENERAL in seen:
            return [[intent, GENERAL, slot, value]]
        possible = {domain: score for domain, score in domains.items() if domain in seen}
        return [[intent, _best(possible), slot, value]] if possible else []
