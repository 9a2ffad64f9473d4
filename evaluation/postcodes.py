"""Every venue's postcode, asked by its bare name in several wordings, each in a new dialogue.

python evaluation/postcodes.py
"""

import re
from pathlib import Path

import typer
from common import print_table, save

from mlbt_convlab import MLBTAgent

WORDINGS = [
    "What's the postcode of {}?",
    "postcode for {} please",
    "Could you give me the postal code of {}?",
    "I need {}'s post code.",
    "Which postcode should I put in the satnav for {}?",
    "{} postcode",
]


def main(model: Path | None = None, show_errors: bool = False, keep: bool = False) -> None:
    agent, results = MLBTAgent(model), {}
    tables = agent.dst.engine.database.tables
    venues = tables["attraction"] + tables["hotel"] + tables["restaurant"]
    for wording in WORDINGS:
        right = 0
        for venue in venues:
            agent.init_session()
            question = wording.format(venue["name"] if wording.islower() else venue["name"].title().replace("'S", "'s"))
            reply = agent.response(question)
            if set(re.findall(r"\b(?:cb|pe)\d\w+", reply)) == {venue["postcode"]}:
                right += 1
            elif show_errors:
                print(question, "->", reply)
        results[wording] = {"right": right, "asked": len(venues)}
    total = {name: sum(one[name] for one in results.values()) for name in ("right", "asked")}
    print_table(
        ["Wording", "Right", "Asked"], [(name, *one.values()) for name, one in (results | {"All": total}).items()]
    )
    save("postcodes", results, keep)


if __name__ == "__main__":
    typer.run(main)
