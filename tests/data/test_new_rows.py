"""Rows to predict, and test files, are coded by the study's rules however they are written."""

import numpy as np
import pandas as pd
import pytest

from reportgen.data.new_rows import read_new_rows
from reportgen.errors import InputError
from reportgen.settings import Settings

TRAINING = (
    "day,area,size,y\n13/01/1970,EU,1.5,1\n14/01/1970,NA,-999,2\n20/01/1970,EU,3,4\n"
    "21/01/1970,NA,5,3\n"
)
NAN = np.nan


@pytest.fixture
def new_rows(load, save):
    def new_rows(source, training=TRAINING):
        dataset = load(training).dataset
        source = save(source, "new.csv") if isinstance(source, str) else source
        return read_new_rows(source, dataset.features, dataset.target, Settings())

    return new_rows


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("day,area,size\n01/02/1970,EU,2.5\n", [[31, 0, 2.5]]),
        ("SIZE;extra;Area;day\n2,5;x;na;1970-02-01\n", [[31, 1, 2.5]]),
        ("New rows\n\nday,area,size\n01/31/1970,Mars,-999\n", [[30, -1, NAN]]),
        ("day,area,size\n,EU,\n,,\n,NA,$7\n", [[NAN, 0, NAN], [NAN, -1, NAN], [NAN, 1, 7]]),
        ('{"day": null, "area": "EU", "size": 2, "tags": ["a", "b"]}', [[NAN, 0, 2]]),
        ("day,area,size\n45292,EU,1\n", [[19723, 0, 1]]),
        ("day,area,size\n,,\n", [[NAN, -1, NAN]]),
        (
            "day,area,size\n,Total,ask\n,Mars,\n,EU,2\n,Mean,3\n",
            [[NAN, -1, NAN]] * 2 + [[NAN, 0, 2], [NAN, -1, 3]],
        ),
        (pd.DataFrame({"size": [2], "area": [None], "day": [pd.Timestamp(0)]}), [[0, 1, 2]]),
    ],
)
def test_coded_by_the_studys_rules(new_rows, source, expected):
    rows = new_rows(source)
    np.testing.assert_array_equal(rows.features, expected)
    assert (len(rows.table), rows.y) == (len(expected), None)


def test_cells_come_back_as_typed_with_the_target(new_rows):
    rows = new_rows("id,day,area,size,y\n007,01/02/1970,NA,1.50,\n008,,eu,NA,4\n")
    assert rows.table.to_numpy().tolist() == [
        ["007", "01/02/1970", "NA", "1.50", ""],
        ["008", "", "eu", "NA", "4"],
    ]
    np.testing.assert_array_equal(rows.y, [NAN, 4])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("day,area,sise\n,EU,1\n", "lacks the column 'size'. Did you mean 'sise'"),
        ("day,area,size\n450,EU,1\n", "'day'.*holds numbers"),
        ("day,area,size\n,EU,12k\n", "(?s)'size'.*'12k'"),
    ],
)
def test_refused(new_rows, source, message):
    with pytest.raises(InputError, match=message):
        new_rows(source)


@pytest.mark.parametrize("source", ["b,2.5\n", "b,2.5,9\n", "column_2,column_1\n2.5,b\n"])
def test_without_a_header(new_rows, source):
    rows = new_rows(source, "a,1.5,3\nb,2,4\na,4,9\nb,1,1\n")
    assert rows.features.tolist() == [[1, 2.5]]


def test_one_column_with_decimal_commas(new_rows):
    rows = new_rows("x\n1,5\n2,25\n", "x,y\n1,2\n4,3\n2,9\n")
    assert rows.features.tolist() == [[1.5], [2.25]]


def test_a_test_file_follows_the_main_rows(load, save):
    test = save("y;size;area;day\n7;2,5;Mars;1970-01-02\n;1;EU;\n8;-999;eu;\n", "test.csv")
    data = load(TRAINING, test_file=test)
    assert (data.y[4:], data["size"][4:], data["area"][4:]) == ([7, 8], [2.5, None], ["Mars", "EU"])
    assert data.dataset.rows[data.dataset.is_test].tolist() == [4, 6]
    assert not data.dataset.streamed


@pytest.mark.parametrize(
    "rows",
    ["x,5,1\ny,6,2\nz,7,3\nTotal,18,6\n", "Total,3,3\nx,1,1\ny,1,1\nz,1,1\n", "x,tbd,ask\ny,1,2\n",
     "x,1,2\n,,\n,,\n", "x,1,2\nNote: to come,,\n", "x,,\ny,1,2\n", "x,<1,2+\ny,1,2\n"],
)  # fmt: skip
def test_every_line_is_a_row_to_predict(new_rows, rows):
    found = new_rows("name,a,b\n" + rows, "a,b,y\n1,5,2\n4,3,8\n2,9,7\n")
    assert len(found.table) == len(found.features) == rows.count("\n")


