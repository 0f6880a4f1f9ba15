import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.preprocessing import StandardScaler

from reportgen.analysis.search.families.elastic_net import ElasticNet
from reportgen.engine.glm import GlmProblem
from reportgen.engine.likelihood import Binomial, Multinomial, Poisson
from reportgen.engine.problem import FINAL_TOLERANCE
from reportgen.engine.samples import Rows

KINDS = {"binomial": Binomial(), "multinomial": Multinomial(3), "poisson": Poisson()}
# glmnet 5.0 on data(kind, 40, 3): weights = w, offset = o for the Poisson, alpha = 0.5,
# lambda = 0.05, thresh = 1e-18. Each class's intercept, then its slopes.
GLMNET = {
    "binomial": [[-5.560887416, 1.765042375, -0.935981878, 0.232858812]],
    "multinomial": [
        [0.957723927, -1.225952647, 0.689999037, 0],
        [1.159865045, 0, 0, -0.521151140],
        [-2.117588973, 0.574643727, -0.989751704, 0.384099611],
    ],
    "poisson": [[-1.382965125, 0.657973172, -0.636329608, 0.108666787]],
}


def data(kind, rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns)) + 5
    score = x[:, 0] - x[:, 1] + rng.standard_normal(rows)
    weights, offset = rng.uniform(1, 3, rows), np.log(rng.uniform(1, 3, rows))
    y = {
        "binomial": score > 0,
        "multinomial": np.digitize(score, [-0.7, 0.7]),
        "poisson": np.round(np.exp(score / 2)),
    }
    return Rows(x, y[kind] * 1.0, weights, offset if kind == "poisson" else None)


@pytest.mark.parametrize("kind", KINDS)
def test_fits_equal_glmnets(kind):
    problem = GlmProblem(data(kind, 40, 3), KINDS[kind])
    fits = problem.elastic_net(np.array([0.05]), 0.5, None, FINAL_TOLERANCE)
    slopes = fits.coefficients.reshape(-1, 3) * problem.unit
    intercepts = fits.intercepts[0] - slopes @ problem.center
    intercepts -= intercepts.mean() * (kind == "multinomial")
    np.testing.assert_allclose(np.column_stack([intercepts, slopes]), GLMNET[kind], atol=1e-6)


@pytest.mark.parametrize("shape", [(120, 6), (30, 45)])
@pytest.mark.parametrize(
    ("kind", "ratio"),
    [("binomial", 0), ("binomial", 1), ("multinomial", 0), ("multinomial", 0.5), ("poisson", 0)],
)
def test_fits_equal_scikit_learns(kind, ratio, shape):
    rows = data(kind, *shape)
    rows = Rows(rows.x, rows.y, rows.weights)
    z = StandardScaler().fit_transform(rows.x, sample_weight=rows.weights)
    theirs = PoissonRegressor(alpha=0.05, tol=1e-12, solver="newton-cholesky")
    if kind != "poisson":
        theirs = LogisticRegression(
            alpha=rows.weight / 20, solver="newton-cg", tol=1e-9, max_iter=10**5, random_state=0
        )
    if kind != "poisson" and ratio:
        theirs.set_params(l1_ratio=ratio, solver="saga")
    fits = GlmProblem(rows, KINDS[kind]).elastic_net(np.array([0.05]), ratio, None, FINAL_TOLERANCE)
    np.testing.assert_allclose(
        fits.coefficients[0], theirs.fit(z, rows.y, rows.weights).coef_.ravel(), atol=1e-5
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    kind=st.sampled_from(list(KINDS)),
    count=st.integers(20, 600),
    columns=st.integers(3, 60),
    ratio=st.sampled_from([0.0, 0.1, 1.0]),
    free=st.sampled_from([[], [2]]),
    seed=st.integers(0, 99),
)
def test_every_fit_of_a_sweep_is_nearly_optimal(kind, count, columns, ratio, free, seed):
    """Also those between the solver's visits to the rows."""
    rows = data(kind, count, columns, seed)
    rows.x[:, -1] = rows.x[:, 0] if seed % 2 and columns > 3 else rows.x[:, -1]
    problem = GlmProblem(rows, KINDS[kind], free)
    if len(KINDS[kind].absent(rows.y)) or problem.free_alone().separated:
        return
    alphas = ElasticNet(None, ratio).grid(problem, 100)
    fits = problem.elastic_net(alphas, ratio)
    z, shares = (rows.x - problem.center) * problem.unit, rows.weights / rows.weight
    beta = fits.coefficients.reshape(100, -1, columns)
    linear = beta @ z.T + fits.intercepts[..., None] + (rows.offset if kind == "poisson" else 0)
    means = {"binomial": expit, "poisson": np.exp}.get(kind, lambda a: softmax(a, axis=1))(linear)
    actual = np.eye(3)[rows.y.astype(int)].T if kind == "multinomial" else rows.y
    strength = alphas[:, None, None] * ~np.isin(np.arange(columns), free)
    gradient = (actual - means) * shares @ z - strength * (1 - ratio) * beta
    off = np.where(
        beta,
        np.abs(gradient - strength * ratio * np.sign(beta)),
        np.abs(gradient) - strength * ratio,
    )
    assert fits.converged and off.max() < 1.5e-3 * problem.y_sd
    losses = KINDS[kind].losses(rows.y, linear.swapaxes(1, 2)) @ shares
    np.testing.assert_allclose(fits.train_loss, losses, atol=2e-3 * losses[0])


@pytest.mark.parametrize("seed", range(40))
def test_separation_is_found_where_a_linear_program_finds_it(seed):
    rows = data("binomial", 16 + seed, 4, seed)
    rows.x[:, 3] = np.arange(rows.count) < 3  # a rare level, which may lack a class
    signed = np.column_stack([rows.x, np.ones(rows.count)]) * (2 * rows.y[:, None] - 1)
    margin = -linprog(-signed.sum(axis=0), -signed, np.zeros(rows.count), bounds=(-1, 1)).fun
    fits = GlmProblem(rows, Binomial()).unpenalized(FINAL_TOLERANCE)
    assert fits.separated == (margin > 1e-7)
    assert not fits.separated or np.abs(fits.coefficients).max() < 10


def test_equal_terms_share_the_unpenalized_coefficient():
    rows = data("poisson", 200, 3)
    twice = Rows(rows.x[:, [0, 0, 1, 2]], rows.y, rows.weights, rows.offset)
    once, both = (
        GlmProblem(r, Poisson()).unpenalized(FINAL_TOLERANCE).coefficients[0] for r in (rows, twice)
    )
    np.testing.assert_allclose(both, once[[0, 0, 1, 2]] * [0.5, 0.5, 1, 1], rtol=1e-7)


def test_a_path_converges_on_spectra():
    rng = np.random.default_rng(0)
    amounts, bands = rng.random((130, 12)), np.linspace(0, 1, 700)
    peaks = np.exp(-200 * (bands - rng.random((12, 1))) ** 2)
    x = amounts @ peaks + rng.standard_normal((130, 1)) + 1e-4 * rng.standard_normal((130, 700))
    y = 1.0 * (5 * (amounts[:, 0] - amounts[:, 1]) > rng.logistic(size=130))
    problem = GlmProblem(Rows(x, y), KINDS["binomial"])
    assert problem.elastic_net(np.geomspace(1, 0.01, 60), 0.1).converged
