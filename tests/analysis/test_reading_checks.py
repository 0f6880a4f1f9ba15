"""What the reader could not take at face value is said, and its remedies lose no good row."""

import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import reportgen
from reportgen.cli import cli

pytestmark = pytest.mark.stages("nested", "resampling", "explanation")

ROWS = np.arange(80)
RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "lead": RANDOM.uniform(1, 9, 80).round(2),
        "kids": RANDOM.integers(0, 5, 80),
        "area": RANDOM.choice(["north", "south", "east"], 80),
    }
).assign(y=lambda t: (90 + 2 * t["lead"] + t["kids"] + RANDOM.normal(size=80)).round())
QUICK = {"degrees": [1], "folds": 3, "l1_ratios": [0.5]}
NUMBER_FORMS = [
    "<{}",
    "≥ {}",
    "{}+",
    "{}*",
    "{} p",
    "{} (e)",
    "~{}",
    "{} lb",
    "{}±1",
    "{}/2",
    "{}M",
]


def finding(results, code):
    return next(each for each in results.findings if each.code == code)


def run(table, *options):
    table.to_csv("data.csv", index=False)
    done = CliRunner().invoke(cli, ["run", "data.csv", "--degrees", "1", "--format", *options])
    assert done.exit_code == 0, done.output
    return done.output, reportgen.load("data-report").results


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def clean():
    return reportgen.study(CLEAN, **QUICK).results


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(data=st.data(), name=st.sampled_from(list(CLEAN)), count=st.integers(1, 30))
@pytest.mark.stages()
def test_changed_cells_give_the_same_study_or_a_warning(clean, data, name, count):
    changes = [str.upper, str.title, " {} ".format, "{}.".format]
    forms = changes if name == "area" else [form.format for form in NUMBER_FORMS]
    change = forms[data.draw(st.integers(0, len(forms) - 1))]
    rows = data.draw(st.permutations(ROWS.tolist()))[:count]
    table = CLEAN.astype(str)
    table.loc[rows, name] = table.loc[rows, name].map(change)
    try:
        results = reportgen.study(table, target="y", **QUICK).results
    except reportgen.InputError as refusal:
        assert name == "y" and "'y'" in str(refusal)
        return
    codes = ("unread_column", "censored_values")
    if not any(name in each.columns for each in results.findings if each.code in codes):
        assert results.chosen.cv_mse == pytest.approx(clean.chosen.cv_mse, rel=1e-4)


def test_bounds_keep_their_rows_and_raise_a_warning(folder):
    output, results = run(
        CLEAN.assign(y=[f"{y}" if y < 105 else "105+" for y in CLEAN["y"]]), "json"
    )
    found = finding(results, "censored_values")
    assert (results.data.rows_used, found.severity, found.columns) == (80, "warning", ["y"])
    assert f"{(CLEAN['y'] >= 105).sum()} cells in y gave only a bound" in output


def test_no_signal_says_what_was_left_out_and_quotes_no_cell(folder):
    weights = [f"{7001 + n} {'kg' if n % 2 else 'stone'}" for n in ROWS]
    output, _ = run(pd.DataFrame({"weight": weights, "x": ROWS % 2, "y": ROWS // 2 % 7}), "html")
    assert "That is without weight, which could not be read" in output
    page = (folder / "data-report" / "report.html").read_text("utf-8")
    assert page.index("which could not be read") < page.index("could not be read and was left out")
    assert not any(b"7001 stone" in path.read_bytes() for path in folder.glob("*/**/?*.*"))
    assert "'7001 stone'" in CliRunner().invoke(cli, ["inspect", "data.csv"]).output


def rerun(found):
    assert (
        CliRunner().invoke(cli, [*shlex.split(found.command)[1:], "--format", "json"]).exit_code
        == 0
    )
    return reportgen.load("data-report").results.data


def test_the_remedy_for_a_doubtful_code_spares_other_columns(folder):
    assert (CLEAN["y"] == 99).any()
    _, results = run(CLEAN.assign(kids=CLEAN["kids"].where(ROWS % 10 > 0, 99)), "json")
    data = rerun(finding(results, "doubtful_code"))
    assert (data.rows_used, [column.missing for column in data.columns]) == (80, [0, 8, 0, 0])


def test_the_remedy_for_a_sentinel_keeps_it_in_one_column(folder):
    coded = {name: CLEAN[name].where(ROWS % 10 > 0, -999) for name in ("lead", "kids")}
    found = finding(run(CLEAN.assign(**coded), "json")[1], "sentinel_value")
    assert "in lead" in found.remedy
    assert [column.missing for column in rerun(found).columns] == [0, 8, 0, 0]
