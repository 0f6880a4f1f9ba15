"""Studies of classes and counts, as they are used afterwards: predictions and reproduce.py."""

import io
import runpy
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.metrics import log_loss

import reportgen
from reportgen.cli import cli

pytestmark = pytest.mark.stages()

QUICK = {"folds": 3, "degrees": [1], "l1_ratios": [0.5], "format": "json"}
PLAIN = QUICK | {"features": "a,b", "family": "unpenalized", "test_size": 0}


@pytest.fixture(scope="module")
def frame():
    random, rows = np.random.default_rng(0), 240
    a, b, noise = random.normal(size=(3, rows)).round(3)
    years, shop = random.uniform(0.5, 3, rows).round(1), random.choice(["x", "y", "z"], rows)
    latent = 1.5 * a + b**2 + (shop == "x") + random.logistic(size=rows)
    return pd.DataFrame(
        {
            "Id": np.arange(rows) + 500,
            **{"a": a, "b": b, "noise": noise, "shop": shop, "years": years},
            "w": random.integers(0, 4, rows),
            "two": np.where(latent > 2, "bad", "good"),
            "flag": np.where(np.arange(rows) % 40, latent > 1, np.nan),
            "apart": a > 0,
            "three": np.array(["low", "=mid", "high"])[np.digitize(latent, [0, 2])],
            "late": np.where(np.arange(rows) > 230, "new", np.where(latent > 1, "up", "down")),
            "count": random.poisson(years * np.exp(0.5 * a + 0.3 * np.abs(b))),
        }
    )


def predict(study, table, folder, *options):
    study.save(folder / "report")
    table.to_csv(folder / "new.csv", index=False)
    done = CliRunner().invoke(
        cli, ["predict", str(folder / "report"), str(folder / "new.csv"), *options]
    )
    return pd.read_csv(io.StringIO(done.stdout)) if done.stdout else None, done.stderr


@pytest.fixture(scope="module")
def classes(frame):
    return reportgen.study(frame, target="two", **PLAIN)


@pytest.fixture(scope="module")
def counts(frame):
    return reportgen.study(frame, target="count", exposure="years", **PLAIN)


def test_predict_writes_labels_and_probabilities(classes, frame, tmp_path):
    x = frame[["a", "b"]]
    truth = LogisticRegression(alpha=0, tol=1e-10).fit(x, frame["two"])
    new = frame.assign(two=["other", None, *frame["two"][2:]])
    written, summary = predict(classes, new, tmp_path)
    assert list(written)[-3:] == ["prediction", "probability_good", "probability_bad"]
    assert written["prediction"].tolist() == truth.predict(x).tolist()
    np.testing.assert_allclose(written["probability_bad"], truth.predict_proba(x)[:, 0], atol=1e-5)
    assert "none of the study's classes: 1." in summary
    assert "On the 238 with a target: AUC" in summary
    assert f"log loss {log_loss(frame['two'][2:], truth.predict_proba(x)[2:]):.4f}" in summary


def test_columns_chooses_and_renames(classes, frame, tmp_path):
    new = frame.rename(columns={"noise": "p=q, r"})
    wanted = "=Left=prediction,id,s=p=q, r"
    written, _ = predict(classes, new, tmp_path, "--columns", wanted)
    assert list(written) == ["'=Left", "Id", "s"]
    assert written["s"].tolist() == frame["noise"].tolist()
    assert set(written["'=Left"]) == {"bad", "good"}


@pytest.mark.parametrize(
    ("wanted", "message"),
    [("Id,predicton", "mean 'prediction'"), ("prediction=Left", "comes first"), ("a,a=b", "twice")],
)
def test_columns_refusals(classes, frame, tmp_path, wanted, message):
    written, summary = predict(classes, frame, tmp_path, "--columns", wanted)
    assert written is None
    assert message in summary


