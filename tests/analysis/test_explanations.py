import numpy as np
import pandas as pd
import pytest
from oracle import EXAMPLES, SHARED, folds_of, mixed_frame, needs_shared, numeric_frame, pipeline
from scipy import stats
from sklearn.model_selection import cross_val_score

import reportgen

pytestmark = pytest.mark.stages()


def by_column(records):
    return {each.column: each for each in records}


@pytest.mark.parametrize("settings", [{}, {"log_target": True}, {"pca": 4}])
@pytest.mark.stages("explanation")
def test_effects_are_those_of_predict(settings):
    frame = mixed_frame(300).dropna()
    study = reportgen.study(frame, test_size=0, **settings)
    effects = by_column(study.results.effects)

    def average(**changes):
        return study.predict(frame.assign(**changes)).mean()

    assert effects["smoker"].levels == pytest.approx(
        {"no": 0, "yes": average(smoker="yes") - average(smoker="no")}
    )
    slope = average(dose=frame["dose"] + 0.5) - average(dose=frame["dose"] - 0.5)
    assert effects["dose"].average == pytest.approx(slope, rel=0.05)
    curve = effects["dose"].curve
    np.testing.assert_allclose(curve.prediction, [average(dose=x) for x in curve.x])


@pytest.mark.parametrize(
    "settings", [{}, {"textbook": True}, {"pca": 3}, {"pca": 3, "degrees": 1}], ids=str
)
def test_contrasts_are_those_of_predict_with_other_columns_at_their_means(settings):
    frame = mixed_frame(120)[["age", "site", "y"]]
    frame.loc[:1, "site"] = ["moon", "mars"]
    options = {"degrees": 2, "family": "ridge", "test_size": 0, "folds": 3} | settings
    study = reportgen.study(frame, **options)
    sites = ["north", "south", "west", "moon"]
    made = study.predict(pd.DataFrame({"age": frame["age"].mean(), "site": sites}))
    found = study.results.chosen.contrasts["site"]
    assert list(found) == [*sites[:3], "(other)"]
    np.testing.assert_allclose(np.diff(list(found.values())), np.diff(made))


@pytest.mark.stages("resampling", "explanation")
def test_the_band_holds_a_curve_that_the_terms_can_express():
    held = []
    for seed in range(12):
        results = reportgen.study(mixed_frame(600, seed).dropna(), degrees=2, test_size=0).results
        curve = by_column(results.effects)["age"].curve
        truth = 0.02 * (np.array(curve.x) - 45) ** 2
        truth += np.mean(curve.prediction) - truth.mean()
        held.append(np.mean((curve.low <= truth) & (truth <= curve.high)))
        assert max(np.subtract(curve.high, curve.low)) < 2.5
        assert (results.interaction.column, results.interaction.by) == ("dose", "smoker")
    assert np.mean(held) > 0.85


@needs_shared
@pytest.mark.stages("explanation")
def test_smoking_adds_about_23000():
    effects = by_column(reportgen.study(SHARED / "insurance.csv").results.effects)
    assert effects["smoker"].levels["yes"] == pytest.approx(23_000, abs=1000)


@pytest.mark.parametrize("shape", [(200, 6), (40, 90)])
@pytest.mark.parametrize("family", ["ols", "ridge", "lasso"])
@pytest.mark.stages("explanation")
def test_importance_is_the_rise_in_cv_error_of_a_refit(family, shape):
    frame = numeric_frame(*shape, noise=0.3)
    study = reportgen.study(frame, degrees=1, family=family)
    chosen, (train, _, cv) = study.results.chosen, folds_of(study)
    x, y = frame.drop(columns="y").iloc[train], frame["y"].iloc[train]

    def errors(x):
        return -cross_val_score(
            pipeline(family, chosen), x, y, cv=cv, scoring="neg_mean_squared_error"
        )

    for each in study.results.importance[:2]:
        rises = errors(x.drop(columns=[*each.members] or each.column)) - errors(x)
        assert each.rise == pytest.approx(rises.mean(), rel=0.02)
        assert each.rise_se == pytest.approx(rises.std(ddof=1) * (1 / 10 + 1 / 9) ** 0.5, rel=0.02)


@pytest.mark.stages("resampling", "explanation")
def test_columns_that_cancel_earn_no_importance():
    results = reportgen.study(EXAMPLES / "diabetes.csv", degrees=1, family="ols").results
    assert results.importance[0].column == "bmi"
    assert {"s1", "s2"} in [set(each.members) for each in results.importance]
    assert "age" not in results.stability.reliable
    assert {"bmi", "s5"} <= set(results.stability.reliable)


