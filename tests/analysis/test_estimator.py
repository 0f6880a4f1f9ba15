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


def test_it_works_in_a_pipeline_under_cross_validation():
    model = make_pipeline(SimpleImputer(), RegularizedRegressionCV(cv=3, n_alphas=20))
    assert ms.cross_val_score(model, X.mask(X.max() == X), Y, cv=3).min() > 0.7


@pytest.mark.parametrize("count", [2, 3])
def test_the_classifier_gives_scikit_learns_probabilities(count):
    labels = np.array(list("cab"))[Y.rank().to_numpy(int) * count // 81]
    ours = RegularizedLogisticCV(cv=4, l1_ratios=[0.5], n_alphas=20).fit(X, labels)
    theirs = LogisticRegression(
        C=1 / (80 * ours.alpha_),
        l1_ratio=ours.l1_ratio_,
        solver="saga",
        tol=1e-10,
        max_iter=10**5,
        random_state=0,
    )
    if theirs.get_params().get("penalty") == "l2":  # scikit-learn before 1.8
        theirs.set_params(penalty="elasticnet")
    expected = make_pipeline(StandardScaler(), theirs).fit(X, labels).predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-5)
