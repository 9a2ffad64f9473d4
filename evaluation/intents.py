"""The intent head on the turns of a writer that it never trained on, placed in validation dialogues.

python evaluation/intents.py
"""

from pathlib import Path
from random import Random

import typer
from common import HERE, print_table, save

from mlbt_convlab.components.loading import load_engine
from mlbt_convlab.config import load_config
from mlbt_convlab.data.corpus import load_corpus
from mlbt_convlab.data.placement import Placer
from mlbt_convlab.data.sampling import Sampler, value_source
from mlbt_convlab.data.written_turns import read_written_turns
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.understanding import LIKELY, SURE
from mlbt_convlab.dst.reading import TurnReader

ACTING = (Intent.ORDER, Intent.CHANGE, Intent.CANCEL, Intent.AGREE)


def main(model: Path | None = None, show_errors: bool = False, keep: bool = False) -> None:
    engine, random = load_engine(model), Random(0)
    corpus = load_corpus(load_config("default", ["data.limit=500"]).data)
    turns = read_written_turns(sorted((HERE / "held_out_turns").glob("*.txt")))
    placer = Placer(turns, corpus.validation, value_source(engine.spec))
    sampler = Sampler(engine.spec, corpus.validation, corpus.tables, training=False)
    samples = [sampler.linked(placer.sample(one, random), random) for one in placer.placements(2 * len(turns), random)]
    reader, chances = TurnReader(engine.spec, engine.runtime), []
    for sample in samples:
        _, (prediction,) = reader.read([sample.seen], [[]])
        chances.append(prediction.intents)
        is_unasked = not any(sample.intents[intent] for intent in ACTING)
        if show_errors and is_unasked and max(prediction.intents[intent] for intent in ACTING) >= SURE:
            print(sample.seen.history[-1][-60:], "|", sample.seen.user)
    results = {}
    for intent in Intent:
        true = [chance[intent] for chance, sample in zip(chances, samples, strict=True) if sample.intents[intent]]
        false = [chance[intent] for chance, sample in zip(chances, samples, strict=True) if not sample.intents[intent]]
        results[intent] = {"turns": len(true)}
        for name, threshold in (("likely", LIKELY), ("sure", SURE)):
            results[intent][f"found when {name}"] = sum(chance >= threshold for chance in true)
            results[intent][f"false when {name}"] = sum(chance >= threshold for chance in false)
    print_table(
        [f"Of {len(samples)} turns", *results[Intent.ORDER]], [(name, *one.values()) for name, one in results.items()]
    )
    save("intents", results, keep)


if __name__ == "__main__":
    typer.run(main)
