import numpy as np
import pytest
from oracle import EXAMPLES, codes, folds_of, numeric_frame
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from reportgen.analysis.search.families.relaxed_lasso import RelaxedLasso
from reportgen.engine.problem import Problem
from reportgen.engine.samples import Rows

pytestmark = pytest.mark.stages()

THEIRS = {
    "pcr": lambda k: make_pipeline(StandardScaler(), PCA(k, svd_solver="full"), LinearRegression()),
    "pls": PLSRegression,
}


@pytest.mark.parametrize("shape", [(150, 12), (50, 120)])
@pytest.mark.parametrize("family", list(THEIRS))
def test_components_agree_with_scikit_learn(shape, family):
    frame = numeric_frame(*shape)
    study = reportgen.study(frame, degrees=1, family=family)
    chosen, [path] = study.results.chosen, study.results.sweeps[family].paths
    train, _, cv = folds_of(study)
    x, y = frame.drop(columns="y").iloc[train], frame["y"].iloc[train]
    for count in (1, 3, 8, chosen.components):
        scores = cross_val_score(
            THEIRS[family](count), x, y, cv=cv, scoring="neg_mean_squared_error"
        )
        assert path.cv_mse[path.components.index(count)] == pytest.approx(-scores.mean(), rel=1e-6)
    theirs = THEIRS[family](chosen.components).fit(x, y).predict(frame.drop(columns="y"))
    np.testing.assert_allclose(study.predict(frame), theirs, rtol=1e-7)
    assert (chosen.family, chosen.alpha) == (family, None)


# fit <- glmnet(x, y, lambda = c(20, 10, 4), relax = TRUE, thresh = 1e-20), on examples/diabetes.csv
# coef(fit, s = 10, gamma = GAMMA), in glmnet 5.0
GLMNET = {
    0.0: [0, 0, 5.984906, 0.928438, 0, 0, -0.714059, 0, 44.208596, 0],
    0.5: [0, 0, 5.552893, 0.710387, 0, 0, -0.476582, 0, 40.871963, 0],
}


@pytest.mark.parametrize("gamma", list(GLMNET))
def test_the_relaxed_lasso_agrees_with_glmnet(gamma):
    table = np.loadtxt(EXAMPLES / "diabetes.csv", delimiter=",", skiprows=1)
    problem = Problem(Rows(table[:, :-1], table[:, -1]))
    fits = RelaxedLasso(gamma=gamma).path(problem, np.array([10.0]), None, 1e-11)
    np.testing.assert_allclose(fits.coefficients[0] * problem.unit, GLMNET[gamma], rtol=1e-5)
    errors = problem.predict(table[:, :-1], fits.coefficients)[:, 0] - table[:, -1]
    assert fits.train_loss[0] == pytest.approx(np.mean(errors**2))


def test_relaxing_helps_where_a_few_strong_effects_hide_among_many():
    results = reportgen.study(numeric_frame(120, 150, noise=0.5), also="relaxed_lasso").results
    relaxed, lasso = results.models["relaxed_lasso"], results.models["lasso"]
    assert relaxed.gamma < 1
    assert relaxed.cv_mse < lasso.cv_mse
    assert relaxed.nonzero < lasso.nonzero


def test_components_are_suggested_for_spectra_alone():
    rng = np.random.default_rng(0)
    spectra = rng.standard_normal((120, 40)).cumsum(axis=1)
    y = spectra[:, 20] + rng.standard_normal(120)
    assert "few_directions" in codes(reportgen.study(spectra, y, degrees=1))
    assert "few_directions" not in codes(reportgen.study(spectra, y, degrees=1, also="pls"))
    assert "few_directions" not in codes(reportgen.study(numeric_frame(120, 40), degrees=1))
