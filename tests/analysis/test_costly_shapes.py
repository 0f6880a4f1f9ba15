"""The short cuts for many terms change no choice and no fit."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analysis.explain import importance
from reportgen.analysis.search import sweep
from reportgen.analysis.tasks.glm import folds

pytestmark = pytest.mark.stages()


def many_levels(kind):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(20, size=(500, 3)), rng.normal(50, 3, 500)
    score = rng.standard_normal(20)[codes[:, 0]] + (x - 50) / 3
    y = {
        "regression": score + rng.standard_normal(500),
        "classes": np.digitize(score + rng.logistic(size=500), [-1, 1]),
        "counts": rng.poisson(np.exp(score / 2)),
    }
    labels = {f"c{k}": [f"L{code}" for code in column] for k, column in enumerate(codes.T)}
    return pd.DataFrame(labels).assign(x=x, w=rng.uniform(1, 3, 500), y=y[kind])


@pytest.mark.parametrize("task", ["regression", "classes", "counts"])
@pytest.mark.stages("resampling", "explanation", "threads")
def test_sparse_terms_give_the_dense_fits(task, monkeypatch):
    options = {"target": "y", "task": task, "weights": "w", "keep": "x", "degrees": [1], "folds": 3}
    options |= {"l1_ratios": [0.5]} | {
        f"{each}_alphas": [0.02] for each in ("ridge", "lasso", "enet")
    }
    dense = reportgen.study(many_levels(task), **options).results
    monkeypatch.setattr(folds, "_FEWEST_SPARSE", 10)
    monkeypatch.setattr(folds, "_SQUARES_PER_ENTRY", 1)
    sparse = reportgen.study(many_levels(task), **options).results
    assert sparse.baseline.rank == dense.baseline.rank
    assert sparse.models["lasso"] != dense.models["lasso"]  # so another solver ran
    for key, model in dense.models.items():
        assert sparse.models[key].cv_loss == pytest.approx(model.cv_loss, rel=2e-3)
        assert sparse.models[key].test.error == pytest.approx(model.test.error, rel=1e-4)
    assert sparse.models["elastic_net"].coefficients == pytest.approx(
        dense.models["elastic_net"].coefficients, abs=1e-4
    )


@pytest.mark.stages("explanation")
def test_every_sparse_category_is_left_out_in_turn(monkeypatch):
    rng = np.random.default_rng(0)
    codes = rng.integers(40, size=(800, 9))
    y = rng.standard_normal((9, 40))[np.arange(9), codes].sum(axis=1)
    table = pd.DataFrame(np.char.add("L", codes.astype(str))).add_prefix("c").assign(y=y)
    monkeypatch.setattr(importance, "_WORK", 2e7)  # too little for dense fits of so many terms
    grids = {f"{each}_alphas": [0.02] for each in ("ridge", "lasso", "enet")}
    options = {"degrees": [1], "folds": 3, "l1_ratios": [0.5], "family": "lasso"} | grids
    found = reportgen.study(table, target="y", **options).results.importance
    assert len(found) == 9 and all(each.rise > 0 for each in found)


@pytest.mark.parametrize("hidden", [False, True])
def test_leaving_a_path_early_changes_no_choice(hidden, monkeypatch):
    """A hidden effect, of the difference of two near twins, enters only at weak penalties."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((150, 70))
    x[:, 1] = x[:, 0] + 0.06 * x[:, 1]
    frame = pd.DataFrame(x).add_prefix("x")
    frame["y"] = x[:, 2] + 20 * hidden * (x[:, 0] - x[:, 1]) + 0.5 * rng.standard_normal(150)
    whole = reportgen.study(frame, degrees=1).results
    monkeypatch.setattr(sweep, "_COSTLY_KERNEL", 10)
    early = reportgen.study(frame, degrees=1).results
    assert (early.chosen.family, early.chosen.alpha) == (whole.chosen.family, whole.chosen.alpha)
    lengths = [len(each.sweeps["lasso"].paths[0].alphas) for each in (early, whole)]
    assert (lengths[0] < lengths[1]) != hidden
    assert early.sweeps["lasso"].shape == whole.sweeps["lasso"].shape
