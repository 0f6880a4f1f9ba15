from dataclasses import replace

import numpy as np
import pytest
from oracle import estimator, numeric_frame
from sklearn import model_selection as ms
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from reportgen import RegularizedLogisticCV, RegularizedPoissonCV, RegularizedRegressionCV
from reportgen.analysis.search.penalty import Penalty

FRAME = numeric_frame(80, 10)
X, Y = FRAME.drop(columns="y"), FRAME["y"]


@parametrize_with_checks(
    [RegularizedRegressionCV(), RegularizedLogisticCV(), RegularizedPoissonCV()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (5, None),
        (ms.LeaveOneOut(), None),
        (ms.GroupKFold(4), np.arange(80) // 5),
        (ms.TimeSeriesSplit(3), None),
        (ms.ShuffleSplit(4, train_size=0.5, random_state=0), None),
    ],
)
def test_any_splitter_gives_scikit_learns_score(cv, groups):
    ours = RegularizedRegressionCV(cv=cv).fit(X, Y, groups=groups)
    theirs = make_pipeline(StandardScaler(), estimator(ours.family_, ours.alpha_, ours.l1_ratio_))
    scores = ms.cross_val_score(
        theirs, X, Y, groups=groups, cv=cv, scoring="neg_mean_squared_error"
    )
    assert ours.cv_mse_ == pytest.approx(-scores.mean(), rel=1e-4)
    np.testing.assert_allclose(ours.predict(X), theirs.fit(X, Y).predict(X), rtol=1e-8)


@pytest.mark.parametrize(
    ("kind", "y", "splitter"),
    [
        (RegularizedRegressionCV, Y, ms.GroupKFold(4)),
        (RegularizedPoissonCV, Y.abs().round(), ms.GroupKFold(4)),
        (RegularizedLogisticCV, Y.gt(10), ms.StratifiedGroupKFold(4)),
    ],
)
def test_a_number_of_folds_keeps_groups_whole(kind, y, splitter):
    groups = np.arange(80) % 4
    ours = kind(cv=10, n_alphas=5).fit(X, y, groups=groups)
    expected = kind(cv=list(splitter.split(X, y, groups)), n_alphas=5).fit(X, y)
    [score] = [name for name in vars(ours) if name.startswith("cv_")]
    assert getattr(ours, score) == getattr(expected, score)
    with pytest.raises(ValueError, match="only one group"):
        kind().fit(X, y, groups=np.zeros(80))


def test_optimality_includes_the_final_fit(monkeypatch):
    fit_one = Penalty.fit_one
    monkeypatch.setattr(
        Penalty, "fit_one", lambda *args, **named: replace(fit_one(*args, **named), optimality=0.5)
    )
    assert RegularizedRegressionCV(cv=2, n_alphas=5).fit(X, Y).optimality_ == 0.5


def test_it_works_in_a_pipeline_under_cross_validation():
    model = make_pipeline(SimpleImputer(), RegularizedRegressionCV(cv=3, n_alphas=20))
    assert ms.cross_val_score(model, X.mask(X.max() == X), Y, cv=3).min() > 0.7


@pytest.mark.parametrize("count", [2, 3])
def test_the_classifier_gives_scikit_learns_probabilities(count):
    labels = np.array(list("cab"))[Y.rank().to_numpy(int) * count // 81]
    ours = RegularizedLogisticCV(cv=4, l1_ratios=[0.5], n_alphas=20).fit(X, labels)
    theirs = LogisticRegression(
        alpha=80 * ours.alpha_,
        l1_ratio=ours.l1_ratio_,
        solver="saga",
        tol=1e-10,
        max_iter=10**5,
        random_state=0,
    )
    expected = make_pipeline(StandardScaler(), theirs).fit(X, labels).predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-5)
