"""Costly paths end once their loss has turned, which must not change the choice."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analysis.search import sweep


def table(kind, rows, columns):
    rng = np.random.default_rng(columns)
    x = rng.standard_normal((rows, columns)) + rng.standard_normal((rows, 1))
    signal = x[:, :8] @ rng.standard_normal(8)
    if kind == "dense":
        signal = x @ rng.standard_normal(columns) / 8
    if kind == "difference":  # two terms that enter only at a weak penalty, and then explain most
        x[:, -1] = x[:, -2] + 0.01 * rng.standard_normal(rows)
        signal += 300 * (x[:, -1] - x[:, -2])
    return x, signal + rng.standard_normal(rows)


@pytest.mark.parametrize(
    ("kind", "rows", "columns"),
    [("sparse", 100, 90), ("dense", 120, 150), ("difference", 1000, 80)],
)
@pytest.mark.parametrize("classes", [False, True])
def test_the_choice_is_that_of_the_whole_paths(kind, rows, columns, classes, monkeypatch):
    x, y = table(kind, rows, columns)
    make = reportgen.RegularizedRegressionCV
    if classes:
        make, y = reportgen.RegularizedLogisticCV, y > 0
    whole = make(cv=5).fit(x, y)
    monkeypatch.setattr(sweep, "_COSTLY_KERNEL", 0)
    ended = make(cv=5).fit(x, y)
    assert (ended.family_, ended.alpha_) == (whole.family_, whole.alpha_)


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
