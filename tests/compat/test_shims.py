"""The shims answer as the files of ConvLab's repository do. The expected values are those files' answers."""

import json
import random

import pytest

from mlbt_convlab import activate
from mlbt_convlab.compat import sources
from mlbt_convlab.compat.shims import preprocess


@pytest.fixture(scope="module", params=["with the corpus", "without it"])
def database(request):
    activate()
    from mlbt_convlab.compat.shims.database import Database

    with pytest.MonkeyPatch.context() as patch:
        if request.param == "with the corpus":
            request.getfixturevalue("multiwoz_zip")
        else:
            patch.setattr(sources, "find", lambda _: None)
        return Database()


@pytest.mark.parametrize(
    ("domain", "state", "options", "rows"),
    [
        ("hotel", {"hotel": {"area": "center", "price range": "Cheap ", "stars": "dontcare"}}, {}, [2, 15]),
        ("restaurant", {"area": "north"}.items(), {"topk": 3}, [36, 37, 51]),
        ("restaurant", [["name", "pizza hut"]], {}, []),
        ("restaurant", [], {"soft_contraints": [["name", "pizza hut"]], "fuzzy_match_ratio": 100}, [0, 4, 54]),
        ("restaurant", [], {"soft_contraints": [["food", "koreen"]], "fuzzy_match_ratio": 80}, [46]),
        ("attraction", [["type", "mutliple sports"]], {}, [67]),
        ("attraction", [["type", "multiple sports"]], {}, []),
        ("attraction", [["entrance fee", "no such fee"]], {"topk": 2}, [0, 1]),
        ("train", [["day", "monday"], ["departure", "ely"], ["arrive by", "08:00"]], {}, [1414, 1415]),
        ("train", [["leave at", "late"], ["book people", "2"]], {"topk": 2}, [0, 1]),
        (
            "train",
            [["day", "monday"], ["departure", "nowhere"], ["leave at", "23:00"]],
            {"topk": 3, "ignore_open": True},
            [9, 79, 149],
        ),
    ],
)
def test_a_query_finds_convlabs_rows_in_its_order(database, domain, state, options, rows):
    found = database.query(domain, state, **{"topk": 10} | options)
    assert found == [database.dbs[domain][row] | {"Ref": f"{row:08}"} for row in rows]


def test_hospitals_and_the_police_have_convlabs_added_fields_and_no_reference(database):
    assert len(database.query("hospital", [], topk=1)) == 66
    assert database.query("hospital", [], 1, soft_contraints=[["department", "Neurosciences critical care unit"]]) == [
        {
            "department": "neurosciences critical care unit",
            "id": 0,
            "phone": "01223216297",
            "postcode": "cb20qq",
            "address": "Hills Rd, Cambridge",
        }
    ]
    (station,) = database.query("police", [["name", "any other"]], topk=1)
    assert station["postcode"] == "cb11jg" and "Ref" not in station


def test_a_taxi_is_drawn_as_convlab_draws_it(database):
    random.seed(0)
    assert database.query("taxi", [], topk=1) == [
        {"taxi_colors": "yellow", "taxi_types": "lexus", "taxi_phone": "15987586493"}
    ]


def test_changing_a_result_leaves_the_table_alone(database):
    database.query("hotel", [], topk=1)[0]["price"].clear()
    assert database.query("hotel", [], topk=1)[0]["price"]


def test_the_shim_for_preprocess_gives_every_recorded_answer(data_file):
    cases = [json.loads(line) for line in data_file("act-name-cases.jsonl").read_text().splitlines()]
    assert len(cases) > 600
    for case in cases:
        if case["call"] == "reverse_da_slot_name_map":
            assert preprocess.reverse_da_slot_name_map == case["gives"]
        elif case["call"] == "reverse_da":
            act = dict(zip(("intent", "domain", "slot", "value"), case["act"], strict=True))
            assert preprocess.reverse_da({"categorical": [act]}) == case["gives"]
        elif case["gives"] == "raises":
            with pytest.raises(ValueError, match="has no slot"):
                preprocess.normalize_domain_slot_value(*case["args"])
        else:
            assert list(preprocess.normalize_domain_slot_value(*case["args"])) == case["gives"]