@pytest.mark.parametrize(
    "labels", [[False, True], [7, 3], [0.5, 1.5], ["0", "1"], pd.Categorical(["1", "2"])], ids=str
)
def test_labels_come_back_as_they_were_given(frame, tmp_path, labels):
    y = pd.Series(labels).iloc[(frame["two"] == "bad").astype(int)]
    reportgen.study(frame[["a", "b"]], y, **PLAIN).save(tmp_path / "report")
    study = reportgen.load(tmp_path / "report")
    assert (study.predict(frame) == y.to_numpy()).mean() > 0.65
    probabilities = study.predict_proba(frame[5:])
    assert (set(probabilities), probabilities.index[0]) == (set(labels), 5)


def test_each_task_refuses_the_others_method(classes, counts, frame):
    with pytest.raises(reportgen.InputError, match="Use predict_proba"):
        classes.predict_interval(frame)
    with pytest.raises(reportgen.InputError, match="no classes"):
        counts.predict_proba(frame)


def test_counts_follow_the_exposure(counts, frame, tmp_path):
    x, years = frame[["a", "b"]], frame["years"]
    truth = PoissonRegressor(alpha=0, tol=1e-10).fit(x, frame["count"] / years, years)
    new = frame.assign(years=[np.nan, 0, *years[2:]])
    written, summary = predict(counts, new, tmp_path)
    np.testing.assert_allclose(written["prediction"], truth.predict(x) * new["years"], 1e-5)
    assert written.loc[1, ["lower", "upper"]].tolist() == [0, 0]
    assert frame["count"].between(written["lower"], written["upper"]).mean() > 0.85
    assert "empty in row 0" in summary
    assert "mean deviance" in summary

    written, summary = predict(counts, frame.drop(columns="years"), tmp_path)
    np.testing.assert_allclose(written["prediction"], truth.predict(x), 1e-5)
    assert written["upper"].dtype == int
    assert "exposure of 1" in summary
    assert "deviance" not in summary
    with pytest.warns(UserWarning, match="exposure of 1"):
        counts.predict(x)


@pytest.mark.parametrize(
    "settings",
    [
        {"target": "two", "family": "ridge", "weights": "w", "splines": True},
        {"target": "two", "family": "lasso", "degrees": [2]},
        {"target": "flag", "family": "ols", "test_size": 0},
        {"target": "flag", "family": "elastic_net", "keep": "shop", "weights": "w"},
        {"target": "apart", "family": "ols"},
        {"target": "apart", "family": "ridge", "keep": "a"},
        {"target": "late", "family": "ridge", "time": "Id"},
        {"target": "two", "features": "noise"},
        {"target": "three", "family": "ridge", "na": "z"},
        {"target": "three", "family": "elastic_net", "weights": "w"},
        {"target": "three", "family": "lasso", "keep": "a", "test_size": 0},
        {"target": "count", "family": "ridge", "exposure": "years", "weights": "w"},
        {"target": "count", "family": "lasso", "exposure": "years", "splines": True},
        {"target": "count", "family": "ols", "task": "counts", "test_size": 0},
        {"target": "count", "features": "noise", "exposure": "years"},
        {"target": "two", "task": "regression"},
    ],
    ids=lambda settings: ",".join(map(str, settings.values())),
)
@pytest.mark.stages("resampling", "explanation")
def test_reproduce_matches_the_report(frame, tmp_path, monkeypatch, capsys, settings):
    frame.to_csv(tmp_path / "data.csv", index=False)
    study = reportgen.study(
        tmp_path / "data.csv", **QUICK | {"features": "a,b,noise,shop"} | settings
    )
    script = study.save(tmp_path / "report") / "reproduce.py"
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path / "data.csv")])
    runpy.run_path(str(script), run_name="__main__")
    *_, verdict, last = capsys.readouterr().out.splitlines()
    assert verdict.startswith("This matches the report")
    if study.results.task != "regression" and (test := study.results.chosen.test):
        assert float(last.split(": ")[1]) == pytest.approx(test.error, 1e-4)