@pytest.mark.stages("resampling")
def test_stability_selection_finds_few_effects_among_many_columns():
    true = false = 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        x = pd.DataFrame(rng.standard_normal((250, 200))).add_prefix("x")
        frame = x.assign(y=0.6 * x.iloc[:, :5].sum(axis=1) + rng.standard_normal(250))
        stability = reportgen.study(frame).results.stability
        found = len(set(stability.reliable) & set(x.columns[:5]))
        true, false = true + found, false + len(stability.reliable) - found
        assert stability.false_bound <= 1
    assert true >= 16
    assert false <= 4


@pytest.mark.stages("resampling")
def test_every_column_can_be_reliable():
    assert len(reportgen.study(numeric_frame(600, 5, effects=5)).results.stability.reliable) == 5


@pytest.mark.stages("explanation")
def test_kept_columns_have_effects_and_a_model_of_their_own():
    frame = numeric_frame(200, 60)
    study = reportgen.study(frame, keep="x50,x0", degrees=1)
    results, (train, test, cv) = study.results, folds_of(study)
    assert {"x50", "x0"} <= set(by_column(results.effects))
    assert by_column(results.importance)["x0"].share > 0.3
    x, y = frame[["x50", "x0"]], frame["y"]
    alone, theirs = results.reference.kept_only, pipeline("ols", results.models["ols"])
    scores = cross_val_score(
        theirs, x.iloc[train], y.iloc[train], cv=cv, scoring="neg_mean_squared_error"
    )
    errors = theirs.fit(x.iloc[train], y.iloc[train]).predict(x.iloc[test]) - y.iloc[test]
    assert (alone.cv_mse, alone.test.mse) == pytest.approx((-scores.mean(), np.mean(errors**2)))
    assert alone.comparison.better


@pytest.mark.parametrize("settings", [{}, {"weights": "w"}, {"group": "g"}])
def test_the_ols_table_is_the_sandwich_of_the_textbooks(settings):
    frame = mixed_frame(200).dropna()
    frame = frame.assign(twice=2 * frame["age"] + 1, w=1 + frame.index % 3, g=frame.index % 25)
    columns = ["age", "dose", "site", "smoker", "twice"]
    study = reportgen.study(frame, target="y", features=columns, test_size=0, degrees=1, **settings)
    table, roots = (
        study.results.estimates,
        np.sqrt(frame["w"].to_numpy() ** ("weights" in settings)),
    )
    x = pd.get_dummies(frame[columns[:4]], prefix_sep="=", drop_first=True, dtype=float)
    names, x = ["(intercept)", *x], np.column_stack([np.ones(len(x)), x]) * roots[:, None]
    solver = np.linalg.pinv(x)
    estimates = solver @ (frame["y"] * roots)
    parts = solver * (frame["y"].to_numpy() * roots - x @ estimates)
    (rows, terms), freedom = x.shape, 24 if "group" in settings else len(x) - x.shape[1]
    if "group" in settings:
        parts = parts @ pd.get_dummies(frame["g"]).to_numpy(float)
        parts *= np.sqrt(25 / 24 * (rows - 1) / (rows - terms))
    else:
        parts /= 1 - np.diag(x @ solver)
    errors = np.linalg.norm(parts, axis=1)
    assert ([each.term for each in table.terms], table.aliased) == (names, ["twice"])
    np.testing.assert_allclose([each.estimate for each in table.terms], estimates, rtol=1e-8)
    np.testing.assert_allclose([each.se for each in table.terms], errors, rtol=1e-8)
    ends = np.transpose(stats.t.interval(0.95, freedom, estimates, errors))
    np.testing.assert_allclose([each.interval for each in table.terms], ends, rtol=1e-7)


def test_no_ols_table_or_error_where_the_rows_do_not_allow():
    wide = reportgen.study(numeric_frame(40, 60), degrees=1).results
    assert (wide.estimates, "too few" in wide.estimates_skipped) == (None, True)
    frame = numeric_frame(80, 2, effects=2).assign(spike=5.0 * (np.arange(80) == 3))
    table = reportgen.study(frame, target="y", test_size=0, degrees=1).results.estimates
    assert [each.se is None for each in table.terms] == [False, False, False, True]


