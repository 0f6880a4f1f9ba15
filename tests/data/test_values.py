"""Numbers, labels and gaps as people write them."""

import pandas as pd
import pytest

from reportgen.errors import InputError


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "12", "1,234,567.5"], [1234, 12, 1234567.5]),
        (["1.234,5", "0,25", "1.000"], [1234.5, 0.25, 1000]),
        (["1\u00a0234,5", "12", "2\u202f000"], [1234.5, 12, 2000]),
        (["1'234.5", "1’000", "3"], [1234.5, 1000, 3]),
        (["12,34,567", "1,000", "3"], [1234567, 1000, 3]),
        (["$1,200 ", "-$3.50", "$ (40)", "$ -"], [1200, -3.5, -40, 0]),
        (["12,50 €", "1.200,00 €", "-3 €"], [12.5, 1200, -3]),
        (["12%", "3.5 %", "(1.5%)"], [12, 3.5, -1.5]),
        (["(1,200)", "30-", "−4", "+5"], [-1200, -30, -4, 5]),
        (["12 kg", "3kg", "4.5 kg"], [12, 3, 4.5]),
        (["１２", "1e3", ".5", "5."], [12, 1000, 0.5, 5]),
        (["1.5", "2,5", "3.25"], [1.5, 2.5, 3.25]),
        (["1", "inf", "-Infinity", "#DIV/0!", "N/A", "-", "None", " ", "2"], [1, *[None] * 7, 2]),
    ],
)
def test_numbers(column, cells, values):
    assert column(cells)["v"] == values


def test_an_ambiguous_mark_is_refused_until_named(column):
    cells = ["1,234", "987", "12,500"]
    with pytest.raises(InputError, match="--decimal"):
        column(cells, sep=";")
    assert column(cells, sep=";", decimal=",")["v"] == [1.234, 987, 12.5]
    assert column(cells, sep=";", decimal=".")["v"] == [1234, 987, 12500]


def test_another_column_settles_the_mark(load):
    assert load("a;b;y\n1.234;0,5;1\n987;1,25;2\n2.000;3;4\n")["a"] == [1234, 987, 2000]


@pytest.mark.parametrize("stray", ["ask Bob", "5-10", "12M", "3 lb", "1,2,3"])
def test_a_few_strays_become_counted_gaps(column, stray):
    data = column([f"{n}.5" for n in range(40)] + [stray] * 2)
    assert data["v"] == [n + 0.5 for n in range(40)] + [None, None]
    assert (data.columns["v"].stray, data.columns["v"].missing) == (2, 2)


@pytest.mark.parametrize(
    "labels",
    [
        ["<18", "18-64", "65+"],
        ["<=50K", ">50K"],
        ["1", "2a", "2b"],
        ["1st", "2nd", "3rd"],
        ["1", "2", "many"],
    ],
)
def test_grades_with_digits_are_labels(column, labels):
    assert column(labels * 8)["v"] == labels * 8


def test_na_and_none_can_be_labels(column):
    assert (
        column(["NA", "EU", "None", "", "?"] * 2)["v"][:5]
        == ["NA", "EU", "None"] + ["(missing)"] * 2
    )


def test_spellings_of_a_label_are_one_level(column):
    data = column(["Café au lait"] * 3 + ["CAFE\u0301  au lait ", "tea", "ｔｅａ", "tea", "Tea."])
    assert data["v"] == ["Café au lait"] * 4 + ["tea"] * 4


def test_given_missing_values(column):
    assert column(["1", "-1", "3", "-1.0", "tbc"], na="-1,tbc")["v"] == [1, None, 3, None, None]
    assert column(["a", "b", "tbc", "a"], na="TBC")["v"][2] == "(missing)"


@pytest.mark.parametrize(
    ("others", "code", "is_code"),
    [
        ([3, 8, 20, 45], -999, True),
        ([3, 8, 20, 45], -200, True),
        ([1, 2, 5, 4], -9, True),
        ([18, 35, 90, 61], 999, True),
        ([-3, 2.5, 8, -1], -9999, True),
        ([-150, 30, 220, -90], -200, False),
        ([-1200, 400, 9000, -20], -999, False),
        ([120, 450, 780, 300], 999, False),
        ([9.99, 19.99, 29.5, 49.99], 999.99, False),
        ([9, 19, 25, 49], 999, False),
        ([0, 200, 0, 200], -200, False),
        ([-7, 3, 12, 0], -9, False),
    ],
)
def test_missing_value_codes(column, others, code, is_code):
    cells = [*others, code, code]
    data = column(cells)
    assert data["v"] == ([*others, None, None] if is_code else cells)
    assert data.columns["v"].coded == 2 * is_code
    assert column(cells, keep_codes=True)["v"] == cells


def test_a_code_in_several_signed_columns(load):
    data = load("a,b,y\n-1.5,-3,1\n-200,2,2\n2,-200,3\n4,1,5\n")
    assert (data["a"][1], data["b"][2]) == (None, None)


def test_gaps_of_stata_and_eurostat(column):
    assert column(["1", ".a", ":", "2"] * 3)["v"] == [1, None, None, 2] * 3


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        ("12% 0.07 30% 8% 0 0.5% 45%", [12, 7, 30, 8, 0, 0.5, 45], "%"),
        ("0.12 35% 0.3 1 1.1", [0.12, 0.35, 0.3, 1, 1.1], None),
        ("12 15% 30 8 0.9 2", [12, 15, 30, 8, 0.9, 2], "%"),
        ("0.4% 0.25 1.2% 0.8%", [0.4, 0.25, 1.2, 0.8], "%"),
    ],
)
def test_percentages_beside_bare_numbers(column, cells, values, unit):
    data = column(cells.split())
    assert (data["v"], data.columns["v"].unit) == (values, unit)
    assert "percentages" in data.columns["v"].notes[0]


