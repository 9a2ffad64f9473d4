import pytest

from mlbt_convlab.compat.resources import multiwoz_database
from mlbt_convlab.dialogue.text import normalise
from mlbt_convlab.dst.linking import Linker

LINKER = Linker(multiwoz_database(), is_word={"nice", "house", "lovely", "cotton"}.__contains__)


def linked(text):
    return [link.targets[0].key for link in LINKER.link(normalise(text))]


def test_every_name_links_to_its_own_entity_and_not_to_a_near_twin():
    database = multiwoz_database()
    for domain in ("attraction", "hotel", "restaurant"):
        for key, name in database.columns[domain]["name"].spellings.items():
            assert linked(f"the phone of {name}, please") == ([] if name == "the place" else [key]), name


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Kings College's phone", ["kingscollege"]),
        ("the gonvile", ["gonvillehotel"]),
        ("A & B Guesthouse", ["aandbguesthouse"]),
        ("museums in the center", ["museum", "centre"]),
        ("a nice house", []),
        ("golden, house", []),
    ],
)
def test_links_allow_spellings_and_no_more(text, keys):
    assert linked(text) == keys
