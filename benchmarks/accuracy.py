"""Default test RMSE on public data, beside boosting and a forest, as ratios to a scaled LassoCV.
For classes, the test log loss over a scaled LogisticRegressionCV's.

python benchmarks/accuracy.py SETS [--splits N] [--first-seed N] [--task classes]

SETS/sets.json gives each file's target and task.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tables import print_table

import reportgen


def prepared(model):
    numbers = make_column_selector(dtype_include="number")
    labels = make_column_selector(dtype_exclude="number")
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((SimpleImputer(), numbers), (encoder, labels))
    return make_pipeline(columns, StandardScaler(), model)


def log_ratios(frame, target, seed):
    """Of reportgen, boosting and the forest, all on the study's own split."""
    study = reportgen.study(frame, target=target, seed=seed)
    test = study.tables["split"]["set"].eq("test").to_numpy()
    x, y = frame.drop(columns=target), frame[target]
    peers = [
        LassoCV(cv=10),
        HistGradientBoostingRegressor(random_state=seed),
        RandomForestRegressor(random_state=seed, n_jobs=-1),
    ]
    fitted = (prepared(model).fit(x[~test], y[~test]) for model in peers)
    lasso, *others = (np.sqrt(np.mean((each.predict(x[test]) - y[test]) ** 2)) for each in fitted)
    return np.log([study.results.chosen.test.rmse, *others]) - np.log(lasso)


def class_ratios(frame, target, seed):
    """Over the peer that tunes for the log loss, and over its default, which tunes for accuracy."""
    study = reportgen.study(frame, target=target, seed=seed)
    test = study.tables["split"]["set"].eq("test").to_numpy()
    x, y = frame.drop(columns=target), frame[target]
    peers = [
        LogisticRegressionCV(cv=10, scoring=each, max_iter=1000)
        for each in ("neg_log_loss", "accuracy")
    ]
    fitted = (prepared(model).fit(x[~test], y[~test]) for model in peers)
    losses = [
        log_loss(y[test], each.predict_proba(x[test]), labels=each.classes_) for each in fitted
    ]
    return np.log(study.results.chosen.test.log_loss) - np.log(losses)


def cells(logs):
    return [f"{ratio:.3f}" for ratio in np.exp(logs)]


TASKS = {
    "regression": (log_ratios, ["reportgen", "Boosting", "Random forest"]),
    "classes": (class_ratios, ["Over the peer tuned for log loss", "Tuned for accuracy"]),
}


def main(options):
    seeds, found = range(options.first_seed, options.first_seed + options.splits), {}
    measure, header = TASKS[options.task]
    for entry in json.loads((options.sets / "sets.json").read_text("utf-8")):
        if entry["task"] == options.task:
            frame = pd.read_csv(options.sets / entry["file"])
            found[Path(entry["file"]).stem] = [measure(frame, entry["target"], s) for s in seeds]
    logs = np.array(list(found.values()))
    rows = [[name, *cells(own)] for name, own in zip(found, logs.mean(axis=1), strict=True)]
    rows += [
        ["**Geometric mean**", *(f"**{cell}**" for cell in cells(logs.mean(axis=(0, 1))))],
        ["Worst set", *cells(logs.mean(axis=1).max(axis=0))],
        ["Worst split", *cells(logs.max(axis=(0, 1)))],
    ]
    print_table(["Data", *header], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--task", choices=TASKS, default="regression")
    for kind in (ConvergenceWarning, FutureWarning, UserWarning):
        warnings.filterwarnings("ignore", category=kind, module="sklearn")
    main(parser.parse_args())