def test_a_percentage_among_amounts_is_unread(column):
    assert column(["12%", *range(10, 900, 30)])["v"] == [None, *range(10, 900, 30)]


@pytest.mark.parametrize(
    "cells", ["5% 0.5 4% 6%", "40% 1 70% 90%", "40% 0.3 55 70%", "12% 30 0.1 0.2 0.3 0.4 0.5"]
)
def test_a_number_that_may_be_a_share_or_a_percentage_is_refused(column, cells):
    with pytest.raises(InputError, match="mixes percentages"):
        column(cells.split())


@pytest.mark.parametrize(
    "forms", [("{} g", "{} kg"), ("{}m", "{}k"), ("{} ± 1",), ("{}-70",), ("{} maaliskuuta 2020",)]
)
def test_cells_that_cannot_be_read_are_not_guessed_or_quoted(column, forms):
    data = column([forms[n % len(forms)].format(n + 11) for n in range(30)])
    record = data.columns["v"]
    assert record.role == "dropped" and record.reason == record.doubt
    assert "11" not in record.doubt and "11" in data.dataset.examples["v"]


@pytest.mark.parametrize(
    ("cell", "value", "bound"),
    [
        *[(cell, 5, 1) for cell in ("<5", "≤5", "> 5", ">=5", "5+", "5 or more", "Under 5", "＜5")],
        *[
            (cell, 5, 0)
            for cell in ("5*", "5 **", "5†", "5 p", "5 ep", "5 (e)", "5[1]", "5²", "~5")
        ],
        ("< 0,5", 0.5, 1),
        ("<-1.5e1*", -15, 1),
        ("4.1k", 4100, 0),
        ("2 million", 2e6, 0),
        ("100K+", 1e5, 1),
    ],
)
def test_a_qualified_number_keeps_its_value(column, cell, value, bound):
    data = column([cell, *map(str, range(20, 40)), cell])
    assert data["v"] == [value, *range(20, 40), value]
    assert (data.columns["v"].censored, data.columns["v"].stray) == (2 * bound, 0)


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["€531K", "€4.7M", "€0"], [531e3, 4.7e6, 0], "€"),
        (["£1.2m", "£300k", "£2bn", "(£1m)"], [1.2e6, 3e5, 2e9, -1e6], "£"),
        (["1,2 Mio. €", "900 Tsd. €", "12 k€", "5 EUR"], [1.2e6, 9e5, 12e3, 5], "€"),
        (["1.2M", "3B", "950"], [1.2e6, 3e9, 950], None),
        (["$1.2M", "$3M", "$9M"], [1.2, 3, 9], "$M"),
        (["12 m", "3 m", "7"], [12, 3, 7], "m"),
        (["300 K", "280 K", "290 K"], [300, 280, 290], "K"),
        (["1 p", "2 p", "3 e", "4 p"], [1, 2, 3, 4], None),
        (["5% p", "<1%", "7%*"], [5, 1, 7], "%"),
        (["< 1 year", "1 year", "3 years", "10+ years", "4 years"], [1, 1, 3, 10, 4], "years"),
        (["0", "1", "2", "3+"], [0, 1, 2, 3], None),
        ([">999", "3", "8", ">999"], [999, 3, 8, 999], None),
    ],
)
def test_magnitudes_units_and_marks(column, cells, values, unit):
    data = column(cells)
    assert (data["v"], data.columns["v"].unit) == (values, unit)


@pytest.mark.parametrize("cell", ["300 K", "1.2M", "10³", "30 s", "<LOD"])
def test_what_may_be_another_unit_is_counted_as_unread(column, cell):
    record = column([*map(str, range(20, 40)), cell]).columns["v"]
    assert (record.missing, record.unread) == (1, 1)


def test_a_missing_value_for_one_column(load):
    table = '"a,b",c,y\n99,x,99\n2,tbc,3\n4,z,99\n5,x,1\n'
    data = load(table, na="a,b=99,C=tbc")
    assert (data["a,b"], data["c"][1], data.y) == ([None, 2, 4, 5], "(missing)", [99, 3, 99, 1])
    with pytest.raises(InputError, match="--na: there is no column 'd'"):
        load(table, na="d=99")


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        (["AA", "Aa", "aa"], 3),
        (["AABB", "AaBb", "aabb", "--"], 4),
        (["A", "a", "B", "b"], 4),
        (["mW", "MW", "kW"], 3),
        (["north", "North"], 2),
        (["Yes", "yes", "No", "NO", "no"], 2),
        (["M", "m", "F", "f"], 2),
        (["NY", "ny", "CA"], 2),
    ],
)
def test_case_is_merged_only_within_one_plain_word(column, labels, levels):
    assert len(set(column(labels * 4)["v"])) == levels


def test_merged_spellings_are_named_and_typed_levels_stay_apart(load):
    table = pd.DataFrame({"v": ["north", "north", "NORTH", "south", "south "] * 3, "y": range(15)})
    assert load(table, target="y").columns["v"].notes == ("'NORTH' merged into 'north'",)
    assert load(table.astype({"v": "category"}), target="y")["v"] == table["v"].tolist()
