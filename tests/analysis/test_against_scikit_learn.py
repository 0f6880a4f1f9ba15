import numpy as np
import pandas as pd
import pytest
from oracle import estimator, folds_of, mixed_frame, numeric_frame, pipeline
from scipy import stats
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import reportgen

pytestmark = pytest.mark.stages()

PENALIZED = ["ridge", "lasso", "elastic_net"]
MSE = "neg_mean_squared_error"


def assert_same_models(study, frame, families, *middle):
    x, y = frame.drop(columns="y"), frame["y"]
    train, test, cv = folds_of(study)
    for family in families:
        model = study.results.models[family]
        theirs = pipeline(family, model, *middle, gaps=x.isna().sum().max() >= 10)
        scores = -cross_val_score(theirs, x.iloc[train], y.iloc[train], cv=cv, scoring=MSE)
        np.testing.assert_allclose(model.fold_mse, scores, rtol=2e-4)
        assert model.cv_se == pytest.approx(stats.sem(scores), rel=1e-3)
        errors = theirs.fit(x.iloc[train], y.iloc[train]).predict(x.iloc[test]) - y.iloc[test]
        assert model.test.mse == pytest.approx(np.mean(errors**2), rel=1e-7)
        assert model.test.mae == pytest.approx(np.mean(abs(errors)), rel=1e-7)


@pytest.mark.parametrize("shape", [(150, 8), (50, 70)])
def test_sweeps_equal_grid_search(shape):
    frame = numeric_frame(*shape)
    results = reportgen.study(frame, degrees=[1]).results
    x, _, y, _ = train_test_split(
        frame.drop(columns="y"), frame["y"], test_size=0.2, random_state=42
    )
    for family in PENALIZED:
        model, sweep = results.models[family], results.sweeps[family]
        path = sweep.paths[sweep.best_path]
        at = sorted({*range(0, 70, 17), sweep.minimum})
        search = GridSearchCV(
            pipeline(family, model),
            {"model__alpha": [path.alphas[k] for k in at]},
            scoring=MSE,
            cv=KFold(10, shuffle=True, random_state=42),
            return_train_score=True,
        ).fit(x, y)
        for ours, key in ((path.cv_mse, "mean_test_score"), (path.train_mse, "mean_train_score")):
            np.testing.assert_allclose(
                np.take(ours, at), -search.cv_results_[key], rtol=1e-4, atol=1e-5
            )
        by_fold = [search.cv_results_[f"split{fold}_test_score"] for fold in range(10)]
        np.testing.assert_allclose(np.take(path.cv_se, at), stats.sem(by_fold), rtol=1e-3)
        assert search.best_params_["model__alpha"] == model.alpha
        best = search.best_estimator_
        coefficients = best[-1].coef_
        tolerance = 1e-6 * abs(coefficients).max()
        np.testing.assert_allclose(list(model.standardized.values()), coefficients, atol=tolerance)
        plain = model.intercept + x.to_numpy() @ list(model.coefficients.values())
        np.testing.assert_allclose(plain, best.predict(x), rtol=1e-6)


@pytest.mark.parametrize("rows", [30, 240])
def test_gaps_and_categories_are_learned_in_each_fold(rows):
    frame = mixed_frame(rows, seed=3)
    study = reportgen.study(frame, degrees=[1])
    assert_same_models(study, frame, ["ols", *PENALIZED])


def test_textbook_scales_then_expands():
    frame = numeric_frame(90, 2, effects=2)
    study = reportgen.study(frame, degrees=[3], textbook=True, family="ridge", ridge_alphas=[1])
    expand = PolynomialFeatures(3, include_bias=False)
    assert_same_models(study, frame, ["ols", *PENALIZED], expand)
    chosen, train = study.results.chosen, folds_of(study)[0]
    theirs = pipeline("ridge", chosen, expand).fit(frame.iloc[train, :2], frame["y"].iloc[train])
    assert (chosen.family, chosen.alpha) == ("ridge", 1)
    np.testing.assert_allclose(list(chosen.textbook.values()), theirs[-1].coef_)


class ClippedSquares(TransformerMixin, BaseEstimator):
    def fit(self, x, y=None):
        self.range_ = x.min(axis=0), x.max(axis=0)
        terms = PolynomialFeatures(2, include_bias=False).fit_transform(x)
        self.term_range_ = terms.min(axis=0), terms.max(axis=0)
        return self

    def transform(self, x):
        terms = PolynomialFeatures(2, include_bias=False).fit_transform(x.clip(*self.range_))
        terms = terms.clip(*self.term_range_)
        terms[:, : x.shape[1]] = x
        return terms


