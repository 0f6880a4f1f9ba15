"""Simulations behind the statistical claims: interval coverage, verdicts and accuracy.

python benchmarks/statistics_check.py [coverage] [verdicts] [prediction] [accuracy] [--data DIR]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tables import print_table

import reportgen

# File, read options, target, columns that are no features.
REAL_DATA = [
    ("prostate.data", {"sep": "\t", "index_col": 0}, "lpsa", ["train"]),
    ("diabetes.data", {"sep": "\t"}, "Y", []),
    ("Hitters.csv", {"index_col": 0}, "Salary", []),
    ("Credit.csv", {"index_col": 0}, "Balance", []),
    ("Auto.csv", {"na_values": "?"}, "mpg", ["name"]),
    ("winequality-red.csv", {"sep": ";"}, "quality", []),
    ("insurance.csv", {}, "charges", []),
    ("abalone.data", {"header": None, "names": list("abcdefghy")}, "y", []),
    ("housing.csv", {}, "median_house_value", []),
    ("forestfires.csv", {}, "area", []),
    ("eyedata.csv", {}, "y", []),
    ("house_prices_train.csv", {}, "SalePrice", ["Id"]),
]
IN_THE_MEAN = 10


def coverage(options):
    """The true RMSE of a fitted linear model is known exactly for standard normal columns."""
    errors = [
        ("normal", lambda rng: rng.standard_normal(200), 1, "93%"),
        ("t(5)", lambda rng: rng.standard_t(5, 200), 5 / 3, "89%"),
        ("lognormal", lambda rng: rng.lognormal(size=200) - np.e**0.5, (np.e - 1) * np.e, ""),
    ]
    rows, runs = [], 10 * options.runs
    for name, noise, variance, goal in errors:
        covered = withheld = 0
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            x, truth = rng.standard_normal((200, 5)), rng.standard_normal(5)
            chosen = reportgen.study(x, x @ truth + noise(rng), degrees=1, seed=seed).results.chosen
            slopes = np.array(list(chosen.coefficients.values()) or np.zeros(5))
            rmse = np.sqrt(variance + chosen.intercept**2 + np.sum((slopes - truth) ** 2))
            interval = chosen.test.rmse_interval
            withheld += interval is None
            covered += interval is not None and interval[0] <= rmse <= interval[1]
        rows.append([name, runs, f"{covered / runs:.1%}", f"{withheld / runs:.1%}", goal])
    header = ["Errors, 40 test rows", "Runs", "95% interval covers", "None given", "Goal"]
    print_table(header, rows)


def verdicts(options):
    cases = [
        ("noise, 200 x 20", 200, 20, 0, 1, "no_signal"),
        ("dense, 1,000 x 5", 1000, 5, 5, 1, "no_clear_gain"),
        ("sparse, 100 x 60", 100, 60, 5, 1, "helped"),
        ("sparse, 100 x 71", 100, 71, 5, 1, "helped"),
        ("noise, 60 x 80, every row twice", 60, 80, 0, 2, "no_signal"),
    ]
    rows = []
    for name, count, columns, effects, copies, wanted in cases:
        right = serious = 0
        for seed in range(options.runs):
            rng = np.random.default_rng(seed)
            x = rng.standard_normal((count, columns))
            truth = rng.choice([-1, 1], effects) * rng.uniform(1, 2, effects)
            y = x[:, :effects] @ truth + rng.standard_normal(count)
            results = reportgen.study(np.tile(x, (copies, 1)), np.tile(y, copies)).results
            right += results.verdict == wanted
            serious += any(finding.severity == "serious" for finding in results.findings)
        rows.append([name, f"`{wanted}`", f"{right} of {options.runs}", serious])
    print_table(["Data", "Right verdict", "Given", "Serious findings"], rows)


def inside(study, new, actual):
    made = study.predict_interval(new)
    return made["prediction"], made["lower"].le(actual) & made["upper"].ge(actual)


def prediction(options):
    rows = []
    for name in ("normal", "t(3)", "widening"):
        shares = []
        for seed in range(options.runs):
            rng = np.random.default_rng(seed)
            x = rng.standard_normal((2300, 5))
            signal = x.sum(axis=1)
            noise = rng.standard_t(3, 2300) if name == "t(3)" else rng.standard_normal(2300)
            y = signal + noise * (np.exp(signal / 4) if name == "widening" else 1)
            study = reportgen.study(x[:300], y[:300], degrees=1)
            shares.append(inside(study, x[300:], y[300:])[1].mean())
        rows.append([f"simulated, {name} errors", f"{np.mean(shares):.1%}"])
    if options.data:
        houses, found = pd.read_csv(options.data / "house_prices_train.csv"), []
        for seed in range(10):
            old, new = train_test_split(houses, test_size=0.2, random_state=seed)
            predicted, held = inside(reportgen.study(old, test_size=0), new, new["SalePrice"])
            found.append(held.groupby(pd.qcut(predicted, 5, labels=False)).mean())
        fifths = ", ".join(f"{share:.0%}" for share in np.mean(found, axis=0))
        rows.append(["house prices, by fifth of the prediction, 10 splits", fifths])
    print_table(["Data", "90% prediction interval covers"], rows)


def scaled_lasso():
    numbers = make_column_selector(dtype_include="number")
    labels = make_column_selector(dtype_exclude="number")
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((SimpleImputer(), numbers), (encoder, labels))
    return make_pipeline(columns, StandardScaler(), LassoCV(cv=10))


def accuracy(options):
    if not options.data:
        print("The accuracy table needs --data, a folder with the public data sets.\n")
        return
    rows, means = [], []
    for file, reading, target, others in REAL_DATA:
        frame = pd.read_csv(options.data / file, **reading).drop(columns=others)
        frame = frame.dropna(subset=target).reset_index(drop=True)
        x, y, ratios = frame.drop(columns=target), frame[target], []
        for seed in range(options.first_seed, options.first_seed + 10):
            study = reportgen.study(frame, target=target, seed=seed)
            test = study.tables["split"]["set"].eq("test").to_numpy()
            errors = scaled_lasso().fit(x[~test], y[~test]).predict(x[test]) - y[test]
            ratios.append(study.results.chosen.test.rmse / np.sqrt(np.mean(errors**2)))
        means.append(np.exp(np.mean(np.log(ratios))))
        rows.append([Path(file).stem, f"{means[-1]:.3f}", f"{max(ratios):.2f}"])
    overall = np.exp(np.mean(np.log(means[:IN_THE_MEAN])))
    rows.insert(IN_THE_MEAN, ["**the ten above**", f"**{overall:.3f}**", ""])
    print_table(["Data", "Test RMSE over LassoCV's, geometric mean", "Worst split"], rows)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (coverage, verdicts, prediction, accuracy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the peer's
    for part in arguments.parts:
        parts[part](arguments)
