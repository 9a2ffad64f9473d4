"""A made-up corpus of two dialogues with goals and acts, and predictions that get everything in it right."""

import json
import zipfile

HOTELS = [
    {"name": "heron lodge", "area": "north", "type": "guesthouse", "parking": "yes", "phone": "01555000001"},
    {"name": "otter's rest", "area": "south", "type": "hotel", "parking": "no", "phone": "01555000002"},
]
ROUTE = {"departure": "ely", "destination": "cambridge", "day": "monday"}
TRAINS = [ROUTE | {"leave at": "08:00", "train id": "TR0001"}, ROUTE | {"leave at": "13:00", "train id": "TR0002"}]
STATE = {
    "hotel": dict.fromkeys(["name", "area", "type", "parking", "book people"], ""),
    "train": dict.fromkeys([*ROUTE, "leave at"], ""),
}
ONTOLOGY = {"domains": {"hotel": {"slots": {"phone": {}}}, "train": {"slots": {"train id": {}}}}, "state": STATE}
JOURNEY = ROUTE | {"leave at": "12:15"}
ROOM = {"area": "north", "type": "guesthouse", "parking": "yes"}


def _exchange(user, state, reply, **values):
    acts = [{"intent": "inform", "slot": slot.replace("_", " "), "value": value} for slot, value in values.items()]
    return [
        {"speaker": "user", "utterance": user, "state": state},
        {"speaker": "system", "utterance": reply, "dialogue_acts": {"categorical": acts}},
    ]


def write_toy_corpus(path):
    train = _exchange(
        "I need a train from Ely to Cambridge on Monday after 12:15.",
        {"train": JOURNEY},
        "You can take TR0002 on that day.",
        train_id="TR0002",
    )
    hotel = _exchange(
        "I want a guesthouse in the north with free parking.",
        {"hotel": ROOM},
        "I would recommend Heron Lodge.",
        name="Heron Lodge",
    )
    hotel += _exchange("What is their phone?", {"hotel": ROOM}, "The phone number is 01555000001.", phone="01555000001")
    goals = [
        {"inform": {"train": JOURNEY}, "request": {"train": {"train id": ""}}},
        {"inform": {"hotel": ROOM}, "request": {"hotel": {"phone": ""}}},
    ]
    dialogues = [
        {"dialogue_id": name, "data_split": "test", "turns": turns, "goal": goal}
        for name, turns, goal in zip(["trip", "stay"], [train, hotel], goals, strict=True)
    ]
    files = {"ontology": ONTOLOGY, "dialogues": dialogues, "hotel_db": HOTELS, "train_db": TRAINS}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(f"data/{name}.json", json.dumps(content))
    return path


def right_predictions():
    return {
        "trip": [{"state": {"train": dict(JOURNEY)}, "response": "you can take [value_id] on that day ."}],
        "stay": [
            {"state": {"hotel": dict(ROOM)}, "response": "i would recommend [value_name] ."},
            {"state": {"hotel": dict(ROOM)}, "response": "the phone number is [value_phone] ."},
        ],
    }
