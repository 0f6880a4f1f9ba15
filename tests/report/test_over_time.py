"""The pages of a study over time, against the rows themselves."""

import numpy as np
import pandas as pd
import pytest
from report.studies import prose

import reportgen
from reportgen.report.figures.drawing import figures
from reportgen.report.numbers import percent, written

QUICK = {"time": "day", "degrees": 1, "folds": 3, "l1_ratios": [0.5]}


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    days = pd.date_range("2021-01-01", periods=200)
    price = rng.normal(size=200)
    sales = 100 + 20 * (days.day_of_week > 4) - 8 * price + rng.normal(size=200)
    return pd.DataFrame({"day": days, "price": price, "sales": sales})


@pytest.fixture(scope="module")
def tested(rows):
    return reportgen.study(rows, refit=False, **QUICK)


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def test_page_one_leads_with_the_error_as_a_share_and_a_naive_guess(rows, tested):
    latest = rows[160:]
    share = rmse(latest.sales - tested.predict(latest)) / latest.sales.mean()
    guesses = {"the last value": rows.sales.diff(), "a week ago": rows.sales.diff(7)}
    best = min(guesses, key=lambda name: rmse(guesses[name][160:]))
    page_one = prose(tested.results).partition("Contents")[0]
    assert page_one.index(f"error (RMSE) of {percent(share)} of") < page_one.index(
        "Regularization "
    )
    assert "2021-06-10 to 2021-07-19" in page_one
    assert f"{best}” does clearly worse (RMSE {written(rmse(guesses[best][160:]))})" in page_one


def test_the_timeline_draws_the_test_rows_and_their_predictions(rows, tested):
    predicted, actual = figures(tested.results, "timeline")["timeline"].axes[0].lines
    assert actual.get_ydata() == pytest.approx(rows.sales[160:].to_numpy())
    assert predicted.get_ydata() == pytest.approx(np.asarray(tested.predict(rows[160:])))
    assert tested.tables["timeline"].time.tolist() == rows.day[160:].astype(str).tolist()


def test_the_report_says_which_model_was_saved(rows, tested):
    assert "has not seen the latest 40 rows" in prose(tested.results)
    study = reportgen.study(rows, **QUICK)
    assert "refitted on all 200 rows, and is itself untested" in prose(study.results)
    saved = study.tables["saved_coefficients"].set_index("term").coefficient
    slope = study.predict(rows.assign(price=1.0))[0] - study.predict(rows.assign(price=0.0))[0]
    assert saved["price"] == pytest.approx(slope)
    assert saved["price"] != study.results.chosen.coefficients["price"]
