import math
import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.report import names, numbers
from reportgen.report.document.typography import listed_html, message, opening, typeset
from reportgen.report.export.safe_csv import safe_text
from reportgen.report.figures.sweeps import spread_out

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
finite = st.floats(-1e300, 1e300, allow_subnormal=False)


def read(text):
    return float(text.replace(",", ""))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.1 + 0.2, "0.3"),
        (-0.0, "0"),
        (1234.567, "1,235"),
        (180921.1959, "180,921"),
        (9.99996, "10.00"),
        (0.00012341, "0.0001234"),
        (1.23456e-9, "1.235e-9"),
        (-1e12, "-1e12"),
        (None, "n/a"),
        (math.nan, "n/a"),
    ],
)
def test_number(value, text):
    assert numbers.number(value) == text


@quick
@given(finite)
def test_a_number_is_short_and_reads_back_to_four_digits(value):
    text = numbers.number(value)
    assert read(text) == pytest.approx(value, rel=5.001e-4, abs=0)
    assert len(text) <= 11 and text.isascii()


@quick
@given(st.lists(finite | st.floats(-100, 100, allow_subnormal=False), max_size=6))
def test_a_column_keeps_three_digits_of_every_value(values):
    for value, text in zip(values, numbers.column(values), strict=True):
        assert read(text) == pytest.approx(value, rel=5.001e-3, abs=0)
        assert not re.fullmatch(r"-0(\.0*)?", text)


def test_a_column_of_like_numbers_shares_its_decimals():
    assert numbers.column([12.5, 3.14159, None]) == ["12.500", "3.142", "n/a"]


def test_a_column_has_one_notation():
    assert numbers.column([136_903_456.7, 163_225.2]) == ["136,900,000", "163,225"]
    assert numbers.column([1.2346e-5, 3e-3]) == ["1.235e-5", "3.000e-3"]
    assert (numbers.written(13_690_345.6, 3), numbers.rough(6_461_234)) == (
        "13,700,000",
        "6,460,000",
    )


@quick
@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_rounding_never_claims_all_or_nothing(share):
    assert numbers.percent(share) not in ("0%", "100%")
    assert numbers.r_squared(share) != "1.000"


def test_a_tiny_negative_number_is_no_negative_zero():
    assert (numbers.fixed(-1e-17, 2), numbers.r_squared(-1e-5)) == ("0.00", "0.000")


def test_a_large_offset_keeps_the_digits_that_differ():
    ends = [1e9 - 2.5, 1e9 + 2.5]
    digits = numbers.digits_to_tell_apart(ends)
    assert [read(numbers.number(end, digits)) for end in ends] == ends


def test_tick_labels():
    assert numbers.ticks([0, 0.1, 0.1 + 0.2]) == ["0", "0.1", "0.3"]
    assert numbers.ticks([0, 250_000]) == ["0", "250k"]
    assert numbers.ticks([0, 2.5e-9]) == ["0", "2.5e-9"]


def test_typesetting():
    assert typeset("-1.5e-9") == "−1.5\u00a0×\u00a010<sup>−9</sup>"
    assert listed_html(["<a>", "b", "c", "d"], 2) == "&lt;a&gt;, b and 2 more"
    assert opening("One is 0.5. Two is more. Three.", 20) == "One is 0.5."
    assert message("<b> needs --drop.") == "&lt;b&gt; needs <code>--drop</code>."


@quick
@given(st.lists(st.text("ab 매\n", max_size=4), unique=True, max_size=6), st.integers(0, 30))
def test_shortened_names_stay_distinct(middles, around):
    long = ["x" * around + middle + "y" * around for middle in middles]
    short = names.shorten(long, 10)
    assert len(set(short)) == len(long)
    assert all(names.width(name.rstrip("′")) <= 10.5 for name in short)


def test_shortening_keeps_the_part_that_differs():
    long = [f"concentration_measured_at_{site}_station_in_winter" for site in ("north", "south")]
    north, south = names.shorten(long, 12)
    assert "north" in north and "south" in south


@quick
@given(st.lists(st.floats(0, 1), max_size=7))
def test_direct_labels_never_overlap(wanted):
    placed = spread_out(sorted(wanted), 0.1)
    assert all(b - a > 0.0999 for a, b in pairwise(placed))
    assert all(0.0499 <= place <= 0.9501 for place in placed)


@pytest.mark.parametrize("text", ["=1+1", "+x", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_is_disarmed(text):
    assert safe_text(text) == "'" + text


@pytest.mark.parametrize("text", ["x=1", "-1.5", "+3", "-2e-5", "", "_x"])
def test_other_text_is_left_alone(text):
    assert safe_text(text) == text


@pytest.mark.parametrize(
    ("term", "short"),
    [
        ("max(log(0.6/sulphates), 0)", "sulphates, under 0.6"),
        ("max(temperature + 2.5, 0)", "temperature, over -2.5"),
        ("max(age - 40, 0)", "max(age - 40, 0)"),
    ],
)
def test_a_long_spline_term_keeps_its_column(term, short):
    assert names.shorten([term], 10) == [short]
