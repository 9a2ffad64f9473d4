"""Joint accuracy when every venue and station gets a name that no training turn has.

    python evaluation/unseen_names.py

Each database name is replaced wherever the text or the labels spell it, with or without its
apostrophes, its article and an ending such as "guest house". The new names come from word lists
here, not from the training augmentation's generator. The model is scored twice: with its tables
renamed to match, as for a user's own town, and with its tables left as they are.
"""

import re
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import typer
from common import print_table, save, with_interval

from mlbt_convlab.benchmark.corpus_scores import Evaluation
from mlbt_convlab.benchmark.predictions import align
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, Dialogue, read_dataset
from mlbt_convlab.dialogue import multiwoz
from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.database import Database

STARTS = """amber ald bram calder dun elder fenn gars hollin inger kel lark marl nether orms pen quen ravens sel thorn
    ux wen""".split()
ENDS = "bury combe dale gate holme hurst lea mere minster mouth shaw stead thwaite well".split()
SECOND_WORDS = "harbour orchard lantern meadow anchor falcon willow crescent".split()
KINDS = re.compile(r"(?: (?:guest house|guesthouse|bed and breakfast|hotel|lodge|house|college|museum|"
                   r"gallery|theatre|church|cinema|park|pool|restaurant|bar|cafe|airport|street))$")  # fmt: skip
PLACES = ("name", *multiwoz.TAXI_PLACES)


class Renamer:
    def __init__(self, dataset: Dataset) -> None:
        random = Random(0)
        words = random.sample([start + end for start, end in product(STARTS, ENDS)], len(STARTS) * len(ENDS))
        names = {
            row[slot].lower() for rows in dataset.tables.values() for row in rows for slot in PLACES if slot in row
        }
        self._new: dict[str, str] = {}
        for name, word in zip(sorted(names - {"the place"}), words, strict=False):
            kind = KINDS.search(name)
            stem = f"{word} {random.choice(SECOND_WORDS)}" if random.random() < 0.4 else word
            self._new[name.removeprefix("the ")] = stem + (kind[0] if kind else "")
            short = re.sub(multiwoz.NAME_ENDINGS, "", name.removeprefix("the "))
            if short not in multiwoz.COMMON_WORDS:
                self._new.setdefault(short, stem)
        self._by_key = {spelling_key(old): new for old, new in self._new.items()}
        forms = [re.escape(old).replace("'", "'?") for old in sorted(self._new, key=len, reverse=True)]
        self._pattern = re.compile(rf"\b(?:{'|'.join(forms)})(?!\w)", re.IGNORECASE)
        self._database = Database(dataset.tables, dataset.schema)

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._by_key[spelling_key(found[0])], text)

    def _label(self, slot: str, value: str, said: str) -> str:
        """A label follows its venue only if the dialogue's text did; a misspelt mention keeps its old name."""
        tables = [("train", slot)] * (slot != "name") + [
            (domain, "name") for domain in ("hotel", "restaurant", "attraction")
        ]
        for domain, column in tables:
            keys = self._database.resolve(domain, column, value)
            if len(keys) == 1:
                new = self.text(self._database.columns[domain][column].spellings[keys[0]].lower().removeprefix("the "))
                if new.split()[0] in said:
                    return new
        return value

    def dialogue(self, dialogue: Dialogue) -> Dialogue:
        turns = [
            replace(turn, system_utterance=self.text(turn.system_utterance), user=self.text(turn.user))
            for turn in dialogue.turns
        ]
        said = " ".join(f"{turn.system_utterance} {turn.user}" for turn in turns).lower()
        for turn in turns:
            turn.state = {
                pair: "|".join(self._label(pair[1], option, said) for option in value.split("|"))
                if pair[1] in PLACES
                else value
                for pair, value in turn.state.items()
            }
        return replace(dialogue, turns=turns)


def main(model: Path | None = None, split: str = "test", keep: bool = False) -> None:
    dataset, subject = read_dataset(dataset_path(multiwoz.DATASET), [split]), SystemUnderTest(model)
    renamer = Renamer(dataset)
    renamed = [renamer.dialogue(dialogue) for dialogue in dataset.splits[split]]
    tables = {
        domain: [row | {slot: renamer.text(row[slot].lower()) for slot in PLACES if slot in row} for row in rows]
        for domain, rows in dataset.tables.items()
    }
    results = {}
    for name, data, dialogues in (
        ("Original names", dataset, dataset.splits[split]),
        ("New names, tables renamed too", replace(dataset, tables=tables), renamed),
        ("New names, in no table", dataset, renamed),
    ):
        predictions = subject.replay(data, replies=False)(dialogues)
        results[name] = Evaluation(data, align(predictions, dialogues, data.schema.tracked, name)).summary()
    first = results["Original names"]["joint_accuracy"]
    rows = [
        (name, with_interval(one, "joint_accuracy"), f"{first - one['joint_accuracy']:.1f}")
        for name, one in results.items()
    ]
    print_table(["Dialogues", "Joint accuracy", "Points lost"], rows)
    save("unseen_names", results, keep)


if __name__ == "__main__":
    typer.run(main)