def test_an_empty_line_of_one_column_is_a_gap(new_rows):
    rows = new_rows("x\n1\n\n3\n", "x,y\n1,2\n4,3\n2,9\n")
    np.testing.assert_array_equal(rows.features[:, 0], [1, NAN, 3])


@pytest.mark.parametrize(
    ("studied", "given", "value"),
    [
        ("${}", "¥500", None),
        ("${}", "500 EUR", None),
        ("{}%", "0.25", None),
        ("0.{}", "25%", None),
        ("{} kg", "3 lb", None),
        ("{}", "$3M", None),
        ("${}", "USD 500", 500),
        ("${}", "$1.2K", 1200),
        ("${}M", "$500K", 0.5),
        ("{}%", "25", 25),
        ("0.{}%", "0.25", 0.25),
        ("{}", "<5", 5),
    ],
)
def test_a_changed_currency_or_scale_is_refused(new_rows, load, save, studied, given, value):
    training = "v,x,y\n" + "".join(f"{studied.format(n + 11)},{n % 2},{n * n}\n" for n in range(6))
    new = f"v,x,y\n{given},1,2\n"
    if value is not None:
        assert new_rows(new, training).features[0, 0] == value
        return
    with pytest.raises(InputError, match="Column 'v'"):
        new_rows(new, training)
    with pytest.raises(InputError, match="Column 'v'"):
        load(training, test_file=save(new, "test.csv"))


@pytest.mark.parametrize("header", ["a,b\nHow long?,How wide?", "a,b", "How long?,How wide?"])
def test_either_header_row_names_new_rows(new_rows, header):
    training = "a,b,y\nHow long?,How wide?,How much?\n1,5,2\n4,3,8\n2,9,7\n"
    assert new_rows(f"{header}\n1,2\n3,4\n", training).features.tolist() == [[1, 2], [3, 4]]


def test_labels_and_seasons_are_read_as_the_study_read_them(new_rows):
    training = "g,s,y\n" + "AA,2011-12,1\nAa,2012-13,5\naa,2013-14,3\n" * 2
    assert new_rows("g,s\naa,2001-02\n", training).features.tolist() == [[2, 11323]]


def test_a_century_that_new_rows_have_lost_is_not_guessed(load, save):
    study = load("born,y\n1955-03-25,1\n1981-07-14,4\n1962-01-30,2\n").dataset
    with pytest.raises(InputError, match="four digits"):
        read_new_rows(save("born\n3/25/55\n", "new.csv"), study.features, study.target, Settings())


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("x", ["1,5", "2,25"], [1.5, 2.25]),
        ("x, m", ["1,5", "2,25"], [1.5, 2.25]),
        ("who", ["Ng, Al", "Li, Bo"], [1, 0]),
    ],
)
def test_one_quoted_column_is_not_split(new_rows, name, cells, values):
    training = f'"{name}",y\n' + "".join(f'"{cells[n % 2]}",{n}.5\n' for n in range(8))
    rows = new_rows("".join(f'"{line}"\n' for line in (name, *cells)), training)
    assert rows.features[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("studied", "given", "values"),
    [
        ("12% 0.2 30% 45%", "0.25 0.5", [25, 50]),
        ("12% 0.2 0.3 0.45", "25% 50%", [0.25, 0.5]),
        ("12% 20% 30% 45%", "25% 0.5", [25, 50]),
        ("0.12 0.2 0.3 0.45", "25% 0.5", [0.25, 0.5]),
        ("12 20 30 45", "25% 50", [25, 50]),
    ],
)
def test_mixed_percentages_take_the_studys_scale(new_rows, load, save, studied, given, values):
    training, new = (
        "v,y\n" + "".join(f"{cell},{n}.5\n" for n, cell in enumerate(cells.split()))
        for cells in (studied, given)
    )
    assert new_rows(new, training).features[:, 0].tolist() == values
    assert load(training, test_file=save(new, "test.csv"))["v"][4:] == values


def test_new_numbers_on_both_sides_of_one_are_not_split_between_scales(new_rows):
    with pytest.raises(InputError, match="shares or percentages"):
        new_rows("v\n1.2\n0.9\n1.1\n", "v,y\n12%,1\n0.2,2\n30%,4\n45%,3\n")


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        ("25569 45292", [0, 19723]),
        ("25570 unknown 45292", [1, NAN, 19723]),
        ("45292 0 45293", [19723, NAN, 19724]),
        ("20240101 - 20240102", [19723, NAN, 19724]),
    ],
)
def test_new_rows_of_a_study_with_serial_dates(new_rows, cells, days):
    training = "date,y\n" + "".join(f"{45000 + 3 * n},{n}.5\n" for n in range(5))
    rows = new_rows("date,note\n" + "".join(f"{cell},a\n" for cell in cells.split()), training)
    np.testing.assert_array_equal(rows.features[:, 0], days)
