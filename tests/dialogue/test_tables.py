import datetime
import json

import pytest

from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.tables import read_saved_tables, read_tables
from mlbt_convlab.errors import MLBTError

SCHEMA = multiwoz_schema()
CLEAN = [
    {"name": "Café Rouge", "price range": "cheap", "parking": "yes", "phone": "0123"},
    {"name": "The Mill, East", "price range": "expensive", "parking": "no"},
]
CSV = 'name,price range,parking,phone\nCafé Rouge,cheap,yes,0123\n"The Mill, East",expensive,no,\n'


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
        ("totals.csv", (CSV.replace("phone\n", "phone\n,(£),,\n") + "Total,,,123\n").encode()),
        ("synonyms.csv", CSV.replace("name,price range,parking,phone", "Hotel,Price,Car park,Tel (day)").encode()),
        ("utf16.json", json.dumps(CLEAN).encode("utf-16")),
        ("typed.json", json.dumps([CLEAN[0] | {"parking": True, "id": 1}, CLEAN[1] | {"phone": None}]).encode()),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_tables({"hotel": tmp_path / name}, SCHEMA) == {"hotel": CLEAN}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CSV.replace('"', "").replace("no,", "no,0456").encode(), "row 3: 5 cells"),
        (CSV.encode("cp1252"), "not UTF-8"),
        (b"colour,shape\nred,round\n", "no rows with any of the columns"),
        (b'name,area,phone\nA,north,1\n"B,north,2\nC,north,3\n', "row 3: a quotation mark"),
        (b'name,area,phone\nA,"north,1\n', "row 2: a quotation mark"),
        (b'name,area,phone\nA,north,"1\nB,north,2\n', "row 2: a quotation mark"),
        (b'name,area,phone\n"A,north,1\n"B",north,2\n', "row 2: a quotation mark"),
        (b'name,area,phone\n"A,north,1\nB 12",north,2\n', "row 2: a quotation mark"),
        (b"name,Wifi,Free internet\nA,yes,no\n", "two columns named for 'internet': 'Wifi' and 'Free internet'"),
        (b"name,Area of town\nA,north\n", "no column 'area', but 'Area of town' may be it"),
        (b"name,Parkign\nA,yes\n", "no column 'parking', but 'Parkign' may be it"),
        (b"area,phone\nnorth,1\n", "needs values in a column 'name'"),
        (b"Ours\nname,Car park\nA,yes\n\nB,paid\n", "hotels.csv, row 5, column 'Car park': 'paid' is not clearly"),
        (b"name,Name\na,b\n", "two columns named"),
    ],
)
def test_a_table_that_cannot_be_read_safely_is_refused(tmp_path, content, cause):
    (tmp_path / "hotels.csv").write_bytes(content)
    with pytest.raises(MLBTError, match=cause):
        read_tables({"hotel": tmp_path / "hotels.csv"}, SCHEMA)


def read(domain, *rows):
    return read_tables({domain: list(rows)}, SCHEMA)[domain]


def cell(slot, value):
    domain = "hotel" if slot in SCHEMA.slots["hotel"] else "train"
    return read(domain, {SCHEMA.identifier(domain): "A", slot: value})[0].get(slot)


@pytest.mark.parametrize(
    ("slot", "clean", "spellings"),
    [
        ("parking", "yes", ["Y", "TRUE", 1, "1", "free", "Yes.", True, "✓"]),
        ("parking", "no", ["N", "False", 0, "none", False]),
        ("leave at", "17:15", ["17:15:00", "5:15:00 PM", "5.15 p.m.", "1715", 1715, "17h15", datetime.time(17, 15)]),
        ("leave at", "09:05", ["9:05", "905", "0905", 905.0, "9:05am"]),
        ("leave at", "00:30", ["12:30 AM", "0:30", "0030"]),
        ("leave at", "12:00", ["12 pm", "Noon"]),
        ("arrive by", "24:08", ["24:08", "2408"]),
        ("day", "tuesday", ["Tue", "TUES.", "Tuesdays", "Tu"]),
        ("day", "monday, tuesday, wednesday", ["Mon-Wed", "Mon. – Weds.", "monday to wednesday", "Wed, Mon & Tue"]),
        ("day", "monday, saturday, sunday", ["Sat-Mon", "weekends and Mondays", ["Sun", "Sat", "Mon"]]),
        ("stars", "4", ["4 stars", "4-star", "4*", 4.0, "4.0", "Four", "four stars", "★★★★☆"]),
        ("stars", "4.5", [4.5, "4,5"]),
        ("stars", "10", ["10", "10.0"]),
        ("phone", "0123", ['="0123"', "0123.0"]),
        ("phone", None, [float("nan"), None, "NaN", "null", "N/A", "?", "-", "#REF!", "unknown"]),
        ("parking", None, ["n/a", "", float("nan")]),
        ("name", "Nan", ["Nan", "\x1b[31mNan\x1b[0m"]),
    ],
)
def test_a_cell_is_read_by_its_type(slot, clean, spellings):
    assert [cell(slot, spelling) for spelling in spellings] == [clean] * len(spellings)


