import pytest

from mlbt_convlab.benchmark.audit import audit
from mlbt_convlab.compat.resources import multiwoz_database

# Acorn Guest House: north, moderate, 4 stars, parking, 01223353888, row 1. Worth House: north, cheap, 01223316074.
# A and B Guest House: east, no parking. Curry Garden: Indian, centre. TR7075 leaves at 05:00 and arrives at 05:51.
ASKED_FOR_A_TAXI = "I need a taxi from curry garden to worth house after 17:15."

# Each reply is true with the first filling, and false with the second.
REPLIES = [
    ("Acorn Guest House is in the {}, would you like to book?", "north", "south"),
    ("Would you like to book Acorn Guest House in the {}?", "north", "south"),
    ("Sorry, Acorn Guest House is {}, do you want any other?", "moderately priced", "cheap"),
    ("There are 3 in the south, but Acorn Guest House has {} stars.", "4", "2"),
    ("I have 2 options and Worth House is {}. Would you like an expensive one?", "cheap", "expensive"),
    ("Acorn Guest House is {}.", "in the north", "[area]"),
    ("Acorn Guest House is not in the {}.", "south", "north"),
    ("Acorn Guest House is nice. It {} free parking.", "has", "does not have"),
    ("A and B Guest House has wifi but {} parking.", "no", "also"),
    ("A and B Guest House is nice. There is {} parking.", "no", "free"),
    ("Acorn Guest House is at {}, postcode cb41da.", "154 Chesterton Road", "152 Chesterton Road"),
    ("Acorn Guest House is in the {} and A and B Guest House is in the east.", "north", "east"),
    ("Acorn Guest House is moderate, while Worth House is {}.", "cheap", "moderate"),
    ("Acorn Guest House and {} are in the north.", "Worth House", "A and B Guest House"),
    ("{} and Acorn Guest House are in the north.", "Worth House", "A and B Guest House"),
    ("I have Acorn Guest House and Worth House. Both are {}.", "in the north", "cheap"),
    ("Curry Garden is nice. The phone for Worth House is {}.", "01223316074", "01223302330"),
    ("Curry Garden serves {} food.", "Indian", "Chinese"),
    ("The Place is in the {}.", "south", "north"),
    ("I booked Acorn Guest House. Your reference is {}.", "00000001", "00000002"),
    ("TR7075 leaves at 05:00 and arrives at {}, would you like a ticket?", "05:51", "06:51"),
    ("I have train {}.", "TR7075", "TR0000"),
    ("I have booked you a {}.", "red honda", "purple honda"),
    ("Your taxi is a {}.", "red honda", "red spaceship"),
    ("Your taxi is booked. The contact number is {}.", "07700900123", "01223316074"),
    ("Your taxi will pick you up at {}.", "17:15", "18:15"),
    ("Your taxi goes from {}.", "Curry Garden to Worth House", "Worth House to Curry Garden"),
    ("I booked a taxi to {}. Its number is 07700900123.", "Worth House", "Acorn Guest House"),
    ("Your taxi is booked, and Worth House is in the {}.", "north", "south"),
]


def faults(*replies, user=ASKED_FOR_A_TAXI):
    return audit([{"user": user, "system": reply} for reply in replies], multiwoz_database())


@pytest.mark.parametrize(("reply", "true", "false"), REPLIES)
def test_only_the_false_reply_is_a_fault(reply, true, false):
    assert faults(reply.format(true)) == []
    assert faults(reply.format(false)) != []


@pytest.mark.parametrize(
    ("first", "later", "true", "false"),
    [
        ("I recommend Acorn Guest House.", "Its phone is {}.", "01223353888", "01223351241"),
        ("I recommend Acorn Guest House.", "It is in the {}.", "north", "south"),
        ("Your taxi's number is 07700900123.", "The contact number is {}.", "07700900123", "07700900999"),
        ("Your taxi's number is 07700900123.", "You can call the driver on {}.", "07700900123", "07700900999"),
    ],
)
def test_a_later_reply_is_about_what_was_named(first, later, true, false):
    assert faults(first, later.format(true), user="") == []
    assert len(faults(first, later.format(false), user="")) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "There are no cheap hotels in the south.",
        "There are 4 guesthouses. They are all in the east.",
        "Would you like something cheap, moderate or expensive?",
        "Do you need parking?",
    ],
)
def test_a_search_or_a_question_claims_nothing_of_the_last_entity(reply):
    assert faults("I recommend Acorn Guest House.", reply, user="") == []
