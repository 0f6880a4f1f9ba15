"""Rows unlike the training rows must not give wild predictions, or pass unmentioned."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import codes, folds_of, mixed_frame, numeric_frame
from report.studies import prose

import reportgen
from reportgen.analysis.prepare.polynomial import expand, higher_orders, list_terms
from reportgen.analysis.prepare.support import Support, sketch_size
from reportgen.cli import cli
from reportgen.engine.samples import Rows

pytestmark = pytest.mark.stages()


def rentals(rows=600):
    rng = np.random.default_rng(0)
    closed = rng.random(rows) < 0.03
    rain = np.where(closed | (rng.random(rows) < 0.9), 0, rng.exponential(5, rows))
    warmth = rng.uniform(0, 30, rows)
    y = ~closed * (300 + warmth**2) * np.exp(-rain / 4) + rng.normal(0, 30, rows)
    return pd.DataFrame({"warmth": warmth, "rain": rain, "closed": closed, "y": y})


def test_a_product_that_no_row_supports_is_left_out():
    frame = rentals()
    study = reportgen.study(frame, degrees=[2], test_size=0)
    terms = study.results.chosen.coefficients
    assert [term for term in terms if "*closed" in term] == ["warmth*closed=True"]
    assert study.results.degrees[0].repeated == 1
    wet = frame.assign(closed=True, rain=frame["rain"].max())
    assert np.abs(study.predict(wet)).max() < 3 * frame["y"].max()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 3))
def test_dropped_terms_add_nothing_to_the_rank_and_kept_ones_differ(seed, degree):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, [2, 3, 9], (60, 3)) * (rng.random((60, 3)) < 0.4) + np.eye(60, 3)
    x = np.column_stack([x, 2 * x[:, 2] + 1])
    terms = list_terms((0, 1, 2, 3), degree)
    values = expand((x - x.mean(axis=0)) / x.std(axis=0), higher_orders(terms, 4), None)
    halves = [Rows(part, np.zeros(len(part))) for part in (values[:25], values[25:])]
    support = Support.merge([Support.of(np.asarray, sketch_size(terms), each) for each in halves])
    kept, ones = values[:, ~support.repeats(terms)], np.ones((60, 1))
    ranks = [np.linalg.matrix_rank(np.hstack([ones, each]), 1e-7) for each in (kept, values)]
    assert ranks[0] == ranks[1]
    assert (np.abs(np.triu(np.corrcoef(kept.T), 1))[:, 4:] < 1 - 1e-12).all()


def with_a_slip(frame, factor):
    row = folds_of(reportgen.study(frame, degrees=[1], folds=2))[1][0]
    frame.loc[row, "size"] *= factor
    return frame, row


def prices(rows=150):
    rng = np.random.default_rng(0)
    size, age = rng.uniform(20, 90, rows), rng.uniform(0, 50, rows)
    y = np.exp(size / 30 - age / 80 + rng.normal(0, 0.1, rows))
    return pd.DataFrame({"size": size, "age": age, "y": y})


@pytest.mark.stages("nested", "resampling", "explanation")
def test_a_slip_in_a_test_row_is_named_and_the_failure_is_the_headline(tmp_path):
    frame, row = with_a_slip(prices(), 100)
    study = reportgen.study(frame, degrees=[1])
    results = study.results
    assert codes(study, "serious") == {"worse_than_baseline"}
    far = next(each for each in results.findings if each.code == "far_outside_training")
    assert (far.severity, far.columns) == ("warning", ["size"])
    assert f"Test row {row} " in far.message
    assert results.chosen.test.rmse_interval is None

    others = np.setdiff1d(folds_of(study)[1], row)
    rmse = np.sqrt(np.mean((study.predict(frame) - frame["y"])[others] ** 2))
    assert results.residuals.dominant.rows == [row]
    assert results.residuals.dominant.without.rmse == pytest.approx(rmse)
    answer = prose(results).partition("The answer ")[2].partition("Contents")[0]
    assert answer.startswith("The chosen model failed its test.")
    assert f"Row {row} (counting" in answer and f"the RMSE is {rmse:.3f}" in answer

    frame.to_csv(tmp_path / "slip.csv", index=False)
    words = ["run", str(tmp_path / "slip.csv"), "--degrees", "1", "--format", "json", "--strict"]
    assert CliRunner().invoke(cli, [*words, "-o", str(tmp_path / "out")]).exit_code == 3


def test_a_model_far_worse_than_ols_is_serious():
    frame = numeric_frame(300, 4, noise=0.3)
    study = reportgen.study(frame, degrees=[1], family="ridge", ridge_alphas=[300])
    assert study.results.chosen.test.r2 > 0
    assert "for OLS of degree 1" in study.results.findings[0].message
    assert codes(study, "serious") == {"worse_than_baseline"}


def test_a_logged_prediction_is_bounded_and_says_where(tmp_path):
    frame, row = with_a_slip(prices(), 10)
    study = reportgen.study(frame, degrees=[1], log_target=True, format="json")
    made = study.predict_interval(frame)
    top = frame["y"][folds_of(study)[0]].max()
    assert made["prediction"][row] == pytest.approx(2 * top * study.results.chosen.smearing)
    assert made.attrs == {"far_outside_training": [row], "bounded": [row]}
    assert any("bound on predictions acted" in each.message for each in study.results.findings)

    frame.to_csv(tmp_path / "new.csv", index=False)
    words = ["predict", str(study.save(tmp_path / "report")), str(tmp_path / "new.csv")]
    said = CliRunner().invoke(cli, words).stderr
    assert "far_outside_training" in said and f"were bounded in row {row} " in said


def test_a_trend_in_time_may_go_on_growing():
    day = np.arange(200)
    y = np.exp(day / 20 + np.random.default_rng(0).normal(0, 0.05, 200))
    frame = pd.DataFrame({"day": day, "y": y})
    study = reportgen.study(frame, time="day", features="day", log_target=True, degrees=[1])
    assert study.results.chosen.test.r2 > 0.9


@pytest.mark.parametrize("options", [{}, {"cv": "stratified", "rule": "1se"}, {"nested": True}])
def test_a_log_target_chooses_as_a_column_logged_by_hand(options):
    frame = mixed_frame(120)
    frame.loc[7, "age"] = 400
    options = {"degrees": [1, 2], "folds": 5, **options}
    ours = reportgen.study(frame, log_target=True, **options).results
    by_hand = reportgen.study(frame.assign(y=np.log(frame["y"])), **options).results
    for field in ("family", "degree", "alpha", "l1_ratio", "cv_mse", "coefficients"):
        assert getattr(ours.chosen, field) == getattr(by_hand.chosen, field)
    assert (ours.scale, ours.evidence) == ("log", by_hand.evidence)
