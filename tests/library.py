"""A made-up unified dataset about study rooms, without goals or acts, and settings for a tiny network."""

import json
import zipfile
from random import Random

ROOMS = [
    {"name": name, "floor": floor, "size": size, "phone": f"0155512340{at}"}
    for at, (name, floor, size) in enumerate(
        [
            ("heron nook", "ground", "small"),
            ("otter hall", "ground", "large"),
            ("badger den", "upper", "small"),
            ("kestrel loft", "upper", "large"),
            ("marten cellar", "basement", "small"),
        ]
    )
]
STATE = {"room": {"floor": "", "size": "", "book day": ""}}
ONTOLOGY = {
    "domains": {"room": {"slots": {slot: {} for slot in ("name", "floor", "size", "phone", "book day", "ref")}}},
    "state": STATE,
}
TINY = [
    "network.pretrained=null",
    "network.encoder_width=32",
    "network.encoder_layers=1",
    "network.encoder_heads=2",
    "network.width=48",
    "network.heads=2",
    "network.feed_forward_width=64",
    "training.batch_size=16",
    "training.learning_rate=4e-3",
    "training.precision=fp32",
    "training.validations=1",
    "training.loss_weights.reply=0.5",
    "training.loss_weights.plan=1",
    "training.augmentation.improvised=0",
]


def dialogue(number):
    random = Random(number)
    floor, size = random.choice(["ground", "upper", "basement"]), random.choice(["small", "large"])
    day, values = random.choice(["monday", "friday", "sunday"]), {"floor": floor, "size": size}
    room = next((room for room in ROOMS if (room["floor"], room["size"]) == (floor, size)), None)
    opening = f"I need a {size} room on the {floor} floor."
    said = [(opening, values, "Sorry, there is no such room.")]
    if room:
        said = [
            (opening, values, f"I recommend {room['name']}."),
            ("What is the phone number?", values, f"The phone number is {room['phone']}."),
            (f"Book it for {day}.", values | {"book day": day}, "It is booked. Your reference is AB12CD34."),
        ]
    turns = []
    for user, state, reply in [*said, ("Thank you, goodbye.", said[-1][1], "You are welcome. Goodbye.")]:
        turns.append({"speaker": "user", "utterance": user, "state": {"room": STATE["room"] | state}})
        turns.append({"speaker": "system", "utterance": reply})
    split = {0: "validation", 1: "test"}.get(number % 10, "train")
    return {"dialogue_id": f"library-{number}", "data_split": split, "turns": turns}


def write_library(path, dialogues=None, rooms=ROOMS):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data/ontology.json", json.dumps(ONTOLOGY))
        archive.writestr("data/dialogues.json", json.dumps(dialogues or [dialogue(number) for number in range(120)]))
        if rooms:
            archive.writestr("data/room_db.json", json.dumps(rooms))
    return path
