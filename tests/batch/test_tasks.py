"""Batches of classes and counts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from batch.sales import QUICK, sales, save, studies
from sklearn.metrics import log_loss, mean_poisson_deviance

import reportgen as package


def churn(rows, seed, lift=0.0):
    frame = sales(rows, seed)
    return frame.assign(revenue=np.where(frame.revenue + lift > 38, "left", "stayed"))


def grades(rows, seed, labels=("low", "mid", "top")):
    frame = sales(rows, seed)
    return frame.assign(revenue=pd.qcut(frame.revenue, len(labels), labels=labels).astype(str))


def claims(rows, seed, rate=1.0):
    frame, rng = sales(rows, seed), np.random.default_rng(seed)
    years = rng.uniform(0.5, 3, rows).round(2)
    return frame.assign(years=years, revenue=rng.poisson(rate * years * np.exp(frame.price / 8)))


@pytest.fixture
def run(reportgen, out):
    def run(*frames, options=(), status=0):
        data = save(Path("a.csv"), *frames)
        said = reportgen("batch", data, *QUICK, "-t", "revenue", *options, status=status).output
        return studies(out)["a"], said + (out / "index.html").read_text("utf-8")

    return run


def test_classes_are_judged_by_log_loss_whichever_is_the_event(run, out):
    first, _ = run(churn(400, 0))
    assert first["error"]["log_loss"] == first["test"]["log_loss"]
    new = churn(500, 1, lift=6)
    chances = package.load(out / "a").predict_proba(new)
    study, said = run(churn(400, 0), new, options=["--strict"], status=3)
    changes, left = study["changes"], new.revenue == "left"
    assert changes["classes"] == [["stayed", "left"], ["left", "stayed"]]
    assert (changes["error"]["measure"], changes["sign_flips"]) == ("log_loss", [])
    assert changes["error"]["after"] == pytest.approx(log_loss(left, chances["left"]))
    bias = {"column": None, "label": "left", "size": (left - chances["left"]).mean()}
    assert pytest.approx(bias) in changes["patterns"]
    [shift] = changes["shifted"]
    shares = [(churn(400, 0).revenue == "left").mean(), left.mean()]
    assert (shift["column"], shift["mean"]) == ("revenue=left", pytest.approx(shares))
    assert "The event: from left to stayed." in said and "puts the chance of left too low" in said
    assert "RMSE" not in said and "OLS" not in said
    assert "rmse" not in (out / "summary.json").read_text("utf-8")


def test_rows_of_a_new_class_are_named_and_not_scored(run, out):
    run(grades(300, 0))
    new = grades(90, 1, ("low", "mid", "best"))
    known = new[new.revenue != "best"]
    chances = package.load(out / "a").predict_proba(known).sort_index(axis=1)
    study, said = run(grades(300, 0), new)
    changes = study["changes"]
    assert (changes["error"]["new_rows"], changes["rows_unscored"]) == (60, 30)
    expected = log_loss(known.revenue, chances, labels=chances.columns)
    assert changes["error"]["after"] == pytest.approx(expected)
    assert changes["own_error"] is None and changes["data_shifted"]
    assert "Not scored: 30 new rows" in said and "<circle" not in said


def test_counts_are_judged_by_deviance_at_their_exposure(run, out):
    options = ["--exposure", "years"]
    run(claims(400, 0), options=options)
    steady, _ = run(claims(400, 0), claims(200, 1), options=options)
    assert steady["outcome"] == "no_clear_change" and not steady["changes"]["data_shifted"]
    new = claims(100, 2, rate=1.6)
    expected = mean_poisson_deviance(new.revenue, package.load(out / "a").predict(new))
    study, said = run(claims(400, 0), claims(200, 1), new, options=options)
    assert (study["outcome"], study["changes"]["error"]["measure"]) == ("worse", "deviance")
    assert study["changes"]["error"]["after"] == pytest.approx(expected)
    assert "rmse" not in study["error"] and "RMSE" not in said


def test_errors_of_another_task_are_not_compared(run):
    run(claims(100, 0))
    study, said = run(claims(100, 0), options=["--task", "counts"])
    assert study["outcome"] is None and study["changes"]["error"] is None
    assert "The task changed from regression to counts" in said and "<circle" not in said
