import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlbt_convlab.dialogue.clock import minutes, standard_time
from mlbt_convlab.dialogue.text import normalise, passages


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("At 5pm", "at 17:00"),
        ("by 9.30", "by 09:30"),
        ("7:15 P.M. please", "19:15 please"),
        ("12 am or 12pm", "00:00 or 12:00"),
        ("quarter to six", "17:45"),
        ("half past nine in the morning", "09:30"),
        ("eight o'clock tonight", "20:00"),
        ("around noon", "around 12:00"),
        ("it is 23.60 pounds, or £4.40", "it is 23.60 pounds, or £4.40"),
        ("five to ten people", "five to 10 people"),
        ("from 1700, Six train tickets", "from 17:00, 6 train tickets"),
        ("Nine, please", "9, please"),
        ("Tues or THURS", "tuesday or thursday"),
        ("I sat in the sun", "i sat in the sun"),
        ("twelve guests at restaurant two two", "12 guests at restaurant two two"),
        ("King’s “Café” 🎉\t!", 'king\'s "cafe" !'),
    ],
)
def test_typed_text_is_read_one_way(typed, read):
    assert normalise(typed) == read


@given(st.integers(0, 23), st.integers(0, 59))
def test_both_clocks_give_the_same_time(hour, minute):
    spoken = f"{hour % 12 or 12}:{minute:02} {'pm' if hour >= 12 else 'am'}"
    assert minutes(normalise(spoken)) == minutes(standard_time(f"{hour}{minute:02}")) == hour * 60 + minute


@given(st.text("ab .?", max_size=2000))
def test_passages_keep_every_character(text):
    pieces = passages(normalise(text))
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")
    assert max(map(len, pieces)) <= 320
