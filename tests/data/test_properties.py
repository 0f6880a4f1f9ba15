"""Random tables in random dialects read back, and no input at all gives a traceback."""

import contextlib
import csv
import io
import math
import os

import msgspec
import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from reportgen.data.notation.dates import find_formats
from reportgen.data.notation.numbers import read_number
from reportgen.data.notation.spelling import normalize, tidy
from reportgen.errors import InputError

FACTOR = int(os.environ.get("FUZZ_FACTOR", "1"))
quick = settings(
    max_examples=120 * FACTOR,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
LABELS = ["north", "a, b", 'say "hi"', "x;y", "two\nlines", "Zoë", "東京", "NA", "a|b"]


@quick
@given(
    seed=st.integers(0, 10**6),
    kinds=st.lists(st.sampled_from(["real", "whole", "label"]), min_size=1, max_size=5),
    rows=st.integers(12, 40),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", ",,"]),
    grouped=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], [["A title"], []], [["Rows", "12"], ["By", "us"], []]]),
    footer=st.sampled_from([[], [[], ["Source: us"]]]),
)
def test_round_trip(
    load, seed, kinds, rows, marks, grouped, quoting, line_end, encoding, title, footer
):
    random, (sep, decimal) = np.random.default_rng(seed), marks
    swap = str.maketrans(",.", ".,") if decimal == "," else {}
    columns, cells = {}, []
    for at, kind in enumerate([*kinds, "target"]):
        if kind == "label":
            values = random.permutation(np.resize(random.permutation(LABELS)[:3], rows)).tolist()
            cells.append(values)
            values = [" ".join(value.split()) for value in values]
        else:
            digits = 0 if kind == "whole" else 2
            values = (random.normal(size=rows) * 3000).round(digits).tolist()
            if kind != "target":
                values[random.integers(rows)] = None
            form = f"{',' * grouped}.{digits}f"
            cells.append(["" if v is None else format(v, form).translate(swap) for v in values])
        columns[f"{kind} {at}"] = values
    text = io.StringIO()
    writer = csv.writer(text, delimiter=sep, quoting=quoting, lineterminator=line_end)
    writer.writerows([*title, list(columns), *zip(*cells, strict=True), *footer])

    data = load(text.getvalue().encode(encoding), keep_codes=True)
    assert data.y == pytest.approx(columns.popitem()[1], rel=1e-15)
    assert data.names == list(columns)
    for name, values in columns.items():
        if name.startswith("label"):
            assert data[name] == values
        else:
            np.testing.assert_allclose(np.array(data[name], float), np.array(values, float), 1e-15)


FRAGMENTS = [*',,;\t|" \r#-.%(\0', *"\n" * 5, "1", "2.5", "1,234", "2020", "a", "y", "NA", "Total"]
FRAGMENTS += ["é", "1e999", "01/02/2024", "sep=", "---", "1,2,3\n", "a,b,c\n", "\ufeff", "True"]


@quick
@given(
    content=st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join) | st.binary(max_size=60),
    options=st.sampled_from([{}, {}, {"no_header": True}, {"header_row": 2}, {"sep": "space"}]),
)
@example("\ufeff", {})
def test_any_file_is_read_or_refused(load, content, options):
    with contextlib.suppress(InputError):
        data = load(content.encode() if isinstance(content, str) else content, **options)
        assert data.matrix.shape == (data.record.rows_used, len(data.names))
        assert np.isfinite(data.y).all() and not np.isinf(data.matrix).any()
        assert msgspec.json.decode(msgspec.json.encode(data.record), type=type(data.record))


@quick
@given(st.text("0123456789.,' -+()$%eE€k/:TZ年٣²", max_size=22) | st.text(max_size=10))
@example("1" + "*" * 70 + "x")
def test_value_parsers_take_any_text(text):
    number = read_number(text)
    assert number is None or not any(map(math.isnan, number.values.values()))
    with contextlib.suppress(ValueError):
        if text.isascii() and math.isfinite(float(text)) and "_" not in text:
            assert number.values["."] == float(text)
    assert len(find_formats([text], "dmy")[1]) == 1
    assert normalize(tidy(text)) == normalize(text)
