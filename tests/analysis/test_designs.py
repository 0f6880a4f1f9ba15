import numpy as np
import pandas as pd
import pytest
from oracle import codes, folds_of, numeric_frame, pipeline
from sklearn import model_selection as ms

import reportgen
from reportgen import InputError

pytestmark = pytest.mark.stages()

FRAME = numeric_frame(90, 4)
X, Y = FRAME.drop(columns="y"), FRAME["y"]
ROWS = np.arange(90)
GROUPS = np.random.default_rng(0).integers(0, 30, 90)


def study(frame=FRAME, **settings):
    return reportgen.study(frame, target="y", degrees=[1], **settings)


def assert_design(found, train, test, splits):
    """The same rows, and the same score in every fold as scikit-learn gives there."""
    assert set(folds_of(found)[1]) == set(test)
    model = found.results.models["lasso"]
    scores = ms.cross_val_score(
        pipeline("lasso", model),
        X.iloc[train],
        Y.iloc[train],
        cv=splits,
        scoring="neg_mean_squared_error",
    )
    np.testing.assert_allclose(model.fold_mse, -scores, rtol=1e-3, atol=1e-5)
    assert model.cv_mse == pytest.approx(-scores.mean(), rel=1e-4)


@pytest.mark.parametrize(
    ("settings", "splitter"),
    [
        ({}, ms.KFold(10, shuffle=True, random_state=7)),
        ({"folds": 4, "repeats": 3}, ms.RepeatedKFold(n_splits=4, n_repeats=3, random_state=7)),
        ({"cv": "loo"}, ms.LeaveOneOut()),
    ],
)
def test_random_designs(settings, splitter):
    train, test = ms.train_test_split(ROWS, test_size=0.2, random_state=7)
    assert_design(study(seed=7, **settings), train, test, splitter)


def test_stratified():
    train, test = ms.train_test_split(ROWS, test_size=0.2, random_state=42)
    strata = pd.qcut(Y.iloc[train], 10, labels=False)
    splits = ms.StratifiedKFold(5, shuffle=True, random_state=42).split(train, strata)
    assert_design(study(cv="stratified", folds=5), train, test, list(splits))


def test_holdout_is_80_10_10():
    fit, rest = ms.train_test_split(ROWS, test_size=0.2, random_state=42)
    test, valid = ms.train_test_split(rest, test_size=0.5, random_state=42)
    found = study(cv="holdout")
    assert_design(found, np.r_[fit, valid], test, ms.PredefinedSplit([-1] * 72 + [0] * 9))
    assert found.results.evidence.method == "rows"
    assert found.results.models["lasso"].cv_se > 0


def test_groups_govern_the_test_and_the_folds():
    train, test = next(ms.GroupShuffleSplit(1, test_size=0.2, random_state=42).split(X, Y, GROUPS))
    splits = list(ms.GroupKFold(10).split(train, groups=GROUPS[train]))
    found = study(FRAME.assign(g=GROUPS), group="g")
    assert_design(found, train, test, splits)
    assert found.results.test_comparison.resampled == "groups"


def test_time_validates_and_tests_on_later_rows():
    times = np.random.default_rng(1).permutation(90)
    order = np.argsort(times)
    found = study(FRAME.assign(t=times), time="t", folds=5)
    assert_design(found, order[:72], order[72:], ms.TimeSeriesSplit(5))


@pytest.mark.parametrize("cv", ["kfold", "holdout"])
def test_rows_of_one_time_stay_together(cv):
    folds = pd.Series(study(FRAME.assign(t=GROUPS), time="t", cv=cv).outcome.assignment.folds)
    assert folds.groupby(GROUPS).nunique().max() == 1
    assert GROUPS[folds == -1].min() > GROUPS[folds != -1].max()


def test_where_and_file_name_the_test_rows(tmp_path):
    FRAME[70:].to_csv(tmp_path / "later.csv", index=False)
    FRAME[:70].to_csv(tmp_path / "earlier.csv", index=False)
    where = study(FRAME.assign(part=np.where(ROWS < 70, "a", "b")), test_where="part=b")
    file = study(tmp_path / "earlier.csv", test_file=tmp_path / "later.csv")
    for found in (where, file):
        assert_design(found, ROWS[:70], ROWS[70:], ms.KFold(10, shuffle=True, random_state=42))


def test_nested_repeats_the_choice_in_outer_folds():
    alphas = [0.01, 0.1, 1]
    results = study(nested=True, family="lasso", lasso_alphas=alphas).results
    inner = ms.KFold(10, shuffle=True, random_state=42)
    scoring = "neg_mean_squared_error"
    search = ms.GridSearchCV(
        pipeline("lasso", results.chosen), {"model__alpha": alphas}, cv=inner, scoring=scoring
    )
    outer = ms.cross_val_score(
        search, X, Y, cv=ms.KFold(5, shuffle=True, random_state=42), scoring=scoring
    )
    np.testing.assert_allclose(results.nested.fold_mse, -outer, rtol=1e-7)
    assert results.split.test_rows == 0


@pytest.mark.parametrize("seed", range(4))
def test_one_standard_error_is_the_stronger_penalty(seed):
    results = study(numeric_frame(70, 12, seed), rule="1se").results
    assert results.chosen.family in results.sweeps
    for family, sweep in results.sweeps.items():
        path = sweep.paths[sweep.best_path]
        limit = path.cv_mse[sweep.minimum] + path.cv_se[sweep.minimum]
        within = [
            alpha for alpha, mse in zip(path.alphas, path.cv_mse, strict=True) if mse <= limit
        ]
        assert results.models[family].alpha == max(within) >= path.alphas[sweep.minimum]


def test_copies_stay_on_one_side():
    twice = pd.concat([FRAME, FRAME], ignore_index=True)
    together, apart = study(twice), study(twice, split_copies=True)
    first, second = np.split(together.outcome.assignment.folds, 2)
    assert (first == second).all()
    assert together.results.split.copies_together
    expected = ms.train_test_split(np.arange(180), test_size=0.2, random_state=42)[1]
    assert set(folds_of(apart)[1]) == set(expected)
    assert "duplicate_rows" in codes(apart, "serious")


def test_coarse_data_keeps_scikit_learns_split():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(1, 5, (300, 3)), columns=["a", "b", "y"])
    split = study(frame).results.split
    assert split.copies > 100
    assert (split.copies_together, split.test_rows) == (False, 60)


def test_a_handful_of_rows_shrinks_the_folds():
    found = study(FRAME[:7])
    split = found.results.split
    assert (split.folds, split.folds_shrunk, split.test_dropped) == (7, True, True)
    assert "few_rows" in codes(found)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"group": "g", "time": "x0"}, "cannot be combined"),
        ({"time": "g", "cv": "loo"}, "cannot be combined"),
        ({"pca": 2, "keep": "x0"}, "cannot be combined"),
        ({"pca": 9}, "more components"),
        ({"group": "g", "test_where": "half=1"}, "whole groups"),
        ({"time": "g", "test_where": "half=1"}, "not all later"),
        ({"test_size": 0.99}, "at least 4"),
    ],
)
def test_what_cannot_combine_is_refused(settings, reason):
    with pytest.raises(InputError, match=reason):
        study(FRAME.assign(g=GROUPS, half=ROWS % 2), **settings)
