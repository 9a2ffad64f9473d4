import json
import zipfile

import pytest
from library import ONTOLOGY, ROOMS, dialogue, write_library

from mlbt_convlab.compat.sources import dataset_path
from mlbt_convlab.config import load_config
from mlbt_convlab.data.corpus import load_corpus
from mlbt_convlab.data.dataset import fingerprint, read_dataset
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.errors import MLBTError


def archive(path, ontology=ONTOLOGY, dialogues=(), **tables):
    """A keyword such as `room_db_json` is the file `room_db.json`."""
    files = {"ontology_json": ontology, "dialogues_json": list(dialogues)} | tables
    with zipfile.ZipFile(path / "data.zip", "w") as written:
        for name, content in files.items():
            text = content if isinstance(content, str) else json.dumps(content)
            written.writestr("data/" + ".".join(name.rsplit("_", 1)), text)
    return path / "data.zip"


def test_training_data_from_the_official_archive_has_taxis_and_both_postcodes(multiwoz_zip):
    tables = load_corpus(load_config("default", [f"data.dataset={multiwoz_zip}", "data.limit=5"]).data).tables
    assert set(tables) == set(multiwoz_schema().domains)
    assert len(tables["taxi"]) == 60
    assert {"type": "grey tesla"} in tables["taxi"]
    assert {row["postcode"] for row in tables["hospital"]} == {"cb20qq"}
    assert [row["postcode"] for row in tables["police"]] == ["cb11jg"]
    assert "multiple sports" in {row["type"] for row in tables["attraction"]}


def test_a_users_tables_in_multiwozs_place_are_not_repaired(tmp_path):
    own = {"taxi": [{"type": "green rickshaw"}], "police": [{"name": "Leith"}], "hospital": [{"department": "eyes"}]}
    files = {f"{domain}_db_json": rows for domain, rows in own.items()}
    assert read_dataset(archive(tmp_path, multiwoz_schema().ontology(), **files)).tables == own
    with pytest.raises(MLBTError, match="taxi_db.json is not valid JSON"):
        read_dataset(archive(tmp_path, multiwoz_schema().ontology(), taxi_db_json='[{"type": "rickshaw"'))
    assert read_dataset(archive(tmp_path, multiwoz_schema().ontology())).tables == {}


def test_a_table_is_the_file_named_for_its_domain(tmp_path):
    old = [{"name": "gone"}]
    path = archive(tmp_path, room_db_json=ROOMS, old_room_db_json=old, bus_db_json="{", room_dbase_db="SQLite")
    assert read_dataset(path).tables == {"room": ROOMS}
    assert read_dataset(archive(tmp_path, LibraryDB_json=ROOMS)).tables == {"room": ROOMS}
    for rivals in ({"room_db_json": ROOMS, "room_db_csv": "name\na"}, {"new_db_json": ROOMS, "old_db_json": old}):
        with pytest.raises(MLBTError, match="two tables for 'room'"):
            read_dataset(archive(tmp_path, **rivals))


def test_an_unzipped_folder_reads_like_its_archive(tmp_path):
    path, folder = write_library(tmp_path / "library.zip"), tmp_path / "unzipped"
    zipfile.ZipFile(path).extractall(folder)
    assert read_dataset(dataset_path(str(folder))) == read_dataset(folder / "data") == read_dataset(path)
    assert fingerprint(path) == path.read_bytes()
    before = fingerprint(folder)
    (folder / "data/scores.json").write_text("{}")
    assert fingerprint(folder) == before
    (folder / "data/room_db.json").write_text(json.dumps(ROOMS[1:]))
    assert fingerprint(folder) != before
    with pytest.raises(MLBTError, match="holds no data.zip and no ontology.json"):
        dataset_path(str(tmp_path))


def test_a_split_of_another_name_is_read_only_when_asked_for(tmp_path):
    path = archive(tmp_path, dialogues=[dialogue(2), dialogue(3) | {"data_split": "unseen"}])
    assert [len(split) for split in read_dataset(path).splits.values()] == [1, 0, 0]
    assert [one.name for one in read_dataset(path, ["unseen"]).splits["unseen"]] == ["library-3"]


def test_no_two_dialogues_of_a_split_share_a_name(tmp_path):
    with pytest.raises(MLBTError, match="data.zip, dialogue library-2: two dialogues have"):
        read_dataset(archive(tmp_path, dialogues=[dialogue(2), dialogue(3), dialogue(2)]), ["test"])
    twins = [dialogue(number) | {"original_id": "SNG1.json"} for number in (2, 3)]
    train = read_dataset(archive(tmp_path, dialogues=twins)).splits["train"]
    assert [one.name for one in train] == ["sng1", "library-3"]


def test_types_are_inferred_from_the_ontology_the_states_and_the_tables(tmp_path):
    slots = {slot: {} for slot in ("name", "floor", "size", "book day", "seats", "opens", "notes")}
    slots |= {"quiet": {"possible_values": ["yes", "no"]}, "parking": {"possible_values": ["street", "garage"]}}
    table = "name,quiet,seats,opens,parking,notes\nnook,Y,4,9:00,street,2 desks\nhall,N,N/A,17:30,garage,\n"
    path = archive(tmp_path, ONTOLOGY | {"domains": {"room": {"slots": slots}}}, [dialogue(2)], room_db_csv=table)
    dataset = read_dataset(path, ["test"])
    assert {slot: spec.type for slot, spec in dataset.schema.slot_specs.items()} == {
        "name": SlotType.NAME,
        "floor": SlotType.CATEGORY,
        "size": SlotType.CATEGORY,
        "book day": SlotType.DAY,
        "seats": SlotType.NUMBER,
        "opens": SlotType.TIME,
        "notes": SlotType.TEXT,
        "quiet": SlotType.BOOLEAN,
        "parking": SlotType.CATEGORY,
    }
    assert dataset.tables["room"][1] == {"name": "hall", "quiet": "no", "opens": "17:30", "parking": "garage"}


def test_a_dataset_with_other_slot_names_loads(data_file):
    dataset = read_dataset(data_file("unified_datasets/sgd-travel/data.zip"), ["train"], 3)
    assert len(dataset.splits["train"]) == 3
    assert dataset.schema.slot("has_wifi").type is SlotType.BOOLEAN
    assert dataset.schema.slot("travelers").type is SlotType.NUMBER