@pytest.mark.parametrize(
    ("slot", "values"),
    [
        ("parking", ["x", "paid", 2]),
        ("leave at", ["9", "9.5", "0.25", "13:05 AM", "9:75", "45:00", "morning", "09:05, 10:05"]),
        ("day", ["T", "S", "3", "2027-03-01", "Mon-", "not Sunday"]),
        ("stars", ["about 4", "3-4", "1,200", "4 rooms", "many"]),
        ("phone", ["1.22E+09"]),
        ("departure", ["09:05"]),
    ],
)
def test_a_cell_in_doubt_is_refused_with_its_place_and_value(slot, values):
    for value in values:
        with pytest.raises(MLBTError) as caught:
            cell(slot, value)
        assert f"row 1, column '{slot}': '{value}' " in str(caught.value)


def test_a_quoted_cell_may_run_over_lines(tmp_path):
    (tmp_path / "hotels.csv").write_text('name,address,area\n"The ""Mill""","1 High St,\nEly",north\n')
    assert read_tables({"hotel": tmp_path / "hotels.csv"}, SCHEMA)["hotel"] == [
        {"name": 'The "Mill"', "address": "1 High St, Ely", "area": "north"}
    ]


def test_a_column_with_the_slots_own_name_beats_a_synonym():
    (row,) = read("restaurant", {"Title": "Mr", "name": "Wok", "Cuisine": "thai"})
    assert row == {"name": "Wok", "food": "thai", "title": "Mr"}


def test_a_column_whose_values_cannot_be_the_slots_is_an_extra_column():
    (row,) = read("restaurant", {"name": "Wok", "Price": "£25", "FoodHygiene_score": "5"})
    assert row == {"name": "Wok", "price": "£25", "food hygiene score": "5"}


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"WiFi": "Y"}, {"internet": "yes"}),
        ({"Parking": "on the street"}, {"parking details": "on the street"}),
        ({"Dogs allowed": "N"}, {"dogs allowed": "no"}),
        ({"menu": {"lunch": 12, "dinner": None}}, {"lunch menu": "12"}),
        ({"id": 7, "location": [52.2, 0.12], "Notes": "N/A"}, {}),
    ],
)
def test_extra_columns_are_kept_without_the_tables_bookkeeping(given, kept):
    assert read("restaurant", {"name": "Wok"} | given) == [{"name": "Wok"} | kept]


def test_a_taxi_table_gives_every_car():
    parts = {"taxi_colors": ["red", "blue"], "taxi_types": ["ford"]}
    assert read_tables({"taxi": parts}, SCHEMA)["taxi"] == [{"type": "red ford"}, {"type": "blue ford"}]
    with pytest.raises(MLBTError, match="needs values in a column 'type'; its columns are 'phone'"):
        read("taxi", {"phone": "0123"})
    with pytest.raises(MLBTError, match="row 2: 'type' is empty"):
        read("taxi", {"Car": "red ford"}, {"phone": "0123"})


def test_a_table_that_an_earlier_release_saved_in_a_bundle_still_opens():
    saved = {"hotel": [{"name": "A", "parking": "paid"}], "train": [{"train id": "B", "day": "Mon"}]}
    assert read_saved_tables(saved, SCHEMA) == saved | {"train": [{"train id": "B", "day": "monday"}]}
