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

from mlbt_convlab import evaluate
from mlbt_convlab.benchmark.system_under_test import SystemUnderTest
from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.data.dataset import Dataset, Dialogue, Turn, read_dataset
from mlbt_convlab.dialogue.belief import spelling_key
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.tables import Row, Tables

STARTS = """amber ald bram calder dun elder fenn gars hollin inger kel lark marl nether orms pen quen ravens sel thorn
    ux wen""".split()
ENDS = "bury combe dale gate holme hurst lea mere minster mouth shaw stead thwaite well".split()
SECOND_WORDS = "harbour orchard lantern meadow anchor falcon willow crescent".split()
KINDS = re.compile(r"(?: (?:guest house|guesthouse|bed and breakfast|hotel|lodge|house|college|museum|"
                   r"gallery|theatre|church|cinema|park|pool|restaurant|bar|cafe|airport|street))$")  # fmt: skip
PLACES = ("name", "departure", "destination")
VENUE_DOMAINS = ("hotel", "restaurant", "attraction")
TWO_WORD_SHARE = 0.4


def place_names(tables: Tables) -> list[str]:
    names = set()
    for rows in tables.values():
        for row in rows:
            names.update(row[slot].lower() for slot in PLACES if slot in row)
    return sorted(names - {"the place"})


def new_names(dataset: Dataset) -> dict[str, str]:
    """From each name, in full and as speakers shorten it, to its new one."""
    random, lexicon = Random(0), dataset.schema.lexicon
    words = [start + end for start, end in product(STARTS, ENDS)]
    renamed: dict[str, str] = {}
    for name, word in zip(place_names(dataset.tables), random.sample(words, len(words)), strict=False):
        stem = f"{word} {random.choice(SECOND_WORDS)}" if random.random() < TWO_WORD_SHARE else word
        kind = KINDS.search(name)
        full = name.removeprefix("the ")
        renamed[full] = stem + kind[0] if kind else stem
        short = lexicon.without_ending(full)
        if short not in lexicon.ordinary_names:
            renamed.setdefault(short, stem)
    return renamed


class Renamer:
    """Gives a dataset's venues and stations their new names."""

    def __init__(self, dataset: Dataset) -> None:
        renamed = new_names(dataset)
        self._by_key = {spelling_key(old): new for old, new in renamed.items()}
        forms = [re.escape(old).replace("'", "'?") for old in sorted(renamed, key=len, reverse=True)]
        self._pattern = re.compile(rf"\b(?:{'|'.join(forms)})(?!\w)", re.IGNORECASE)
        self._database = Database(dataset.tables, dataset.schema)

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._by_key[spelling_key(found[0])], text)

    def tables(self, tables: Tables) -> Tables:
        return {domain: list(map(self._row, rows)) for domain, rows in tables.items()}

    def _row(self, row: Row) -> Row:
        return row | {slot: self.text(row[slot].lower()) for slot in PLACES if slot in row}

    def dialogue(self, dialogue: Dialogue) -> Dialogue:
        turns = list(map(self._turn_text, dialogue.turns))
        said = " ".join(f"{turn.system_utterance} {turn.user}" for turn in turns).lower()
        return replace(dialogue, turns=[self._turn_labels(turn, said) for turn in turns])

    def _turn_text(self, turn: Turn) -> Turn:
        return replace(turn, system_utterance=self.text(turn.system_utterance), user=self.text(turn.user))

    def _turn_labels(self, turn: Turn, said: str) -> Turn:
        state = dict(turn.state)
        for (domain, slot), value in turn.state.items():
            if slot in PLACES:
                state[domain, slot] = "|".join(self._label(slot, option, said) for option in value.split("|"))
        return replace(turn, state=state)

    def _label(self, slot: str, value: str, said: str) -> str:
        """A label follows its venue only if the dialogue's text did; a misspelt mention keeps its old name."""
        columns = [(domain, "name") for domain in VENUE_DOMAINS]
        if slot != "name":
            columns.insert(0, ("train", slot))
        for domain, column in columns:
            keys = self._database.resolve(domain, column, value)
            if len(keys) == 1:
                old = self._database.columns[domain][column].spellings[keys[0]]
                new = self.text(old.lower().removeprefix("the "))
                if new.split()[0] in said:
                    return new
        return value


def main(model: Path | None = None, split: str = "test", keep: bool = False) -> None:
    original, system = read_dataset(dataset_path("multiwoz21"), [split]), SystemUnderTest(model)
    renamer = Renamer(original)
    renamed = replace(original, splits={split: list(map(renamer.dialogue, original.splits[split]))})
    datasets = {
        "Original names": original,
        "New names, tables renamed too": replace(renamed, tables=renamer.tables(original.tables)),
        "New names, in no table": renamed,
    }
    results, rows = {}, []
    for name, dataset in datasets.items():
        states = system.corpus_predictor(dataset, replies=False)(dataset.splits[split])
        results[name] = evaluate(predictions=states, data=dataset, split=split).scores
        lost = results["Original names"]["joint_accuracy"] - results[name]["joint_accuracy"]
        rows.append([name, with_interval(results[name], "joint_accuracy"), f"{lost:.1f}"])
    print_table(["Dialogues", "Joint accuracy", "Points lost"], rows)
    save("unseen_names", results, keep)


if __name__ == "__main__":
    typer.run(main)