def test_only_higher_order_terms_are_clipped():
    frame = numeric_frame(100, 3)
    frame.loc[train_test_split(frame.index, test_size=0.2, random_state=42)[1][0], "x0"] *= 5
    study = reportgen.study(frame, degrees=[2])
    assert_same_models(study, frame, ["ols", *PENALIZED], ClippedSquares(), StandardScaler())


def test_components_are_learned_in_each_fold():
    frame = numeric_frame(100, 8)
    study = reportgen.study(frame, degrees=[1], pca=3)
    assert list(study.results.chosen.coefficients) == ["PC1", "PC2", "PC3"]
    assert_same_models(study, frame, ["ols", *PENALIZED], PCA(3), StandardScaler())


def test_own_unit_coefficients_give_the_predictions():
    frame = mixed_frame().dropna()
    study = reportgen.study(frame, test_size=0)
    chosen = study.results.chosen
    values = pd.get_dummies(frame, prefix_sep="=").astype(float)
    total = chosen.intercept
    for term, coefficient in chosen.coefficients.items():
        factors = [factor.partition("^") for factor in term.split("*")]
        total += coefficient * np.prod([values[n] ** int(p or 1) for n, _, p in factors], axis=0)
    assert chosen.degree == 2
    np.testing.assert_allclose(total, study.predict(frame), rtol=1e-9)


def test_weights_enter_fits_and_scores():
    frame = numeric_frame(120, 5)
    weights = np.random.default_rng(0).uniform(0.1, 4, 120)
    study = reportgen.study(frame.assign(w=weights), target="y", weights="w", degrees=[1])
    x, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()
    train, test, cv = folds_of(study)

    def mse(family, model, fit, held):
        scaler = StandardScaler().fit(x[fit], sample_weight=weights[fit])
        theirs = estimator(family, model.alpha, model.l1_ratio)
        theirs.fit(scaler.transform(x[fit]), y[fit], weights[fit])
        errors = theirs.predict(scaler.transform(x[held])) - y[held]
        return np.average(errors**2, weights=weights[held])

    for family in ["ols", *PENALIZED]:
        model = study.results.models[family]
        expected = np.mean([mse(family, model, train[a], train[b]) for a, b in cv])
        assert model.cv_mse == pytest.approx(expected, rel=1e-4)
        assert model.test.mse == pytest.approx(mse(family, model, train, test), rel=1e-8)


def test_log_target_is_tuned_on_logs_and_tested_on_both_scales():
    frame = numeric_frame(120, 4)
    frame["y"] = np.exp(frame["y"] / 4)
    study = reportgen.study(frame, log_target=True, degrees=[1])
    x, y = frame.drop(columns="y"), frame["y"].to_numpy()
    train, test, cv = folds_of(study)
    for family in ["ols", *PENALIZED]:
        model = study.results.models[family]
        theirs = pipeline(family, model)
        scores = cross_val_score(theirs, x.iloc[train], np.log(y[train]), cv=cv, scoring=MSE)
        assert model.cv_mse == pytest.approx(-scores.mean(), rel=1e-4)
        logs = theirs.fit(x.iloc[train], np.log(y[train])).predict(x)
        smeared = np.exp(logs) * np.mean(y[train] / np.exp(logs[train]))
        assert model.test.mse == pytest.approx(np.mean((smeared - y)[test] ** 2), rel=1e-8)
        assert model.test.log.mse == pytest.approx(np.mean((logs - np.log(y))[test] ** 2), rel=1e-8)
    assert study.results.models["mean"].test.mse == pytest.approx(
        np.mean((y[test] - y[train].mean()) ** 2)
    )


@pytest.mark.parametrize("shape", [(100, 5), (20, 30)])
def test_kept_columns_escape_any_penalty(shape):
    frame = numeric_frame(*shape)
    grids = {"lasso_alphas": [1e6], "ridge_alphas": [1e14]}
    results = reportgen.study(frame, keep=["x1"], degrees=[1], test_size=0, **grids).results
    slope, intercept = np.polyfit(frame["x1"], frame["y"], 1)
    assert results.models["lasso"].nonzero == 1
    for family in ("lasso", "ridge"):
        model = results.models[family]
        assert (model.coefficients["x1"], model.intercept) == pytest.approx((slope, intercept))


