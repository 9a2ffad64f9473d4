from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlbt_convlab.dst.dates import resolve_dates

MONDAY = date(2027, 3, 1)


@given(
    st.dates(MONDAY, date(2028, 2, 28)),
    st.sampled_from(["%-d %B", "%B %-d", "%-d %b %Y", "the %-dth of %B", "%Y-%m-%d", "%A %-d %B", "%B %-d, %Y"]),
)
def test_a_date_becomes_its_true_weekday(day, form):
    dated = resolve_dates(f"for 4 on {day.strftime(form).lower()} at 19:00", MONDAY)
    assert dated.text == f"for 4 on {day.strftime('%A').lower()} at 19:00" and not dated.invalid


@pytest.mark.parametrize(
    ("words", "day"),
    [("tomorrow", "tuesday"), ("the day after tomorrow", "wednesday"), ("in three days", "thursday"),
     ("on the 14th", "sunday"), ("25/12", "saturday"), ("the twenty-first of march", "sunday")],
)  # fmt: skip
def test_other_ways_to_give_a_day(words, day):
    assert resolve_dates(words, MONDAY).weekdays == [day]


@pytest.mark.parametrize("words", ["31 february", "45 march", "3/4", "1 january 2020", "friday 14 march"])
def test_a_date_that_is_impossible_ambiguous_past_or_on_another_weekday_is_refused(words):
    dated = resolve_dates(f"on {words}", MONDAY)
    assert (dated.invalid, dated.weekdays) == ([words], [])


@pytest.mark.parametrize("text", ["may 2 people come", "2 may be late", "book the 2nd one", "is it open 24/7"])
def test_what_only_looks_like_a_date_stays(text):
    assert resolve_dates(text, MONDAY).text == text


@pytest.mark.parametrize("words", ["october 12-15", "12-15 october", "the 12th to the 15th of october"])
def test_both_ends_of_a_range_become_weekdays(words):
    assert resolve_dates(f"a room for {words}", date(2027, 1, 4)).text == "a room for tuesday to friday"


@pytest.mark.parametrize(
    ("text", "weekdays"),
    [
        ("i am in a hurry today", []),
        ("can you help me find a museum today", []),
        ("i need a train today", ["monday"]),
        ("can you help me book a table today", ["monday"]),
    ],
)
def test_today_is_a_day_only_where_it_is_meant_as_one(text, weekdays):
    assert resolve_dates(text, date(2027, 1, 4)).weekdays == weekdays