@pytest.mark.stages("nested")
def test_a_small_test_set_gets_a_nested_estimate_that_never_saw_it():
    frame = numeric_frame(80, 4)
    study = reportgen.study(frame)
    frame.loc[folds_of(study)[1], "y"] += 5
    assert study.results.nested.rmse == reportgen.study(frame).results.nested.rmse
    assert study.results.nested.rmse == pytest.approx(1, abs=0.3)
    assert reportgen.study(numeric_frame(200, 4)).results.nested is None


def test_validation_on_other_data(tmp_path):
    frame = numeric_frame(700, 3)
    old, new = frame[:400], frame[400:].copy()
    new["y"] = 3 + old["y"].mean() + 0.5 * (new["y"] - old["y"].mean())
    new["x2"] += old["x2"].std()
    new.to_csv(tmp_path / "new.csv", index=False)
    study = reportgen.study(old, test_file=tmp_path / "new.csv")
    found, made = study.results.validation, study.predict_interval(new)
    errors = new["y"] - made["prediction"]
    assert found.bias_interval == pytest.approx(stats.ttest_1samp(errors, 0).confidence_interval())
    line = stats.linregress(made["prediction"], new["y"])
    assert found.slope == pytest.approx(line.slope)
    assert np.ptp(found.slope_interval) == pytest.approx(2 * 1.97 * line.stderr, rel=0.2)
    assert found.coverage == pytest.approx(new["y"].between(made["lower"], made["upper"]).mean())
    assert [each.column for each in found.shifts[:2]] == ["y", "x2"]
    assert found.shifts[1].means == pytest.approx((old["x2"].mean(), new["x2"].mean()))


@pytest.mark.stages("explanation")
def test_a_level_is_judged_only_where_it_occurs():
    rng = np.random.default_rng(0)
    place = rng.uniform(0, 10, 900)
    bay = (place < 1) & (rng.random(900) < 0.7)
    y = place + bay * (5 - 8 * place) + rng.normal(0, 0.1, 900)
    frame = pd.DataFrame({"place": place, "side": np.where(bay, "bay", "away"), "y": y})
    side = by_column(reportgen.study(frame, degrees=2).results.effects)["side"]
    assert (side.levels["bay"], side.narrowed) == (pytest.approx(1, abs=0.5), ("bay",))


@pytest.mark.stages("resampling")
def test_what_only_describes_a_group_is_not_reliable_by_the_groups_size():
    false = 0
    for seed in range(5):
        rng, group = np.random.default_rng(seed), np.arange(3000) % 40
        frame = pd.DataFrame(rng.standard_normal((40, 5))[group]).add_prefix("noise")
        frame = frame.assign(real=rng.standard_normal(3000), g=group)
        frame["y"] = 2 * frame["real"] + rng.standard_normal(40)[group] + rng.standard_normal(3000)
        stability = reportgen.study(frame, group="g", degrees=1).results.stability
        assert "real" in stability.reliable
        assert stability.false_bound <= 1
        false += len(stability.reliable) - 1
    assert false <= 2


@pytest.mark.stages("explanation")
def test_a_gap_is_an_effect_and_never_the_reference():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"pay": rng.normal(size=400), "sex": rng.choice(["f", "m", None], 400)})
    frame.loc[::4, "pay"] = np.nan
    frame["y"] = 10 * frame["pay"].isna() + 3 * (frame["sex"] == "m") + rng.normal(size=400)
    results = reportgen.study(frame).results
    effects = by_column(results.effects)
    assert effects["pay"].gap == pytest.approx(10, abs=0.4)
    assert (effects["sex"].levels["f"], effects["sex"].levels["m"]) == pytest.approx(
        (0, 3), abs=0.4
    )
    assert results.estimates.references == {"sex": "f"}


@pytest.mark.stages("resampling", "explanation")
def test_no_interaction_is_claimed_in_a_sum():
    claimed = 0
    for seed in range(10):
        x = np.random.default_rng(seed).standard_normal((150, 5))
        y = x[:, 0] ** 2 + x[:, 1] + x[:, 2] + x[:, 4]
        claimed += reportgen.study(x[:, :4], y, degrees=2).results.interaction is not None
    assert claimed == 0


@pytest.mark.stages("explanation")
def test_the_curve_of_a_straight_model_stays_straight_when_its_group_follows():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((300, 1)) + 0.05 * rng.standard_normal((300, 3))
    y = 20 * (x[:, 0] - x[:, 1]) + x[:, 2] + 0.1 * rng.standard_normal(300)
    effect = reportgen.study(x, y, degrees=1).results.effects[0]
    assert len(effect.moves_with) == 2
    assert np.ptp(np.diff(effect.curve.prediction)) < 1e-9
