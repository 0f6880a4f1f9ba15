import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from reportgen.analysis.search.families import elastic_net
from reportgen.engine.problem import SWEEP_TOLERANCE, Problem
from reportgen.engine.samples import Moments, Rows

seeded = settings(max_examples=60, derandomize=True, deadline=None)


def data(rows, columns, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns)) + rng.standard_normal((rows, 1))
    return x * rng.uniform(0.1, 10, columns) + 5, x[:, 0] + rng.standard_normal(rows)


@pytest.mark.parametrize("shape", [(80, 12), (25, 60)])
@pytest.mark.parametrize("weighted", [False, True])
def test_fits_equal_scikit_learns(shape, weighted):
    x, y = data(*shape, seed=1)
    weights = np.random.default_rng(2).uniform(0.2, 3, len(y)) if weighted else None
    z = StandardScaler().fit_transform(x, sample_weight=weights)
    problem = Problem(Rows(x, y, weights))
    ridge = Ridge(3.0).fit(z, y, weights)
    net = ElasticNet(0.05, l1_ratio=0.6, tol=1e-13, max_iter=10**6).fit(z, y, weights)
    ours = [
        problem.ridge(np.array([3.0])),
        problem.elastic_net(np.array([0.5, 0.05]), 0.6, tolerance=1e-11),
    ]
    for fits, theirs in zip(ours, (ridge, net), strict=True):
        np.testing.assert_allclose(fits.coefficients[-1], theirs.coef_, atol=1e-8)
        mse = np.average((theirs.predict(z) - y) ** 2, weights=weights)
        assert fits.train_loss[-1] == pytest.approx(mse, rel=1e-7)


@seeded
@given(
    rows=st.integers(5, 60),
    columns=st.integers(1, 6),
    degree=st.integers(1, 3),
    ratio=st.sampled_from([0.05, 0.5, 1.0]),
    y_scale=st.sampled_from([1e-6, 1.0, 1e6]),
    free=st.booleans(),
    seed=st.integers(0, 10**6),
)
def test_paths_meet_the_optimality_conditions(rows, columns, degree, ratio, y_scale, free, seed):
    """Checked from the rows, on collinear terms and with an exact duplicate among them."""
    x, y = data(rows, columns, seed)
    x = PolynomialFeatures(degree, include_bias=False).fit_transform(x)
    x, y = np.column_stack([x, x[:, -1]]), y * y_scale
    problem, penalty = Problem(Rows(x, y), [0] * free), elastic_net.ElasticNet(l1_ratio=ratio)
    alphas = penalty.grid(problem, 25)
    fits = penalty.path(problem, alphas, None, SWEEP_TOLERANCE)
    z, w = StandardScaler().fit_transform(x), fits.coefficients
    strength = alphas[:, None] * (np.arange(x.shape[1]) >= free)
    gradient = (y - y.mean() - w @ z.T) @ z / rows - strength * (1 - ratio) * w
    excess = np.where(
        w, abs(gradient - strength * ratio * np.sign(w)), abs(gradient) - strength * ratio
    )
    assert fits.converged
    assert excess.max() <= 1.01e-5 * y.std()


@seeded
@given(seed=st.integers(0, 10**6), cut=st.integers(2, 20), offset=st.sampled_from([0, 1e9]))
def test_moments_add_and_subtract(seed, cut, offset):
    x, y = data(40, 3, seed)
    rows = Rows(x + offset, y, np.random.default_rng(seed).uniform(0.5, 2, 40))
    first, second = (rows.take(part).moments() for part in np.split(np.arange(40), [cut]))
    table = np.column_stack([rows.x - offset, y])
    total = Moments.merge([first, second])
    for found, part in ((total, slice(None)), (total.without(first), slice(cut, None))):
        expected = np.cov(table[part].T, aweights=rows.weights[part], ddof=0)
        np.testing.assert_allclose(found.scatter / found.weight, expected, rtol=1e-5, atol=1e-5)


def test_subtraction_declines_when_one_part_holds_all_the_spread():
    x, y = data(30, 2, 0)
    x[0, 0] = 1e9
    rows = Rows(x, y)
    assert rows.moments().without(rows.take(np.arange(3)).moments()) is None


@pytest.mark.parametrize("shape", [(700, 520), (520, 600)])
@pytest.mark.parametrize("flaw", [None, "constant", "twins", "two directions"])
def test_large_ridge_and_ols_equal_an_svds(shape, flaw):
    """Sound tables get there without a decomposition, and the others fall back on it."""
    x, y = data(*shape, seed=3)
    if flaw == "constant":
        x[:, 3] = 0
    elif flaw == "twins":
        x[5] = x[6]
        x[:, 3] = x[:, 4]
    elif flaw:
        x = x[:, :2] @ x[:2]
    weights = np.random.default_rng(2).uniform(0.2, 3, len(y))
    roots, alphas = np.sqrt(weights), np.array([1e5, 3e3, 300])
    z = StandardScaler().fit_transform(x, sample_weight=weights) * roots[:, None]
    centred = (y - np.average(y, weights=weights)) * roots
    left, values, right = np.linalg.svd(z, full_matrices=False)
    shrunk = values / (values**2 + np.append(alphas, 0)[:, None]) * (values > 1e-9 * values[0])
    truth = shrunk * (centred @ left) @ right

    problem = Problem(Rows(x, y, weights))
    fits = problem.elastic_net(alphas / weights.sum(), 0.0, tolerance=1e-8)
    assert not problem._gram.is_decomposed
    fits = fits.then(problem.least_penalized())
    assert problem._gram.is_decomposed == (flaw in ("twins", "two directions"))
    np.testing.assert_allclose(fits.coefficients, truth, atol=1e-7)
    losses = np.square(centred - truth @ z.T).sum(axis=1) / weights.sum()
    np.testing.assert_allclose(fits.train_loss, losses, atol=1e-7)
