"""Simulations behind the statistical claims: coverage, verdicts, reliable columns and bands.

python benchmarks/statistics_check.py [coverage] [verdicts] [prediction] [reliable] [bands]
     [likelihood] [auc] [--data DIR]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from tables import print_table

import reportgen


def coverage(options):
    """With default terms. The true RMSE is the noise and the model's miss on 20,000 new rows."""
    errors = [
        ("normal", lambda rng: rng.standard_normal(200), 1, "93%"),
        ("t(5)", lambda rng: rng.standard_t(5, 200), 5 / 3, "89%"),
        ("lognormal", lambda rng: rng.lognormal(size=200) - np.e**0.5, (np.e - 1) * np.e, ""),
    ]
    rows, runs = [], 5 * options.runs
    for name, noise, variance, goal in errors:
        covered = withheld = 0
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            x, truth = rng.standard_normal((200, 5)), rng.standard_normal(5)
            study = reportgen.study(x, x @ truth + noise(rng), seed=seed)
            new = rng.standard_normal((20_000, 5))
            rmse = np.sqrt(variance + np.mean((study.predict(new) - new @ truth) ** 2))
            interval = study.results.chosen.test.rmse_interval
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
            study = reportgen.study(x[:300], y[:300])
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


def reliable(options):
    cases = [(250, 200, 5, 0.6, 0.0), (250, 200, 5, 0.6, 0.5), (300, 10, 3, 0.4, 0.0)]
    rows = []
    for count, columns, effects, size, shared in cases:
        found = []
        for seed in range(options.runs // 2):
            rng = np.random.default_rng(seed)
            x = np.sqrt(1 - shared) * rng.standard_normal((count, columns))
            x += np.sqrt(shared) * rng.standard_normal((count, 1))
            y = size * x[:, :effects] @ rng.choice([-1, 1], effects) + rng.standard_normal(count)
            stability = reportgen.study(x, y).results.stability
            named = [int(name.split("_")[1]) for name in stability.reliable] if stability else []
            true = sum(number <= effects for number in named)
            found.append([true, len(named) - true, stability.false_bound if stability else 0])
        name = f"{count} x {columns}, {effects} effects of {size} noise sds, correlation {shared}"
        rows.append([name, *(f"{mean:.2f}" for mean in np.mean(found, axis=0))])
    print_table(["Data", "True columns named", "False", "Stated bound"], rows)


def bands(options):
    """The band is of the average prediction, so the truth is averaged over the same rows."""
    curves = {"straight": lambda x: x, "parabola": np.square, "wave": lambda x: 2 * np.sin(2 * x)}
    rows = []
    for name, curve in curves.items():
        held, misses = [], []
        for seed in range(options.runs // 2):
            rng = np.random.default_rng(seed)
            x = rng.uniform(-2, 2, (300, 3))
            y = curve(x[:, 0]) + x[:, 1] + rng.standard_normal(300)
            effects = reportgen.study(x, y, test_size=0).results.effects
            drawn = next(each.curve for each in effects if each.column == "column_1")
            truth = curve(np.array(drawn.x)) + x[:, 1].mean()
            held.append(np.mean((drawn.low <= truth) & (truth <= drawn.high)))
            misses.append(np.mean(np.abs(drawn.prediction - truth)))
        rows.append([name, f"{np.mean(held):.0%}", f"{np.mean(misses):.2f}"])
    print_table(["True curve, 300 rows", "Inside the 90% band", "Mean miss, in noise sds"], rows)


def outcomes(rng, task, x, truth, base):
    scores = base + x[:, : len(truth)] @ truth
    if task == "counts":
        return rng.poisson(np.exp(scores[:, 0]))
    if task == "several":
        return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return scores[:, 0] > rng.logistic(size=len(x))


def likelihood(options):
    """Verdicts for classes and counts. Effects are from `size` to twice that, on the log scale."""
    cases = [
        ("classes", "noise", 200, 20, 0, 0, 0, "no_signal"),
        ("classes", "noise, 1% events", 2000, 5, 0, 0, -4.6, "no_signal"),
        ("classes", "dense", 1000, 5, 5, 0.5, 0, "no_clear_gain"),
        ("classes", "sparse", 200, 60, 5, 1, 0, "helped"),
        ("several", "noise", 200, 10, 0, 0, 0, "no_signal"),
        ("several", "dense", 1000, 5, 5, 0.5, 0, "no_clear_gain"),
        ("several", "sparse", 300, 60, 5, 1, 0, "helped"),
        ("counts", "noise", 200, 20, 0, 0, 0.5, "no_signal"),
        ("counts", "dense", 1000, 5, 5, 0.2, 0.5, "no_clear_gain"),
        ("counts", "sparse", 150, 60, 5, 0.25, 0.5, "helped"),
    ]
    rows, runs = [], options.runs // 2
    for task, name, count, columns, effects, size, base, wanted in cases:
        right = serious = 0
        for seed in range(options.first_seed, options.first_seed + runs):
            rng, shape = np.random.default_rng(seed), (effects, 3 if task == "several" else 1)
            x, truth = rng.standard_normal((count, columns)), size * rng.uniform(1, 2, shape)
            y = outcomes(rng, task, x, truth * rng.choice([-1, 1], shape), base)
            results = reportgen.study(x, y, task=task.replace("several", "classes")).results
            right += results.verdict == wanted
            serious += any(finding.severity == "serious" for finding in results.findings)
        rows.append(
            [f"{task}, {name}, {count:,} x {columns}", f"`{wanted}`", f"{right} of {runs}", serious]
        )
    print_table(["Data", "Right verdict", "Given", "Serious findings"], rows)


def auc(options):
    """At degree 1. The true AUC and log loss are the chosen model's on 30,000 new rows."""
    rows, runs = [], 2 * options.runs
    for task, count, size, base in [
        ("classes", 200, 0.7, 0),
        ("classes", 200, 2, 0),
        ("classes", 1500, 0.7, -4),
        ("classes", 1500, 0.7, 0),
        ("several", 300, 0.7, 0),
    ]:
        held = []
        for seed in range(options.first_seed, options.first_seed + runs):
            rng = np.random.default_rng(seed)
            truth = size * (np.eye(3) * 1.5 if task == "several" else np.ones((3, 1)))
            x = rng.standard_normal((count + 30_000, 4))
            y = outcomes(rng, task, x, truth, base).astype(int)
            study = reportgen.study(x[:count], y[:count], task="classes", degrees=1, family="ridge")
            made = study.predict_proba(x[count:]).sort_index(axis=1).to_numpy()
            area = roc_auc_score(
                y[count:], made if task == "several" else made[:, 1], multi_class="ovr"
            )
            loss, test = (
                -np.log(made[np.arange(30_000), y[count:]]).mean(),
                study.results.chosen.test,
            )
            pairs = (area, test.auc_interval), (loss, test.log_loss_interval)
            held.append(
                [area, *(bool(ends) and ends[0] <= true <= ends[1] for true, ends in pairs)]
            )
        area, *shares = np.mean(held, axis=0)
        rarest = np.bincount(y).min() / len(y)
        name = f"{task}, {count // 5} test rows, {rarest:.0%} in the rarest class"
        rows.append([name, f"{area:.2f}", runs, *(f"{share:.1%}" for share in shares)])
    print_table(["Data", "True AUC", "Runs", "AUC interval covers", "Log loss's covers"], rows)


if __name__ == "__main__":
    parts = {
        each.__name__: each
        for each in (coverage, verdicts, prediction, reliable, bands, likelihood, auc)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments)
