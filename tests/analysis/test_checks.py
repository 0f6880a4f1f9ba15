import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from oracle import ROOT, codes, folds_of, numeric_frame

import reportgen
from reportgen.analysis.checks import CHECKS
from reportgen.analysis.judgements import Judgements
from reportgen.analysis.tasks.classes.task import Classes
from reportgen.analysis.tasks.counts.task import Counts
from reportgen.analysis.tasks.regression.task import Regression
from reportgen.cli import cli
from reportgen.engine import descent
from reportgen.settings import Settings

pytestmark = pytest.mark.stages()

CLEAN = numeric_frame(300, 5)
Y, ROWS = CLEAN["y"], np.arange(300)
NOISE = np.random.default_rng(9).standard_normal(300)
LEVEL = (CLEAN["x0"] - CLEAN["x0"].mean()) / CLEAN["x0"].std()


def study(frame, **settings):
    return reportgen.study(frame, target="y", degrees=[1], **settings)


def finding(found, code):
    return next(each for each in found.results.findings if each.code == code)


def test_clean_data_passes():
    found = study(CLEAN)
    assert codes(found) <= {"alpha_at_edge"}
    assert {"target_leak", "collinear", "duplicate_rows"} <= {p.code for p in found.results.passed}


FAULTS = {
    "near_copy": CLEAN.assign(close=Y + 0.15 * NOISE),
    "collinear": CLEAN.assign(both=CLEAN["x0"] + CLEAN["x1"]),
    "more_columns_than_rows": numeric_frame(40, 50),
    "small_test_set": CLEAN[:80],
    "few_rows": CLEAN[:20],
    "duplicate_rows": pd.concat([CLEAN, CLEAN[:5]]),
    "repeated_entity": CLEAN.assign(patient_id=[f"P{k // 3}" for k in ROWS]),
    "time_order": CLEAN.assign(day=pd.date_range("2020-01-01", periods=300)),
    "sentinel_value": CLEAN.assign(age=np.where(ROWS % 20, 40 + 5 * NOISE, -999)),
    "doubtful_code": CLEAN.assign(age=np.where(ROWS % 20, 40 + 5 * NOISE, 99)),
    "heavy_missingness": CLEAN.assign(x4=CLEAN["x4"].where(ROWS % 2 > 0)),
    "stray_words": CLEAN.assign(x4=CLEAN["x4"].astype(str).where(ROWS % 100 > 0, "broken")),
    "two_valued_target": CLEAN.assign(y=(Y.median() < Y) * 1.0),
    "count_target": CLEAN.assign(y=np.random.default_rng(0).poisson(np.exp(LEVEL / 2))),
    "skewed_target": CLEAN.assign(y=np.exp(Y / 3)),
    "capped_target": CLEAN.assign(y=Y.clip(upper=Y.quantile(0.9))),
    "test_far_from_cv": CLEAN.assign(y=Y + 5 * np.isin(ROWS, folds_of(study(CLEAN))[1])),
    "influential_rows": CLEAN.assign(y=Y + 40 * (ROWS == 1)),
    "residual_curvature": CLEAN.assign(y=4 * LEVEL + LEVEL**2 + NOISE),
    "uneven_spread": CLEAN.assign(y=4 * LEVEL + NOISE * np.exp(LEVEL / 2)),
    "order_dependence": CLEAN.assign(y=Y + 2 * np.sin(ROWS / 15)),
}


@pytest.mark.parametrize("code", FAULTS)
def test_each_fault_is_found(code):
    assert finding(study(FAULTS[code], task="regression"), code).remedy


@pytest.mark.parametrize(
    ("leak", "columns"),
    [
        ({"logged": np.log(Y + 20)}, ["logged"]),
        ({"rounded": (-Y).round()}, ["rounded"]),
        ({"a": Y / 2 + NOISE, "b": Y / 2 - NOISE}, ["a", "b"]),
        ({"a": (Y / 2 + NOISE).where(ROWS % 30 > 0), "b": Y / 2 - NOISE}, ["a", "b"]),
        (
            {"y": Y + 20, "price": np.exp(NOISE), "count": (Y + 20) / np.exp(NOISE)},
            ["price", "count"],
        ),
    ],
)
def test_the_target_in_disguise_is_serious(leak, columns):
    first = study(CLEAN.assign(**leak)).results.findings[0]
    assert (first.code, first.severity) == ("target_leak", "serious")
    assert sorted(first.columns) == sorted(columns)


