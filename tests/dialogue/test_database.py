import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.tables import read_tables
from mlbt_convlab.errors import MLBTError

SLOTS = multiwoz_schema()
CLEAN = [
    {"name": "Café Rouge", "price range": "cheap", "parking": "yes", "phone": "0123"},
    {"name": "The Mill, East", "price range": "expensive", "parking": "no"},
]
CSV = 'name,price range,parking,phone\nCafé Rouge,cheap,yes,0123\n"The Mill, East",expensive,no,\n'


def names(domain, **values):
    database = multiwoz_database()
    return [database.tables[domain][row]["name"] for row in database.query(domain, values)]


def time(train, slot):
    is_next_day = slot == "arrive by" and train["arrive by"] < train["leave at"]
    return minutes(train[slot]) + (24 * 60 if is_next_day else 0)


@given(st.integers(0, 23), st.integers(0, 59), st.sampled_from(["leave at", "arrive by"]))
def test_a_time_is_an_inclusive_bound_and_the_nearest_train_is_first(hour, minute, slot):
    database, route = multiwoz_database(), {"departure": "cambridge", "destination": "ely", "day": "monday"}
    sign, bound = 1 if slot == "leave at" else -1, hour * 60 + minute
    gaps = [sign * (time(row, slot) - bound) for row in database.tables["train"] if route.items() <= row.items()]
    found = database.query("train", route | {slot: f"{hour:02}:{minute:02}"})
    assert [sign * (time(database.tables["train"][row], slot) - bound) for row in found] == sorted(
        gap for gap in gaps if gap >= 0
    )


def test_a_value_matches_in_other_spellings():
    assert names("attraction", name="Kings College") == ["king's college"]
    assert names("hotel", name="gonville") == names("hotel", name="gonvile hotel") == ["gonville hotel"]
    assert names("attraction", type="night club", area="dontcare") == names("attraction", type="nightclub")
    assert len(names("restaurant", name="pizza hut")) == 3


def test_an_unknown_name_matches_nothing():
    assert names("restaurant", name="golden dragon") == []


def test_a_name_inside_an_address_is_no_mention():
    assert multiwoz_database().mentions("it is at de vere university arms regent street city centre.") == []


def test_names_are_found_in_text():
    database = multiwoz_database()
    found = database.mentions("try the acorn, or pizza express fen ditton; it is the place to be")
    assert [database.tables[domain][row]["name"] for domain, row in found] == [
        "acorn guest house",
        "pizza express Fen Ditton",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", CSV.encode()),
        ("excel.csv", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("titled.csv", f"Our hotels\n\n{CSV},,,\n".encode()),
        (
            "semicolons.CSV",
            "Name ; PriceRange;Parking;Phone\nCafé Rouge; cheap;yes;0123\nThe Mill, East;expensive;no;?".encode(),
        ),
        ("utf16.json", json.dumps(CLEAN).encode("utf-16")),
        ("typed.json", json.dumps([CLEAN[0] | {"parking": True, "id": 1}, CLEAN[1] | {"phone": None}]).encode()),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_tables({"hotel": tmp_path / name}, SLOTS) == {"hotel": CLEAN}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CSV.replace('"', "").replace("no,", "no,0456").encode(), "row 3: 5 cells"),
        (CSV.encode("cp1252"), "not UTF-8"),
        (b"colour,shape\nred,round\n", "no rows with any of the columns"),
        (b"name,Name\na,b\n", "two columns named"),
    ],
)
def test_a_table_that_cannot_be_read_safely_is_refused(tmp_path, content, cause):
    (tmp_path / "hotels.csv").write_bytes(content)
    with pytest.raises(MLBTError, match=cause):
        read_tables({"hotel": tmp_path / "hotels.csv"}, SLOTS)