def test_given_alphas_are_used_exactly_and_zero_is_ols():
    results = reportgen.study(
        numeric_frame(80, 4),
        degrees=[1],
        ridge_alphas="0,10,0.3",
        lasso_alphas=[0],
        enet_alphas=[5, 9],
    ).results
    ridge = results.sweeps["ridge"].paths[0]
    assert ridge.alphas == [10, 0.3, 0]
    assert ridge.cv_mse[-1] == pytest.approx(results.models["ols"].cv_mse)
    assert results.models["lasso"].coefficients == results.models["ols"].coefficients
    assert [path.alphas for path in results.sweeps["elastic_net"].paths] == [[9, 5]] * 3
    assert results.sweeps["elastic_net"].edge == "low"


def test_wide_ols_has_the_smallest_norm():
    frame = numeric_frame(20, 40)
    results = reportgen.study(frame, degrees=[1], test_size=0).results
    z = StandardScaler().fit_transform(frame.drop(columns="y"))
    expected = np.linalg.pinv(z, rcond=1e-10) @ (frame["y"] - frame["y"].mean())
    np.testing.assert_allclose(
        list(results.models["ols"].standardized.values()), expected, atol=1e-10
    )
    assert (results.baseline.rank, results.baseline.more_terms_than_rows) == (19, True)


@pytest.mark.parametrize("factor", [1e-6, 1e5])
def test_the_default_elastic_net_ignores_the_targets_units(factor):
    frame = numeric_frame(100, 40)
    scaled = frame.assign(y=frame["y"] * factor)
    plain, study = (reportgen.study(each, degrees=[1]) for each in (frame, scaled))
    first, second = (each.results.models["elastic_net"] for each in (plain, study))
    assert first.nonzero == second.nonzero < 30
    assert second.cv_mse == pytest.approx(first.cv_mse * factor**2, rel=1e-6)
    assert round(second.glmnet[0], 6) in (0.1, 0.5, 0.9)
    assert_same_models(study, scaled, ["elastic_net"])


def test_listed_ratios_are_scikit_learns_and_zero_is_ridge():
    frame = numeric_frame(100, 6)
    study = reportgen.study(frame, degrees=[1], l1_ratios=[0, 0.3], family="elastic_net")
    paths = study.results.sweeps["elastic_net"].paths
    assert [(path.l1_ratio, path.mix) for path in paths] == [(0, None), (0.3, None)]
    study = reportgen.study(frame, degrees=[1], l1_ratios=[0], enet_alphas=[2], test_size=0)
    z = StandardScaler().fit_transform(frame.drop(columns="y"))
    ridge = estimator("ridge", 2 * len(frame)).fit(z, frame["y"])
    ours = study.results.models["elastic_net"].standardized
    np.testing.assert_allclose(list(ours.values()), ridge.coef_)


@pytest.mark.parametrize("shape", [(20, 30), (20, 60)])
def test_keep_leaves_ols_alone_where_the_rank_is_short(shape):
    frame = numeric_frame(*shape)
    study = reportgen.study(frame, keep=["x1"], degrees=[1])
    assert_same_models(study, frame, ["ols"])
    assert study.results.models["lasso"].forced == 1


@pytest.mark.parametrize(
    ("shape", "unchanged"), [((80, 6), True), ((20, 30), False), ((20, 60), False)]
)
def test_the_scaling_check_fits_the_unscaled_columns(shape, unchanged):
    frame = numeric_frame(*shape)
    scaling = reportgen.study(frame, degrees=[1], test_size=0).results.scaling
    x = frame.drop(columns="y")
    theirs = np.linalg.lstsq(x - x.mean(), frame["y"] - frame["y"].mean(), rcond=1e-12)[0]
    ours = [each.unscaled_coefficient for each in scaling.inputs]
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)
    assert scaling.predictions_unchanged == unchanged


def test_training_error_in_time_order_is_that_of_the_training_rows():
    frame = numeric_frame(120, 8)
    study = reportgen.study(frame.assign(day=range(120)), target="y", time="day", degrees=[1])
    x, y = frame.drop(columns="y")[:96], frame["y"][:96]
    for family in ["ols", *PENALIZED]:
        model = study.results.models[family]
        errors = pipeline(family, model).fit(x, y).predict(x) - y
        assert model.train_mse == pytest.approx(np.mean(errors**2), rel=1e-4)
