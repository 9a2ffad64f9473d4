"""The bundled agent in two invented towns, with no training: searches by area, questions by name, and bookings.

    python evaluation/towns.py --show-errors

The towns' tables are drawn from word lists here, with 10 and with 5,000 rows each.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

import typer
from common import print_table, save

from mlbt_convlab import BookingRequest, MLBTAgent
from mlbt_convlab.dialogue.tables import Row, Tables
from mlbt_convlab.dialogue.text import DAYS

SIZES = (10, 5000)
AREAS = ["Downtown", "Harbourside", "Old Mill", "Larkfield", "Uptown", "Brewery Quarter", "Kestrel Bay", "midtown"]
STATIONS = ["Port Averil", "Dunmarrow", "Ketterley", "Saltby Junction", "Wexcombe", "Iver Cross", "Tollan"]
FIRST_WORDS = """Amber Blue Copper Crooked Dancing Emerald Flying Gilded Hidden Ivory Jolly Lazy Mossy Nimble Olive
    Painted Quiet Rusty Silver Tipsy Velvet Wandering Yellow Marlow's Okafor's Brannock Castellan Dovetail Ellery
    Fennimore Galloway Hartigan Isolde Jessop Kittredge Lindqvist Montague Navarro Oakhurst Pemberly""".split()
SECOND_WORDS = """Anchor Badger Candle Dolphin Falcon Fig Garden Heron Kettle Lantern Lemon Magpie Meadow Otter Pearl
    Pepper Plough Raven Saddle Sparrow Thistle Tiger Tulip Walnut Whale Willow Beacon Compass Ember Fox Harp Juniper
    Lark Maple Nutmeg Orchid Quill Reed Sage Tern""".split()
ENDINGS = {
    "restaurant": ["Bistro", "Kitchen", "Grill", "Diner"],
    "hotel": ["Inn", "Hotel", "Suites", "Lodge"],
    "attraction": ["Museum", "Gallery", "Park", "Theatre"],
}
SEARCHES = {
    "restaurant": ["I'm looking for a restaurant in {}", "Somewhere to eat in {} please", "any restaurants around {}?"],
    "hotel": ["I need a place to stay in {}", "Find me accommodation in {}", "Where can we stay in the {} area?"],
    "attraction": ["What is there to see in {}?", "I'd like to visit an attraction in {}", "things to do in {}"],
}
QUESTIONS = {
    "phone": ["What's the phone number of {}?", "{} phone", "How do I ring {}?"],
    "address": ["What is the address of the {}?", "Can I have {}'s address please", "address for {}"],
}
ORDERS = {
    "restaurant": [
        "Book {name} for {people} on {day} at {time}",
        "Reserve a table at the {name}, {day} {time}, {people} people",
    ],
    "hotel": [
        "Book {name} for {people} people for {stay} nights from {day}",
        "Reserve the {name}: {day}, {stay} nights, {people} guests",
    ],
    "train": ["Book {people} tickets on the {leave} train from {origin} to {destination} on {day}"],
    "taxi": [
        "I need a taxi from {name} to {other} at {time}",
        "Book a cab to the {other} from the {name}, leaving at {time}",
    ],
}


class Trial(NamedTuple):
    turns: list[str]
    is_right: Callable[[list[str], list[BookingRequest]], bool]


def venues(domain: str, size: int, random: Random) -> list[Row]:
    rows = []
    for number, parts in enumerate(random.sample(list(product(FIRST_WORDS, SECOND_WORDS, ENDINGS[domain])), size)):
        row = {"name": " ".join(parts), "area": random.choice(AREAS), "phone": f"555 {number:04} {len(domain):02}"}
        row["address"] = f"{number + 1} {random.choice(SECOND_WORDS)} Street"
        if domain == "attraction":
            row["type"] = parts[-1].lower()
        else:
            row["price range"] = random.choice(["cheap", "moderate", "expensive"])
        if domain == "restaurant":
            row["food"] = random.choice(["Peruvian", "Georgian", "Italian", "Ethiopian"])
        rows.append(row)
    return rows


def trains(size: int, random: Random) -> list[Row]:
    routes = [route for route in product(STATIONS, STATIONS, DAYS, range(6, 23)) if route[0] != route[1]]
    rows = []
    for number, (origin, destination, day, hour) in enumerate(random.sample(routes + routes, size)):
        minute = number % 60
        row = {"train id": f"NX{number:04}", "departure": origin, "destination": destination, "day": day}
        rows.append(row | {"leave at": f"{hour:02}:{minute:02}", "arrive by": f"{hour + 1:02}:{minute:02}"})
    return rows


def town(size: int, random: Random) -> Tables:
    return {domain: venues(domain, size, random) for domain in ENDINGS} | {"train": trains(size, random)}


def as_typed(name: str, random: Random) -> str:
    return name.lower() if random.random() < 0.5 else name


def search(tables: Tables, random: Random) -> Trial:
    """Right if the replies name a venue, and only those in the area."""
    domain = random.choice(list(SEARCHES))
    area = random.choice(tables[domain])["area"]

    def is_right(replies: list[str], bookings: list[BookingRequest]) -> bool:
        named = [row for row in tables[domain] if row["name"] in " ".join(replies)]
        return {row["area"] for row in named} == {area} and not bookings

    return Trial([random.choice(SEARCHES[domain]).format(as_typed(area, random)), "Please recommend one"], is_right)


def question(tables: Tables, random: Random) -> Trial:
    row, slot = random.choice(tables[random.choice(list(ENDINGS))]), random.choice(list(QUESTIONS))
    turn = random.choice(QUESTIONS[slot]).format(as_typed(row["name"], random))
    return Trial([turn], lambda replies, bookings: row[slot] in replies[0] and row["name"] in replies[0])


def booking(tables: Tables, random: Random) -> Trial:
    """Right if just that booking is made, at once or after a yes."""
    domain = random.choice(list(ORDERS))
    row, other = random.choice(tables.get(domain, tables["hotel"])), random.choice(tables["restaurant"])
    values = {"people": str(random.randint(2, 8)), "day": row.get("day", random.choice(DAYS))}
    values |= {"time": f"{random.randint(12, 21)}:30", "stay": str(random.randint(2, 5))}
    expected = {
        "restaurant": {"book people": values["people"], "book day": values["day"], "book time": values["time"]},
        "hotel": {"book people": values["people"], "book day": values["day"], "book stay": values["stay"]},
        "train": {"book people": values["people"]},
        "taxi": {"departure": row.get("name", ""), "destination": other["name"], "leave at": values["time"]},
    }[domain]
    words = {"name": row.get("name", ""), "other": other["name"], "leave": row.get("leave at", "")}
    words |= {"origin": row.get("departure", ""), "destination": row.get("destination", "")}
    order = random.choice(ORDERS[domain]).format(**values, **{key: as_typed(one, random) for key, one in words.items()})

    def is_right(_: list[str], bookings: list[BookingRequest]) -> bool:
        made = [({slot: value.lower() for slot, value in one.details.items()}, one.entity) for one in bookings]
        return made == [({slot: value.lower() for slot, value in expected.items()}, {} if domain == "taxi" else row)]

    return Trial([order, "Yes please"], is_right)


def score(size: int, trials: int, seed: int, model: Path | None, show_errors: bool) -> dict[str, int]:
    random, bookings, counts = Random(seed), [], Counter[str]()
    tables = town(size, random)

    def book(request: BookingRequest) -> object:
        bookings.append(request)
        return "K7" if request.row is not None else {"type": "van", "phone": "555 0000"}

    agent = MLBTAgent(model, tables=tables, book=book, domains=[*tables, "taxi"])
    for kind, _ in product((search, question, booking), range(trials)):
        trial = kind(tables, random)
        agent.init_session()
        bookings.clear()
        replies = [agent.response(turn) for turn in [*trial.turns, "Thank you, goodbye"]]
        is_right = trial.is_right(replies[:-1], bookings)
        counts[kind.__name__] += is_right
        counts["replies"] += len(replies)
        counts["naming_cambridge"] += sum(bool(re.search("cambridge", reply, re.IGNORECASE)) for reply in replies)
        if show_errors and not is_right:
            print(trial.turns, "->", replies[:-1])
    return {"trials_of_each": trials, **counts}


def main(
    model: Path | None = None, trials: int = 200, seed: int = 0, show_errors: bool = False, keep: bool = False
) -> None:
    results = {f"{size} rows": score(size, trials, seed, model, show_errors) for size in SIZES}
    columns = ["trials_of_each", "search", "question", "booking", "replies", "naming_cambridge"]
    print_table(["Town", *columns], [[name, *(one[column] for column in columns)] for name, one in results.items()])
    save("towns", results, keep)


if __name__ == "__main__":
    typer.run(main)
