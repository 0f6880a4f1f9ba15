import numpy as np
import pandas as pd
import pytest
from oracle import EXAMPLES, SHARED, needs_shared

import reportgen

pytestmark = pytest.mark.stages()


def test_the_lasso_admits_diabetes_features_in_the_published_order():
    alphas = np.geomspace(50, 0.1, 600)
    study = reportgen.study(EXAMPLES / "diabetes.csv", test_size=0, degrees=1, lasso_alphas=alphas)
    paths = study.results.sweeps["lasso"].coefficients
    order = sorted(paths, key=lambda term: np.flatnonzero(paths[term])[0])
    assert order == ["bmi", "s5", "bp", "s3", "sex", "s6", "s1", "s4", "s2", "age"]


@needs_shared
def test_prostate():
    study = reportgen.study(
        SHARED / "prostate.data", target="lpsa", test_where="train=F", degrees=1
    )
    assert study.results.models["ols"].test.mse == pytest.approx(0.5213, abs=5e-5)


@needs_shared
def test_small_folds_do_not_hide_a_strong_signal():
    for seed in (1, 4, 11):
        assert reportgen.study(
            SHARED / "eyedata.csv", target="y", seed=seed
        ).results.evidence.signal.better


@needs_shared
def test_hitters():
    grids = {"lasso_alphas": [3.1472370031649866], "ridge_alphas": [263 * 25.53538897200662]}
    study = reportgen.study(
        SHARED / "Hitters.csv", target="Salary", test_size=0, degrees=1, **grids
    )
    lasso, ridge = (study.results.models[name].standardized for name in ("lasso", "ridge"))
    published = {"AtBat": -210.0, "Hits": 243.5, "Walks": 97.7, "Years": -41.5, "CHmRun": 39.6}
    published |= {"CRuns": 205.8, "CRBI": 124.6, "CWalks": -126.3, "PutOuts": 75.2}
    published |= {"Assists": 21.6, "Errors": -12.0}
    assert {term: lasso[term] for term in published} == pytest.approx(published, abs=1.0)
    assert [lasso[term] for term in ("HmRun", "Runs", "RBI", "CAtBat", "CHits")] == [0] * 5
    assert np.linalg.norm(list(ridge.values())) == pytest.approx(24.1706172, abs=1e-6)


@needs_shared
@pytest.mark.parametrize(
    ("name", "digits"),
    [("Norris", 6), ("Pontius", 6), ("Longley", 6), ("Wampler1", 6), ("Wampler4", 6), ("Filip", 5)],
)
def test_nist_certified_coefficients(name, digits):
    lines = (SHARED / "nist" / f"{name}.dat").read_text().splitlines()
    certified = [float(line.split()[1]) for line in lines[30:60] if line.strip().startswith("B")]
    table = np.loadtxt(lines[60:])
    x = table[:, 1:] if table.shape[1] > 2 else table[:, 1:] ** np.arange(1, len(certified))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=table[:, 0])
    ols = reportgen.study(frame, test_size=0, degrees=1).results.models["ols"]
    np.testing.assert_allclose(
        [ols.intercept, *ols.coefficients.values()], certified, rtol=10.0**-digits
    )


@pytest.mark.parametrize(
    ("keep", "family", "glmnet", "coefficients"),
    [
        ((), "ridge", (0, 5.226634335), (-233.132962, 5.40118989, 42.4579236)),
        ((), "lasso", (1, 2), (-228.7627772, 5.57946006, 44.3617375)),
        ((), "elastic_net", (0.008583056, 23.30172376), (-194.9600107, 4.61293209, 33.6978344)),
        (("age", "bmi"), "ridge", (0, 4.181307468), (-239.110859, 5.94055425, 41.5925562)),
        (("age", "bmi"), "lasso", (1, 1.6), (-237.23806, 6.25661093, 43.5295631)),
    ],
)
def test_glmnet_gives_our_model_at_the_penalty_that_we_print(keep, family, glmnet, coefficients):
    """The intercept, bmi and s5 are from glmnet 5.0, with penalty.factor 0 for kept columns:

    coef(glmnet(x, y, alpha = a, lambda = l, penalty.factor = f, thresh = 1e-20))
    """
    grids = {"ridge_alphas": [30], "lasso_alphas": [2], "enet_alphas": [0.5], "l1_ratios": [0.4]}
    study = reportgen.study(EXAMPLES / "diabetes.csv", test_size=0, degrees=1, keep=keep, **grids)
    model = study.results.models[family]
    assert model.glmnet == pytest.approx(glmnet)
    ours = model.intercept, model.coefficients["bmi"], model.coefficients["s5"]
    assert ours == pytest.approx(coefficients)
