import numpy as np
import pandas as pd
import pytest
from oracle import EXAMPLES, codes, folds_of, mixed_frame, numeric_frame

import reportgen

pytestmark = pytest.mark.stages()


def without_test_scores(study):
    found = study.to_dict()
    for model in (*found["models"].values(), found["chosen"]):
        del model["test"]
    for key in ("data", "test_comparison", "reference", "residuals", "findings", "passed"):
        del found[key]
    return found


@pytest.mark.parametrize(
    "settings",
    [{}, {"splines": True, "also": "pls"}, {"cv": "stratified", "pca": 3}, {"log_target": True}],
)
@pytest.mark.stages("resampling", "explanation")
def test_test_rows_touch_nothing_that_is_fitted_or_chosen(settings):
    frame = mixed_frame(150)
    before = reportgen.study(frame, degrees=[1, 2], **settings)
    test = folds_of(before)[1]
    frame.loc[test, ["age", "dose", "y"]] = np.random.default_rng(0).uniform(1, 900, (len(test), 3))
    frame.loc[test, "site"] = "zone"
    after = reportgen.study(frame, degrees=[1, 2], **settings)
    assert without_test_scores(after) == without_test_scores(before)
    assert after.results.chosen.test.mse > 100 * before.results.chosen.test.mse


def test_the_cubic_gets_degree_three():
    results = reportgen.study(EXAMPLES / "cubic.csv").results
    assert (results.chosen.degree, results.evidence.curvature) == (3, "helped")
    assert (results.models["ols"].degree, results.models["ols_best"].degree) == (1, 3)
    assert results.chosen.coefficients["x^3"] == pytest.approx(0.5, abs=0.1)
    assert results.verdict == "no_clear_gain"
    assert list(results.curves.by_degree) == [1, 2, 3]


def test_a_straight_line_stays_straight_and_skips_are_explained():
    results = reportgen.study(numeric_frame(400, 3)).results
    assert (results.chosen.degree, results.evidence.curvature) == (1, "no_clear_gain")
    wide = reportgen.study(numeric_frame(40, 70)).results
    assert [(d.terms, bool(d.skipped)) for d in wide.degrees] == [
        (70, False),
        (2555, True),
        (62195, True),
    ]


@pytest.mark.parametrize(
    ("rows", "columns", "effects", "verdict"),
    [
        (200, 20, 0, "no_signal"),
        (1000, 5, 5, "no_clear_gain"),
        (100, 60, 5, "helped"),
        (100, 71, 5, "helped"),
    ],
)
def test_verdicts_on_simulated_data(rows, columns, effects, verdict):
    studies = [
        reportgen.study(numeric_frame(rows, columns, seed, effects), degrees=[1])
        for seed in range(10)
    ]
    assert sum(each.results.verdict == verdict for each in studies) >= 9
    assert not any(codes(each, "serious") for each in studies)


@pytest.mark.stages("explanation")
def test_without_signal_the_mean_is_chosen_unless_the_family_is_fixed():
    noise = numeric_frame(60, 80, effects=0)
    twice = pd.concat([noise, noise])
    results = reportgen.study(twice).results
    assert (results.verdict, results.chosen.family, results.importance) == ("no_signal", "mean", [])
    fixed = reportgen.study(twice, family="ridge").results
    assert (fixed.verdict, fixed.chosen.family, fixed.importance) == ("no_signal", "ridge", [])


def test_a_grid_extends_at_most_twice():
    found = reportgen.study(numeric_frame(300, 3, noise=1e-4), degrees=[1])
    sweep = found.results.sweeps["ridge"]
    assert sweep.extensions == 2
    assert len(sweep.paths[0].alphas) > 100
    assert (np.diff(sweep.paths[0].alphas) < 0).all()
    assert "alpha_at_edge" in codes(found, "info")


def test_a_ripple_near_the_end_of_a_grid_does_not_hide_a_lower_minimum():
    rng = np.random.default_rng(36)
    x, hidden = rng.standard_normal((150, 12)), rng.standard_normal(150)
    x[:, 1] = x[:, 0] + 0.03 * hidden
    y = 100 * x[:, 0] + hidden + rng.standard_normal(150)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    own, deep = (
        reportgen.study(frame, degrees=[1], **grid).results.models["lasso"].cv_mse
        for grid in ({}, {"lasso_alphas": np.geomspace(1, 1e-5, 100).tolist()})
    )
    assert own == pytest.approx(deep, rel=0.002)


@pytest.mark.stages("resampling", "explanation")
@pytest.mark.parametrize(("other", "direction"), [(1, "up"), (0, "up"), (-1, "mixed")])
def test_a_group_has_no_sign_that_a_member_goes_against(other, direction):
    shared, apart, noise = np.random.default_rng(0).standard_normal((3, 400))
    frame = pd.DataFrame({"limit": shared, "income": shared + 0.5 * apart})
    frame["y"] = 4 * frame["limit"] + other * frame["income"] + noise
    [group] = reportgen.study(frame, degrees=[1]).results.importance
    assert (group.members, group.direction) == (("limit", "income"), direction)


def test_column_order_level_names_and_units_do_not_matter():
    frame = mixed_frame()
    other = frame[["smoker", "dose", "site", "age", "y"]].assign(
        smoker=frame["smoker"].map({"no": "zz", "yes": "aa"}),
        site=frame["site"].map({"north": "c", "south": "a", "west": "b"}),
        age=frame["age"] * 1e-7,
        dose=frame["dose"] + 1e9,
    )
    first, second = (reportgen.study(each, degrees=[1, 2]) for each in (frame, other))
    np.testing.assert_allclose(first.predict(frame), second.predict(other), rtol=1e-5)


def test_rare_levels_are_pooled_and_unseen_ones_join_them():
    frame = mixed_frame()
    frame.loc[[0, 1], "site"] = ["moon", "mars"]
    found = reportgen.study(frame, degrees=[1], test_size=0)
    sites = [term for term in found.results.chosen.coefficients if term.startswith("site")]
    assert sites == ["site=(other)", "site=north", "site=south", "site=west"]
    assert not found.results.baseline.collinear
    new = frame.iloc[[5, 5]].assign(site=["moon", "venus"])
    assert np.ptp(found.predict(new)) == 0


@pytest.mark.stages("resampling", "explanation")
def test_importance_stability_and_the_trade_off_follow_the_truth():
    frame = numeric_frame(300, 12, effects=2)
    frame["twin"] = frame["x0"] + 0.1 * frame["x0"].std() * np.random.default_rng(
        5
    ).standard_normal(300)
    results = reportgen.study(frame, target="y", degrees=[1], family="lasso").results
    top = results.importance[0]
    assert (top.column, top.direction) == ("x0", "up")
    assert top.members == ("x0", "twin")
    terms = {each.term: each for each in results.stability.terms}
    assert terms["x1"].selected == 1
    assert terms["x1"].low < results.chosen.standardized["x1"] < terms["x1"].high
    assert [name for name, _ in terms["x0"].partners] == ["twin"]
    trade = results.bias_variance
    assert trade.variance[0] < trade.variance[-1]
    assert (np.diff(trade.train_mse) <= 1e-9).all()


@pytest.mark.stages("resampling")
def test_more_rows_help_only_where_rows_are_short():
    short = reportgen.study(numeric_frame(90, 60, effects=20), degrees=[1]).results.learning_curve
    ample = reportgen.study(numeric_frame(3000, 3), degrees=[1]).results.learning_curve
    assert (short.still_falling, ample.still_falling) == (True, False)
