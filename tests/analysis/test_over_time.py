import runpy
import sys

import numpy as np
import pandas as pd
import pytest
from oracle import codes
from sklearn.linear_model import LinearRegression

import reportgen

pytestmark = pytest.mark.stages("explanation")

QUICK = {"target": "y", "degrees": [1], "folds": 4}


def sales(days=730, freq="D", seed=0):
    rng, date = np.random.default_rng(seed), pd.date_range("2021-01-01", periods=days, freq=freq)
    price = rng.normal(10, 1, days)
    season = 20 * np.sin(2 * np.pi * date.day_of_year / 365.25)
    y = 200 - 5 * price + 30 * (date.day_of_week >= 5) + season + rng.normal(0, 3, days)
    return pd.DataFrame({"date": date, "price": price, "y": y})


@pytest.fixture(scope="module")
def daily():
    return reportgen.study(sales(), time="date", **QUICK)


def parts(frame, **settings):
    return [each.name for each in reportgen.study(frame, **QUICK | settings).results.data.calendar]


def test_weekday_and_season_carry_over_to_later_rows(daily):
    assert daily.results.chosen.test.rmse < 3.5
    effects = {each.column: each.levels for each in daily.results.effects}
    assert effects["date weekday"]["Sat"] == pytest.approx(30, abs=1.5)
    assert effects["date season"]["Apr"] - effects["date season"]["Oct"] == pytest.approx(39, abs=2)
    later = sales(800, seed=1)[730:]
    assert np.sqrt(np.mean((daily.predict(later) - later["y"]) ** 2)) < 3.7


@pytest.mark.parametrize(
    ("count", "freq", "expected"),
    [
        (24, "D", []),
        (120, "D", ["weekday"]),
        (110, "W", ["season"]),
        (60, "ME", ["month"]),
        (300, "h", ["hour"]),
    ],
)
def test_a_cycle_needs_enough_of_its_kind(count, freq, expected):
    assert parts(sales(count, freq)) == [f"date {cycle}" for cycle in expected]


def test_nothing_is_added_that_the_file_has_or_the_user_declined():
    frame = sales(120)
    assert parts(frame.assign(day=frame["date"].dt.day_name())) == []
    assert parts(frame, calendar=False) == []


@pytest.mark.parametrize(
    ("name", "settings", "kind"),
    [
        ("Hour", {}, "category"),
        ("pickup_hour", {}, "category"),
        ("Hour", {"numeric": "hour"}, "numeric"),
        ("hours", {}, "numeric"),
        ("calls per hour", {}, "numeric"),
    ],
)
def test_a_plain_hour_is_a_category(name, settings, kind):
    hour = np.arange(240) % 24
    frame = pd.DataFrame(
        {name: hour, "y": (hour == 8) * 9 + np.random.default_rng(0).normal(size=240)}
    )
    study = reportgen.study(frame, **QUICK, **settings)
    assert study.results.data.columns[0].kind == kind
    assert (study.predict(frame[8:9])[0] > 7) == (kind == "category")


def test_the_saved_model_is_of_all_rows_and_the_tested_one_is_not():
    frame, options = sales(100), QUICK | {"time": "date", "family": "ols", "calendar": False}
    x, y = frame[["price"]], frame["y"]
    both, tested = (reportgen.study(frame, refit=each, **options) for each in (None, False))
    np.testing.assert_allclose(both.predict(frame), LinearRegression().fit(x, y).predict(x))
    np.testing.assert_allclose(
        tested.predict(frame), LinearRegression().fit(x[:80], y[:80]).predict(x)
    )
    assert both.results.chosen == tested.results.chosen
    assert (both.results.saved.rows, tested.results.saved) == (100, None)


def test_the_naive_errors_are_those_of_shifted_values(daily):
    y, found = sales()["y"], daily.results.over_time
    for naive, lag in zip(found.naive, (1, 7), strict=True):
        assert naive.rmse == pytest.approx(np.sqrt(np.mean(y.diff(lag)[-146:] ** 2)))
    assert found.error_share == pytest.approx(daily.results.chosen.test.rmse / y[-146:].mean())
    assert found.timeline.actual == pytest.approx(y[-146:].tolist())
    assert sum(each.rows for each in found.periods) == 146


