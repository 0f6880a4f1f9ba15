"""Costly paths end once their loss has turned, which must not change the choice."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

import reportgen
from reportgen.analysis.search import sweep


def table(kind, rows, columns):
    rng = np.random.default_rng(columns)
    x = rng.standard_normal((rows, columns)) + rng.standard_normal((rows, 1))
    signal = x[:, :8] @ rng.standard_normal(8)
    if kind == "dense":
        signal = x @ rng.standard_normal(columns) / 8
    if isinstance(kind, float):  # twins that enter only at a weak penalty, and then explain most
        x[:, -1] = x[:, -2] + kind * rng.standard_normal(rows)
        signal += 3 / kind * (x[:, -1] - x[:, -2])
    return x, signal + rng.standard_normal(rows)


@pytest.mark.parametrize(
    ("kind", "rows", "columns"),
    [("sparse", 100, 90), ("dense", 120, 150), (0.004, 1000, 80), (0.06, 160, 100)],
)
@pytest.mark.parametrize("classes", [False, True])
def test_the_choice_is_that_of_the_whole_paths(kind, rows, columns, classes, monkeypatch):
    x, y = table(kind, rows, columns)
    make = reportgen.RegularizedRegressionCV
    if classes:
        make, y = reportgen.RegularizedLogisticCV, y > 0
    monkeypatch.setattr(sweep, "_SMALL_KERNEL", np.inf)
    whole = make(cv=5).fit(x, y)
    monkeypatch.setattr(sweep, "_SMALL_KERNEL", 0)
    ended = make(cv=5).fit(x, y)
    assert (ended.family_, ended.alpha_) == (whole.family_, whole.alpha_)


@pytest.mark.stages()
def test_near_twins_are_not_taken_for_separation():
    x, y = table(0.002, 600, 10)
    y = (y + 2 * np.random.default_rng(0).logistic(size=600) > 0).astype(int)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    found = reportgen.study(frame, degrees=[1], test_size=0).results.models["unpenalized"]
    peer = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-10)
    folds = StratifiedKFold(10, shuffle=True, random_state=42)
    truth = -cross_val_score(peer, x, y, cv=folds, scoring="neg_log_loss").mean()
    assert found.cv_loss == pytest.approx(truth, rel=1e-3)


def test_a_report_shows_each_family_up_to_its_u(monkeypatch):
    x, y = table("sparse", 200, 120)
    options = {"target": "y", "degrees": [1], "test_size": 0}
    frame = dict(zip(map(str, range(120)), x.T, strict=True)) | {"y": y}
    whole = reportgen.study(pd.DataFrame(frame), **options).results.sweeps
    monkeypatch.setattr(sweep, "_COSTLY_KERNEL", 0)
    ended = reportgen.study(pd.DataFrame(frame), **options).results.sweeps
    for family, own in ended.items():
        assert (own.shape, own.minimum) == (whole[family].shape, whole[family].minimum)
    assert len(ended["lasso"].paths[0].alphas) < len(whole["lasso"].paths[0].alphas)