def test_the_printed_remedy_works_as_pasted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CLEAN.assign(**{"it's y, doubled": 2 * Y}).to_csv("my data.csv", index=False)
    command = shlex.split(finding(study("my data.csv"), "target_leak").command)
    assert CliRunner().invoke(cli, [*command[1:], "--format", "json", "--strict"]).exit_code == 0
    assert not codes(reportgen.load("my data-report"), "serious")


def test_a_solver_that_stops_short_gives_one_finding(monkeypatch):
    monkeypatch.setattr(descent, "MOST_ROUNDS", 0)
    assert [f.code for f in study(CLEAN).results.findings].count("not_converged") == 1


def test_every_check_is_documented():
    manual = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")
    assert [
        check.__name__
        for check in (*CHECKS, *Regression.checks, *Classes.checks, *Counts.checks)
        if f"`{check.__name__}`" not in manual
    ] == []


def test_the_command_for_standard_input_reads_it_again(tmp_path):
    words = ["run", "-", "--degrees", "1", "--format", "json", "-o", str(tmp_path)]
    CliRunner().invoke(cli, words, input=CLEAN.to_csv(index=False))
    assert reportgen.load(tmp_path).results.provenance.command == "reportgen run - --degrees 1"


def test_no_remedy_splits_by_a_column_with_gaps():
    dated = FAULTS["time_order"]
    assert "time='day'" in finding(study(dated), "time_order").command
    assert (
        finding(study(dated.assign(day=dated["day"].where(ROWS > 3))), "time_order").command is None
    )


@pytest.mark.parametrize("code", ["count_target", "skewed_target"])
def test_a_test_row_changes_no_remedy_but_withholds_a_command_that_would_fail(code):
    frame = FAULTS[code]
    before = study(frame, task="regression")
    spoiled = frame.assign(y=frame["y"].where(folds_of(before)[1][0] != ROWS, -0.5))
    after = finding(study(spoiled, task="regression"), code)
    assert after.remedy == finding(before, code).remedy
    assert finding(before, code).command and not after.command


def test_alike_neighbours_are_found_in_a_sample_of_the_rows():
    rng = np.random.default_rng(0)
    x, noise = rng.standard_normal((2, 150_001))
    frame = pd.DataFrame({"x": x, "y": x + noise + np.roll(noise, 1)})
    found = study(frame, folds=2, test_size=0)
    # Only rows side by side share noise, at a rank correlation of 6 / pi * asin(1 / 4).
    r = re.search(r"correlation ([\d.]+)\)", finding(found, "order_dependence").message)[1]
    assert float(r) == pytest.approx(0.483, abs=0.05)


def test_a_level_is_called_pure_only_if_all_its_training_rows_are():
    rng = np.random.default_rng(0)
    site = np.repeat(["none", "one", "rest"], [50, 50, 29_900])
    frame = pd.DataFrame({"site": site, "y": (site == "rest") & (rng.random(30_000) < 0.5)})
    sampled = np.random.default_rng(Settings().seed).choice(30_000, 20_000, replace=False)
    frame.loc[np.setdiff1d(np.arange(50, 100), sampled)[0], "y"] = True
    message = finding(study(frame, folds=2, test_size=0), "separation").message
    assert "site=none" in message and "site=one" not in message


def test_slight_overdispersion_is_called_so_by_the_finding_and_the_text_alike():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(4000)
    y = rng.negative_binomial(np.exp(1 + x / 3) / 0.15, 1 / 1.15)
    found = study(pd.DataFrame({"x": x, "y": y}), task="counts", folds=3)
    assert found.results.count_fit.variance_ratio.value == pytest.approx(1.15, abs=0.07)
    assert Judgements(found.results).overdispersed
    assert finding(found, "overdispersion").severity == "info"
