"""Data for the tests, and the same models built from scikit-learn parts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data sets are absent")


def numeric_frame(rows, columns, seed=0, effects=3, noise=1.0):
    """Correlated columns on mixed scales, and a target y."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns)) + 0.7 * rng.standard_normal((rows, 1))
    y = 10 + x[:, :effects] @ np.linspace(2, 1, effects) + noise * rng.standard_normal(rows)
    x = (x + rng.normal(0, 3, columns)) * 10.0 ** rng.integers(-1, 3, columns)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def mixed_frame(rows=240, seed=0):
    """Numbers with gaps, two categories, and an interaction."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.uniform(20, 70, rows),
            "dose": rng.gamma(3, 2, rows),
            "site": rng.choice(["north", "south", "west"], rows),
            "smoker": rng.choice(["no", "yes"], rows),
        }
    )
    curve = 0.02 * (frame["age"] - 45) ** 2 + 2 * frame["dose"] * (frame["smoker"] == "yes")
    frame["y"] = 30 + curve + 3 * (frame["site"] == "west") + rng.normal(0, 2, rows)
    frame.loc[rng.random(rows) < 0.08, "dose"] = np.nan
    return frame


def estimator(family, alpha=None, l1_ratio=None):
    exact = {"tol": 1e-12, "max_iter": 500_000}
    if family.startswith("ols") or not alpha:
        return LinearRegression()
    if family == "ridge":
        return Ridge(alpha)
    if family == "lasso":
        return Lasso(alpha, **exact)
    return ElasticNet(alpha, l1_ratio=l1_ratio, **exact)


def pipeline(family, model, *middle, gaps=False):
    """Fill, encode, standardize, any further steps, and the estimator for an entry of `models`."""
    encode = make_column_transformer(
        (SimpleImputer(add_indicator=gaps), make_column_selector(dtype_include="number")),
        (
            OneHotEncoder(drop="if_binary", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    steps = [encode, StandardScaler(), *middle]
    last = ("model", estimator(family, model.alpha, model.l1_ratio))
    return Pipeline([*((f"step{k}", step) for k, step in enumerate(steps)), last])


def folds_of(study):
    """The training and test rows, and the folds as positions among the training rows."""
    folds = study.outcome.assignment.folds
    train = np.flatnonzero(folds != -1)
    own = folds[train]
    cv = [(np.flatnonzero(own != k), np.flatnonzero(own == k)) for k in range(own.max() + 1)]
    return train, np.flatnonzero(folds == -1), cv


def codes(study, severity=None):
    return {f.code for f in study.results.findings if severity in (None, f.severity)}
