from datetime import date, timedelta

import pandas as pd
import pytest

from elise.core.errors import EliseError


@pytest.fixture
def moments(read):
    """A function from the cells of a time column to their moments, in order."""

    def moments(*cells, **keys):
        text = "at,x,y\n" + "".join(f'"{cell}",1,p\n' for cell in cells)
        times = read(text, time="at", class_="y", **keys).times
        return [str(pd.Timestamp(time, unit="s")).removesuffix(" 00:00:00") for time in times]

    return moments


@pytest.mark.parametrize(
    "cell",
    [
        "Sep-2015",
        "Sep 2015",
        "September 2015",
        "SEP2015",
        "Sept. 2015",
        "2015-Sep",
        "Sep-15",
        "09/2015",
        "9-2015",
        "2015/09",
    ],
)
def test_a_month_is_its_first_day(moments, cell):
    assert moments(cell) == ["2015-09-01"]


@pytest.mark.parametrize(
    "cell",
    [
        "30/Sep/15 22:09",
        "30/Sep/15 10:09 PM",
        "30/Sep/2015:22:09:00 +0000",
        "30SEP2015:22:09:00",
        "30.Sep.2015 22:09",
        "2015-Sep-30 22:09",
        "Sep/30/2015 22:09",
        "Sep-30-15 22:09",
        "30th Sept 2015 22:09",
        "Wednesday, September 30th, 2015 at 10:09 PM",
    ],
)
def test_a_named_month_needs_no_setting(moments, cell):
    assert moments(cell) == ["2015-09-30 22:09:00"]


def test_short_and_long_month_names_may_be_mixed(moments):
    assert moments("3 May 2015", "3 June 2015", "3 Aug 2015")[1] == "2015-06-03"


def test_a_two_digit_year_that_could_be_the_day_names_the_setting(moments):
    cells = ["23/12/30", "24/01/02"]

    with pytest.raises(EliseError, match=r"line 2: '23/12/30'.*date_format.*%y/%m/%d"):
        moments(*cells)
    with pytest.raises(EliseError, match=r"'Sep-15'.*date_format"):
        moments("Sep-15", "Sep-16", "Sep-17")
    assert moments(*cells, date_format="%y/%m/%d") == ["2023-12-30", "2024-01-02"]
    assert moments(*cells, day_first=True) == ["2002-01-24", "2030-12-23"]


def test_a_first_number_that_runs_through_a_month_is_the_day(moments):
    days = [date(2024, 1, 1) + timedelta(n) for n in range(40)]

    assert moments(*(f"{day:%d.%m.%y}" for day in days)) == [str(day) for day in days]


@pytest.mark.parametrize("word", ["today", "now"])
def test_no_word_is_read_from_the_clock(moments, word):
    with pytest.raises(EliseError, match=f"line 3: '{word}'"):
        moments("2024-01-01", word, date_format="%Y-%m-%d")


def test_two_digit_years_on_both_sides_of_1969_stay_together(moments):
    assert moments("13/03/55", "13/03/85") == ["1955-03-13", "1985-03-13"]


def test_a_part_number_is_no_month(read, rows):
    assert rows(read("part,y\n12-3456,p\n")) == [["12-3456", "p"]]