def test_each_series_is_set_against_its_own_past():
    shops = [sales(90, seed=k).assign(shop="abc"[k]).eval(f"y = y + {100 * k}") for k in range(3)]
    frame = pd.concat(shops, ignore_index=True).sample(frac=1, random_state=0)
    found = reportgen.study(frame, time="date", **QUICK).results.over_time
    steps = np.concatenate([each["y"].diff()[-18:] for each in shops])
    assert found.matched_by == ["shop"]
    assert found.naive[0].rmse == pytest.approx(np.sqrt(np.mean(steps**2)))


def test_a_late_shift_is_a_finding(daily):
    frame = sales()
    frame.loc[690:, "y"] += 10
    shifted = reportgen.study(frame, time="date", **QUICK)
    assert "recent_bias" in codes(shifted, "warning") - codes(daily)
    assert shifted.results.over_time.latest.bias.value == pytest.approx(10, abs=2)


@pytest.mark.parametrize(("rise", "severity"), [(0.15, "info"), (0.4, "warning")])
def test_a_late_shift_of_two_classes_is_weighed_against_the_brier_score(rise, severity):
    step = np.arange(3000)
    x = np.random.default_rng(0).integers(2, size=3000)
    chance = 0.2 + 0.3 * x + rise * (step >= 2850)
    frame = pd.DataFrame({"step": step, "x": x, "y": step * 0.618034 % 1 < chance})
    found = reportgen.study(frame, time="step", features=["x"], refit=False, **QUICK)
    errors = (frame["y"] - found.predict_proba(frame).iloc[:, 1])[2850:]
    assert found.results.over_time.latest.brier == pytest.approx(np.mean(errors**2))
    assert "recent_bias" in codes(found, severity)


@pytest.mark.parametrize("options", [{"degrees": [2], "splines": True}, {"task": "counts"}])
def test_the_script_refits_both_models(options, tmp_path, monkeypatch, capsys):
    frame = sales().round({"y": 0}).assign(hour=np.arange(730) % 24)
    frame = frame.assign(price=frame["price"].where(frame.index % 50 > 0))
    frame.to_csv(tmp_path / "sales.csv", index=False)
    options = QUICK | {"time": "date", "folds": 2, "family": "ridge"} | options
    folder = reportgen.study(tmp_path / "sales.csv", **options).save(
        tmp_path / "out", format="json"
    )
    monkeypatch.setattr(sys, "argv", ["reproduce.py", str(tmp_path / "sales.csv")])
    runpy.run_path(str(folder / "reproduce.py"), run_name="__main__")
    assert capsys.readouterr().out.count("This matches the report") == 2


def test_folds_start_after_a_whole_season(daily):
    assert (daily.outcome.assignment.folds[:365] == -2).all()
    assert daily.results.unpenalized.cv_loss < 2 * 3**2  # twice the noise


def test_the_scaling_check_measures_the_waves(daily):
    wave = np.sin(2 * np.pi * (sales()["date"][:584].dt.day_of_year - 1) / 365.25)
    [found] = [each for each in daily.results.scaling.inputs if each.name == "date season sin 1"]
    assert (found.before.mean, found.before.sd) == pytest.approx((wave.mean(), wave.std(ddof=0)))
    slope = daily.results.unpenalized.coefficients[found.name]
    assert (found.unscaled_coefficient, found.scaled_coefficient) == pytest.approx(
        (slope, slope * found.before.sd)
    )
    assert daily.results.scaling.predictions_unchanged


def test_a_strong_signal_shows_in_two_folds():
    assert (
        reportgen.study(sales(200), time="date", **QUICK | {"folds": 2}).results.verdict
        != "no_signal"
    )


def test_a_column_of_clock_times_is_the_hour_of_its_date():
    frame = sales(480, "h")
    frame["y"] += 200 * (frame["date"].dt.hour == 8)
    logged = frame.assign(
        date=frame["date"].dt.strftime("%Y-%m-%d"), at=frame["date"].dt.strftime("%H:%M:%S")
    )
    results = reportgen.study(logged, time="date", **QUICK).results
    assert next(e.levels for e in results.effects if e.column == "at")["8"] > 150
    for naive, lag in zip(results.over_time.naive, (1, 24), strict=True):
        assert naive.rmse == pytest.approx(np.sqrt(np.mean(frame["y"].diff(lag)[-96:] ** 2)))
