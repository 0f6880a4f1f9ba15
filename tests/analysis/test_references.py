import numpy as np
import pandas as pd
import pytest
from oracle import folds_of
from sklearn.ensemble import HistGradientBoostingRegressor

import reportgen


def test_boosting_of_a_log_target_has_its_own_smearing_factor():
    """The line misses the bend, so its factor is far above that of the trees."""
    rng = np.random.default_rng(0)
    x = rng.integers(-10, 11, (300, 1)) / 5
    y = np.exp(x[:, 0] ** 2 + rng.normal(0, 0.1, 300))
    frame = pd.DataFrame({"x": x[:, 0], "y": y})
    found = reportgen.study(frame, target="y", log_target=True, degrees=[1], folds=3)
    train, test, _ = folds_of(found)
    trees = HistGradientBoostingRegressor().fit(x[train], np.log(y[train]))
    factor = np.mean(y[train] / np.exp(trees.predict(x[train])))
    errors = y[test] - factor * np.exp(trees.predict(x[test]))
    assert found.results.chosen.smearing > 2 * factor
    assert found.results.reference.boosting.test.mse == pytest.approx(np.mean(errors**2), rel=1e-3)
