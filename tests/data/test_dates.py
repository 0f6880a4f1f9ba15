"""Dates and times as people write them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError


@pytest.mark.parametrize(
    "format",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d 00:00",
     "%Y-%m-%dT02:00:00+02:00", "%m/%d/%Y 12:00 AM", "%a, %d %b %Y",
     "%Y%m%dT000000", "%Y%m%d", "%Y年%m月%d日", "%a %b %d 00:00:00 %Y", "%G-W%V-%u"],
)  # fmt: skip
def test_dates_become_days(column, format):
    days = [date(2023, 1, 2), date(2023, 5, 30), date(2024, 12, 11)]
    expected = [(day - date(1970, 1, 1)).days for day in days]
    assert column([day.strftime(format) for day in days])["v"] == expected


@pytest.mark.parametrize(("other", "days"), [("13/01/1970", [31, 59]), ("01/13/1970", [1, 2])])
def test_another_column_settles_the_order(load, other, days):
    rows = f"01/02/1970,{other},1970-01-01,1\n01/03/1970,05/05/1970,1970-01-02,2\n"
    assert load("a,b,c,y\n" + rows)["a"] == days


def test_ambiguous_dates_wait_for_the_order(column):
    cells = ["01/02/1970", "01/03/1970", "02/01/1970"]
    left_out = column(cells).columns["v"]
    assert (left_out.role, left_out.kind) == ("dropped", "date")
    assert "--date-order" in left_out.reason
    assert column(cells, date_order="dmy")["v"] == [31, 59, 1]
    assert column(cells, date_order="mdy")["v"] == [1, 2, 31]
    with pytest.raises(InputError, match="--date-order"):
        column(cells, time="v")


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("2020Q3", date(2020, 7, 1)),
        ("Q4 2020", date(2020, 10, 1)),
        ("2020m7", date(2020, 7, 1)),
        ("2025-W01", date(2024, 12, 30)),
        ("2020W53", date(2020, 12, 28)),
        ("March 3rd, 2024", date(2024, 3, 3)),
        ("Thursday, 1st of August 2024 at 12:00 AM", date(2024, 8, 1)),
        ("Sun Mar  3 00:00:00 2024", date(2024, 3, 3)),
        ("Sun Mar  3 00:00:00 UTC 2024", date(2024, 3, 3)),
        ("Sun Mar 03 02:00:00 +0200 2024", date(2024, 3, 3)),
        ("3. März 2024", date(2024, 3, 3)),
        ("1er févr. 2024", date(2024, 2, 1)),
        ("3 de agosto de 2024", date(2024, 8, 3)),
        ("Jul-20", date(2020, 7, 1)),
        ("3 Sept 2020", date(2020, 9, 3)),
        ("03SEP2020:00:00:00", date(2020, 9, 3)),
        ("2020/09/03 12:00:00 AM GMT+2", date(2020, 9, 3)),
    ],
)
def test_periods_and_exported_dates(column, cell, day):
    assert column([cell, cell, "1970-01-01"])["v"] == [(day - date(1970, 1, 1)).days] * 2 + [0]


@pytest.mark.parametrize(
    ("format", "none"),
    [
        ("%Y-%m-%d", "0000-00-00"),
        ("%Y-%m-%d %H:%M:%S", "0000-00-00 00:00:00"),
        ("%Y%m%d", "00000000"),
        ("%Y%m%d", "0"),
    ],
)
def test_zero_dates_are_gaps(column, format, none):
    moments = pd.date_range("2024-01-30", periods=5)
    data = column([none] * 9 + moments.strftime(format).tolist())
    assert (data["v"], data.columns["v"].stray) == ([None] * 9 + days_of(moments), 0)


def test_a_word_that_starts_like_a_month_is_a_label(column):
    assert (
        column(["Market 2020", "Junior-12", "Set-11", "Set-12", "Gen-10"] * 2).columns["v"].kind
        == "category"
    )


@pytest.mark.parametrize("years", [(55, 35, 81), (55, 26, 60)])
def test_two_digit_years_of_either_century_are_not_guessed(column, years):
    assert "four digits" in column([f"25/3/{year}" for year in years]).columns["v"].reason


@pytest.mark.parametrize("format", ["%d/%m/%y", "%m/%d/%y", "%d-%b-%y"])
def test_two_digit_years_of_birth(column, format):
    moments = pd.date_range("1940-01-31", "2006", freq="401D")
    assert column(moments.strftime(format))["v"] == days_of(moments)


@pytest.mark.parametrize("format", ["%d/%m/", "%m/%d/"])
@pytest.mark.parametrize(("step", "year"), [("MS", "%Y"), ("QS", "%Y"), ("MS", "%y")])
def test_the_firsts_of_months_need_no_order(column, format, step, year):
    moments = pd.date_range("2019-01-01", periods=30, freq=step)
    assert column(moments.strftime(format + year))["v"] == days_of(moments)


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["18:00:00", "06:30:00", "", "00:00:36"], [18, 6.5, None, 0.01], "hours"),
        (["12:15 AM", "12:30 PM", "6:45 pm"], [0.25, 12.5, 18.75], "hours"),
        (["19:30", "06:15", "12:45:00"], [19.5, 6.25, 12.75], "hours"),
        (["59:30", "1:02:15", "48:00"], [59.5, 62.25, 48], "minutes"),
        (["1 days 02:30:00", "-1 days +23:00:00", "0:15:00"], [26.5, -1, 0.25], "hours"),
    ],
)
def test_clock_times_become_numbers(column, cells, values, unit):
    data = column(cells)
    assert (data["v"], data.columns["v"].unit) == (values, unit)


def test_ratios_are_no_clock_times(column):
    assert column(["1:10", "1:20"] * 2)["v"] == ["1:10", "1:20"] * 2


def days_of(moments):
    return (moments - pd.Timestamp(0)).days.tolist()


@pytest.mark.parametrize("format", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d"])
@pytest.mark.parametrize(("step", "count"), [("D", 200), ("MS", 30), ("W", 150), ("ME", 40)])
def test_year_first_dates_are_never_misread(column, format, step, count):
    moments = pd.date_range("2019-01-01", periods=count, freq=step)
    cells = moments.strftime(format)
    with pytest.raises(InputError, match=r"--date-order.*ymd"):
        column(cells, time="v")
    assert column(cells, date_order="ymd")["v"] == days_of(moments)


@pytest.mark.parametrize("format", ["%d-%m-%y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_the_whole_column_settles_that_the_year_comes_last(column, format, shuffled):
    moments = pd.date_range("2019-01-01", periods=90, freq="11D")
    moments = moments[np.random.default_rng(0).permutation(90)] if shuffled else moments
    assert column(moments.strftime(format))["v"] == days_of(moments)


def test_a_month_with_a_day_or_a_year(column):
    months, days = (pd.date_range("2000-01-01", periods=90, freq=step) for step in ("MS", "D"))
    assert column(months.strftime("%b-%y"), date_order="mdy")["v"] == days_of(months)
    assert "--date-order" in column(days.strftime("%b-%d")).columns["v"].doubt
    assert column(days.strftime("%b-%d"), date_order="mdy")["v"] == days_of(days)


@pytest.mark.parametrize("form", ["20{:02}-{:02}", "20{:02}/{:02}", "20{:02}–20{:02}"])
@pytest.mark.parametrize("last", [11, 20])
def test_seasons(column, form, last):
    years = pd.date_range("2001", f"20{last}", freq="YS")
    assert column([form.format(n, n + 1) for n in range(1, last + 1)])["v"] == days_of(years)


@pytest.mark.parametrize("block_rows", ["", "2"])
@pytest.mark.parametrize(("first", "step"), [(45292, 1), (1_704_067_200_000, 86_400_000)])
def test_serial_numbers_under_the_name_of_a_date(load, save, monkeypatch, first, step, block_rows):
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", block_rows)
    table = "OrderDate,pay,y\n" + "".join(
        f"{first + n * step},{first + n},{n}.5\n" for n in range(5)
    )
    data = load(table, test_file=save("OrderDate,pay,y\n2024-01-06,1,2\n", "test.csv"))
    assert data["OrderDate"] == days_of(pd.date_range("2024-01-01", periods=6))
    assert data.columns["pay"].kind == load(table, numeric="OrderDate").columns["OrderDate"].kind


@pytest.mark.parametrize("name", ["sales_to_date", "date_count", "price_at_date", "day"])
def test_amounts_under_a_name_that_mentions_a_date(load, name):
    amounts = [41_000, 38_500, 52_250]
    assert load(f"{name},y\n" + "".join(f"{n},{n / 7}\n" for n in amounts))[name] == amounts


@pytest.mark.parametrize("form", ["Set 202{}", "DES-201{}", "Gen 1 202{}", "1{}00 W20"])
def test_numbered_labels_are_no_dates(column, form):
    labels = [form.format(n) for n in (1, 2, 3)] * 3
    assert column(labels)["v"] == labels


@pytest.mark.parametrize("form", ["0{}/02/2020", "2{}-01-02"])
def test_dates_that_are_written_otherwise_lend_no_order(load, form):
    data = load("a,b,y\n" + "".join(f"2{n}.01.2020,{form.format(n)},{n}.5\n" for n in (1, 2, 3)))
    assert "--date-order" in data.columns["b"].reason
