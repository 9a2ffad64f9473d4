"""Taking DAMD through a corpus's turns, with its whole belief state and its delexicalised replies."""

from copy import deepcopy

from mlbt_convlab.benchmark.corpus_predictor import TurnRecord
from mlbt_convlab.benchmark.corpus_replies import ReplyDelexicaliser
from mlbt_convlab.benchmark.text_metrics import PLACEHOLDER
from mlbt_convlab.compat.damd import DamdAgent
from mlbt_convlab.data.dataset import Dataset

_END_OF_REPLY = "<eos_r>"
_OWN_SLOTS = {
    "arriveby": "arrive",
    "duration": "time",
    "entrancefee": "price",
    "leaveat": "leave",
    "pricerange": "price",
    "ref": "reference",
    "trainid": "id",
}
"""DAMD's names for the placeholders that it spells its own way."""


class DamdDriver(DamdAgent):
    """As in its training, DAMD reads the corpus's last system turn, delexicalised, in place of its own reply."""

    def __init__(self, dataset: Dataset) -> None:
        """Load its weights, to run it on dialogues of `dataset`."""
        super().__init__()
        self._reader, self._delexicaliser = self._damd.reader, ReplyDelexicaliser(dataset)
        self.notes: set[str] = set()

    def start(self) -> None:
        """Start a dialogue."""
        self.init_session()

    def take_turn(self, system_utterance: str, user: str) -> TurnRecord:
        """What DAMD decodes, before it fills in its reply."""
        reader = self._reader
        if not reader.first_turn:
            reader.py_prev["pv_resp"] = [reader.vocab.sentence_encode(self._words(system_utterance))]
        self.response(user)
        (reply,) = reader.py_prev["pv_resp"]
        return TurnRecord(
            state=deepcopy(reader.constraint_dict),
            response=reader.vocab.sentence_decode(reply, eos=_END_OF_REPLY),
            active_domains=list(reader.turn_domain),
        )

    def _words(self, system_utterance: str) -> list[str]:
        template = self._delexicaliser.template(system_utterance, [], self._reader.constraint_dict)
        words = []
        for index, part in enumerate(PLACEHOLDER.split(template)):
            if index % 2:
                words.append(f"[value_{_OWN_SLOTS.get(part, part.removeprefix('book'))}]")
            else:
                cleaned, _ = self._reader.preprocess_utterance(part)
                words += cleaned.split()
        return [*words, _END_OF_REPLY]
