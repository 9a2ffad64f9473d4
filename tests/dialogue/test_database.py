from hypothesis import given
from hypothesis import strategies as st

from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.clock import minutes
from mlbt_convlab.dialogue.conventions import multiwoz_schema
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.tables import read_tables

SCHEMA = multiwoz_schema()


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


def database_of(domain, rows):
    return Database(read_tables({domain: rows}, SCHEMA), SCHEMA)


def test_each_item_of_a_list_in_a_cell_matches():
    foods = ["Italian, Pizza", ["Thai", "Pizza"], "italian"]
    database = database_of("restaurant", [{"name": f"Place {at}", "food": food} for at, food in enumerate(foods)])
    found = {food: database.query("restaurant", {"food": food}) for food in ("italian", "pizza", "thai", "greek")}
    assert found == {"italian": [0, 2], "pizza": [0, 1], "thai": [1], "greek": []}


def test_a_train_runs_on_each_day_of_a_range():
    database = database_of("train", [{"train id": "A", "day": "Mon-Fri"}, {"train id": "B", "day": "Fri, Sun"}])
    found = [database.query("train", {"day": day}) for day in ("wednesday", "friday", "saturday", "sunday")]
    assert found == [[0], [0, 1], [], [1]]


def test_an_arrival_in_the_evening_or_after_midnight_is_not_an_early_one():
    times = [("6:30 AM", "7:20 AM"), ("5:15:00 PM", "6:05:00 PM"), ("23:40", "00:30"), ("23:50", "24:08")]
    database = database_of("train", [{"train id": "A", "leave at": start, "arrive by": end} for start, end in times])
    assert database.query("train", {"arrive by": "08:00"}) == [0]
    assert database.query("train", {"arrive by": "23:59"}) == [1, 0]
    assert database.query("train", {"leave at": "17:00"}) == [1, 2, 3]
